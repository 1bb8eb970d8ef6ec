"""The words that the user has taught: learnt.toml, which commands write and people may edit."""

import tomllib
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from parakeet_live.daemon.printable import one_line
from parakeet_live.daemon.storage import paths
from parakeet_live.daemon.storage.text_files import read_text
from parakeet_live.daemon.validation import checked, shown
from parakeet_live.models.errors import UserError
from parakeet_live.streaming.options import Options

VERSION = 1
MAX_BYTES = 4 * 2**20
EMPTY = f"""\
# What `parakeet-live learn` and `fix` have learnt. You may edit it; a running daemon follows when you save.
version = {VERSION}

# "As it is written" = ["what it was heard as", "and so on"]
[words]
"""

Words = dict[str, list[str]]


def learnt_file() -> Path:
    return paths.config_file().with_name("learnt.toml")


def tidy(phrase: str) -> str:
    return " ".join(one_line(unicodedata.normalize("NFC", phrase)).split())


def read_learnt() -> Words:
    return _parse(_text())


def with_learnt(options: Options, words: Words) -> Options:
    sounds_like = tuple((heard, written) for written, forms in words.items() for heard in forms)
    try:
        return replace(options, vocabulary=tuple(dict.fromkeys((*options.vocabulary, *words))), sounds_like=sounds_like)
    except UserError as error:
        raise UserError(f"{learnt_file()}: {error}") from None


@contextmanager
def editing(options: Options) -> Iterator[Words]:
    """Saves the changes, unless they are too many beside the entries of `options`. The user's comments stay."""
    import tomlkit  # the daemon only reads
    from filelock import FileLock

    paths.state_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(paths.state_folder() / "learnt.lock", mode=0o600):
        before, words = _parse(text := _text()), _parse(text)
        yield words
        if words == before:
            return
        if words.keys() - before.keys() or sum(map(len, words.values())) > sum(map(len, before.values())):
            with_learnt(options, words)
        document = tomlkit.parse(text)
        table = document.setdefault("words", tomlkit.table())
        for key in [key for key in table if tidy(key) not in words]:
            del table[key]
        for written, forms in words.items():
            if forms != before.get(written):
                table[written] = forms
        paths.write_private(learnt_file().resolve(), tomlkit.dumps(document))


def _text() -> str:
    text = read_text(learnt_file(), MAX_BYTES) if learnt_file().exists() else ""
    return text if text.strip() else EMPTY


def _parse(text: str) -> Words:
    try:
        document = tomllib.loads(text)
        if (version := document.pop("version", VERSION)) != VERSION:
            raise UserError(f"this release cannot read version {shown(version)}")
        table = document.pop("words", {})
        if document or not isinstance(table, dict):
            raise UserError("each word belongs under [words]")
        words: Words = {}
        for written, forms in table.items():
            heard = checked([forms] if isinstance(forms, str) else forms, list[str], shown(written))
            words[tidy(written)] = list(filter(None, map(tidy, heard)))
    except (UserError, ValueError, RecursionError) as error:
        raise UserError(f"{learnt_file()}: {error}") from None
    return {written: forms for written, forms in words.items() if written}
