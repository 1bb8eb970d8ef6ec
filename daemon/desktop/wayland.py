"""Wayland. Applications may not grab keys there, so a shortcut of the desktop's runs `parakeet-live toggle`."""

import fcntl
import os
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from parakeet_live.daemon.config.schema import Config, TypingConfig
from parakeet_live.daemon.desktop.accessibility import Accessibility
from parakeet_live.daemon.desktop.interfaces import Check, KeyEvent, Stopwatch
from parakeet_live.daemon.desktop.screen_lock import ScreenLock
from parakeet_live.daemon.desktop.tools import TOOLS, Tool
from parakeet_live.daemon.desktop.wayland_focus import WaylandFocus
from parakeet_live.daemon.system.programs import TIMEOUT_S, run
from parakeet_live.models.errors import UserError

INPUT_DEVICES = Path("/dev/input")
SHORTCUT_RELEASE_S = 0.6  # allowed for letting go of the shortcut, where the keys cannot be seen
_EVIOCGKEY_96_BYTES = 0x80604518
_MODIFIER_CODES = (29, 42, 54, 56, 97, 100, 125, 126)  # Ctrl, Shift, Alt and Super in linux/input-event-codes.h
_TEXT = "text/plain;charset=utf-8"
_WORTH_RESTORING = ("text/uri-list", _TEXT, "text/plain", "image/png")


class WaylandDesktop:
    paste_key = "ctrl+v"

    def __init__(self) -> None:
        self._accessibility = Accessibility()
        self.locked, self.in_password_field = ScreenLock().locked, self._accessibility.in_password_field
        self.focus = WaylandFocus(self._accessibility)

    def permissions(self, config: Config, ask: bool) -> list[Check]:
        return []

    def hotkeys(self, listener: Callable[[KeyEvent], None]) -> None:
        return None

    def keyboard(self, config: TypingConfig, requested: Stopwatch) -> "WaylandKeyboard":
        return WaylandKeyboard(_prepared_tool(config.tool), requested, self._accessibility)

    @contextmanager
    def lend_clipboard(self, text: str, wait_s: float) -> Iterator[None]:
        if not shutil.which("wl-copy"):
            raise UserError("pasting needs the wl-clipboard package")
        saved = _read_clipboard()
        _copy("--type", _TEXT, content=text.encode())
        try:
            yield
            time.sleep(wait_s)
        finally:
            if _read_clipboard() == (_TEXT, text.encode()):
                _copy("--type", saved[0], content=saved[1]) if saved else _copy("--clear")


class WaylandKeyboard:
    def __init__(self, tool: Tool, requested: Stopwatch, accessibility: Accessibility) -> None:
        self.name, self.type, self.press = tool.name, tool.type, tool.press
        self._requested = requested
        self._accessibility = accessibility
        self._devices: list[int] = []

    def cursor(self, typed: int) -> object:
        caret = self._accessibility.caret()
        return caret and caret._replace(offset=caret.offset - typed)

    def obstacle(self) -> str | None:
        self._devices = self._devices or _open_keyboards()
        if self._devices:
            held = any(map(_holds_modifier, self._devices))
        else:
            since_s = self._requested()
            held = since_s is not None and since_s < SHORTCUT_RELEASE_S
        return "a modifier key is held down" if held else None

    def rest(self) -> None:
        while self._devices:  # or the kernel would queue the user's keys for them
            os.close(self._devices.pop())

    close = rest


def _open_keyboards() -> list[int]:
    """Members of the `input` group may read them."""
    devices = []
    for path in INPUT_DEVICES.glob("by-path/*-event-kbd"):
        with suppress(OSError):
            devices.append(os.open(path, os.O_RDONLY | os.O_NONBLOCK))
    return devices


def _prepared_tool(name: str) -> Tool:
    tool = TOOLS["wtype" if name == "auto" else name]
    try:
        tool.prepare()
    except UserError as error:
        if name != "auto":
            raise
        if shutil.which("dotool"):
            return _prepared_tool("dotool")
        raise UserError(f"{error}; typing on Wayland needs wtype (sway, Hyprland) or dotool (GNOME, KDE)") from None
    return tool


def _holds_modifier(device: int) -> bool:
    try:
        keys = int.from_bytes(fcntl.ioctl(device, _EVIOCGKEY_96_BYTES, bytes(96)), "little")
    except OSError:  # unplugged
        return False
    return any(keys >> code & 1 for code in _MODIFIER_CODES)


def _read_clipboard() -> tuple[str, bytes] | None:
    """wl-copy offers a single type, so this picks the one that would be missed most."""
    types = []
    with suppress(UserError):  # its answer for an empty clipboard
        types = run("wl-paste", "--list-types").stdout.decode().splitlines()
    if not types:
        return None
    best = next((kind for kind in _WORTH_RESTORING if kind in types), types[0])
    return best, run("wl-paste", "--no-newline", "--type", best).stdout


def _copy(*options: str, content: bytes = b"") -> None:
    # wl-copy leaves a child behind to serve the clipboard, which would hold captured pipes open.
    quiet = subprocess.DEVNULL
    if subprocess.run(["wl-copy", *options], input=content, stdout=quiet, stderr=quiet, timeout=TIMEOUT_S).returncode:
        raise UserError("wl-copy could not set the clipboard")
