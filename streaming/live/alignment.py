"""Finds where the committed words end in a new hypothesis, which may have moved, respelt, joined or dropped them."""

from collections.abc import Sequence

from rapidfuzz.distance import Indel

from parakeet_live.streaming.policy import POLICY
from parakeet_live.streaming.words import Word

PAIRINGS = ((1, 1), (1, 2), (2, 1))


def uncommitted(committed: Sequence[Word], hypothesis: Sequence[Word], frame_s: float) -> list[Word]:
    """What `hypothesis` adds to the latest `committed` words, which hold no marks.

    Spelling alone cannot tell one repeat from the next, and time alone shifts between passes, so both are weighed.
    """
    if not committed:
        return list(hypothesis)
    shift = POLICY.shift_s / frame_s
    earliest, latest = committed[0].start - shift, committed[-1].end + shift
    places = [index for index, word in enumerate(hypothesis) if not word.is_mark and word.start <= latest]
    near = [index for index in places if hypothesis[index].start >= earliest]
    words = [hypothesis[index] for index in near]
    passed = sum(2 * word.start < committed[-1].start + committed[-1].end for word in words)
    costs = _alignment_costs(committed, words, passed, shift)
    count = min(
        range(len(costs)), key=lambda count: round(costs[count] + POLICY.insertion_cost * max(passed - count, 0), 6)
    )
    if not (used := places[: len(places) - len(near) + count]):
        return list(hypothesis)
    return [*_ending(committed[-1], hypothesis[used[-1]]), *hypothesis[used[-1] + 1 :]]


def _alignment_costs(committed: Sequence[Word], words: Sequence[Word], passed: int, shift: float) -> list[float]:
    """For each count from 0, the least cost of editing all of `committed` into that many of `words`.

    The first `passed` of `words` lie among the committed ones.
    """
    old, new = [[word.key for word in side] for side in (committed, words)]
    costs = [[float(sum(w.start >= committed[0].start for w in words[:j])) for j in range(len(words) + 1)]]
    for i in range(1, len(old) + 1):
        costs.append(row := [float(i)])
        for j in range(1, len(new) + 1):
            best = min(row[-1] + (POLICY.insertion_cost if j <= passed else 1), costs[i - 1][j] + 1)
            for left, right in PAIRINGS:
                if left <= i and right <= j:
                    moved = abs(committed[i - left].start - words[j - right].start) / shift
                    if (
                        cost := costs[i - left][j - right] + moved + POLICY.regrouping_cost * (left + right - 2)
                    ) < best:
                        spelling = Indel.normalized_distance("".join(old[i - left : i]), "".join(new[j - right : j]))
                        best = min(best, cost + POLICY.respelling_cost * spelling * max(left, right))
            row.append(best)
    return costs[-1]


def _ending(committed: Word, word: Word) -> list[Word]:
    """The tokens by which a committed word has since grown longer."""
    for count in range(1, len(word.pieces)):
        if Word(word.pieces[:count]).key == committed.key:
            return [Word(word.pieces[count:])]
    return []
