"""Runs the stages in MLX itself. Make and use it on one thread: an MLX stream belongs to the thread that made it."""

from collections.abc import Mapping, Sequence
from typing import Any

import mlx.core as mx
import numpy as np
from numpy.typing import NDArray

from parakeet_live.models import blueprint
from parakeet_live.models.layers import Layers
from parakeet_live.models.spec import Checkpoint, Floats

# MLX keeps freed GPU buffers for reuse, and each new input length adds more, up to most of the machine's memory.
CACHE_LIMIT_BYTES = 256 << 20


def _wire_weights() -> None:
    """Or macOS pages them out during a long rest, and the first words wait. A small Mac keeps most of its memory."""
    recommended = int(mx.device_info(mx.Device(mx.gpu))["max_recommended_working_set_size"])
    mx.set_wired_limit(min(mx.get_active_memory(), recommended // 4))


class MlxEngine:
    name = "mlx"
    workers = 1

    def __init__(self, checkpoint: Checkpoint, dtype: mx.Dtype | None = None) -> None:
        mx.set_cache_limit(CACHE_LIMIT_BYTES)
        # bfloat16 and not float16, which the scaled input of some models would overflow.
        self._dtype = dtype or (mx.bfloat16 if mx.default_device() == mx.gpu else mx.float32)
        spec, make = checkpoint.spec, Layers(checkpoint.weights, self._dtype)
        functions = {name: build().function for name, build in blueprint.stages(spec, make).items()}
        # Attention has nothing to fuse, and MLX picks its kernel by lengths, which a shapeless trace would freeze.
        self._stages = {name: f if name == "attend" else mx.compile(f, shapeless=True) for name, f in functions.items()}
        tables = blueprint.tables(spec, make)
        self.tables: Mapping[str, mx.array] = {name: make.constant(build()) for name, build in tables.items()}
        if mx.metal.is_available():
            _wire_weights()

    def run(self, stage: str, *inputs: mx.array) -> Sequence[mx.array]:
        outputs: Sequence[mx.array] = self._stages[stage](*inputs)
        return outputs

    def array(self, values: NDArray[Any]) -> mx.array:
        return mx.array(values, self._dtype if values.dtype.kind == "f" else mx.int32)

    def zeros(self, rows: int, columns: int) -> mx.array:
        return mx.zeros((rows, columns), self._dtype)

    def join(self, parts: Sequence[mx.array]) -> mx.array:
        return mx.concatenate(list(parts))

    def start(self, *arrays: mx.array) -> None:
        mx.async_eval(*arrays)  # type: ignore[no-untyped-call]

    def fetch(self, array: mx.array) -> Floats:
        return np.array(array.astype(mx.float32))
