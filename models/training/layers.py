"""`Layers` whose weights are MLX arrays that gradients can reach, so that training runs the network's own stages."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import mlx.core as mx
from numpy.typing import ArrayLike

from parakeet_live.models.layers import Layer, Layers
from parakeet_live.models.lower import Precision
from parakeet_live.models.spec import Floats
from parakeet_live.models.training import kernels

Parameters = dict[str, mx.array]  # whole weights under their own names; adapters as `<layer>.down` and `<layer>.up`


class Frozen(Mapping[str, mx.array]):
    """A checkpoint's weights. Each is read when a layer first needs it, and is then kept."""

    def __init__(self, weights: Mapping[str, Floats], precision: Precision) -> None:
        self._weights, self._precision = weights, precision
        self._arrays: Parameters = {}
        self._matrices: dict[tuple[str, int, int], kernels.FrozenMatrix] = {}

    def __getitem__(self, name: str) -> mx.array:
        if name not in self._arrays:
            self._arrays[name] = mx.array(self._weights[name])
        return self._arrays[name]

    def __contains__(self, name: object) -> bool:
        return name in self._weights

    def __iter__(self) -> Iterator[str]:
        return iter(self._weights)

    def __len__(self) -> int:
        return len(self._weights)

    def matrix(self, name: str, rows: slice) -> kernels.FrozenMatrix:
        def read() -> Floats:
            weight = self._weights[name][rows]
            return weight.reshape(len(weight), -1)

        return self._matrices.setdefault((name, rows.start, rows.stop), kernels.FrozenMatrix(read, self._precision))


@dataclass(frozen=True)
class TrainableLayers(Layers):
    """In MLX alone, for a GPU. `weights` has the parameters in front of the frozen weights."""

    weights: Mapping[str, Any]
    parameters: Parameters
    frozen: Frozen

    def constant(self, values: ArrayLike | mx.array) -> mx.array:
        return mx.asarray(values, self.dtype)  # type: ignore[arg-type]

    def side_by_side(self, *names: str) -> Any:
        return mx.concatenate([self.weights[name] for name in names], 1)

    def affine(self, weight: Any, bias: Any = None) -> Layer:
        return _shifted(partial(self._multiply, matrix=mx.flatten(weight, 1)), bias)

    def linear(self, name: str, *, gain: float = 1.0, rows: slice = slice(None)) -> Layer:
        """The gain is applied to the result, since a scaled copy of every weight would double the memory."""
        bias = self.weights.get(f"{name}.bias")
        layer = _shifted(self._linear(name, rows), None if bias is None else bias[rows])
        return layer if gain == 1 else lambda x: layer(x) * gain

    def logsumexp(self, x: mx.array) -> mx.array:
        return mx.logsumexp(x, -1, keepdims=True)

    def _multiply(self, x: mx.array, matrix: mx.array) -> mx.array:
        return x @ matrix.T

    def _linear(self, name: str, rows: slice) -> Layer:
        layer = self.affine(self.weights[f"{name}.weight"][rows])
        if f"{name}.up" not in self.parameters:
            return layer
        down, up = self.parameters[f"{name}.down"], self.parameters[f"{name}.up"][rows]
        return lambda x: layer(x) + x @ down.T @ up.T


class CpuLayers(TrainableLayers):
    """The same, with the slow parts handed to `kernels`."""

    def norm(self, name: str) -> Layer:
        return lambda x: kernels.apply(
            kernels.layer_norm, x, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        )

    def sigmoid(self, x: mx.array) -> mx.array:
        return kernels.apply(kernels.sigmoid, x)

    def silu(self, x: mx.array) -> mx.array:
        return kernels.apply(kernels.silu, x)

    def product(self, a: mx.array, b: mx.array) -> mx.array:
        return kernels.apply(kernels.product, a, b)

    def attention(self, queries: mx.array, keys: mx.array, values: mx.array, bias: mx.array) -> mx.array:
        return kernels.apply(kernels.attention, queries, keys, values, bias)

    def depthwise(self, x: mx.array, kernel: mx.array) -> mx.array:
        return kernels.apply(kernels.depthwise, x, kernel)

    def logsumexp(self, x: mx.array) -> mx.array:
        return kernels.apply(kernels.logsumexp, x)

    def _multiply(self, x: mx.array, matrix: mx.array) -> mx.array:
        return kernels.apply(kernels.linear, x, matrix)

    def _linear(self, name: str, rows: slice) -> Layer:
        if f"{name}.weight" in self.parameters:
            return super()._linear(name, rows)
        matrix = self.frozen.matrix(f"{name}.weight", rows)
        if f"{name}.up" not in self.parameters:
            return partial(kernels.apply, matrix)
        down, up = self.parameters[f"{name}.down"], self.parameters[f"{name}.up"][rows]
        return lambda x: kernels.apply(matrix.adapted, x, down, up)


def _shifted(layer: Layer, bias: mx.array | None) -> Layer:
    return layer if bias is None else lambda x: layer(x) + bias
