"""The probability of a text over all of its alignments, by the forward-backward algorithm.

Each function takes log probabilities, and returns the negative log likelihood and how often an alignment makes each
choice, which is the likelihood's gradient. The lattices are small and sequential, so they are summed in NumPy, in
double precision, on any device. Shapes: T frames, U tokens, K durations.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from parakeet_live.models.spec import Spec

Doubles = NDArray[np.float64]


def fewest_frames(spec: Spec, tokens: Sequence[int]) -> int:
    """Below this, one of the model's heads has no way to write the tokens."""
    if spec.ctc:
        return max(len(tokens) + sum(a == b for a, b in pairwise(tokens)), 1)
    return 1 + (len(tokens) * min(spec.durations, default=0) or len(tokens) // spec.max_symbols)


def ctc(scores: Doubles, tokens: Sequence[int]) -> tuple[float, Doubles]:
    """`scores` is (T, 2 U + 1): of blank, the first token, blank, the second and so on."""

    def arriving(scores: Doubles, tokens: Sequence[int]) -> Doubles:
        skip = np.full(scores.shape[1], -np.inf)
        skip[3::2] = [0 if a != b else -np.inf for a, b in pairwise(tokens)]
        sums, row = np.full_like(scores, -np.inf), np.full(len(skip) + 2, -np.inf)
        sums[0, :2] = 0
        for t in range(1, len(scores)):
            row[2:] = sums[t - 1] + scores[t - 1]
            sums[t] = np.logaddexp(np.logaddexp(row[2:], row[1:-1]), row[:-2] + skip)
        return sums

    through = arriving(scores, tokens) + scores + arriving(scores[::-1, ::-1], tokens[::-1])[::-1, ::-1]
    total = np.logaddexp.reduce(through[0])
    return -float(total), np.exp(through - total)


def rnnt(scores: Doubles) -> tuple[float, Doubles]:
    """`scores` is (T, U + 1, 2): of blank and of the next token."""
    loss, blanks, tokens = _transducer({1: scores[..., 0]}, {0: scores[..., 1]})
    return loss, np.stack([blanks[1], tokens[0]], -1)


def tdt(scores: Doubles, durations: Sequence[int]) -> tuple[float, Doubles]:
    """`scores` is (T, U + 1, 2 + K): of blank, of the next token and of each duration. A blank must move on."""
    jumps = {duration: scores[..., 2 + index] for index, duration in enumerate(durations)}
    loss, blanks, tokens = _transducer(
        {duration: scores[..., 0] + jump for duration, jump in jumps.items() if duration},
        {duration: scores[..., 1] + jump for duration, jump in jumps.items()},
    )
    taken = [tokens[duration] + blanks.get(duration, 0) for duration in durations]
    return loss, np.stack([np.sum([*blanks.values()], 0), np.sum([*tokens.values()], 0), *taken], -1)


Arcs = dict[int, Doubles]  # frames moved -> (T, U + 1)


def _transducer(blanks: Arcs, tokens: Arcs) -> tuple[float, Arcs, Arcs]:
    """Alignments run from (0, 0) to (T, U), which only a blank may reach."""
    frames, places = next(iter(blanks.values())).shape
    margin = max(*blanks, *tokens)
    before, after = np.full((2, frames + margin, places + 1), -np.inf)
    before[0, 0] = 0
    end = np.full_like(after, -np.inf)  # apart from `after`, where a token would find it too
    end[frames, places - 1] = 0
    # Tokens that stay on their frame make a row depend on itself. Less their running total, that is a cumulative sum.
    staying = np.pad(tokens[0][:, :-1].cumsum(1), ((0, 0), (1, 0))) if 0 in tokens else None
    moving = {jump: arc for jump, arc in tokens.items() if jump}
    for t in range(frames):
        row = before[t, :-1]
        if staying is not None:
            row[:] = staying[t] + np.logaddexp.accumulate(row - staying[t])
        for arcs, place in ((blanks, slice(-1)), (moving, slice(1, None))):
            for jump, arc in arcs.items():
                before[t + jump, place] = np.logaddexp(before[t + jump, place], row + arc[t])
    for t in reversed(range(frames)):
        ways = [arc[t] + np.maximum(after[t + jump], end[t + jump])[:-1] for jump, arc in blanks.items()]
        row = np.logaddexp.reduce(ways + [arc[t] + after[t + jump, 1:] for jump, arc in moving.items()])
        if staying is not None:
            row = np.logaddexp.accumulate((row + staying[t])[::-1])[::-1] - staying[t]
        after[t, :-1] = row
    total = after[0, 0]

    def taken(arcs: Arcs, onward: Doubles) -> Arcs:
        return {jump: np.exp(before[:frames, :-1] + arc + onward[jump:][:frames] - total) for jump, arc in arcs.items()}

    return -float(total), taken(blanks, np.maximum(after, end)[:, :-1]), taken(tokens, after[:, 1:])
