"""Tensors that stay on disk until they are asked for, and the safetensors container."""

import json
import math
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from parakeet_live.models.errors import UserError
from parakeet_live.models.spec import Floats, Packed

MAX_INDEX_BYTES = 16 * 2**20  # a config, a tokenizer or a list of tensors; real ones are under 2 MB

DTYPES = {
    "F64": "<f8",
    "F32": "<f4",
    "F16": "<f2",
    "BF16": "<u2",  # NumPy has no bfloat16; it is the upper half of a float32
    "I64": "<i8",
    "I32": "<i4",
    "U32": "<u4",
    "U8": "u1",
    "BOOL": "?",
}


@dataclass(frozen=True)
class Tensor:
    shape: tuple[int, ...]
    load: Callable[[], NDArray[Any]]
    packed: Packed | None = None

    def transposed(self, *axes: int) -> "Tensor":
        return Tensor(tuple(self.shape[axis] for axis in axes), lambda: self.load().transpose(axes))


@dataclass(frozen=True)
class Region:
    """A run of bytes in a file, which stays open for as long as any of its regions or tensors lasts."""

    file: IO[bytes]
    start: int
    size: int

    @classmethod
    def whole(cls, file: IO[bytes]) -> "Region":
        return cls(file, 0, os.fstat(file.fileno()).st_size)

    def part(self, start: int, size: int) -> "Region":
        if start < 0 or size < 0 or start + size > self.size:
            raise UserError("the file is truncated: its weights end before their index says")
        return Region(self.file, self.start + start, size)

    def tensor(self, dtype: str, shape: tuple[int, ...], strides: tuple[int, ...] | None = None) -> Tensor:
        """The tensor that begins this region. Strides count elements; without them it is contiguous."""
        if dtype not in DTYPES:
            raise UserError(f"weights of type {dtype} are not supported")
        steps = tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape))) if strides is None else strides
        if not all(type(number) is int and number >= 0 for number in (*shape, *steps)):
            raise UserError("a tensor has an impossible shape")
        item = np.dtype(DTYPES[dtype]).itemsize
        count = 1 + sum((size - 1) * step for size, step in zip(shape, steps, strict=True)) if all(shape) else 0
        self.part(0, max(count, math.prod(shape)) * item)

        def load() -> NDArray[Any]:
            flat = np.empty(count, DTYPES[dtype])
            if os.preadv(self.file.fileno(), [flat.data], self.start) < flat.nbytes:
                raise UserError(f"{self.file.name} changed while it was being read")
            array = np.ndarray(shape, flat.dtype, flat, strides=[step * item for step in steps])
            return (array.astype(np.uint32) << 16).view(np.float32) if dtype == "BF16" else array

        return Tensor(shape, load)


class Weights(Mapping[str, Floats]):
    """Reads a tensor on each access and keeps none, so the caller decides what stays in memory."""

    def __init__(self, model: str, tensors: dict[str, Tensor]) -> None:
        self._model = model
        self._tensors = tensors

    def __getitem__(self, name: str) -> Floats:
        array = np.ascontiguousarray(self._tensors[name].load(), np.float32)
        if not np.isfinite(array).all():
            raise UserError(f"cannot use {self._model}: {name} holds NaN or infinite values")
        return array

    def __contains__(self, name: object) -> bool:
        return name in self._tensors

    def __iter__(self) -> Iterator[str]:
        return iter(self._tensors)

    def __len__(self) -> int:
        return len(self._tensors)


def read_safetensors(path: Path) -> dict[str, Tensor]:
    """The file is an 8-byte length, a JSON index of that length, and the data."""
    whole = Region.whole(file := path.open("rb"))
    length = int.from_bytes(file.read(8), "little")
    if not 0 < length <= MAX_INDEX_BYTES:
        raise UserError(f"{path.name} is not a safetensors file (a clone made without Git LFS has only a pointer)")
    data = whole.part(8 + length, whole.size - 8 - length)
    index = json.loads(file.read(length))
    index.pop("__metadata__", None)
    tensors = {}
    for name, entry in index.items():
        start, end = entry["data_offsets"]
        tensors[name] = data.part(start, end - start).tensor(entry["dtype"], tuple(entry["shape"]))
    return tensors
