"""Captions as plain lines, for a pipe or a file."""

import os
import sys
import time
from io import FileIO
from pathlib import Path

from parakeet_live.daemon.printable import printable
from parakeet_live.daemon.protocol import Message
from parakeet_live.daemon.storage.text_files import check_output
from parakeet_live.daemon.terminal.lines import TOO_LATE, Lines
from parakeet_live.models.errors import UserError
from parakeet_live.streaming.words import CLOSING_MARKS

SETTLE_S = 4.0  # of quiet, after which a dictated line stops waiting for its closing mark or a correction


class PlainCaptions:
    """One line for each finished utterance. Warnings go to standard error.

    A pipe cannot take text back, so in the dictation style a line waits until the next one is finished.
    """

    def __init__(self) -> None:
        self._lines = Lines()
        self._quiet_since: float | None = None

    def show(self, message: Message) -> None:
        lines, now = self._lines, time.monotonic()
        if not lines.follow(message):
            print(f"parakeet-live: {TOO_LATE}", file=sys.stderr)
        if message["type"] == "warning" or message["type"] == "error":
            print(f"parakeet-live: {printable(message['message'])}", file=sys.stderr)
        elif message["type"] in ("speech", "partial", "final", "erase"):
            self._quiet_since = now if message["type"] == "final" else None
        if lines.ended and not lines.revisable:
            self._print(lines.take())
        elif self._quiet_since is not None and message["type"] != "final":  # an erase would have come by now
            self._print(lines.take(None if now - self._quiet_since > SETTLE_S else max(lines.text.rfind("\n"), 0)))

    def close(self) -> None:
        self._print(self._lines.take())

    def _print(self, text: str) -> None:
        """A mark whose line has gone out is of no use on the next."""
        head, newline, rest = text.partition("\n")
        if text := (text if head.strip(CLOSING_MARKS + " ") else rest if newline else "").strip(" "):
            print(printable(text), flush=True)


class SavedCaptions:
    """Adds each word to a file as it is committed, so that a crash loses none. An erase shortens the file."""

    def __init__(self, path: Path) -> None:
        self._path, self._lines = path, Lines()
        self._written = b""  # of the lines that are still open to change
        self._file = open_to_append(path)

    def show(self, message: Message) -> None:
        lines = self._lines
        lines.follow(message)
        text = printable(lines.text).lstrip(" \n")
        try:
            self._become((text + "\n" * bool(text and lines.ended)).encode())
        except OSError as error:
            raise unwritable(self._path, error) from None
        if lines.ended and not lines.revisable:
            lines.take()
            self._written = b""

    def _become(self, data: bytes) -> None:
        same = len(self._written)
        while not data.startswith(self._written[:same]):
            same -= 1
        if same < len(self._written) and self._path.is_file():  # a pipe keeps what it was given
            self._file.truncate(os.fstat(self._file.fileno()).st_size - len(self._written) + same)
        self._written = data
        while same < len(data):
            same += self._file.write(data[same:])


def open_to_append(path: Path) -> FileIO:
    """Unbuffered, and at the start of a line."""
    check_output(path)
    try:
        file = path.open("ab", buffering=0)
        if path.is_file() and path.stat().st_size:
            with path.open("rb") as earlier:
                earlier.seek(-1, os.SEEK_END)
                file.write(b"" if earlier.read() == b"\n" else b"\n")
    except OSError as error:
        raise unwritable(path, error) from None
    return file


def unwritable(path: Path, error: OSError) -> UserError:
    return UserError(f"cannot write {path}: {error.strerror}")
