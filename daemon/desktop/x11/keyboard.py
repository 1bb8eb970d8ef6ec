"""Types through XTEST, the extension that xdotool uses.

xdotool binds a character that the layout lacks to a spare key for a few milliseconds, so an application that looks
the key up any later loses it. Here the binding stays until the application has had time.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from Xlib import XK, X

from parakeet_live.daemon.config.chords import KEYSYMS, Chord
from parakeet_live.daemon.desktop import xkb
from parakeet_live.daemon.desktop.interfaces import HeldUp
from parakeet_live.daemon.desktop.tools import Tool
from parakeet_live.daemon.desktop.x11.activity import Activity
from parakeet_live.daemon.desktop.x11.connection import connect, find_key, hidden_window, keymap, modifiers_down
from parakeet_live.daemon.desktop.x11.hotkeys import HotkeyState
from parakeet_live.models.errors import UserError

KEY_GAP_S = 0.001
NOTICE_S = 0.03  # between binding a spare key and pressing it
LOOKUP_S = 0.5  # how long an application gets to look up a spare key before it changes meaning
_MODIFIERS = {"shift": XK.XK_Shift_L, "ctrl": XK.XK_Control_L, "alt": XK.XK_Alt_L, "super": XK.XK_Super_L}
_KEYS = {"\n": XK.XK_Return, "\t": XK.XK_Tab, "\b": XK.XK_BackSpace, " ": XK.XK_space}
_NO_KEY = 8  # the lowest key code, which no keyboard sends


class X11Keyboard:
    def __init__(self, hotkeys: HotkeyState, tool: Tool | None = None) -> None:
        self.name = tool.name if tool else "XTEST"
        if tool:
            tool.prepare()
        self._xkb = xkb.library()
        self._tool = tool
        self._hotkeys = hotkeys
        self._x = connect()
        self._root = self._x.screen().root
        self._probe = hidden_window(self._x)
        self._borrowed: dict[str, int] = {}
        self._typed_at = 0.0
        self._activity = Activity(hotkeys)

    def obstacle(self) -> str | None:
        # A grab on a hidden window always fails, and its status tells whether another client has the keyboard.
        if self._probe.grab_keyboard(False, X.GrabModeAsync, X.GrabModeAsync, X.CurrentTime) == X.AlreadyGrabbed:
            return "a password prompt, a screen lock or a menu has the keyboard"
        if modifiers_down(self._x) - self._hotkeys.modifiers:
            return "a modifier key is held down"
        return None

    def cursor(self, typed: int) -> int:
        return self._activity.count()

    def type(self, text: str) -> None:
        with self._activity.typing(), self._plain_keys() as (keys, group):
            strokes = self._strokes(keys, group)
            grabbed = {character for character, codes in strokes.items() if codes == [self._hotkeys.bare_key]}
            if self._tool and grabbed.isdisjoint(text):
                return self._tool.type(text)
            strokes = {character: codes for character, codes in strokes.items() if character not in grabbed}
            spare = [code for code, row in keys.items() if code != _NO_KEY and not any(row)]
            held = self._shortcut_modifiers()
            for index, character in enumerate(text):
                if index and self._shortcut_modifiers() != held:  # as for the tap that stops the dictation
                    raise HeldUp(len(text) - index)
                if character not in strokes and character not in self._borrowed:
                    missing = (each for each in text[index:] if each not in strokes and each not in self._borrowed)
                    self._borrow(list(dict.fromkeys(missing)), spare)
                self._tap(*strokes.get(character) or [self._borrowed[character]])

    def press(self, chord: Chord) -> None:
        with self._activity.typing(), self._plain_keys() as (keys, group):
            if self._tool:
                return self._tool.press(chord)
            keysyms = [*(_MODIFIERS[name] for name in chord.modifiers), XK.string_to_keysym(KEYSYMS[chord.key])]
            # Under a layout without the letter, applications take shortcuts from the other layout.
            codes = [code for keysym in keysyms if (code := find_key(keys, keysym, (2 * min(group, 1), 0, 2)))]
            if len(codes) < len(keysyms):
                raise UserError(f"the keyboard layout has no key for {chord}")
            self._tap(*codes)

    def rest(self) -> None:
        self._give_back()

    def close(self) -> None:
        self._activity.close()
        if not self._x.display.socket_error:
            self._give_back()
            self._x.close()

    @contextmanager
    def _plain_keys(self) -> Iterator[tuple[dict[int, list[int]], int]]:
        """Lifts the hotkey's modifiers and Caps Lock. Gives the key map, and which of its layouts is active."""
        # The server reports the map of the keyboard used last, so XTEST's must send something before it is read.
        for keycode in (_NO_KEY, *self._hotkeys.lift()):
            self._x.xtest_fake_input(X.KeyRelease, keycode)
        state = self._root.query_pointer().mask
        keys = keymap(self._x)
        caps_lock = find_key(keys, XK.XK_Caps_Lock, (0,)) if state & X.LockMask else None
        if state & X.LockMask and not caps_lock:
            raise UserError("Caps Lock is on")
        if caps_lock:
            self._tap(caps_lock)
        try:
            self._x.sync()
            yield keys, state >> 13 & 3
        finally:
            if caps_lock:
                self._tap(caps_lock)
            self._x.sync()

    def _shortcut_modifiers(self) -> int:
        return int(self._root.query_pointer().mask & (X.ControlMask | X.Mod1Mask | X.Mod4Mask))

    def _strokes(self, keys: dict[int, list[int]], group: int) -> dict[str, list[int]]:
        """The keys for each character that is plain or shifted in the active layout."""
        strokes: dict[str, list[int]] = {}
        shift = find_key(keys, XK.XK_Shift_L, (0,))
        if group < 2:  # the core protocol does not say where a third layout's keysyms are
            for column, prefix in [(2 * group, []), *([(2 * group + 1, [shift])] if shift else [])]:
                for keycode, row in keys.items():
                    is_function_or_keypad = row[column] >> 8 == 0xFF or row[0] >> 8 == 0xFF
                    if not is_function_or_keypad and (point := self._xkb.xkb_keysym_to_utf32(row[column])):
                        strokes.setdefault(chr(point), [*prefix, keycode])
        for character, keysym in _KEYS.items():
            if code := find_key(keys, keysym, (0,)):
                strokes[character] = [code]
        return {character: codes for character, codes in strokes.items() if character not in self._borrowed}

    def _borrow(self, characters: list[str], spare: list[int]) -> None:
        """Binds as many of the characters as there are spare keys, or at least the first."""
        if not spare:
            spare += self._give_back()
        if not spare:
            raise UserError('the keyboard layout has no spare key for other characters; try typing.method = "paste"')
        for character in characters[: len(spare)]:
            self._borrowed[character] = spare.pop(0)
            keysym = self._xkb.xkb_utf32_to_keysym(ord(character))
            self._x.change_keyboard_mapping(self._borrowed[character], [(keysym, keysym)])
        self._x.sync()
        time.sleep(NOTICE_S)

    def _give_back(self) -> list[int]:
        keycodes, self._borrowed = list(self._borrowed.values()), {}
        if keycodes:
            time.sleep(max(0, self._typed_at + LOOKUP_S - time.monotonic()))
            for keycode in keycodes:
                self._x.change_keyboard_mapping(keycode, [(X.NoSymbol, X.NoSymbol)])
            self._x.sync()
        return keycodes

    def _tap(self, *keycodes: int) -> None:
        for keycode in keycodes:
            self._x.xtest_fake_input(X.KeyPress, keycode)
        for keycode in reversed(keycodes):
            self._x.xtest_fake_input(X.KeyRelease, keycode)
        self._x.flush()
        time.sleep(KEY_GAP_S)
        self._typed_at = time.monotonic()
