"""Keeps the indicator and the tray item in step with the daemon, on a thread that sleeps while nothing changes."""

import logging
import platform
import threading
import time
from collections.abc import Callable
from dataclasses import replace

from parakeet_live.daemon.config.schema import IndicatorConfig
from parakeet_live.daemon.desktop.indicator.scene import DARK, LIGHT, Surface, lay_out
from parakeet_live.daemon.desktop.indicator.view import Follower, View
from parakeet_live.daemon.desktop.interfaces import Desktop
from parakeet_live.daemon.logs import describe
from parakeet_live.daemon.protocol import Message
from parakeet_live.daemon.server.daemon import Daemon
from parakeet_live.models.errors import UserError

log = logging.getLogger(__name__)


def start_indicator(daemon: Daemon, desktop: Desktop) -> None:
    if platform.system() == "Darwin":
        from parakeet_live.daemon.desktop.macos.panel import Panel

        indicator = Indicator(lambda: daemon.config.indicator, Panel, desktop.in_password_field)
    else:
        from parakeet_live.daemon.desktop.indicator.linux import open_surface
        from parakeet_live.daemon.desktop.indicator.tray import Tray

        tray = Tray(daemon.command).show if daemon.config.indicator.tray else lambda view: None
        indicator = Indicator(lambda: daemon.config.indicator, open_surface, desktop.in_password_field, tray)
    daemon.subscribe(indicator.follow)


class Indicator:
    def __init__(
        self,
        config: Callable[[], IndicatorConfig],
        open_surface: Callable[[], Surface],
        in_password_field: Callable[[], bool],
        show_in_tray: Callable[[View], None] = lambda view: None,
    ) -> None:
        self._config, self._open_surface = config, open_surface
        self._in_password_field, self._show_in_tray = in_password_field, show_in_tray
        self._changed = threading.Condition()
        self._follower, self._view = Follower(), View()
        self._surface: Surface | None = None
        self._checked_words = ("", "")
        self._failure: str | None = None
        threading.Thread(target=self._work, name="indicator", daemon=True).start()

    def follow(self, message: Message) -> None:
        """Never waits for the window system. A slow one skips views."""
        with self._changed:
            self._follower.follow(message, time.monotonic())
            if (view := self._follower.view) != self._view:
                self._view = view
                self._changed.notify()

    def _work(self) -> None:
        view, broken = View(), False
        while True:
            with self._changed:
                while view == self._view:
                    self._changed.wait()
                view = self._view
            broken &= view.dictating  # each dictation gets a new try
            try:
                if not broken:
                    self._show(view)
            except Exception as error:  # whatever the window system throws, the dictation goes on
                failure = str(error) if isinstance(error, UserError | OSError) else describe(error)
                if failure != self._failure:
                    log.warning("no indicator: %s", failure)
                self._failure, broken = failure, True
                self._close()
            self._show_in_tray(view)

    def _show(self, view: View) -> None:
        config = self._config()
        if config.show == "off" or not view.dictating:  # captions may last for a film or a lecture
            return self._close()
        self._surface = surface = self._surface or self._open_surface()
        if config.show == "state" or self._is_secret(view, surface):
            view = replace(view, committed="", draft="")
        dark = surface.dark if config.theme == "auto" else config.theme == "dark"
        surface.show(lay_out(view, DARK if dark else LIGHT, surface.measure), config.position == "top")
        self._failure = None

    def _is_secret(self, view: View, surface: Surface) -> bool:
        """Asks before each new word, since the dictation's own watch on the focus may be a moment late."""
        if (words := (view.committed, view.draft)) in (("", ""), self._checked_words):
            return False
        try:
            secret = surface.keys_are_secret() or self._in_password_field()
        except UserError:  # the focus cannot be seen just now
            return True
        if secret:
            with self._changed:
                self._follower.conceal()
                self._view = self._follower.view
        else:
            self._checked_words = words
        return secret

    def _close(self) -> None:
        surface, self._surface, self._checked_words = self._surface, None, ("", "")
        if surface:
            surface.close()
