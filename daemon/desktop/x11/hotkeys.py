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
from parakeet_live.daemon.desktop.interfaces import Action, KeyEvent
from parakeet_live.daemon.desktop.x11.connection import (
    connect,
    enable_raw_events,
    events,
    find_key,
    keymap,
    keys_down,
    modifiers_down,
)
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
        self._pressed = threading.Condition()
        self._times_ms: deque[int] = deque(maxlen=32)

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
    def __init__(self, listener: Callable[[KeyEvent], None], state: HotkeyState) -> None:
        self._listener = listener
        self._state = state
        self._x = connect()
        self._root = self._x.screen().root
        self._chords: dict[Action, Chord] = {}
        self._grabs: dict[Action, tuple[int, int]] = {}
        self._hold: _Hold | None = None
        self._watching = False
        self._woken, self._waker = socket.socketpair()
        enable_raw_events(self._x)

    def bind(self, action: Action, chord: Chord | None) -> None:
        self._chords.pop(action, None)
        self._ungrab(action)
        if chord:
            self._grab(action, chord)
            self._chords[action] = chord

    def pump(self, timeout_s: float) -> None:
        try:
            for event in _without_repeats(events(self._x, timeout_s, self._woken)):
                self._handle(event)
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
            _, time_ms, keycode = struct.unpack_from("=HII", event.data)
            self._raw(keycode, event.evtype == xinput.RawKeyPress, time_ms)
        elif event.type == X.MappingNotify and event.request == X.MappingKeyboard:
            self._follow_layout()
        self._watch(bool(self._hold or self._state.modifiers))

    def _pressed(self, event: Any) -> None:
        combination = (event.detail, event.state & sum(_MASKS.values()))
        action = next((action for action, grab in self._grabs.items() if grab == combination), None)
        if action is None and event.detail == self._state.bare_key:
            action = "undo"
        if action is None:
            return
        self._state.note_press(event.time)
        lifted = event.detail in keys_down(self._x)
        if action == "talk":  # the modifiers of the others stay down, so that they can be pressed again; typing waits
            self._watch(True)
            self._state.modifiers.update(modifiers_down(self._x))
            self._hold = _Hold(action, event.detail, lifted)
            self._grab_bare_undo(True)
        if lifted:  # this makes no raw event for us: the server sends none to the holder of the grab
            self._x.xtest_fake_input(X.KeyRelease, event.detail)
            self._x.sync()
        self._listener(KeyEvent(action, True, event.time / 1000))

    def _raw(self, keycode: int, pressed: bool, time_ms: int) -> None:
        if not pressed:
            self._state.modifiers.discard(keycode)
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

    def _watch(self, wanted: bool) -> None:
        """Raw events tell of every key, so they are asked for only while the hotkey is down."""
        if wanted != self._watching:
            mask = xinput.RawKeyPressMask | xinput.RawKeyReleaseMask if wanted else 0
            self._root.xinput_select_events([(xinput.AllMasterDevices, mask)])
            self._watching = wanted

    def _follow_layout(self) -> None:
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
