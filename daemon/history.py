"""What was dictated: one plain text file for each dictation, which grows as text is committed.

Appending is the only write, so a crash at any moment leaves everything before it readable.
"""

import os
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from parakeet_live.daemon import paths
from parakeet_live.models.errors import UserError

_NAME = "%Y%m%dT%H%M%S.%fZ.txt"


def folder() -> Path:
    return paths.state_folder() / "history"


@dataclass(frozen=True)
class Entry:
    time: datetime
    text: str


class History:
    """The daemon's writer. Call `begin` for each dictation, then `add` with each piece of committed text."""

    def __init__(self) -> None:
        self._text = ""
        self._keep = 0
        self._fresh = True
        self._path: Path | None = None
        self._saved_bytes = 0
        self._failing = False

    @property
    def last(self) -> str:
        """The latest dictation that had any text, even if it could not be written, unless it has been cleared."""
        cleared = self._saved_bytes and self._path and not self._path.exists()
        return "" if cleared else self._text

    def begin(self, keep: int) -> None:
        self._keep, self._fresh = keep, True

    def add(self, text: str) -> None:
        """Raises UserError when writing starts to fail. What was missed is written once there is room again."""
        if self._fresh:
            if not text.strip():
                return
            self._text, self._fresh, self._path, self._saved_bytes, self._failing = "", False, None, 0, False
            text = text.lstrip(" ")
        self._text += text
        if not self._keep or not text:
            return
        try:
            self._save()
        except OSError as error:
            reported, self._failing = self._failing, True
            if not reported:
                raise UserError(
                    f"cannot write the history in {folder()}: {error.strerror}; "
                    "`parakeet-live last` has the text until the daemon stops"
                ) from None
        else:
            self._failing = False

    def erase(self) -> None:
        """Forgets the dictation that was begun last."""
        if not self._fresh:
            self._text, self._fresh = "", True
            if self._path:
                self._path.unlink(missing_ok=True)

    def _save(self) -> None:
        if self._path is None:
            folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            for _, path in _files()[self._keep - 1 :]:
                path.unlink(missing_ok=True)
            self._path = folder() / datetime.now(UTC).strftime(_NAME)
        descriptor = os.open(self._path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            while unsaved := self._text.encode()[self._saved_bytes :]:
                self._saved_bytes += os.write(descriptor, unsaved)
        finally:
            os.close(descriptor)


def entries(count: int | None = None) -> list[Entry]:
    """The latest dictations, oldest first."""
    found: list[Entry] = []
    for time, path in _files():
        if len(found) == count:
            break
        try:
            text = path.read_bytes().decode(errors="ignore")  # a full disk can cut a character in two
        except FileNotFoundError:  # the daemon has just pruned it
            continue
        if text:
            found.append(Entry(time, text))
    return found[::-1]


def clear() -> int:
    files = _files()
    for _, path in files:
        path.unlink(missing_ok=True)
    return len(files)


def _files() -> list[tuple[datetime, Path]]:
    """Newest first. Files with other names are not ours, and are left alone."""
    files = []
    for path in folder().glob("*.txt"):
        try:
            files.append((datetime.strptime(path.name, _NAME).replace(tzinfo=UTC), path))
        except ValueError:
            continue
    return sorted(files, reverse=True)
