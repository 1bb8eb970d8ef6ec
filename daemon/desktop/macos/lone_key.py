"""A lone modifier on macOS, which Carbon cannot register.

Only changes of the modifiers are watched, so the daemon sees no other key. To tell a chord, it asks how long ago any
key went down, which unlike a monitor covers the keys that other applications have as hotkeys.
"""

import time
from collections.abc import Callable
from typing import Any

import AppKit
import ApplicationServices
import Quartz

from parakeet_live.daemon.desktop.interfaces import KeyEvent
from parakeet_live.daemon.desktop.lone_key import SLOW_CHORD_S, LoneKey
from parakeet_live.daemon.desktop.macos import keyboard
from parakeet_live.models.errors import UserError

LOOK_S = 0.05  # between looks for a slow chord
_ECHO_S = 0.05  # for a key that the daemon posts, or the one that follows a tap of Fn, to be counted
_KEYS = {  # the key code in Events.h, and the flag in IOLLEvent.h
    "left ctrl": (59, 0x1),
    "left shift": (56, 0x2),
    "right shift": (60, 0x4),
    "left super": (55, 0x8),
    "right super": (54, 0x10),
    "left alt": (58, 0x20),
    "right alt": (61, 0x40),
    "right ctrl": (62, 0x2000),
    "fn": (63, 0x800000),
}
_ALL_FLAGS = sum(flag for _, flag in _KEYS.values())
_POINTER = (
    Quartz.kCGEventLeftMouseDown,
    Quartz.kCGEventRightMouseDown,
    Quartz.kCGEventOtherMouseDown,
    Quartz.kCGEventLeftMouseDragged,
    Quartz.kCGEventScrollWheel,
)


class MacLoneKey(LoneKey):
    def __init__(self, listener: Callable[[KeyEvent], None], name: str, wake: Callable[[], None]) -> None:
        super().__init__(listener)
        if not ApplicationServices.AXIsProcessTrusted():  # the monitor would stay silent, even after it is allowed
            raise UserError(keyboard.NOT_TRUSTED)
        self._name, self._wake = name, wake
        self._monitor = AppKit.NSEvent.addGlobalMonitorForEventsMatchingMask_handler_(
            AppKit.NSEventMaskFlagsChanged, self._on_flags
        )

    def shorten(self, timeout_s: float) -> float:
        young = self.state == "held" and time.monotonic() - self.down_s < SLOW_CHORD_S
        return min(timeout_s, LOOK_S) if young else super().shorten(timeout_s)

    def decide(self) -> None:
        self._look_for_other_keys()
        super().decide()

    def close(self) -> None:
        AppKit.NSEvent.removeMonitor_(self._monitor)

    def _on_flags(self, event: Any) -> None:
        """An event's timestamp and time.monotonic both count the time awake since the Mac started."""
        (code, flag), flags, time_s = _KEYS[self._name], event.modifierFlags() & _ALL_FLAGS, event.timestamp()
        if event.keyCode() == code and flags == flag:
            self.down(time_s)
            self._wake()  # a monitor's event does not end the wait, which must now be shorter
        elif event.keyCode() == code and not flags & flag:
            self._look_for_other_keys(before_s=time_s - _ECHO_S if self._name == "fn" else float("inf"))
            self.up(time_s)
        else:
            self.other_key(time_s)

    def _look_for_other_keys(self, before_s: float = float("inf")) -> None:
        if self.state == "up":
            return
        key_s = _latest_s(Quartz.kCGEventKeyDown)
        is_own = abs(key_s - keyboard.MacKeyboard.posted_s) < _ECHO_S
        for time_s in [*map(_latest_s, _POINTER), *([] if is_own else [key_s])]:
            if self.down_s < time_s < before_s:
                self.other_key(time_s)


def _latest_s(kind: int) -> float:
    ago_s = Quartz.CGEventSourceSecondsSinceLastEventType(Quartz.kCGEventSourceStateHIDSystemState, kind)
    return time.monotonic() - float(ago_s)
