"""Dead feed-forward neurons are left out of a conversion, and nothing else is."""

from dataclasses import replace

import mlx.core as mx
import numpy as np
import pytest

from parakeet_live.models import conformer
from parakeet_live.models.checkpoints import locate, read
from parakeet_live.models.layers import Layers
from parakeet_live.models.pruning import live_neurons, pruned
from tests.fixtures import CHECKPOINTS

BLOCK = "encoder.layers.0.feed_forward1"


def with_dead(dead, seed):
    """A checkpoint whose first block has 256 neurons. Those that are `dead` lie far below zero, and ten others near."""
    rng, checkpoint = np.random.default_rng(seed), read(locate(str(CHECKPOINTS["transformers-tdt"])))
    width, order = checkpoint.spec.width, rng.permutation(256)
    bias = rng.standard_normal(256, np.float32)
    bias[order[:dead]], bias[order[dead : dead + 10]] = -25, -6
    block = {
        f"{BLOCK}.linear1.weight": rng.standard_normal((256, width), np.float32) / np.float32(width**0.5),
        f"{BLOCK}.linear1.bias": bias,
        f"{BLOCK}.linear2.weight": rng.standard_normal((width, 256), np.float32) / 16,
    }
    return replace(checkpoint, weights={**checkpoint.weights, **block}), set(order[:dead].tolist())


@pytest.mark.parametrize(("count", "kept"), [(0, 256), (63, 256), (64, 192), (150, 128)])
def test_only_dead_neurons_go_and_the_output_stays(count, kept):
    checkpoint, dead = with_dead(count, seed=count)
    assert set(range(256)) - set(live_neurons(checkpoint.weights, BLOCK).tolist()) <= dead
    smaller = pruned(checkpoint)
    assert len(smaller.weights[f"{BLOCK}.linear1.weight"]) == kept
    x = mx.array(np.random.default_rng(0).standard_normal((40, checkpoint.spec.width), np.float32))
    before, after = (
        conformer.between_attentions(each.spec, Layers(each.weights, mx.float32), 0).function(x)[0]
        for each in (checkpoint, smaller)
    )
    np.testing.assert_allclose(after, before, atol=1e-5)
