"""Where transcripts are written. An earlier file is replaced only by a finished run that has words."""

from contextlib import suppress
from itertools import count
from pathlib import Path

from parakeet_live.daemon.storage import paths
from parakeet_live.daemon.terminal.progress import complain, show
from parakeet_live.models.errors import UserError


class Output:
    """A file, or standard output for None. Until the file is written, its text is kept in a draft beside it."""

    def __init__(self, target: Path | None) -> None:
        self.target = target
        self._occupied = bool(target and target.is_file() and target.stat().st_size)
        self._parts: list[str] = []
        self._has_words = False
        self._draft: Path | None = None

    def add(self, text: str, has_words: bool) -> None:
        if self.target is None:
            show(text)
        else:
            self._parts.append(text)
            self._has_words |= has_words

    def save_draft(self, unfinished: str = "") -> bool:
        """So that the text so far outlives a crash. Returns whether it could be saved."""
        target = self.target
        if not target or (target.exists() and not target.is_file()) or not (unfinished or self._has_words):
            return False
        with suppress(UserError, OSError):
            self._draft = self._draft or _unused(target, "partial")
            paths.write_private(self._draft, "".join(self._parts) + unfinished)
            return True
        return False

    def finish(self) -> None:
        if not self.target or not self._parts:
            return
        if self._occupied and not self._has_words:
            complain(f"{self.target} was left as it is, since there are no words to write")
            return
        text, self._parts, self._has_words = "".join(self._parts), [], False
        try:
            self.target.write_text(text, encoding="utf-8")
        except OSError as error:
            show(text)
            raise UserError(f"cannot write {self.target}: {error.strerror}; the text went to standard output") from None
        if self._draft:
            self._draft.unlink(missing_ok=True)

    def finish_damaged(self) -> None:
        """For a recording that could be read only in part."""
        self.finish()

    def break_off(self, unfinished: str) -> None:
        """Keeps the text so far, beside the file if that holds an earlier one."""
        self.add(unfinished, bool(unfinished))
        if not self._has_words:
            return
        if not self._occupied:
            self.finish()
            complain(f"the text so far is in {self.target}")
        elif self.save_draft():
            complain(f"the text so far is in {self._draft}; {self.target} was left as it is")
        else:
            show("".join(self._parts))


class FolderOutput(Output):
    """A file in an output folder. It gets its name only when it is whole, so that a later run can tell what is done."""

    def __init__(self, target: Path, keep_earlier: bool) -> None:
        """`keep_earlier` is for a file that the user did not ask to have replaced, and may have edited."""
        super().__init__(target)
        self._file, self._keeps_earlier = target, keep_earlier
        self._draft = self._partial = target.with_stem(f"{target.stem}.partial")

    def is_done(self, recording: Path) -> bool:
        if not self._file.is_file() or self._partial.exists():
            return False
        return self._file.stat().st_mtime >= recording.stat().st_mtime

    def finish(self) -> None:
        self.save_draft()  # should the writing be cut short, the draft shows it
        if self._keeps_earlier and self._occupied and self._has_words:
            self._set_aside()
        super().finish()

    def finish_damaged(self) -> None:
        self.break_off("")

    def break_off(self, unfinished: str) -> None:
        self.add(unfinished, bool(unfinished))
        if self.save_draft():
            complain(f"the text so far is in {self._draft}")
        elif self._has_words:
            show("".join(self._parts))

    def _set_aside(self) -> None:
        if self._file.read_bytes() != "".join(self._parts).encode():
            earlier = self._file.rename(_unused(self._file, "old"))
            complain(f"the earlier {self._file} is now {earlier}")


def _unused(target: Path, mark: str) -> Path:
    names = (target.with_stem(f"{target.stem}.{mark}{n if n > 1 else ''}") for n in count(1))
    return next(name for name in names if not name.exists())
