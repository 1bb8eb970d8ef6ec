"""Follows the focus for one dictation, and hands its text to the typist with the window that it is for."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import groupby

from parakeet_live.daemon.config.profiles import Profile
from parakeet_live.daemon.config.schema import Config
from parakeet_live.daemon.desktop.applications import choose
from parakeet_live.daemon.desktop.buffer import SUBMIT, Destination, TypingBuffer, has_words
from parakeet_live.daemon.desktop.focus import Focus, FocusReader
from parakeet_live.daemon.desktop.trail import SETTLE_S
from parakeet_live.daemon.desktop.typist import FOCUS_MOVED
from parakeet_live.daemon.dictation.targets import Aim
from parakeet_live.daemon.protocol import PartialMessage
from parakeet_live.models.errors import UserError
from parakeet_live.streaming.text.cursor import Cursor

log = logging.getLogger(__name__)

POLL_S = 0.2
_NO_FIELD = "no text field has the focus"
_COMPARED = 12  # letters before the cursor, to see whether they are the typist's


class Place:
    """A window under one profile. The dictation may leave it and come back."""

    def __init__(self, follower: "Follower", window: object, profile: Profile, refusal: str | None) -> None:
        self.window, self.profile, self.refusal = window, profile, refusal
        self.buffer: TypingBuffer | None = None  # the latest
        self._follower = follower
        self._seen: tuple[Cursor | None, float] = (None, 0.0)  # and when
        self._entered_at: Cursor | None = None
        self._earlier = ""  # typed through earlier buffers
        self._closing: str | None = None  # marks that came after it was left

    def see(self, cursor: Cursor | None, when: float) -> None:
        """A terminal's text is a screen, whose cursor says little about the line that is being edited."""
        self._seen = (None if self.profile.like == "terminal" else cursor, when)

    def is_current(self) -> bool:
        return not self.buffer or not (self.buffer.refusal != self.refusal or self._cursor_moved(self.buffer))

    def enter(self) -> Cursor | None:
        seen = cursor = self._entered_at = self._seen[0]
        owed = ""
        if last := self.buffer:
            self._earlier += last.typed if last.refusal else last.typed + last.untyped
            if self._earlier and not self._cursor_moved(last):
                marks = (last.untyped if last.refusal else "") + (self._closing or "")
                owed = "" if last.refusal and last.lacks_words() else marks.strip()
                cursor = Cursor(self._earlier.replace(SUBMIT, "\n"), seen.after if seen else "")
        self._closing = None
        self.buffer = self._follower.begin(self, cursor, bool(seen))
        if cursor and owed:
            self.buffer.add(owed, -1)
            return replace(cursor, before=cursor.before + owed)
        return cursor

    def leave(self) -> None:
        self._closing = ""
        if self.buffer and self.window is None:  # another such window could not be told from it
            self.buffer.refusal = FOCUS_MOVED

    def add(self, text: str, utterance: int, submit: bool = False) -> None:
        if self._closing is not None and not has_words(text):
            self._closing += text.strip()
        elif self.buffer and self.profile.method != "off":
            self.buffer.add(text, utterance, submit)

    def _cursor_moved(self, buffer: TypingBuffer) -> bool:
        """False until the application has had time to show what was typed."""
        cursor, seen_at = self._seen
        if cursor is None or (buffer.untyped and not buffer.refusal):
            return False
        if not buffer.typed:
            return cursor != self._entered_at
        if seen_at < buffer.typed_at + SETTLE_S:
            return False
        ours, shown = _letters(buffer.typed)[-_COMPARED:], _letters(cursor.before)
        return not shown.endswith(ours) if ours else bool(shown)


class Follower:
    """`begin` gives a buffer that the typist will empty."""

    def __init__(self, config: Config, focus: FocusReader, begin: Callable[[Destination], TypingBuffer]) -> None:
        self.place: Place | None = None  # that gets the text
        self._config, self._focus, self._begin = config, focus, begin
        self._places: list[Place] = []
        self._latest: tuple[Focus, Place] | None = None
        self._lock = threading.Lock()
        self._stopped, self._unattended = threading.Event(), False

    def follow(self, aim: Aim) -> None:
        """Tells `aim` of the first place and of each other one, from a thread of its own."""

        def work() -> None:
            aim(place := self.look())
            while not self._stopped.wait(POLL_S):
                if place is not (place := self.look()):
                    aim(place)
                    log.info("the focus moved, and the built-in profile is now %s", place.profile.like)

        threading.Thread(target=work, name="focus", daemon=True).start()

    def stop(self, unattended: bool) -> None:
        """The microphone has closed, so the last words belong where the focus has been."""
        self._stopped.set()
        self._unattended = unattended
        if self.place and self.place.buffer:
            self.place.buffer.stop_requested()

    def end(self) -> TypingBuffer | None:
        """Returns the last buffer."""
        self._stopped.set()
        if buffer := self.place.buffer if self.place else None:
            buffer.unattended = self._unattended
            buffer.end()
        return buffer

    def look(self) -> Place:
        with self._lock:
            began = time.monotonic()
            try:
                focus = self._focus.describe()
            except Exception as error:  # the typist asks too, and reports a lasting failure
                log.debug("cannot see the focus: %s", error if isinstance(error, UserError) else type(error).__name__)
                focus = replace(self._latest[0], field=None) if self._latest else Focus()
            place = self._place_for(focus)
            if focus.field and focus.field.role != "control":
                place.see(focus.field.cursor, began)
            self._latest = (focus, place)
            return place

    def begin(self, place: Place, cursor: Cursor | None, seen: bool) -> TypingBuffer:
        self.place, profile, typing = place, place.profile, self._config.typing
        typing = replace(
            typing, method=profile.method or typing.method, paste_key=profile.paste_key or typing.paste_key
        )

        def breaks_alike() -> bool:
            return self.look().profile.line_break == profile.line_break

        buffer = self._begin(Destination(place.window, typing, profile, cursor, seen, breaks_alike))
        buffer.refusal = place.refusal
        if self._stopped.is_set():
            buffer.stop_requested()
        return buffer

    def add(self, message: PartialMessage) -> None:
        if self.place:
            for submit, tokens in groupby(message["tokens"], lambda token: token.get("submit", False)):
                self.place.add("".join(token["text"] for token in tokens), message["utterance"], submit)

    def _place_for(self, focus: Focus) -> Place:
        role, refusal = focus.role, None
        if self._latest:
            before, place = self._latest
            unchanged = (before.window, before.names, before.title) == (focus.window, focus.names, focus.title)
            if unchanged and role in (before.role, None, "control"):  # the last may be a list of suggestions
                return place
            began_there = before.window == focus.window and before.role == "control" and not place.refusal
            if role == "control" and not began_there:
                refusal = _NO_FIELD
        wanted = (focus.window, choose(self._config, focus)[1], refusal)
        for place in self._places:
            if (place.window, place.profile, place.refusal) == wanted:
                return place
        self._places.append(Place(self, *wanted))
        return self._places[-1]


def _letters(text: str) -> str:
    """Of the last line, without what an application's autocorrection changes."""
    return "".join(filter(str.isalnum, text.replace(SUBMIT, "\n").rpartition("\n")[2].casefold()))
