"""Learns the text that the user has selected."""

import threading
from contextlib import suppress

from parakeet_live.daemon.config.learnt import tidy
from parakeet_live.daemon.config.teaching import teach
from parakeet_live.daemon.desktop.feedback import notify
from parakeet_live.daemon.desktop.interfaces import Desktop
from parakeet_live.models.errors import UserError

MAX_WORDS, MAX_CHARACTERS = 5, 60
LEARNT = "Learnt the selected text"  # not quoted, since other users can read a notifier's arguments
_AROUND = " ,;:!?\"'“”‘’«»()[]<>*`"  # marks that are easily selected with a word


def learn_selection(desktop: Desktop) -> str:
    """Returns the entry. A shortcut has no terminal, so the outcome is a notification too."""
    try:
        teach([("", entry := _selected(desktop))])
    except UserError as error:
        _tell(str(error))
        raise
    _tell(LEARNT)
    return entry


def learn_in_background(desktop: Desktop) -> None:
    """For the hotkey, whose thread must not wait for an application."""

    def work() -> None:
        with suppress(UserError):
            learn_selection(desktop)

    threading.Thread(target=work, name="learn", daemon=True).start()


def _tell(message: str) -> None:
    with suppress(UserError):
        notify(message)


def _selected(desktop: Desktop) -> str:
    """No error quotes the selection."""
    if desktop.locked() or desktop.in_password_field():
        raise UserError("nothing was learnt, because a password field has the focus or the screen is locked")
    text = desktop.selection().strip()
    if len(text) > MAX_CHARACTERS or len(text.split()) > MAX_WORDS or len(text.splitlines()) > 1:
        raise UserError(
            f"nothing was learnt; select at most {MAX_WORDS} words or {MAX_CHARACTERS} characters of a line"
        )
    entry = tidy(text).strip(_AROUND)
    if entry.count(".") == 1:  # "Inc." loses nothing that matters, and "U.S." keeps its own
        entry = entry.removesuffix(".").strip(_AROUND)
    if not any(map(str.isalpha, entry)):
        raise UserError("nothing was learnt, because no word is selected")
    return entry
