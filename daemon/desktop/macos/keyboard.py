"""Types by posting key events that carry characters, so the layout does not matter."""

import time
from typing import Any

import ApplicationServices
import Quartz

from parakeet_live.daemon.config.chords import Chord
from parakeet_live.daemon.desktop.macos import carbon
from parakeet_live.daemon.desktop.macos.focus import focused_window
from parakeet_live.daemon.desktop.macos.main_thread import on_main_thread
from parakeet_live.models.errors import UserError

NOT_TRUSTED = "Parakeet Live is not allowed in System Settings > Privacy & Security > Accessibility"
EVENT_GAP_S = 0.004
_KEYS = {"\n": 36, "\t": 48}  # as text, these are dropped
_FLAGS = {
    "shift": Quartz.kCGEventFlagMaskShift,
    "ctrl": Quartz.kCGEventFlagMaskControl,
    "alt": Quartz.kCGEventFlagMaskAlternate,
    "super": Quartz.kCGEventFlagMaskCommand,
}


class MacKeyboard:
    name = "CGEvent"

    def __init__(self) -> None:
        if not ApplicationServices.AXIsProcessTrusted():  # events would vanish with no error
            raise UserError(NOT_TRUSTED)
        # A source with its own state: the hotkey's modifiers, still held, are not part of it.
        self._source = Quartz.CGEventSourceCreate(Quartz.kCGEventSourceStatePrivate)
        Quartz.CGEventSourceSetLocalEventsSuppressionInterval(self._source, 0.0)  # nor may its release be held back
        self._first_windows: dict[int, Any] = {}

    def focus(self) -> object:
        process, window = focused_window()
        # An application that is too busy to answer, even at the first look, has not moved the focus.
        return process, window is not None and window != self._first_windows.setdefault(process, window)

    def obstacle(self) -> str | None:
        return None

    def type(self, text: str) -> None:
        for character in text:  # singly: web editors and some terminals take only the first character of an event
            self._post(_KEYS[character]) if character in _KEYS else self._post(0, text=character)

    def press(self, chord: Chord) -> None:
        self._post(on_main_thread(lambda: carbon.key_code(chord)), sum(_FLAGS[name] for name in chord.modifiers))

    def close(self) -> None:
        self._first_windows.clear()

    def _post(self, key_code: int, flags: int = 0, text: str = "") -> None:
        for down in (True, False):
            event = Quartz.CGEventCreateKeyboardEvent(self._source, key_code, down)
            Quartz.CGEventSetFlags(event, flags)  # or held modifiers and Caps Lock would apply
            if text:
                Quartz.CGEventKeyboardSetUnicodeString(event, len(text.encode("utf-16-le")) // 2, text)
            Quartz.CGEventPost(Quartz.kCGHIDEventTap, event)
        time.sleep(EVENT_GAP_S)
