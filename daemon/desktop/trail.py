"""How much of the typist's text is known to stand just before the cursor, so that Backspace would take only that."""

import re
import time
import unicodedata

from parakeet_live.daemon.desktop.interfaces import Keyboard

SETTLE_S = 1.0  # for an application to catch up with the keys
UNSEEN_S = 4.0  # where the cursor cannot be seen, it is taken to stay put for this long after each key
MOVED = "the cursor may have moved"
# With the combining marks, what makes one sign of several code points: joiners, Hangul jamo, flags, skin tones, tags.
_JOINS = re.compile("[\u200c\u200d\u1160-\u11ff\U0001f1e6-\U0001f1ff\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]")


class Trail:
    def __init__(self, keyboard: Keyboard) -> None:
        self._keyboard = keyboard
        self._length = 0  # characters typed, less those erased
        self._starts: dict[object, int] = {}  # for each place where the cursor was seen, the length at that time
        self._unseen_place, self._typed_at = object(), 0.0

    def before_typing(self) -> None:
        self._starts.setdefault(self._place(), self._length)

    def typed(self, text: str) -> None:
        self._length += len(text) - 2 * text.count("\b")
        self._typed_at = time.monotonic()

    def forget(self) -> None:
        self._starts.clear()

    def why_not_erase(self, text: str, dictating: bool) -> str | None:
        """`text` is the end of what was typed."""
        if not set(text).isdisjoint("\r\n\t"):
            return "it would have to go back over Return or Tab"
        if _JOINS.search(text) or any(unicodedata.category(character)[0] == "M" for character in text):
            return "applications differ in how many Backspaces its accents or emoji take"
        deadline = time.monotonic() + SETTLE_S
        while self._starts.get(place := self._place(), self._length) > self._length - len(text):
            if time.monotonic() > deadline:
                return MOVED
            time.sleep(0.03)
        return "this window does not report its cursor" if place is self._unseen_place and not dictating else None

    def _place(self) -> object:
        if time.monotonic() - self._typed_at > UNSEEN_S:
            self._unseen_place = object()
        place = self._keyboard.cursor(self._length)
        return self._unseen_place if place is None else place
