"""Types through one long-lived dotool. Each new one plugs in a keyboard, whose first keys the compositor can miss."""

import os
import select
import subprocess
import threading
import time
from contextlib import suppress

from parakeet_live.daemon.config.chords import KEYSYMS, Chord
from parakeet_live.daemon.desktop.interfaces import NotOnKeyboard
from parakeet_live.daemon.desktop.settings import keyboard_layout
from parakeet_live.daemon.system.programs import TIMEOUT_S
from parakeet_live.models.errors import UserError

PLUG_IN_S = 0.3  # for the compositor to take up the new keyboard
_RECEIPT = "receipt"  # no command, so dotool complains of it, which shows that it has done all that came before
_KEYS = {"\n": "key enter", "\b": "key backspace"}
_PASTE_KEYS = {"v": 47}  # linux/input-event-codes.h; under a layout without the letter, applications go by its place


class Dotool:
    name = "dotool"

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._process: subprocess.Popen[bytes] | None = None
        self._layout: dict[str, str] = {}

    def prepare(self) -> None:
        layout = _desktop_layout()
        with self._lock:
            if self._process and self._process.poll() is None and layout == self._layout:
                return
            self.close()
            pipe, environment, self._layout = subprocess.PIPE, os.environ | layout, layout
            try:
                self._process = subprocess.Popen(["dotool"], bufsize=0, stdin=pipe, stderr=pipe, env=environment)
            except FileNotFoundError:
                raise UserError("dotool is not installed") from None
            try:
                self._send("")
            except UserError as error:
                raise UserError(f"{error}; it needs to write to /dev/uinput, which the input group may") from None
            time.sleep(PLUG_IN_S)

    def type(self, text: str) -> None:
        for index, character in enumerate(text):  # singly, since dotool skips what it cannot type and goes on
            if self._send(_KEYS.get(character, f"type {character}")):
                raise NotOnKeyboard(text[index:])

    def press(self, chord: Chord) -> None:
        keys = [f"x:{KEYSYMS[chord.key]}", *([f"k:{_PASTE_KEYS[chord.key]}"] if chord.key in _PASTE_KEYS else [])]
        if all(self._send("key " + "+".join([*sorted(chord.modifiers), key])) for key in keys):
            raise UserError(f"the keyboard layout has no key for {chord}")

    def close(self) -> None:
        with self._lock:
            process, self._process = self._process, None
            if process:
                with process:
                    process.kill()

    def _send(self, command: str) -> bool:
        """Returns when it is done, with whether dotool complained. Its warnings quote the text, and are not shown."""
        with self._lock:
            if not (self._process and self._process.stdin and self._process.stderr):
                raise UserError("dotool has stopped")
            with suppress(BrokenPipeError):
                self._process.stdin.write(f"{command}\n{_RECEIPT}\n".encode())
            said, complaints = b"", self._process.stderr
            while not said.endswith(f"{_RECEIPT}\n".encode()):
                if not (select.select([complaints], [], [], TIMEOUT_S)[0] and (more := complaints.read(4096))):
                    self.close()
                    reason = "" if command else said.decode(errors="replace").strip().partition("\n")[0]
                    raise UserError(reason or "dotool has stopped")
                said += more
            return said.count(b"\n") > 1


def _desktop_layout() -> dict[str, str]:
    """dotool sends key codes, so it has to be told which layout the desktop will read them by."""
    layout, variant = ("", "") if os.environ.get("DOTOOL_XKB_LAYOUT") else keyboard_layout()
    return {"DOTOOL_XKB_LAYOUT": layout, "DOTOOL_XKB_VARIANT": variant} if layout else {}
