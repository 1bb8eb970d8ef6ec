"""Captions as plain lines, for a pipe or a file."""

import os
import sys
from pathlib import Path

from parakeet_live.daemon.printable import printable
from parakeet_live.daemon.protocol import Message
from parakeet_live.daemon.storage.text_files import check_output
from parakeet_live.models.errors import UserError


def print_caption(message: Message) -> None:
    """One line for each finished utterance. Warnings go to standard error."""
    if message["type"] == "final" and message["text"]:
        print(printable(message["text"]), flush=True)
    elif message["type"] == "warning" or message["type"] == "error":
        print(f"parakeet-live: {printable(message['message'])}", file=sys.stderr)


class SavedCaptions:
    """Adds each word to a file as it is committed, so that a crash loses none."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._written = ""
        check_output(path)
        try:
            self._file = path.open("ab", buffering=0)
            if path.is_file() and path.stat().st_size:
                with path.open("rb") as earlier:
                    earlier.seek(-1, os.SEEK_END)
                    self._file.write(b"" if earlier.read() == b"\n" else b"\n")
        except OSError as error:
            raise self._unwritable(error) from None

    def show(self, message: Message) -> None:
        if message["type"] == "partial":
            self._extend((self._written + "".join(token["text"] for token in message["tokens"])).lstrip(" "))
        elif message["type"] == "final":
            self._extend(message["text"] + "\n" if message["text"] else "")
            self._written = ""

    def _extend(self, text: str) -> None:
        data, self._written = printable(text[len(self._written) :]).encode(), text
        try:
            while data:
                data = data[self._file.write(data) :]
        except OSError as error:
            raise self._unwritable(error) from None

    def _unwritable(self, error: OSError) -> UserError:
        return UserError(f"cannot write {self._path}: {error.strerror}")
