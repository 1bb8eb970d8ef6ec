"""Key grabs that leave the keyboard free while the key is held.

While a grabbed key is down, X sends every key to the grabber, so nothing could be typed. The key is therefore
released in the server's eyes as soon as it is pressed, which also prevents auto-repeat. The finger's own release
then shows only as a raw XInput event: one with no press before it, unlike those of the text being typed.

Typing releases the talk key's modifiers in the same way. So while that key is held, the undo key is grabbed bare too.
"""

import socket
import struct
import threading
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from Xlib import XK, X, error
from Xlib.ext import ge, xinput

from parakeet_live.daemon.config.chords import KEYSYMS, Chord
from parakeet_live.daemon.desktop.interfaces import WHILE_HELD, Action, Check, KeyEvent
from parakeet_live.daemon.desktop.x11.connection import (
    connect,
    enable_raw_events,
    events,
    find_key,
    keymap,
    keys_down,
    modifiers_down,
)
from parakeet_live.daemon.desktop.x11.lone_key import X11LoneKey
from parakeet_live.models.errors import UserError

_MASKS = {"shift": X.ShiftMask, "ctrl": X.ControlMask, "alt": X.Mod1Mask, "super": X.Mod4Mask}
_LOCKS = (0, X.LockMask, X.Mod2Mask, X.LockMask | X.Mod2Mask)  # Caps Lock and Num Lock must not matter
_REPEAT_GAP_MS = 10
CLAIM_S = 0.5  # for the main thread to hear of a hotkey that another thread has seen as a raw event


class HotkeyState:
    """What the typist's side has to know of the hotkeys."""

    def __init__(self) -> None:
        self.modifiers: set[int] = set()  # key codes that went down for the hotkey and have not come up
        self.bare_key: int | None = None  # is grabbed with no modifiers, so text cannot be typed with it
        self._lifted: set[int] = set()
        self._pressed = threading.Condition()
        self._times_ms: deque[int] = deque(maxlen=32)

    def lift(self) -> set[int]:
        """The modifiers that the caller must now release in the server's eyes."""
        with self._pressed:
            keycodes, self.modifiers = self.modifiers, set()
            self._lifted |= keycodes
            return keycodes

    def hold(self, keycodes: Iterable[int]) -> None:
        with self._pressed:
            self.modifiers = self.modifiers.union(keycodes)
            self._lifted -= self.modifiers

    def note_release(self, keycode: int) -> bool:
        """Returns whether it is the release that `lift` asked for."""
        with self._pressed:
            self.modifiers = self.modifiers - {keycode}
            lifted = keycode in self._lifted
            self._lifted.discard(keycode)
            return lifted

    def note_press(self, time_ms: int) -> None:
        with self._pressed:
            self._times_ms.append(time_ms)
            self._pressed.notify_all()

    def took(self, time_ms: int) -> bool:
        """Whether the key that went down at that time was a hotkey."""
        with self._pressed:
            return self._pressed.wait_for(lambda: time_ms in self._times_ms, CLAIM_S)


@dataclass
class _Hold:
    action: Action
    keycode: int
    lifted: bool  # released in the server's eyes; False if the finger was faster
    typed: bool = False  # the key is down again as part of the text


class X11Hotkeys:
    check: Check | None = None

    def __init__(self, listener: Callable[[KeyEvent], None], state: HotkeyState) -> None:
        self._listener = listener
        self._state = state
        self._x = connect()
        self._root = self._x.screen().root
        self._chords: dict[Action, Chord] = {}
        self._grabs: dict[Action, tuple[int, int]] = {}
        self._hold: _Hold | None = None
        self._lone: X11LoneKey | None = None
        self._watched = 0
        self._woken, self._waker = socket.socketpair()
        enable_raw_events(self._x)

    def bind(self, action: Action, chord: Chord | None) -> None:
        self._chords.pop(action, None)
        self._ungrab(action)
        if action == "talk":
            self._lone = None
        if chord and chord.is_lone:
            self._lone = X11LoneKey(self._on_lone_key, self._x, chord.key)
        elif chord:
            self._grab(action, chord)
            self._chords[action] = chord
        self._watch()

    def pump(self, timeout_s: float) -> None:
        lone = self._lone
        try:
            for event in _without_repeats(events(self._x, lone.shorten(timeout_s) if lone else timeout_s, self._woken)):
                self._handle(event)
            if lone:
                lone.decide()
        except error.ConnectionClosedError:
            raise UserError("the X display has closed") from None
        with suppress(BlockingIOError):
            self._woken.recv(4096, socket.MSG_DONTWAIT)

    def wake(self) -> None:
        with suppress(OSError):  # it is closed, or has been woken many times already
            self._waker.send(b"!", socket.MSG_DONTWAIT)

    def close(self) -> None:
        self._state.bare_key = None
        self._woken.close()
        self._waker.close()
        if not self._x.display.socket_error:
            self._x.close()

    def _handle(self, event: Any) -> None:
        if event.type == X.KeyPress:
            self._pressed(event)
        elif event.type == X.KeyRelease:
            if self._hold and not self._hold.lifted and event.detail == self._hold.keycode:
                self._released(self._hold, event.time)
        elif event.type == ge.GenericEventCode:
            _, time_ms, detail, device = struct.unpack_from("=HIIH", event.data)
            self._raw(event.evtype, detail, device, time_ms)
        elif event.type == X.MappingNotify and event.request == X.MappingKeyboard:
            self._follow_layout()
        self._watch()

    def _on_lone_key(self, event: KeyEvent) -> None:
        if event.pressed and self._lone:
            self._state.hold({self._lone.keycode} & keys_down(self._x))
        self._listener(event)

    def _pressed(self, event: Any) -> None:
        combination = (event.detail, event.state & (sum(_MASKS.values()) | X.Mod5Mask))
        action = next((action for action, grab in self._grabs.items() if grab == combination), None)
        if action is None and event.detail == self._state.bare_key:
            action = "undo"
        if action is None:
            return
        self._state.note_press(event.time)
        lifted = event.detail in keys_down(self._x)
        if action == "talk":  # the modifiers of the others stay down, so that they can be pressed again; typing waits
            self._hold = _Hold(action, event.detail, lifted)
            self._watch()
            self._state.hold(modifiers_down(self._x))
            self._grab_bare_undo(True)
        if lifted:  # this makes no raw event for us: the server sends none to the holder of the grab
            self._x.xtest_fake_input(X.KeyRelease, event.detail)
            self._x.sync()
        self._listener(KeyEvent(action, True, event.time / 1000))

    def _raw(self, kind: int, keycode: int, device: int, time_ms: int) -> None:
        pressed = kind != xinput.RawKeyRelease
        lifted = not pressed and self._state.note_release(keycode)
        if self._lone:
            return self._lone.lifted() if lifted else self._lone.on_raw(kind, keycode, device, time_ms / 1000)
        hold = self._hold
        if hold and hold.lifted and keycode == hold.keycode:
            if pressed or hold.typed:
                hold.typed = pressed
            else:
                self._released(hold, time_ms)

    def _released(self, hold: _Hold, time_ms: int) -> None:
        self._hold = None
        self._grab_bare_undo(False)
        self._listener(KeyEvent(hold.action, False, time_ms / 1000))

    def _grab_bare_undo(self, wanted: bool) -> None:
        if self._state.bare_key:
            self._ungrab_key(self._state.bare_key, 0)
        talk, (keycode, mask) = self._grabs.get("talk", (0, 0)), self._grabs.get("undo", (0, 0))
        wanted = wanted and mask != 0 and mask == talk[1]
        self._state.bare_key = keycode if wanted and self._grab_key(keycode, 0) else None

    def _watch(self) -> None:
        """Raw events tell of every key, so they are asked for only while the hotkey is down, unless it is lone."""
        keys = xinput.RawKeyPressMask | xinput.RawKeyReleaseMask
        mask = keys | xinput.RawButtonPressMask if self._lone else keys if self._hold or self._state.modifiers else 0
        if mask != self._watched:
            self._root.xinput_select_events([(xinput.AllMasterDevices, mask)])
            self._x.sync()
            self._watched = mask

    def _follow_layout(self) -> None:
        if self._lone:
            self._lone.follow_layout()
        keys = keymap(self._x)
        for action, chord in self._chords.items():
            keycode = find_key(keys, XK.string_to_keysym(KEYSYMS[chord.key]))
            if keycode not in (None, self._grabs[action][0]):  # a layout without the letter keeps the old key
                self._ungrab(action)
                self._grab(action, chord)

    def _grab(self, action: Action, chord: Chord) -> None:
        keycode = find_key(keymap(self._x), XK.string_to_keysym(KEYSYMS[chord.key]))
        if keycode is None:
            raise UserError(f"the keyboard layout has no key for {chord}")
        mask = sum(_MASKS[modifier] for modifier in chord.modifiers)
        if self._lone and action.endswith(WHILE_HELD):  # as AltGr, right Alt has a mask of its own
            mask = mask & ~_MASKS[self._lone.name.split()[1]] | self._lone.mask
        if not self._grab_key(keycode, mask):
            raise UserError(f"another application already uses {chord}")
        self._grabs[action] = (keycode, mask)

    def _ungrab(self, action: Action) -> None:
        if grab := self._grabs.pop(action, None):
            self._ungrab_key(*grab)

    def _grab_key(self, keycode: int, mask: int) -> bool:
        refusal = error.CatchError(error.BadAccess)
        for locks in _LOCKS:
            self._root.grab_key(keycode, mask | locks, False, X.GrabModeAsync, X.GrabModeAsync, onerror=refusal)
        self._x.sync()
        if refusal.get_error():
            self._ungrab_key(keycode, mask)
        return not refusal.get_error()

    def _ungrab_key(self, keycode: int, mask: int) -> None:
        for locks in _LOCKS:
            self._root.ungrab_key(keycode, mask | locks)
        self._x.sync()


def _without_repeats(waiting: Iterable[Any]) -> list[Any]:
    """Auto-repeat that began before the key could be lifted shows as a release and a press at one instant."""
    kept: list[Any] = []
    for event in waiting:
        after_release = event.type == X.KeyPress and kept and kept[-1].type == X.KeyRelease
        if after_release and event.detail == kept[-1].detail and event.time - kept[-1].time < _REPEAT_GAP_MS:
            kept.pop()
        else:
            kept.append(event)
    return kept
