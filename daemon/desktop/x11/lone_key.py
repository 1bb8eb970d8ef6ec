"""A lone modifier on X11, from raw events. A grab would take its chords from the applications."""

from collections.abc import Callable
from typing import Any

from Xlib.ext import xinput

from parakeet_live.daemon.desktop.interfaces import KeyEvent
from parakeet_live.daemon.desktop.lone_key import LoneKey
from parakeet_live.daemon.desktop.x11.connection import keymap, modifier_keys, xtest_devices
from parakeet_live.models.errors import UserError

_KEYSYMS = {
    "left shift": {0xFFE1},
    "right shift": {0xFFE2},
    "left ctrl": {0xFFE3},
    "right ctrl": {0xFFE4},
    "left alt": {0xFFE9},
    "right alt": {0xFFEA, 0xFE03},  # or AltGr
    "left super": {0xFFEB},
    "right super": {0xFFEC},
}


class X11LoneKey(LoneKey):
    def __init__(self, listener: Callable[[KeyEvent], None], connection: Any, name: str) -> None:
        super().__init__(listener)
        if name not in _KEYSYMS:
            raise UserError(f"X11 does not see the {name} key")
        self._x, self.name = connection, name
        self.follow_layout()
        if not self._keycodes:
            raise UserError(f"the keyboard layout has no {name} key")
        self.keycode = 0  # of the latest press
        self._xtest, self._by_finger = xtest_devices(connection), True
        self._modifiers_down: set[int] = set()
        self._typing = False
        self._typed = False  # the key is down again as part of the text

    def follow_layout(self) -> None:
        self._keycodes = {code for code, row in keymap(self._x).items() if row[0] in _KEYSYMS[self.name]}
        self._modifiers = modifier_keys(self._x)

    @property
    def mask(self) -> int:
        rows = enumerate(self._x.get_modifier_mapping())
        return sum(1 << index for index, row in rows if self._keycodes.intersection(row))

    def lifted(self) -> None:
        """The typist has released it in the server's eyes, and its keys follow."""
        self._typing = True

    def on_raw(self, kind: int, detail: int, device: int, time_s: float) -> None:
        pressed, synthetic = kind != xinput.RawKeyRelease, device in self._xtest
        if not pressed:
            self._modifiers_down.discard(detail)
        if kind == xinput.RawButtonPress:
            self.other_key(time_s)
        elif self.state != "up" and synthetic and self._by_finger:  # the typist's
            return
        elif detail not in self._keycodes:
            if pressed:
                self._modifiers_down |= {detail} & self._modifiers
            if pressed and not self._typing:
                self.other_key(time_s)
        elif self.state == "held" and synthetic and (pressed or self._typed):  # a remote desktop shares the device
            self._typed = pressed
        elif not pressed:
            self._typing = False
            self.up(time_s)
        elif not self._modifiers_down:
            self.keycode, self._by_finger, self._typing = detail, not synthetic, False
            self.down(time_s)
