"""What a run keeps in its folder until it has finished, so that it can be resumed. Files appear whole or not at all."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, BinaryIO

import mlx.core as mx
import numpy as np
from filelock import FileLock, Timeout

from parakeet_live.daemon.training.examples import Reading
from parakeet_live.models.errors import UserError
from parakeet_live.models.spec import Floats
from parakeet_live.models.training.layers import Parameters
from parakeet_live.streaming.events import Span

NAME = "unfinished"
LOCK = "lock"


class Workspace:
    def __init__(self, folder: Path, fingerprint: str) -> None:
        """Refuses a folder that holds anything but this very run. Nothing is written until it is `held`."""
        self._path, self._mark = folder / NAME, folder / NAME / f"run-{fingerprint}"
        self.resumed = self._mark.exists()
        if self.resumed or not folder.exists():
            return
        if any(self._path.glob("run-*")):
            raise UserError(
                f"{folder} holds an unfinished run with other speech, another model or other settings; "
                "repeat that command, delete the folder or name another"
            )
        if not folder.is_dir() or any(not path.name.startswith(".") for path in folder.iterdir()):
            raise UserError(f"{folder} exists and is not an empty folder; name a new one")

    @contextmanager
    def held(self) -> Iterator[None]:
        """For one process at a time. It is deleted once the block has run to its end."""
        self._path.mkdir(0o700, parents=True, exist_ok=True)
        self._mark.touch()
        try:
            with FileLock(self._path / LOCK, timeout=0):
                yield
                self.discard()
        except Timeout:
            raise UserError(f"another process is training in {self._path.parent}") from None

    def discard(self) -> None:
        shutil.rmtree(self._path)

    def size(self) -> int:
        return sum(path.stat().st_size for path in self._path.glob("*"))

    def has(self, name: str) -> bool:
        return (self._path / name).exists()

    def remove(self, name: str) -> None:
        (self._path / name).unlink(missing_ok=True)

    def readings(self) -> list[Reading]:
        """Up to the first line that a crash cut short."""
        readings, size = [], 0
        with (self._path / "readings").open("a+b") as file, suppress(ValueError):
            file.seek(0)
            for line in file:
                fields = json.loads(line[: line.index(b"\n")])
                readings.append(Reading(**fields | {"words": [Span(**word) for word in fields["words"]]}))
                size += len(line)
        os.truncate(self._path / "readings", size)
        return readings

    def add_reading(self, reading: Reading) -> None:
        with (self._path / "readings").open("a") as file:
            print(json.dumps(asdict(reading)), file=file)

    def array(self, name: str) -> Floats:
        array: Floats = np.load(self._path / name)
        return array

    def save_array(self, name: str, array: Floats) -> None:
        with self._replacing(name) as file:
            np.save(file, array)

    def tensors(self, name: str) -> tuple[Parameters, Any]:
        loaded: Any = mx.load(self._path / name, format="safetensors", return_metadata=True)
        tensors, notes = loaded
        mx.eval(tensors)
        return tensors, json.loads(notes["notes"])

    def save_tensors(self, name: str, tensors: Parameters, notes: object = None) -> None:
        with self._replacing(name) as file:
            mx.save_safetensors(file, tensors, {"notes": json.dumps(notes)})

    @contextmanager
    def _replacing(self, name: str) -> Iterator[BinaryIO]:
        with (scratch := self._path / "partial").open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(self._path / name)
