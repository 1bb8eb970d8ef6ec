"""Hotkey, typing and feedback: what `serve --desktop` adds to the daemon."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from parakeet_live.daemon.server.daemon import Daemon


def run_desktop(daemon: "Daemon") -> None:
    """Returns when the daemon has stopped. Call it on the main thread: macOS delivers hotkeys to no other."""
    from parakeet_live.daemon.desktop.session import run_session  # the config imports this package, and must stay light

    run_session(daemon)
