"""What MLX's CPU build does slowly, done by NumPy and ONNX Runtime inside MLX's gradients.

MLX's Linux wheel multiplies matrices 17 times more slowly than NumPy, and takes exponentials 25 times more slowly.
A kernel returns its result and the function that turns the result's gradient into those of its inputs.
"""

import ctypes
import sys
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, cast

import mlx.core as mx
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from parakeet_live.models.engine_onnx import open_session, share_one_arena
from parakeet_live.models.layers import NORM_EPSILON, Layers, Stage
from parakeet_live.models.lower import Precision, lower
from parakeet_live.models.spec import Floats

Values = NDArray[Any]
Result = tuple[Values, Callable[[Values], Sequence[Values]]]


def keep_freed_memory() -> None:
    """For the whole process. If glibc hands each step's memory back, page faults take a quarter of the next step.

    Threads share one arena, or each would keep as much as its longest clip needed.
    """
    if sys.platform == "linux":
        trim_threshold, mmap_threshold, arenas = -1, -3, -8  # from malloc.h
        for setting, value in ((trim_threshold, 2**31 - 1), (mmap_threshold, 2**25), (arenas, 1)):
            ctypes.CDLL(None).mallopt(setting, value)


def apply(kernel: Callable[..., Result], *inputs: mx.array) -> mx.array:
    """Evaluates its inputs, which MLX allows inside `mx.grad` but not inside `mx.compile`."""
    mx.eval(inputs)  # together, since each evaluation walks the whole graph that a gradient has recorded
    output, backward = kernel(*map(np.asarray, inputs))
    result = mx.asarray(output)
    function = mx.custom_function(lambda *_: result)
    function.vjp(lambda _, gradient, __: tuple(map(mx.asarray, backward(np.asarray(gradient)))))
    return cast(mx.array, function(*inputs))


def product(a: Values, b: Values) -> Result:
    return a @ b, lambda g: (g @ b.mT, a.mT @ g)


def linear(x: Values, weight: Values) -> Result:
    return x @ weight.T, lambda g: (g @ weight, g.T @ x)


def sigmoid(x: Values) -> Result:
    y = np.tanh(x * 0.5)
    y += 1
    y *= 0.5
    return y, lambda g: (g * y * (1 - y),)


def silu(x: Values) -> Result:
    def backward(g: Values) -> tuple[Values]:
        gate = sigmoid(x)[0]  # again, which is cheaper than the memory to keep it
        slope = 1 - gate
        slope *= x
        slope += 1
        slope *= gate
        slope *= g
        return (slope,)

    y = sigmoid(x)[0]
    y *= x
    return y, backward


def layer_norm(x: Values, gain: Values, offset: Values) -> Result:
    unit = x - x.mean(-1, keepdims=True)
    scale = (np.vecdot(unit, unit)[..., None] / len(gain) + NORM_EPSILON) ** -0.5
    unit *= scale

    def backward(g: Values) -> tuple[Values, ...]:
        inner = g * gain
        inner -= unit * (np.vecdot(inner, unit)[..., None] / len(gain)) + inner.mean(-1, keepdims=True)
        inner *= scale
        return inner, np.einsum("td,td->d", g, unit), g.sum(0)

    return unit * gain + offset, backward


def logsumexp(x: Values) -> Result:
    """Over the last axis, which stays."""
    peak = x.max(-1, keepdims=True)
    shifted = x - peak
    total = np.log(np.exp(shifted, out=shifted).sum(-1, keepdims=True)) + peak
    return total, lambda g: (np.exp(x - total) * g,)


def attention(queries: Values, keys: Values, values: Values, bias: Values) -> Result:
    scores = queries @ keys.mT + bias
    weights = np.exp(scores - logsumexp(scores)[0])

    def backward(g: Values) -> tuple[Values, ...]:
        inner = g @ values.mT
        inner = weights * (inner - np.vecdot(inner, weights)[..., None])
        return inner @ keys, inner.mT @ queries, weights.mT @ g, inner

    return weights @ values, backward


def depthwise(x: Values, kernel: Values) -> Result:
    """(1, T, D) and (D, K, 1) -> (1, T - K + 1, D)"""
    taps = np.ascontiguousarray(kernel[..., 0].T)

    def windows(rows: Values) -> Values:
        return sliding_window_view(rows, len(taps), 0)

    def backward(g: Values) -> tuple[Values, Values]:
        padded = np.pad(g[0], ((len(taps) - 1,) * 2, (0, 0)))
        onward = np.einsum("tdk,kd->td", windows(padded), taps[::-1])
        return onward[None], np.einsum("tdk,td->kd", windows(x[0]), g[0]).T[..., None]

    return np.einsum("tdk,kd->td", windows(x[0]), taps)[None], backward


class FrozenMatrix:
    """A weight that is not trained. Its products, the gradient's too, are those of the ONNX engine.

    In 8 bits they are some three times as fast as NumPy's.
    """

    def __init__(self, read: Callable[[], Floats], precision: Precision) -> None:
        self._read, self._precision = read, precision

    def __call__(self, x: Values) -> Result:
        return self._forward(x), lambda g: (self._backward(g),)

    def adapted(self, x: Values, down: Values, up: Values) -> Result:
        """As the weight plus `up @ down`."""
        y, low = self._forward(x), x @ down.T
        y += low @ up.T

        def backward(g: Values) -> tuple[Values, ...]:
            onward, inner = self._backward(g), g @ up
            onward += inner @ down
            return onward, inner.T @ x, g.T @ low

        return y, backward

    @cached_property
    def _forward(self) -> Callable[[Values], Values]:
        return self._session(self._read())

    @cached_property
    def _backward(self) -> Callable[[Values], Values]:
        return self._session(self._read().T)

    def _session(self, weight: Floats) -> Callable[[Values], Values]:
        make = Layers({}, mx.float32)
        layer = make.affine(weight)
        graph = lower(Stage(lambda x: (layer(x),), [make.example(5, weight.shape[1])]), self._precision)
        share_one_arena()
        session = open_session(graph.SerializeToString())
        name = graph.graph.input[0].name
        return lambda x: session.run(None, {name: x})[0]
