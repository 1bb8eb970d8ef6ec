"""Wayland. Applications may not grab keys there, so they come from a portal, or run `parakeet-live toggle`."""

import fcntl
import os
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from parakeet_live.daemon.config.schema import Config, TypingConfig
from parakeet_live.daemon.desktop.accessibility import Accessibility
from parakeet_live.daemon.desktop.interfaces import Check, KeyEvent, Stopwatch
from parakeet_live.daemon.desktop.portal.session import NoPortal
from parakeet_live.daemon.desktop.portal.shortcuts import HeldKeys, PortalHotkeys
from parakeet_live.daemon.desktop.portal.typing import PortalTyping
from parakeet_live.daemon.desktop.screen_lock import ScreenLock
from parakeet_live.daemon.desktop.tools import TOOLS, Tool
from parakeet_live.daemon.desktop.wayland_clipboard import WlClipboard, lend
from parakeet_live.daemon.desktop.wayland_focus import WaylandFocus
from parakeet_live.daemon.system.programs import run
from parakeet_live.models.errors import UserError

INPUT_DEVICES = Path("/dev/input")
SHORTCUT_RELEASE_S = 0.6  # allowed for letting go of the shortcut, where the keys cannot be seen
_EVIOCGKEY_96_BYTES = 0x80604518
_MODIFIER_CODES = (29, 42, 54, 56, 97, 100, 125, 126)  # Ctrl, Shift, Alt and Super in linux/input-event-codes.h
_NEEDS = "typing on Wayland needs wtype (sway, Hyprland), the RemoteDesktop portal (GNOME, KDE) or dotool"


class WaylandDesktop:
    paste_key = "ctrl+v"

    def __init__(self) -> None:
        self._held, self._portal = HeldKeys(), PortalTyping()
        self._tool: Tool | None = None
        self._accessibility = Accessibility()
        self.locked, self.in_password_field = ScreenLock().locked, self._accessibility.in_password_field
        self.focus = WaylandFocus(self._accessibility)

    def permissions(self, config: Config, ask: bool) -> list[Check]:
        if ask and config.typing.method != "off" and config.typing.tool == "auto":
            threading.Thread(target=self._ask_to_type, name="grant", daemon=True).start()
        return []

    def hotkeys(self, listener: Callable[[KeyEvent], None]) -> PortalHotkeys:
        return PortalHotkeys(listener, self._held)

    def keyboard(self, config: TypingConfig, requested: Stopwatch) -> "WaylandKeyboard":
        tool = self._tool = self._first_tool() if config.tool == "auto" else _prepared(TOOLS[config.tool])
        return WaylandKeyboard(tool, requested, self._held, self._accessibility)

    def selection(self) -> str:
        return run("wl-paste", "--primary", "--no-newline", "--type", "text").stdout.decode(errors="replace")

    def lend_clipboard(self, text: str, wait_s: float) -> AbstractContextManager[None]:
        return lend((self._tool is self._portal and self._portal.clipboard()) or WlClipboard(), text, wait_s)

    def _first_tool(self) -> Tool:
        try:
            return _prepared(TOOLS["wtype"])
        except UserError as error:
            with suppress(NoPortal):
                return _prepared(self._portal)
            if shutil.which("dotool"):
                return _prepared(TOOLS["dotool"])
            raise UserError(f"{error}; {_NEEDS}") from None

    def _ask_to_type(self) -> None:
        try:
            TOOLS["wtype"].prepare()
        except UserError:
            self._portal.ask_once()


class WaylandKeyboard:
    def __init__(self, tool: Tool, requested: Stopwatch, held: HeldKeys, accessibility: Accessibility) -> None:
        self.name, self.type, self.press = tool.name, tool.type, tool.press
        self._tool, self._requested, self._held = tool, requested, held
        self._accessibility = accessibility
        self._devices: list[int] = []

    def cursor(self, typed: int) -> object:
        caret = self._accessibility.caret()
        return caret and caret._replace(offset=caret.offset - typed)

    def obstacle(self) -> str | None:
        if self._held.down:
            return "the talk key is held down"
        self._devices = self._devices or _open_keyboards()
        if self._devices:
            held = any(map(_holds_modifier, self._devices))
        else:
            times_s = (self._requested(), time.monotonic() - self._held.released_at)
            held = any(since_s is not None and since_s < SHORTCUT_RELEASE_S for since_s in times_s)
        return "a modifier key is held down" if held else None

    def rest(self) -> None:
        while self._devices:  # or the kernel would queue the user's keys for them
            os.close(self._devices.pop())
        if isinstance(self._tool, PortalTyping):
            self._tool.rest()

    close = rest


def _open_keyboards() -> list[int]:
    """Members of the `input` group may read them."""
    devices = []
    for path in INPUT_DEVICES.glob("by-path/*-event-kbd"):
        with suppress(OSError):
            devices.append(os.open(path, os.O_RDONLY | os.O_NONBLOCK))
    return devices


def _prepared(tool: Tool) -> Tool:
    tool.prepare()
    return tool


def _holds_modifier(device: int) -> bool:
    try:
        keys = int.from_bytes(fcntl.ioctl(device, _EVIOCGKEY_96_BYTES, bytes(96)), "little")
    except OSError:  # unplugged
        return False
    return any(keys >> code & 1 for code in _MODIFIER_CODES)
