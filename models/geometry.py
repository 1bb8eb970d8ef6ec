"""The index arrays and masks that tell the stages which frame stands where."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from parakeet_live.models.spec import Floats, Spec

Indices = NDArray[np.int32]

MASKED = -1e4


def relative_positions(spec: Spec, past: int, count: int) -> tuple[slice, Indices]:
    """The rows of a position table that `count` frames after `past` ones need, and the row for each score."""
    lowest, highest = max(1 - count, -spec.reach), min(past + count - 1, spec.reach)
    distance = np.arange(past, past + count, dtype=np.int32)[:, None] - np.arange(past + count, dtype=np.int32)
    which = np.broadcast_to(distance.clip(lowest, highest) - np.int32(lowest), (1, spec.heads, *distance.shape))
    return slice(lowest + spec.reach, highest + spec.reach + 1), which


def attention_masks(spec: Spec, context: Sequence[int], past: int, count: int) -> list[Floats]:
    """What to add to the scores: nothing, one (T, N) mask, or with global tokens a second for their columns.

    A chunked model must be given whole chunks, but for its last. With no `context` the model's default applies.
    """
    if spec.attention == "full":
        return []
    query, key = np.arange(count)[:, None], np.arange(-past, count)
    if spec.attention == "unified":
        left, chunk, right = context or (past, count, 0)
        query, right = query - query % chunk, chunk - 1 + right
    else:
        left, right = context or spec.contexts[0]
    if spec.attention == "chunked" and right >= 0:
        query, key, left, right = query // (right + 1), key // (right + 1), left // (right + 1), 0
    allowed = [((left < 0) | (query - key <= left)) & ((right < 0) | (key - query <= right))]
    if spec.global_tokens:
        is_global = np.arange(past + count) < spec.global_tokens
        allowed = [allowed[0] & ~is_global[past:, None], is_global | is_global[past:, None]]
    return [np.where(mask, np.float32(0), np.float32(MASKED)) for mask in allowed]


def convolution_order(spec: Spec, counts: Sequence[int]) -> tuple[Indices, Indices]:
    """`spread` and `pick` for packed streams, whose rows are followed by their left contexts and one zero row."""
    total, left = sum(counts), spec.conv_left
    padding = [total + left * len(counts)] * (spec.kernel - 1 - left)
    spread: list[int] = []
    pick: list[int] = []
    for stream, count in enumerate(counts):
        first, context = len(pick), total + left * stream
        pick += range(len(spread), len(spread) + count)
        spread += [*range(context, context + left), *range(first, first + count), *padding]
    return np.array(spread, np.int32), np.array(pick, np.int32)
