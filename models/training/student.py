"""The part of a model that is trained, as a `Network` whose engine reads the parameters of the moment."""

from collections import ChainMap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import mlx.core as mx
import numpy as np
from numpy.typing import NDArray

from parakeet_live.models import blueprint, conformer
from parakeet_live.models.cache import EncoderCache
from parakeet_live.models.layers import Layers, Stage
from parakeet_live.models.lower import Precision
from parakeet_live.models.network import EncoderInput, Network, complete
from parakeet_live.models.spec import Checkpoint, Floats
from parakeet_live.models.training.layers import CpuLayers, Frozen, Parameters, TrainableLayers


def frozen_part(network: Network, cut: int | None, features: Floats) -> Floats:
    """What a student with this `cut` takes for these features. Any engine can compute it."""
    if cut is None:
        return features
    return Network(replace(network.spec, layers=cut, prompts={}), network.engine).encode(features)


@dataclass(frozen=True)
class _Table:
    """Computes only the rows that are asked for."""

    rows: Callable[[Any], mx.array]

    def __getitem__(self, index: Any) -> mx.array:
        return self.rows(index)


class TrainingEngine:
    name = "training"
    workers = 1

    def __init__(self, make: TrainableLayers, stages: dict[str, Callable[[], Stage]], tables: dict[str, Any]) -> None:
        self.make = make
        self.tables: Mapping[str, Any] = tables
        self._stages = {name: cache(build) for name, build in stages.items()}

    def run(self, stage: str, *inputs: mx.array) -> Sequence[mx.array]:
        return self._stages[stage]().function(*inputs)

    def array(self, values: NDArray[Any]) -> mx.array:
        return mx.array(values, mx.float32 if values.dtype.kind == "f" else mx.int32)

    def zeros(self, rows: int, columns: int) -> mx.array:
        return mx.zeros((rows, columns))

    def join(self, parts: Sequence[mx.array]) -> mx.array:
        return mx.concatenate(list(parts))

    def start(self, *arrays: mx.array) -> None:
        """MLX cannot set work going while it records a gradient."""

    def fetch(self, array: mx.array) -> Floats:
        return np.array(array)


class Student:
    """The layers from attention `cut` on, and the heads. With no cut it is the whole model, and takes features.

    With a `precision` it uses the CPU's kernels, and holds the frozen matrices in that precision.
    """

    def __init__(self, checkpoint: Checkpoint, cut: int | None, precision: Precision | None) -> None:
        self.checkpoint, self.cut = checkpoint, cut
        self._first = cut or 0
        self._frozen = Frozen(checkpoint.weights, precision or "float32")
        self._kind = CpuLayers if precision else TrainableLayers
        self._codes = mx.array(conformer.position_codes(checkpoint.spec))
        plain = Layers(checkpoint.weights, mx.float32)
        self._positions = cache(lambda layer: mx.array(conformer.position_table(checkpoint.spec, plain, layer)))

    def network(self, parameters: Parameters) -> Network:
        """Cheap to make. Its layers count from the cut."""
        spec, first = self.checkpoint.spec, self._first
        make = self._kind(ChainMap(parameters, self._frozen), mx.float32, parameters, self._frozen)  # type: ignore[arg-type]
        stages = blueprint.stages(spec, make)
        if self.cut is not None:
            stages |= {f"rows{i - first}": stages[f"rows{i}"] for i in range(first, spec.layers + 1)}
            stages["rows0"] = lambda: Stage(conformer.attention_inputs(spec, make, f"encoder.layers.{first}"), [])
        tables = {
            f"positions{i - first}": _Table(partial(self._position_rows, make, i)) for i in range(first, spec.layers)
        }
        tables["prompts"] = _Table(lambda rows: mx.asarray(conformer.prompt_table(spec, make))[rows])
        tables["embedding"] = _Table(
            lambda tokens: make.weights["decoder.prediction.embed.weight"][tokens] * (tokens != spec.blank)[:, None]
        )
        return Network(replace(spec, layers=spec.layers - first), TrainingEngine(make, stages, tables))

    def frames(self, network: Network, given: Floats) -> mx.array:
        """From what `frozen_part` gave to what a `EncoderInput` holds."""
        frames: mx.array = network.subsample(given) if self.cut is None else network.engine.array(given)
        return frames

    def primer(self, network: Network, given: Floats, layer: int) -> EncoderCache:
        """The keys and values of a primer that the model's layers see from `layer` on, which is not below the cut."""
        frames = self.frames(network, given)
        primer = EncoderCache(network.spec, network.engine, len(frames), layer - self._first)
        complete(network.encoding([EncoderInput(frames, primer)]))
        mx.eval(primer.keys, primer.values)
        return primer

    def _position_rows(self, make: TrainableLayers, layer: int, rows: slice) -> mx.array:
        name = f"encoder.layers.{layer}.self_attn.linear_pos"
        if f"{name}.weight" in make.parameters:
            return make.linear(name)(self._codes[rows])
        return self._positions(layer)[rows]
