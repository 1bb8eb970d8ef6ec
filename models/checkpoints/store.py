"""What is kept on this machine: downloads in the hub's cache, and conversions in ours."""

import hashlib
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from parakeet_live.models.checkpoints import hub, sources
from parakeet_live.models.checkpoints.configs import read_config
from parakeet_live.models.checkpoints.files import CONFIG
from parakeet_live.models.errors import UserError


@dataclass(frozen=True)
class Stored:
    name: str
    downloaded_bytes: int
    converted_bytes: int
    whole: bool  # False for a download that was cut short, or a path that is gone


def stored_models() -> list[Stored]:
    """The hub's cache is shared with other programs, whose models are left out."""
    cached = (folder.name.removeprefix("models--").replace("--", "/") for folder in hub.cache_root().glob("models--*"))
    converted = (file.read_text(errors="replace") for file in sources.conversions_root().glob(f"*/{sources.NAME_FILE}"))
    return [_describe(name) for name in sorted({*filter(_is_ours, cached), *filter(None, converted)})]


def fetch(model: str) -> sources.Location:
    """Like `locate`, but asks the hub for its newest version and replaces files that no longer match their hash.

    Conversions have no hash to be checked against, so they go, to be made again.
    """
    name = sources.canonical_name(model)
    if not Path(name).is_absolute():
        damaged = [file for file in hub.cached_files(name) or () if not _is_intact(file)]
        hub.download(name, again={file.name for file in damaged})
    source = sources.locate(name)
    for conversion in sources.converted_folder(source).glob("*"):
        if not conversion.suffix:  # not a lock, or what another process is still writing
            shutil.rmtree(conversion, ignore_errors=True)
    return source


def remove(model: str) -> int:
    """Returns the bytes freed."""
    name = sources.canonical_name(model)
    stored, conversions = _describe(name), sources.conversions_of(name)
    downloaded = not Path(name).is_absolute() and hub.repository_folder(name).exists()
    if not downloaded and not conversions.exists():
        raise UserError(f"nothing is stored for {model}; `parakeet-live models` lists what is")
    if downloaded:
        hub.delete(name)
    if conversions.exists():
        shutil.rmtree(conversions)
    return stored.downloaded_bytes + stored.converted_bytes


def _describe(name: str) -> Stored:
    converted = sum(map(_bytes, sources.conversions_of(name).glob("*/")))
    if Path(name).is_absolute():
        return Stored(name, 0, converted, Path(name).exists())
    return Stored(name, _bytes(hub.repository_folder(name)), converted, hub.cached_files(name) is not None)


def _is_ours(name: str) -> bool:
    folder = hub.repository_folder(name)
    for config in folder.glob(f"snapshots/*/{CONFIG}"):
        with suppress(UserError, OSError):
            read_config(config)
            return True
    return any(folder.glob("snapshots/**/*.nemo"))


def _is_intact(file: Path) -> bool:
    """The cache names a large file by its SHA-256, and a small one as Git would."""
    blob = file.parent / file.readlink() if file.is_symlink() else file  # one step: a further link has another name
    digest = {64: hashlib.sha256(), 40: hashlib.sha1(b"blob %d\0" % blob.stat().st_size)}.get(len(blob.name))
    with blob.open("rb") as contents:
        return digest is None or hashlib.file_digest(contents, lambda: digest).hexdigest() == blob.name


def _bytes(folder: Path) -> int:
    return sum(file.stat().st_size for file in {file.resolve() for file in folder.rglob("*") if file.is_file()})
