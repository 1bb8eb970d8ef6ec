"""From what the user typed to files on disk, and the place where their conversions are kept."""

import hashlib
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from parakeet_live.models.checkpoints import hub
from parakeet_live.models.checkpoints.files import CONFIG, WEIGHTS, needed_files
from parakeet_live.models.errors import UserError

NAME_FILE = "name"  # beside a model's conversions, so that they can be listed


@dataclass(frozen=True)
class Location:
    name: str  # the hub name, or an absolute path
    files: tuple[Path, ...]
    downloaded: bool

    @property
    def fingerprint(self) -> str:
        """Changes when the files do. A download is stored under its hash, so its date does not matter."""
        stats = [(file.resolve().name, file.stat()) for file in self.files]
        return _digest([(name, stat.st_size, 0 if self.downloaded else stat.st_mtime_ns) for name, stat in stats])


def locate(model: str) -> Location:
    """A path if there is one, otherwise a hub name, which is downloaded unless it is in the cache."""
    name = canonical_name(model)
    path = Path(name)
    if not path.is_absolute():
        return Location(name, hub.cached_files(name) or hub.download(name), downloaded=True)
    if path.is_dir():
        files = needed_files(name, [file.name for file in path.iterdir() if not file.name.startswith(".")])
        return Location(name, tuple(path / file for file in files), downloaded=False)
    if not path.is_file():
        raise UserError(f"no model at {model}; give a folder, a .nemo file or a hub name of the form owner/model")
    return Location(name, (path,), downloaded=False)


def canonical_name(model: str) -> str:
    """The same for every way of writing one model's name. Only a path comes back absolute."""
    if not model.strip():
        raise UserError("the model's name is empty")
    path = Path(os.path.expanduser(model))  # noqa: PTH111, since Path's raises for an unknown user
    if not path.exists() and (match := hub.NAME.fullmatch(model)):
        return match[1]
    return str((path.parent if path.name in (CONFIG, WEIGHTS) else path).resolve())


def conversions_root() -> Path:
    return user_cache_path("parakeet-live") / "converted"


def conversions_of(name: str) -> Path:
    label = re.sub(r"[^\w.-]", "_", Path(name).name, flags=re.ASCII)[:80]
    return conversions_root() / f"{label}-{_digest(name)}"


def converted_folder(source: Location) -> Path:
    """Where the conversions of this version of the model belong."""
    return conversions_of(source.name) / source.fingerprint


def make_converted_folder(source: Location) -> None:
    """Those of the model's other versions go."""
    folder = converted_folder(source)
    for stale in set(folder.parent.glob("*/")) - {folder}:
        shutil.rmtree(stale, ignore_errors=True)
    folder.mkdir(parents=True, exist_ok=True)
    (folder.parent / NAME_FILE).write_bytes(os.fsencode(source.name))


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:12]
