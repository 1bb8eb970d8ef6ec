"""Ends a dictation that has no business going on: behind a lock screen, or in a password field."""

import logging
import threading
from collections.abc import Callable
from typing import Literal

from parakeet_live.daemon.desktop.interfaces import Desktop
from parakeet_live.models.errors import UserError

log = logging.getLogger(__name__)

POLL_S = 0.2


class Interruption(UserError):
    """A reason to end the dictation, and not only its typing."""

    def __init__(self, verb: Literal["stop", "discard"], code: str, message: str) -> None:
        super().__init__(message)
        self.verb, self.code = verb, code


def require_privacy(desktop: Desktop, for_focused_field: bool = True) -> None:
    if desktop.locked():  # first, since a lock screen has a password field of its own
        message = "the screen is locked, so the dictation ended. `parakeet-live last` has its text."
        raise Interruption("stop", "screen_locked", message)
    if for_focused_field and desktop.in_password_field():
        message = "a password field has the focus, so the dictation was cancelled and not kept"
        raise Interruption("discard", "password_field", message)


def watch(
    desktop: Desktop, for_focused_field: bool, ended: threading.Event, interrupt: Callable[[Interruption], None]
) -> None:
    """Watches on a thread of its own until the dictation has ended, whether or not any word is being typed."""

    def work() -> None:
        while not ended.is_set():
            try:
                require_privacy(desktop, for_focused_field)
            except Interruption as interruption:
                return None if ended.is_set() else interrupt(interruption)
            except UserError as error:
                log.debug("cannot see the focus: %s", error)
            ended.wait(POLL_S)

    threading.Thread(target=work, name="privacy", daemon=True).start()
