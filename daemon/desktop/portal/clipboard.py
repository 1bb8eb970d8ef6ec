"""The clipboard of a RemoteDesktop session. On GNOME, wl-clipboard would take the focus each time that it runs."""

import os
import select
import threading
from contextlib import suppress
from typing import Any

from parakeet_live.daemon.desktop.portal.session import Session, values
from parakeet_live.daemon.desktop.wayland_clipboard import TEXT
from parakeet_live.daemon.system.programs import TIMEOUT_S
from parakeet_live.models.errors import UserError

NOTICE_S = 0.3  # for the desktop to announce what the clipboard holds, or to take its own copy
_SAME_AS_TEXT = ("text/plain", "UTF8_STRING")


class PortalClipboard:
    session: Session

    def __init__(self) -> None:
        self.enabled = False
        self._types: list[str] = []
        self._offered: tuple[str, bytes] = ("", b"")
        self._owner = False
        self._announced, self._served = threading.Event(), threading.Event()

    @property
    def needs_session(self) -> bool:
        """When their owner goes, the desktop keeps only text and images."""
        return self._owner and not self._offered[0].startswith(("text/plain", "image/"))

    def types(self) -> list[str]:
        self._announced.wait(NOTICE_S)  # an empty one is not announced
        return self._types

    def read(self, kind: str) -> bytes:
        if self._owner:  # who may not ask
            return self._offered[1]
        pieces: list[bytes] = []
        with self.session.call("Clipboard.SelectionRead", "s", kind).to_file("rb", buffering=0) as pipe:
            while select.select([pipe], [], [], TIMEOUT_S)[0]:
                if not (piece := pipe.read(2**16)):
                    return b"".join(pieces)
                pieces.append(piece)
        raise UserError("the application that owns the clipboard does not answer")

    def offer(self, kind: str, content: bytes) -> None:
        self._offered = (kind, content)
        self._announced.clear()
        self._served.clear()
        types = [kind, *(_SAME_AS_TEXT if kind == TEXT else ())]
        self.session.call("Clipboard.SetSelection", "a{sv}", {"mime_types": ("as", types)})
        self._announced.wait(TIMEOUT_S)  # or the paste key could overtake it
        self._served.wait(NOTICE_S)

    def clear(self) -> None:
        self.offer(TEXT, b"")

    def on_signal(self, name: str, arguments: tuple[Any, ...]) -> None:
        if name == "SelectionOwnerChanged":
            details = values(arguments[0])
            types = details.get("mime_types", [])
            self._types = types[0] if isinstance(types, tuple) else types  # GNOME wraps the list
            self._owner = details.get("session_is_owner", False)
            self._announced.set()
        elif name == "SelectionTransfer":
            threading.Thread(target=self._serve, args=[arguments[1]], name="clipboard", daemon=True).start()

    def _serve(self, serial: int) -> None:
        with suppress(UserError):
            content, written = self._offered[1], False
            with suppress(OSError), self.session.call("Clipboard.SelectionWrite", "u", serial).to_file("wb") as pipe:
                os.set_blocking(pipe.fileno(), True)
                written = pipe.write(content) == len(content)
            self.session.call("Clipboard.SelectionWriteDone", "ub", serial, written)
        self._served.set()
