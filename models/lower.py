"""Rebuilds a traced MLX function as an ONNX graph with free lengths and, if asked, 8-bit matrix products."""

from typing import Any, Literal

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from parakeet_live.models.layers import Stage
from parakeet_live.models.trace import Node, trace

Precision = Literal["int8", "uint8", "float32"]  # of the weights; the two 8-bit kinds give the same products

RENAMED = {"Add": "Add", "Subtract": "Sub", "Multiply": "Mul", "Sigmoid": "Sigmoid", "Tanh": "Tanh"}
SILU_ZERO = 48  # the byte that stands for 0 after a SiLU, which needs few negative levels
SILU_FLOOR = 0.2785 * (255 - SILU_ZERO) / SILU_ZERO  # the least peak at which they reach a SiLU's lowest value


def lower(stage: Stage, precision: Precision) -> onnx.ModelProto:
    inputs, outputs = trace(stage)
    graph = _Graph(precision, {node: f"input{i}" for i, node in enumerate(inputs)})
    results = [graph.name(node) for node in outputs]
    kinds = {node: helper.np_dtype_to_tensor_dtype(node.value.dtype) for node in inputs}
    declared = [helper.make_tensor_value_info(graph.name(x), kinds[x], [None] * len(x.shape)) for x in inputs]
    returned = [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in results]
    return helper.make_model(
        helper.make_graph(graph.nodes, "stage", declared, returned, graph.constants),
        opset_imports=[helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)],
        ir_version=10,
    )


def _strided(operand: Node, side: str) -> tuple[Node, dict[str, int]]:
    """Takes off the transpositions that FusedMatMul can read in place, which saves copying the attention caches."""
    flags = {}
    for order, flag in (([0, 1, 3, 2], "trans"), ([1, 2, 0, 3], "transBatch")):
        if operand.kind == "Transpose" and operand.arguments == [order]:
            operand, flags[flag + side] = operand.inputs[0], 1
    return operand, flags


class _Graph:
    def __init__(self, precision: Precision, names: dict[Node, str]) -> None:
        self.precision, self.names = precision, names
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.quantised: dict[Node, tuple[str, str, int]] = {}
        self.zero_points: dict[int, str] = {}

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        names = [self.name(x) for x in inputs]
        self.nodes.append(helper.make_node(kind, names, [output := f"value{len(self.nodes)}"], **attributes))
        return output

    def name(self, x: Any) -> str:
        """Of a value already in the graph, a node still to be lowered, or a literal."""
        if isinstance(x, str):
            return x
        if not isinstance(x, Node):
            self.constants.append(numpy_helper.from_array(np.array(x, order="C"), f"constant{len(self.constants)}"))
            return self.constants[-1].name
        if x not in self.names:
            self.names[x] = self.lower(x)
        return self.names[x]

    def lower(self, node: Node) -> str:
        match node:
            case Node("Constant", value=value):
                return self.name(value)
            case Node("Add", [Node("Multiply", [Node("Multiply", [centred, Node("Sqrt", [variance])]), gain]), offset]):
                x, epsilon = centred.inputs[0], float(variance.inputs[1].value)  # layer_norm, spelt out by MLX
                return self.op("LayerNormalization", x, gain, offset, epsilon=epsilon)
            case Node("Add", [Node("Convolution", [x, kernel], arguments), bias]):
                return self.convolution(x, kernel.value, bias, arguments)
            case Node("Maximum", [x, Node("Constant", value=value)]) if not value.any():
                return self.op("Relu", x)
            case Node("Matmul", [x, Node("Constant", value=weight)]) if self.precision != "float32":
                return self.product(x, weight)
            case Node("Matmul", [a, b]):
                (a, flags_a), (b, flags_b) = _strided(a, "A"), _strided(b, "B")
                return self.op("FusedMatMul", a, b, domain="com.microsoft", **flags_a, **flags_b)
            case Node("Squeeze", [Node("Gather", [x, rows], [[0], _])], [[1]]):  # take(x, rows, 0)
                return self.op("Gather", x, rows)
            case Node("GatherAxis", inputs, [axis]):
                return self.op("GatherElements", *inputs, axis=axis)
            case Node("Softmax", [x]):
                return self.op("Softmax", x, axis=-1)
            case Node("Transpose", [x], [order]):
                return self.op("Transpose", x, perm=order)
            case Node("ExpandDims" | "Squeeze" as kind, [x], [axes]):
                return self.op("Squeeze" if kind == "Squeeze" else "Unsqueeze", x, axes)
            case Node("Concatenate", inputs, [axis]):
                return self.op("Concat", *inputs, axis=axis)
            case Node("Flatten" | "Unflatten", [x], [axis, *_], shape):
                return self.op("Reshape", x, [0] * axis + list(shape[axis:]))
            case Node(kind, inputs) if kind in RENAMED:
                return self.op(RENAMED[kind], *inputs)
        raise NotImplementedError(f"cannot lower MLX's {node.kind} to ONNX")

    def convolution(self, x: Node, kernel: NDArray[np.float32], bias: Node, arguments: list[Any]) -> str:
        stride, before, after, _, _, groups, _ = arguments
        image = self.name(x)
        if flat := kernel.ndim == 3:  # ONNX Runtime's fast depthwise kernels are two-dimensional
            image, kernel = self.op("Unsqueeze", image, [1]), kernel[:, None]
            stride, before, after = [1, *stride], [0, *before], [0, *after]
        image = self.op("Transpose", image, perm=[0, 3, 1, 2])
        kernel = kernel.transpose(0, 3, 1, 2)
        y = self.op("Conv", image, kernel, bias, strides=stride, pads=before + after, group=groups)
        y = self.op("Transpose", y, perm=[0, 2, 3, 1])
        return self.op("Squeeze", y, [1]) if flat else y

    def product(self, x: Node, weight: NDArray[np.float32]) -> str:
        if x not in self.quantised:
            self.quantised[x] = self.quantise(x)
        rows, steps, zero = self.quantised[x]
        scales = np.abs(weight).max(0).clip(1e-12) / np.float32(127)
        weight_zero = np.array(128 if self.precision == "uint8" else 0, self.precision)
        levels = (np.rint(weight / scales) + weight_zero).astype(self.precision)
        operands = rows, levels, steps, scales, np.uint8(zero), weight_zero
        return self.op("MatMulIntegerToFloat", *operands, domain="com.microsoft")

    def quantise(self, x: Node) -> tuple[str, str, int]:
        """Each row gets its own scale, so that an outlier coarsens no other frame and batching changes no result.

        A row of zeros divides into NaN, which becomes some byte and is then scaled back to zero.
        """
        match x:
            case Node("Multiply", [a, Node("Sigmoid", [b])]) if a is b:
                zero = SILU_ZERO
                peaks = self.op("Clip", self.op("ReduceMax", x, [1], keepdims=0), np.float32(SILU_FLOOR))
            case _:
                zero, peaks = 128, self.op("ReduceMax", self.op("Abs", x), [1], keepdims=0)
        steps = self.op("Mul", peaks, np.float32(1 / (255 - zero)))
        if zero not in self.zero_points:  # every product in a stage has the same number of rows
            self.zero_points[zero] = self.op("Expand", np.uint8(zero), self.op("Shape", steps))
        rows = self.op("QuantizeLinear", x, steps, self.zero_points[zero], axis=0)
        return rows, self.op("Unsqueeze", steps, [1]), zero
