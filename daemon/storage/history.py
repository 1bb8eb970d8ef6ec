"""What was dictated: one plain text file for each dictation, which grows as text is committed.

A second file beside it has the unaltered words, as the model heard them before the text rules. The only writes are
appending and cutting off the end, so a crash at any moment leaves a text that was once the whole.
"""

import os
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from parakeet_live.daemon.storage import kept_audio, paths
from parakeet_live.models.errors import UserError

_NAME = "%Y%m%dT%H%M%S.%fZ.txt"
_UNALTERED = ".unaltered-v1"  # in the place of .txt
_SUPERSEDED = "superseded-v1"  # an empty file, present while the latest dictation is not the newest entry
_STRAIGHT = str.maketrans("‘’“”", "''\"\"")


class Unchosen(int):
    """A value of `keep` that the user did not write."""


DEFAULT_KEEP, MAX_KEEP = Unchosen(200), 10_000


def folder() -> Path:
    return paths.state_folder() / "history"


@dataclass(frozen=True)
class Entry:
    time: datetime
    text: str
    unaltered: str | None  # None where only the text was stored

    @property
    def name(self) -> str:
        return Path(self.time.strftime(_NAME)).stem


@dataclass
class _Growing:
    text: str = ""
    saved_bytes: int = 0

    def add(self, text: str) -> None:
        self.text += text if self.text else text.lstrip(" ")

    def cut(self, characters: int) -> None:
        self.text = self.text[: max(len(self.text) - characters, 0)]
        self.saved_bytes = min(self.saved_bytes, len(self.text.encode()))

    def save(self, path: Path) -> None:
        descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            if os.fstat(descriptor).st_size > self.saved_bytes:
                os.ftruncate(descriptor, self.saved_bytes)
            while unsaved := self.text.encode()[self.saved_bytes :]:
                self.saved_bytes += os.write(descriptor, unsaved)
        finally:
            os.close(descriptor)


class History:
    """The daemon's writer. Call `begin` for each dictation, then `add` with each piece of committed text."""

    def __init__(self) -> None:
        self.begun = False
        self._keep = 0
        self._failing = False
        self._forget()

    @property
    def last(self) -> str:
        """The text of the latest dictation, even if it could not be written, unless it has been cleared."""
        return "" if self._cleared else self._text.text

    @property
    def last_unaltered(self) -> str:
        return "" if self._cleared else self._unaltered.text

    @property
    def _cleared(self) -> bool:
        return bool(self._unaltered.saved_bytes + self._text.saved_bytes and self._path and not self._path.exists())

    def begin(self, keep: int) -> None:
        self.begun, self._keep = True, keep
        self._supersede()

    def add(self, text: str, unaltered: str = "") -> None:
        """Raises UserError when writing starts to fail. What was missed is written once there is room again."""
        self._text.add(text)
        self._unaltered.add(unaltered)
        if self._keep and (text or unaltered) and (self._text.text.strip() or self._unaltered.text):
            self._write()

    def take_back(self, characters: int) -> None:
        """Removes the end of the text. The unaltered words stay. Raises like `add`."""
        cleared = self._cleared
        self._text.cut(characters)
        if self._path and not cleared:
            self._write()

    def keep_audio(self, pcm: bytearray) -> None:
        """Until the next dictation, and only beside a stored text. Raises UserError if it cannot be written."""
        if self._path and not self._cleared:
            kept_audio.keep_latest(self._path.stem, pcm)

    def _write(self) -> None:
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
        path = self._path
        self._supersede()
        if path:
            with suppress(OSError):  # where it cannot be deleted, it could not be written
                _delete(path)

    def _forget(self) -> None:
        self._text, self._unaltered = _Growing(), _Growing()
        self._path: Path | None = None
        self._failing = False

    def _supersede(self) -> None:
        self._forget()
        with suppress(OSError):  # with no folder there is no older text to mistake for this dictation's
            kept_audio.drop_latest()
            (folder() / _SUPERSEDED).touch(0o600)

    def _save(self) -> None:
        if self._path is None:
            folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            _make_room(self._keep)
            self._path = folder() / datetime.now(UTC).strftime(_NAME)
        self._text.save(self._path)
        (folder() / _SUPERSEDED).unlink(missing_ok=True)
        if self._unaltered.text:
            self._unaltered.save(self._path.with_suffix(_UNALTERED))


def _make_room(keep: int) -> None:
    files = _files()
    if isinstance(keep, Unchosen) and len(files) > keep:  # it grew under a setting that has gone missing
        keep += MAX_KEEP
    for _, path in files[keep - 1 :]:
        _delete(path)


def entries(count: int | None = None, holding: Sequence[str] = ()) -> list[Entry]:
    """The latest dictations, oldest first, of those whose text or unaltered words hold every phrase."""
    found: list[Entry] = []
    phrases = list(map(_folded, holding))
    for time, path in _files():
        if len(found) == count:
            break
        text, unaltered = _read(path), _read(path.with_suffix(_UNALTERED))
        if (text or unaltered) and _holds(f"{text or ''}\0{unaltered or ''}", phrases):
            found.append(Entry(time, text or "", unaltered))
    return found[::-1]


def latest() -> Entry | None:
    """The latest dictation, if it was stored."""
    return None if (folder() / _SUPERSEDED).exists() else next(iter(entries(1)), None)


def clear() -> int:
    kept_audio.clear()
    files = _files()
    for _, path in files:
        _delete(path)
    return len(files)


def _holds(text: str, phrases: Sequence[str]) -> bool:
    return not phrases or all(map(_folded(text).__contains__, phrases))


def _folded(text: str) -> str:
    """Without what a person leaves out of a search: case, accents, curly quotes and line breaks."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    return " ".join(plain.translate(_STRAIGHT).split())


def _read(path: Path) -> str | None:
    with suppress(FileNotFoundError):
        return path.read_bytes().decode(errors="ignore")  # a full disk can cut a character in two
    return None


def _delete(path: Path) -> None:
    path.with_suffix(_UNALTERED).unlink(missing_ok=True)
    path.unlink(missing_ok=True)


def _files() -> list[tuple[datetime, Path]]:
    """Newest first. Files with other names are not ours, and are left alone."""
    files = []
    for path in folder().glob("*.txt"):
        with suppress(ValueError):
            files.append((datetime.strptime(path.name, _NAME).replace(tzinfo=UTC), path))
    return sorted(files, reverse=True)
