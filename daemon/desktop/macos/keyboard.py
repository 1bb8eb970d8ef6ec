"""Types by posting key events that carry characters, so the layout does not matter."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import ApplicationServices
import Quartz

from parakeet_live.daemon.config.chords import Chord
from parakeet_live.daemon.desktop.macos import carbon
from parakeet_live.daemon.desktop.macos.main_thread import on_main_thread
from parakeet_live.models.errors import UserError

NOT_TRUSTED = "Parakeet Live is not allowed in System Settings > Privacy & Security > Accessibility"
EVENT_GAP_S = 0.004
_KEYS = {"\n": 36, "\t": 48, "\b": 51}  # as text, these are dropped
_CLICKS = (Quartz.kCGEventLeftMouseDown, Quartz.kCGEventRightMouseDown, Quartz.kCGEventOtherMouseDown)
_FLAGS = {
    "shift": Quartz.kCGEventFlagMaskShift,
    "ctrl": Quartz.kCGEventFlagMaskControl,
    "alt": Quartz.kCGEventFlagMaskAlternate,
    "super": Quartz.kCGEventFlagMaskCommand,
}


class MacKeyboard:
    name = "CGEvent"
    posted_s = float("-inf")  # when any keyboard last posted a key

    def __init__(self, hotkey_presses: Callable[[], int]) -> None:
        if not ApplicationServices.AXIsProcessTrusted():  # events would vanish with no error
            raise UserError(NOT_TRUSTED)
        # A source with its own state: the hotkey's modifiers, still held, are not part of it.
        self._source = Quartz.CGEventSourceCreate(Quartz.kCGEventSourceStatePrivate)
        Quartz.CGEventSourceSetLocalEventsSuppressionInterval(self._source, 0.0)  # nor may its release be held back
        self._hotkey_presses = hotkey_presses
        self._own_presses = 0  # those of its own that the system has counted

    def obstacle(self) -> str | None:
        return None

    def cursor(self, typed: int) -> object:
        return _count(Quartz.kCGEventKeyDown) - self._own_presses - self._hotkey_presses(), *map(_count, _CLICKS)

    def type(self, text: str) -> None:
        with self._posting(len(text)):
            for character in text:  # singly: web editors and some terminals take only the first character of an event
                self._post(_KEYS[character]) if character in _KEYS else self._post(0, text=character)

    def press(self, chord: Chord) -> None:
        key_code = on_main_thread(lambda: carbon.key_code(chord))
        with self._posting(1):
            self._post(key_code, sum(_FLAGS[name] for name in chord.modifiers))

    def rest(self) -> None:
        pass

    def close(self) -> None:
        pass

    @contextmanager
    def _posting(self, presses: int) -> Iterator[None]:
        """Apple does not say whether posted keys count as the hardware's. Any other number of keys is the user's."""
        before = _count(Quartz.kCGEventKeyDown) - self._hotkey_presses()
        yield
        if _count(Quartz.kCGEventKeyDown) - self._hotkey_presses() - before >= presses:
            self._own_presses += presses

    def _post(self, key_code: int, flags: int = 0, text: str = "") -> None:
        MacKeyboard.posted_s = time.monotonic()
        for down in (True, False):
            event = Quartz.CGEventCreateKeyboardEvent(self._source, key_code, down)
            Quartz.CGEventSetFlags(event, flags)  # or held modifiers and Caps Lock would apply
            if text:
                Quartz.CGEventKeyboardSetUnicodeString(event, len(text.encode("utf-16-le")) // 2, text)
            Quartz.CGEventPost(Quartz.kCGHIDEventTap, event)
        time.sleep(EVENT_GAP_S)


def _count(kind: int) -> int:
    """Of the hardware's events, without modifiers and auto-repeat. It needs no permission, and names no key."""
    return int(Quartz.CGEventSourceCounterForEventType(Quartz.kCGEventSourceStateHIDSystemState, kind))
