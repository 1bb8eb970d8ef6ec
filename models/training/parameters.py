"""Which weights are trained, how they start, and the model that they make."""

import re
from collections.abc import Mapping

import mlx.core as mx
import numpy as np

from parakeet_live.models.spec import Checkpoint, Floats
from parakeet_live.models.training.layers import Parameters

ADAPTED = re.compile(
    r"encoder\.layers\.(\d+)\.(feed_forward\d\.linear\d|self_attn\.linear_(?:[qkv]|out)|conv\.pointwise_conv\d)\.weight"
)


def whole_weights(checkpoint: Checkpoint) -> Parameters:
    """Batch norm keeps its statistics, which batches of a few clips would only disturb."""
    return {name: mx.array(weight) for name, weight in checkpoint.weights.items() if ".running_" not in name}


def new_adapters(checkpoint: Checkpoint, cut: int, rank: int) -> tuple[Parameters, dict[str, float]]:
    """Adapters that change nothing yet, for every matrix above the cut, and the scale of each one's learning rate.

    An adapter learns in proportion to its matrix, whose size differs fourfold within a layer and more between models.
    """
    random, adapters, scales = np.random.default_rng(0), {}, {}
    for name in checkpoint.weights:
        if (match := ADAPTED.fullmatch(name)) and (int(match[1]), not match[2].startswith("feed_forward1")) > (cut, 0):
            weight, layer = checkpoint.weights[name], name.removesuffix(".weight")
            outputs, inputs = weight.shape[:2]
            adapters[f"{layer}.down"] = mx.array(random.normal(0, inputs**-0.5, (rank, inputs)), mx.float32)
            adapters[f"{layer}.up"] = mx.zeros((outputs, rank))
            scales[f"{layer}.up"] = float(weight[::8].std()) * 32
    mx.eval(adapters)
    return adapters, scales


def trained_weight(base: Mapping[str, Floats], parameters: Parameters, name: str) -> Floats:
    """An adapter is added into its matrix, so the result runs exactly as fast as the base."""
    if name in parameters:
        return np.array(parameters[name])
    weight, layer = base[name], name.removesuffix(".weight")
    if f"{layer}.up" not in parameters:
        return weight
    change: Floats = np.asarray(parameters[f"{layer}.up"]) @ np.asarray(parameters[f"{layer}.down"])
    return weight + change.reshape(weight.shape)
