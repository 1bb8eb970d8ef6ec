"""Takes out the feed-forward neurons that never fire: a tenth of the default model's.

Training has pushed their inputs so far below zero that nothing can be heard of them. They are found from the weights
alone. Ranking neurons by their use on sample speech finds more, but those serve the languages that the sample lacks.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from parakeet_live.models.spec import Checkpoint, Floats

DEAD = 1e-10  # a share of a block's expected power; speech is not white noise, and a neuron at 4e-9 may be in use
MULTIPLE = 64  # of the neurons that stay, as quantised products need
AXES = {"linear1.weight": 0, "linear1.bias": 0, "linear2.weight": 1}


def pruned(checkpoint: Checkpoint) -> Checkpoint:
    """Matrices that were stored quantised stay as they are."""
    return checkpoint if checkpoint.packed else replace(checkpoint, weights=_Pruned(checkpoint.weights))


def live_neurons(weights: Mapping[str, Floats], block: str) -> NDArray[np.intp]:
    """Takes the block's normalised input for white noise, which makes each neuron's input a normal variable."""
    layer, _, name = block.rpartition(".")
    widen, narrow = weights[f"{block}.linear1.weight"], weights[f"{block}.linear2.weight"]
    mean = widen @ weights[f"{layer}.norm_{name}.bias"] + weights.get(f"{block}.linear1.bias", 0)
    spread = np.linalg.norm(widen * weights[f"{layer}.norm_{name}.weight"], axis=1)
    deviations = np.linspace(-6, 6, 49)
    inputs = mean[:, None] + spread[:, None] * deviations
    outputs = inputs * np.exp(-np.logaddexp(0, -inputs))
    power = outputs**2 @ np.exp(-(deviations**2) / 2) * np.square(narrow).sum(0)
    dead = np.count_nonzero(power < DEAD * power.sum())
    return np.sort(np.argsort(power)[dead - dead % MULTIPLE :])


class _Pruned(Mapping[str, Floats]):
    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self._weights, self._live = weights, cache(lambda block: live_neurons(weights, block))

    def __getitem__(self, name: str) -> Floats:
        block, dot, rest = name.partition(".linear")
        axis = AXES.get(f"linear{rest}") if dot and ".feed_forward" in block else None
        return self._weights[name] if axis is None else self._weights[name].take(self._live(block), axis)

    def __contains__(self, name: object) -> bool:
        return name in self._weights

    def __iter__(self) -> Iterator[str]:
        return iter(self._weights)

    def __len__(self) -> int:
        return len(self._weights)
