"""The CTC, RNNT and TDT losses of encoder frames, and the guard's loss. Shapes: T frames, U tokens."""

from collections.abc import Sequence
from typing import cast

import mlx.core as mx
import numpy as np
from numpy.typing import NDArray

from parakeet_live.models.network import Network
from parakeet_live.models.training import lattices
from parakeet_live.models.training.student import TrainingEngine

AUXILIARY_SHARE = 0.3  # of a hybrid model's loss that comes from its CTC head, as in NeMo
CELLS_AT_ONCE = 256  # pairs of a frame and a place in the text; each has a logit for every token
NEGLIGIBLE = 1e-6  # a cell that this share of the alignments visit gives no gradient worth its cost


def text_loss(network: Network, encoded: Sequence[mx.array], texts: Sequence[Sequence[int]]) -> mx.array:
    """The negative log likelihood of the texts, summed, under whichever heads the model has."""
    spec, total = network.spec, mx.array(0.0)
    share = AUXILIARY_SHARE if spec.ctc and spec.predictor_layers else float(spec.ctc)
    if spec.ctc:
        total += share * sum(ctc_loss(network, *clip) for clip in zip(encoded, texts, strict=True))
    if spec.predictor_layers:
        clips = zip(encoded, _predictions(network, texts), texts, strict=True)
        total += (1 - share) * sum(_transducer_loss(network, *clip) for clip in clips)
    return total


def drift(frames: mx.array, wanted: mx.array) -> mx.array:
    """How far encoder frames are from the base model's: the squared error as a share of their variance."""
    return mx.square(frames - wanted).mean() / (wanted.var(0).mean() + 1e-12)


def ctc_loss(network: Network, frames: mx.array, tokens: Sequence[int]) -> mx.array:
    (logits,) = network.engine.run("ctc", frames)
    states = np.full(2 * len(tokens) + 1, network.spec.blank, np.int32)
    states[1::2] = tokens
    scores = mx.take(logits, mx.array(states), 1) - _logsumexp(network, logits)
    return _with_gradient(*lattices.ctc(np.array(scores, np.float64), tokens), scores)


def _transducer_loss(network: Network, frames: mx.array, predictions: mx.array, tokens: Sequence[int]) -> mx.array:
    """The whole lattice is scored with no gradient, a few cells at a time, and then the cells that alignments visit.

    Memory so grows with T + U, where all the logits of a 16 s clip would take half a gigabyte.
    """
    spec, projected = network.spec, network.project(frames)
    following = np.array([*tokens, spec.blank], np.int32)

    def score(cells: NDArray[np.intp]) -> mx.array:
        t, u = np.divmod(cells.astype(np.int32), len(following))
        (logits,) = network.engine.run("joint", projected[mx.array(t)], predictions[mx.array(u)])
        choices = mx.array(np.stack([np.full_like(u, spec.blank), following[u]], 1))
        scores = mx.take_along_axis(logits, choices, 1) - _logsumexp(network, logits[:, : spec.blank + 1])
        jumps = logits[:, spec.blank + 1 :]
        return mx.concatenate([scores, jumps - _logsumexp(network, jumps)], 1) if spec.durations else scores

    cells = np.arange(len(frames) * len(following))
    blocks = [np.array(score(cells[at : at + CELLS_AT_ONCE]), np.float64) for at in cells[::CELLS_AT_ONCE]]
    lattice = np.concatenate(blocks).reshape(len(frames), len(following), -1)
    loss, taken = lattices.tdt(lattice, spec.durations) if spec.durations else lattices.rnnt(lattice)
    taken = taken.reshape(len(cells), -1)
    visited = np.flatnonzero(~(taken[:, :2].sum(1) < NEGLIGIBLE))
    return _with_gradient(loss, taken[visited], score(visited))


def _predictions(network: Network, texts: Sequence[Sequence[int]]) -> list[mx.array]:
    """(U + 1, P) for each text: the predictor's output before each token, and after the last."""
    engine, blank = network.engine, network.spec.blank
    fed = np.full((max(map(len, texts)) + 1, len(texts)), blank)
    for index, tokens in enumerate(texts):
        fed[1 : len(tokens) + 1, index] = tokens
    embedded = [engine.tables["embedding"][engine.array(tokens)] for tokens in fed]
    state, outputs = [mx.zeros_like(embedded[0])] * (2 * network.spec.predictor_layers), []
    for x in embedded:
        output, *state = engine.run("predict", x, *state)
        outputs.append(output)
    stacked = mx.stack(outputs, 1)
    return [stacked[index, : len(tokens) + 1] for index, tokens in enumerate(texts)]


def _logsumexp(network: Network, logits: mx.array) -> mx.array:
    return cast(TrainingEngine, network.engine).make.logsumexp(logits)


def _with_gradient(loss: float, taken: lattices.Doubles, scores: mx.array) -> mx.array:
    """Has the value `loss`, and the gradient `-taken` with respect to `scores`."""
    expected = (mx.array(taken, mx.float32) * scores).sum()
    return mx.stop_gradient(expected) - expected + loss
