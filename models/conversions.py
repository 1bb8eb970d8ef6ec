"""The folder in which a model is kept ready for one engine. It appears whole or not at all."""

import dataclasses
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from parakeet_live.models.errors import UserError
from parakeet_live.models.spec import Spec

T = TypeVar("T")

INDEX = "index.json"
# What a file that is missing, or was read and makes no sense, raises.
DAMAGE = (FileNotFoundError, NotADirectoryError, EOFError, KeyError, TypeError, ValueError)


@contextmanager
def writing(folder: Path, spec: Spec, **more: Any) -> Iterator[Path]:
    """Gives the scratch folder that becomes `folder`, with `more` in its index. The caller holds the lock on it."""
    scratch = folder.with_name(f"{folder.name}.partial")
    for stale in (scratch, folder):
        shutil.rmtree(stale, ignore_errors=True)
    scratch.mkdir()
    try:
        yield scratch
        sizes = {path.name: path.stat().st_size for path in scratch.iterdir()}
        (scratch / INDEX).write_text(json.dumps({"spec": dataclasses.asdict(spec), "sizes": sizes, **more}))
        for path in scratch.iterdir():
            with path.open("rb") as file:
                os.fsync(file.fileno())
        scratch.rename(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def read_index(folder: Path) -> dict[str, Any]:
    """Raises one of DAMAGE unless every file has the size that it was written with."""
    index = dict(json.loads((folder / INDEX).read_bytes()))
    if any((folder / name).stat().st_size != size for name, size in index["sizes"].items()):
        raise ValueError("a file has changed")
    return index


def cannot_open(folder: Path, error: Exception) -> UserError:
    cause = " ".join(str(error).split())[:300] or type(error).__name__
    advice = "if the files are at fault, `parakeet-live models fetch` makes them again"
    return UserError(f"cannot open the converted model in {folder}: {cause}; {advice}")


def with_progress(items: Iterable[T], processor: str) -> Iterable[T]:
    from rich.console import Console
    from rich.progress import track

    console, label = Console(stderr=True), f"Preparing the model for this {processor}"
    return track(items, label, console=console, transient=True, disable=not console.is_terminal)
