"""Runs the stages in MLX itself. Make and use it on one thread: an MLX stream belongs to the thread that made it."""

from collections.abc import Mapping, Sequence
from typing import Any

import mlx.core as mx
import numpy as np
from numpy.typing import NDArray

from parakeet_live.models.greedy import Greedy
from parakeet_live.models.network import Gpu, Network
from parakeet_live.models.prepared import Prepared
from parakeet_live.models.spec import Floats

# MLX keeps freed GPU buffers for reuse, and each new input length adds more, up to most of the machine's memory.
CACHE_LIMIT_BYTES = 256 << 20
QUEUED_FRAMES = 1000  # counted once for each layer; a live pass is about 700


def encoder_type() -> mx.Dtype:
    """bfloat16 and not float16, which the scaled input of some models would overflow."""
    return mx.bfloat16 if mx.default_device() == mx.gpu else mx.float32


def network_of(prepared: Prepared) -> Network:
    spec, engine = prepared.checkpoint.spec, MlxEngine(prepared)
    greedy = Greedy(spec, engine.stages, engine.tables["embedding"]) if spec.predictor_layers else None
    return Network(spec, engine, Gpu(engine.catch_up, greedy))


def _wire_weights() -> None:
    """Or macOS pages them out during a long rest, and the first words wait. A small Mac keeps most of its memory."""
    recommended = int(mx.device_info(mx.Device(mx.gpu))["max_recommended_working_set_size"])
    mx.set_wired_limit(min(mx.get_active_memory(), recommended // 4))


class MlxEngine:
    name = "mlx"
    workers = 1

    def __init__(self, prepared: Prepared) -> None:
        mx.set_cache_limit(CACHE_LIMIT_BYTES)
        stages, tables = prepared.names()
        self.stages = {name: prepared.stage(name) for name in stages}
        self.tables: Mapping[str, mx.array] = {name: prepared.table(name) for name in tables}
        self._dtype, self._queued = prepared.dtype, 0
        if mx.metal.is_available():
            _wire_weights()

    def run(self, stage: str, *inputs: mx.array) -> Sequence[mx.array]:
        return self.stages[stage](*inputs)

    def array(self, values: NDArray[Any]) -> mx.array:
        """What is repeated along an axis is copied once."""
        once = values[tuple(slice(None if stride else 1) for stride in values.strides)]
        return mx.broadcast_to(mx.array(once, self._dtype if values.dtype.kind == "f" else mx.int32), values.shape)

    def zeros(self, rows: int, columns: int) -> mx.array:
        return mx.zeros((rows, columns), self._dtype)

    def join(self, parts: Sequence[mx.array]) -> mx.array:
        return mx.concatenate(list(parts))

    def start(self, *arrays: mx.array) -> None:
        self._queued += len(arrays[0])
        mx.async_eval(*arrays)  # type: ignore[no-untyped-call]

    def fetch(self, array: mx.array) -> Floats:
        return np.array(array.astype(mx.float32))

    def catch_up(self) -> None:
        if self._queued >= QUEUED_FRAMES:
            self._queued = 0
            mx.synchronize()
