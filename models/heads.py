"""What turns encoder frames into token scores: the transducer's predictor and joint, and the CTC head."""

from collections.abc import Callable

import mlx.core as mx
import numpy as np

from parakeet_live.models.layers import Layer, Layers, Stage, relu
from parakeet_live.models.spec import Floats, Spec

ACTIVATIONS: dict[str, Layer] = {"relu": relu, "sigmoid": mx.sigmoid, "tanh": mx.tanh}
LSTM = "decoder.prediction.dec_rnn.lstm"


def projection(spec: Spec, make: Layers, name: str) -> Stage:
    """(T, D) -> (T, outputs)"""
    layer = make.linear(name)
    return Stage(lambda x: (layer(x),), [make.example(5, spec.width)])


def embedding_table(spec: Spec, make: Layers) -> Floats:
    """Blank's row is zero: it is the input that starts every sequence."""
    table = make.weights["decoder.prediction.embed.weight"][: spec.blank]
    return np.concatenate([table, np.zeros_like(table[:1])])


def predictor(spec: Spec, make: Layers) -> Stage:
    """Embedded tokens (B, P), then each layer's hidden and cell state -> the joint's input, then the new states."""
    cells = [_lstm_cell(make, layer) for layer in range(spec.predictor_layers)]
    project = make.linear("joint.pred")

    def run(x: mx.array, *state: mx.array) -> tuple[mx.array, ...]:
        new: list[mx.array] = []
        for step, hidden, cell in zip(cells, state[::2], state[1::2], strict=True):
            x, cell = step(x, hidden, cell)
            new += [x, cell]
        return project(x), *new

    width = make.weights["joint.pred.weight"].shape[1]
    return Stage(run, [make.example(3, width) for _ in range(1 + 2 * len(cells))])


def joint(spec: Spec, make: Layers) -> Stage:
    """Projected frames and predictions, (B, P) each -> (B, tokens + blank + durations)"""
    activation, head = ACTIVATIONS[spec.joint_activation], make.linear("joint.head")
    examples = [make.example(3, len(make.weights["joint.pred.weight"])) for _ in range(2)]
    return Stage(lambda frames, predictions: (head(activation(frames + predictions)),), examples)


def _lstm_cell(make: Layers, layer: int) -> Callable[[mx.array, mx.array, mx.array], tuple[mx.array, mx.array]]:
    weight = make.side_by_side(f"{LSTM}.weight_ih_l{layer}", f"{LSTM}.weight_hh_l{layer}")
    gates = make.affines(weight, make.weights[f"{LSTM}.bias_l{layer}"], 4)

    def step(x: mx.array, hidden: mx.array, cell: mx.array) -> tuple[mx.array, mx.array]:
        admit, keep, candidate, show = gates(mx.concatenate([x, hidden], 1))
        cell = mx.sigmoid(keep) * cell + mx.sigmoid(admit) * mx.tanh(candidate)
        return mx.sigmoid(show) * mx.tanh(cell), cell

    return step
