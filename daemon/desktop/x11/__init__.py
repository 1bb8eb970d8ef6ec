"""X11. Each part has a connection of its own, since each is used from a different thread."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from parakeet_live.daemon.config.schema import Config, TypingConfig
from parakeet_live.daemon.desktop.accessibility import Accessibility
from parakeet_live.daemon.desktop.interfaces import Check, KeyEvent, Stopwatch
from parakeet_live.daemon.desktop.screen_lock import ScreenLock
from parakeet_live.daemon.desktop.tools import TOOLS
from parakeet_live.daemon.desktop.x11.clipboard import X11Clipboard, selected_text
from parakeet_live.daemon.desktop.x11.focus import X11Focus
from parakeet_live.daemon.desktop.x11.hotkeys import HotkeyState, X11Hotkeys
from parakeet_live.daemon.desktop.x11.keyboard import X11Keyboard


class X11Desktop:
    paste_key = "ctrl+v"
    selection = staticmethod(selected_text)

    def __init__(self) -> None:
        self._hotkeys = HotkeyState()
        self._clipboard: X11Clipboard | None = None
        accessibility = Accessibility()
        self.locked, self.in_password_field = ScreenLock().locked, accessibility.in_password_field
        self.focus = X11Focus(accessibility)

    def permissions(self, config: Config, ask: bool) -> list[Check]:
        return []

    def hotkeys(self, listener: Callable[[KeyEvent], None]) -> X11Hotkeys:
        return X11Hotkeys(listener, self._hotkeys)

    def keyboard(self, config: TypingConfig, requested: Stopwatch) -> X11Keyboard:
        return X11Keyboard(self._hotkeys, TOOLS.get(config.tool))

    def lend_clipboard(self, text: str, wait_s: float) -> AbstractContextManager[None]:
        if not (self._clipboard and self._clipboard.server.is_alive()):
            self._clipboard = X11Clipboard()
        return self._clipboard.lend(text, wait_s)
