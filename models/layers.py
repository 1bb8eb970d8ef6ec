"""The building blocks, in MLX. Each binds its weights once and returns a pure function.

Everything here must trace with free lengths, for `mx.compile(shapeless=True)` and for the ONNX lowering alike. That
rules out slicing, `split` and `reshape`: a product whose result would be split is asked for as several products.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import mlx.core as mx
import numpy as np
from numpy.typing import ArrayLike

from parakeet_live.models.spec import Floats

Layer = Callable[[mx.array], mx.array]
Several = Callable[[mx.array], Sequence[mx.array]]
Function = TypeVar("Function", bound=Callable[..., Any])

NORM_EPSILON = 1e-5


class Linear(NamedTuple):
    """The arguments of `Layers.linear`."""

    name: str
    gain: float = 1.0
    rows: slice = slice(None)


@dataclass(frozen=True)
class Stage:
    """The unit that an engine runs. `examples` are inputs of the right ranks and types, to trace it with."""

    function: Callable[..., tuple[mx.array, ...]]
    examples: list[mx.array]


def relu(x: mx.array) -> mx.array:
    return mx.maximum(x, 0)


@dataclass(frozen=True)
class Layers:
    """Makes layers from a checkpoint's weights, in one floating-point type. Training and a GPU have other kinds."""

    weights: Mapping[str, Floats]
    dtype: mx.Dtype

    def constant(self, values: ArrayLike) -> mx.array:
        array = mx.array(np.ascontiguousarray(values, np.float32)).astype(self.dtype)
        mx.eval(array)
        return array

    def example(self, *shape: int) -> mx.array:
        return mx.zeros(shape, self.dtype)

    def affine(self, weight: Floats, bias: Floats | None = None) -> Layer:
        matrix = self.constant(weight.reshape(len(weight), -1))
        if bias is None:
            return lambda x: x @ matrix.T
        offset = self.constant(bias)
        return lambda x: x @ matrix.T + offset

    def linear(self, name: str, *, gain: float = 1.0, rows: slice = slice(None)) -> Layer:
        """A linear layer or a pointwise convolution, or some of its output rows."""
        bias = self.weights.get(f"{name}.bias")
        return self.affine(self.weights[f"{name}.weight"][rows] * gain, None if bias is None else bias[rows] * gain)

    def linears(self, *parts: Linear) -> Several:
        """Layers of one size that take the same input."""
        layers = [self.linear(name, gain=gain, rows=rows) for name, gain, rows in parts]
        return lambda x: [layer(x) for layer in layers]

    def affines(self, weight: Floats, bias: Floats, parts: int) -> Several:
        """A layer whose output is split into equal parts."""
        size = len(weight) // parts
        layers = [self.affine(weight[row : row + size], bias[row : row + size]) for row in range(0, len(weight), size)]
        return lambda x: [layer(x) for layer in layers]

    def compiled(self, function: Function) -> Function:
        """Marks a piece of a stage that is worth compiling. It may not use `linears` or `affines`."""
        return function

    def norm(self, name: str) -> Layer:
        gain, offset = (self.constant(self.weights[f"{name}.{part}"]) for part in ("weight", "bias"))
        return lambda x: mx.fast.layer_norm(x, gain, offset, NORM_EPSILON)

    def side_by_side(self, *names: str) -> Floats:
        return np.concatenate([self.weights[name] for name in names], 1)

    def sigmoid(self, x: mx.array) -> mx.array:
        return mx.sigmoid(x)

    def silu(self, x: mx.array) -> mx.array:
        return x * mx.sigmoid(x)

    def product(self, a: mx.array, b: mx.array) -> mx.array:
        return a @ b

    def attention(self, queries: mx.array, keys: mx.array, values: mx.array, bias: mx.array) -> mx.array:
        return mx.fast.scaled_dot_product_attention(queries, keys, values, scale=1, mask=bias)

    def depthwise(self, x: mx.array, kernel: mx.array) -> mx.array:
        """(1, T, D) and (D, K, 1) -> (1, T - K + 1, D)"""
        return mx.conv1d(x, kernel, groups=len(kernel))
