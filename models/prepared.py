"""The weights as the MLX engine holds them: folded, fused, quantised and kept in one file.

Building a stage asks for its constants in a fixed order. The first build makes them from the checkpoint. Every later
one takes them from the file in that order, and sees only the shapes of the checkpoint's weights.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import cast

import mlx.core as mx
import numpy as np
from numpy.typing import ArrayLike

from parakeet_live.models import blueprint, conversions
from parakeet_live.models.layers import Function, Layer, Layers, Linear, Several
from parakeet_live.models.spec import Checkpoint, Floats, Packed, Quantisation, Spec

FILE = "weights.safetensors"
GROUP_SIZES = (128, 64, 32)  # a matrix takes the first that divides its width; with none it is not quantised
HEADS = ("project", "predict", "joint", "ctc", "embedding")  # in bfloat16, a logit of 20 would move in steps of 0.125

Arrays = dict[str, mx.array]


@dataclass(frozen=True)
class Prepared:
    checkpoint: Checkpoint
    dtype: mx.Dtype  # of the encoder
    quantise: bool
    arrays: Arrays = field(default_factory=dict)

    def stage(self, name: str) -> Callable[..., Sequence[mx.array]]:
        return blueprint.stages(self.checkpoint.spec, self._layers(name))[name]().function

    def table(self, name: str) -> mx.array:
        make = self._layers(name)
        return make.kept(lambda: [make.floats(blueprint.tables(self.checkpoint.spec, make)[name]())])[0]

    def names(self) -> tuple[list[str], list[str]]:
        """Of the stages and of the tables."""
        spec, make = self.checkpoint.spec, self._layers("")
        return list(blueprint.stages(spec, make)), list(blueprint.tables(spec, make))

    def _layers(self, name: str) -> "PreparedLayers":
        dtype = mx.float32 if name in HEADS else self.dtype
        return PreparedLayers(self.checkpoint.weights, dtype, self, (f"{name}.{index}" for index in count()))


@dataclass(frozen=True)
class PreparedLayers(Layers):
    """A split cannot be compiled for any length, so stages are compiled in the pieces between them."""

    prepared: Prepared
    keys: Iterator[str]

    def kept(self, make: Callable[[], Sequence[mx.array]]) -> list[mx.array]:
        arrays, key = self.prepared.arrays, next(self.keys)
        if f"{key}.0" not in arrays:
            mx.eval(made := make())
            arrays.update({f"{key}.{index}": array for index, array in enumerate(made)})
        return [arrays[name] for index in range(3) if (name := f"{key}.{index}") in arrays]

    def floats(self, values: ArrayLike) -> mx.array:
        return super().constant(values)

    def constant(self, values: ArrayLike) -> mx.array:
        return self.kept(lambda: [self.floats(values)])[0]

    def compiled(self, function: Function) -> Function:
        return cast(Function, mx.compile(function, shapeless=True))

    def affine(self, weight: Floats, bias: Floats | None = None) -> Layer:
        return self._shifted(self._product(lambda: weight.reshape(len(weight), -1)), bias)

    def affines(self, weight: Floats, bias: Floats, parts: int) -> Several:
        return _split(self.affine(weight, bias), parts)

    def linear(self, name: str, *, gain: float = 1.0, rows: slice = slice(None)) -> Layer:
        if self._takes_gain(name) or gain == 1:
            return self._fused([Linear(name, gain, rows)])
        layer = self._fused([Linear(name, rows=rows)])
        return lambda x: layer(x) * gain

    def linears(self, *parts: Linear) -> Several:
        kinds = {(self._quantisation(part.name), f"{part.name}.bias" in self.weights) for part in parts}
        if len(kinds) > 1 or not all(self._takes_gain(part.name) or part.gain == 1 for part in parts):
            return super().linears(*parts)
        return _split(self._fused(parts), len(parts))

    def _quantisation(self, name: str) -> Quantisation | None:
        packed = self.prepared.checkpoint.packed.get(f"{name}.weight")
        return packed.quantisation if packed else None

    def _takes_gain(self, name: str) -> bool:
        """The other modes' scales are too coarse to be multiplied."""
        return (quantisation := self._quantisation(name)) is None or quantisation.mode == "affine"

    def _fused(self, parts: Sequence[Linear]) -> Layer:
        def stacked(kind: str) -> Floats:
            values = np.concatenate([self.weights[f"{name}.{kind}"][rows] * gain for name, gain, rows in parts])
            return values.reshape(len(values), -1) if kind == "weight" else values

        def as_stored() -> list[mx.array]:
            arrays = [
                [self.floats(x[rows] * gain) if x.dtype.kind == "f" else mx.array(x[rows]) for x in stored]
                for name, gain, rows in parts
                for stored in [checkpoint.packed[f"{name}.weight"].load()]
            ]
            return [mx.concatenate(list(column)) for column in zip(*arrays, strict=True)]

        checkpoint, first = self.prepared.checkpoint, parts[0].name
        if quantisation := self._quantisation(first):
            product = self._quantised_product(self.kept(as_stored), quantisation)
        else:
            product = self._product(lambda: stacked("weight"))
        return self._shifted(product, stacked("bias") if f"{first}.bias" in self.weights else None)

    def _product(self, read: Callable[[], Floats]) -> Layer:
        def make() -> list[mx.array]:
            weight = read()
            if not (sizes := [size for size in GROUP_SIZES if self.prepared.quantise and not weight.shape[1] % size]):
                return [self.floats(weight)]
            return self._in_bytes(weight.reshape(len(weight), -1, sizes[0]))

        matrix, *scales = self.kept(make)
        if not scales:
            return lambda x: x @ matrix.T
        return self._quantised_product([matrix, *scales], Quantisation("affine", 8, matrix.nbytes // scales[0].size))

    def _in_bytes(self, groups: Floats) -> list[mx.array]:
        """Levels, scales and offsets. The last two are rounded first: `mx.quantize` rounds them afterwards, which
        shifts a whole group one way, and errs many times as much on inputs whose mean is not zero.
        """
        lowest = groups.min(2)
        scales, offsets = self.floats((groups.max(2) - lowest).clip(1e-12) / 255), self.floats(lowest)
        step, start = (np.array(array.astype(mx.float32))[..., None] for array in (scales, offsets))
        levels = np.rint((groups - start) / step).clip(0, 255).astype(np.uint8)
        return [mx.array(levels.reshape(len(levels), -1).view(np.uint32)), scales, offsets]

    def _quantised_product(self, arrays: Sequence[mx.array], quantisation: Quantisation) -> Layer:
        (levels, scales, offsets, *_), (mode, bits, size) = (*arrays, None), quantisation
        return lambda x: mx.quantized_matmul(x.astype(self.dtype), levels, scales, offsets, True, size, bits, mode)

    def _shifted(self, product: Layer, bias: Floats | None) -> Layer:
        if bias is None:
            return product
        offset = self.constant(bias)
        return lambda x: product(x) + offset


def _split(layer: Layer, parts: int) -> Several:
    return lambda x: cast(list[mx.array], mx.split(layer(x), parts, 1))


def prepare(checkpoint: Checkpoint, dtype: mx.Dtype, quantise: bool, folder: Path) -> None:
    prepared = Prepared(checkpoint, dtype, quantise)
    stages, tables = prepared.names()
    packed = {name: matrix.quantisation for name, matrix in checkpoint.packed.items()}
    shapes = {name: weight.shape for name, weight in checkpoint.weights.items()}
    with conversions.writing(folder, checkpoint.spec, shapes=shapes, packed=packed) as scratch:
        for name in conversions.with_progress(stages, "GPU"):
            prepared.stage(name)
        for name in tables:
            prepared.table(name)
        with (scratch / FILE).open("wb") as file:  # given a name, MLX would not say why it could not write
            mx.save_safetensors(file, prepared.arrays)


def open_prepared(folder: Path, dtype: mx.Dtype, quantise: bool) -> Prepared | None:
    """None if it is missing or damaged.

    The file is read straight into MLX's buffers. Mapped memory could not be kept resident.
    """
    try:
        index = conversions.read_index(folder)
        weights = {name: np.broadcast_to(np.float32(1), shape) for name, shape in index["shapes"].items()}
        packed = {name: Packed(Quantisation(*how), list) for name, how in index["packed"].items()}
        checkpoint = Checkpoint(Spec(**index["spec"]), weights, packed)
        arrays = cast(Arrays, mx.load(str(folder / FILE)))
    except (*conversions.DAMAGE, RuntimeError):
        return None
    except OSError as error:
        raise conversions.cannot_open(folder, error) from None
    mx.eval(arrays)
    return Prepared(checkpoint, dtype, quantise, arrays)
