"""Borrowing a Wayland clipboard for a paste."""

import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Protocol

from parakeet_live.daemon.system.programs import TIMEOUT_S, run
from parakeet_live.models.errors import UserError

TEXT = "text/plain;charset=utf-8"
_WORTH_RESTORING = ("text/uri-list", TEXT, "text/plain", "image/png")


class Clipboard(Protocol):
    def types(self) -> list[str]: ...

    def read(self, kind: str) -> bytes: ...

    def offer(self, kind: str, content: bytes) -> None: ...

    def clear(self) -> None: ...


class WlClipboard:
    def __init__(self) -> None:
        if not shutil.which("wl-copy"):
            raise UserError("pasting needs the wl-clipboard package")

    def types(self) -> list[str]:
        with suppress(UserError):  # its answer for an empty clipboard
            return run("wl-paste", "--list-types").stdout.decode().splitlines()
        return []

    def read(self, kind: str) -> bytes:
        return run("wl-paste", "--no-newline", "--type", kind).stdout

    def offer(self, kind: str, content: bytes) -> None:
        _copy("--type", kind, content=content)

    def clear(self) -> None:
        _copy("--clear")


@contextmanager
def lend(clipboard: Clipboard, text: str, wait_s: float) -> Iterator[None]:
    saved = _best_content(clipboard)
    clipboard.offer(TEXT, text.encode())
    try:
        yield
        time.sleep(wait_s)
    finally:
        if _best_content(clipboard) == (TEXT, text.encode()):
            clipboard.offer(*saved) if saved else clipboard.clear()


def _best_content(clipboard: Clipboard) -> tuple[str, bytes] | None:
    """wl-copy offers a single type, so this picks the one that would be missed most."""
    if not (types := clipboard.types()):
        return None
    best = next((kind for kind in _WORTH_RESTORING if kind in types), types[0])
    return best, clipboard.read(best)


def _copy(*options: str, content: bytes = b"") -> None:
    # wl-copy leaves a child behind to serve the clipboard, which would hold captured pipes open.
    quiet = subprocess.DEVNULL
    if subprocess.run(["wl-copy", *options], input=content, stdout=quiet, stderr=quiet, timeout=TIMEOUT_S).returncode:
        raise UserError("wl-copy could not set the clipboard")
