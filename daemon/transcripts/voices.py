"""One transcript from those of a recording's channels."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, groupby

from parakeet_live.daemon.transcripts.transcript import Transcript, join
from parakeet_live.streaming.events import Span

SAME_TIME_S = 0.5
MIN_SHARED_WORDS = 3  # two people may well say "thank you" at once


def of_voices(voices: Mapping[str, Transcript]) -> Transcript:
    """By their labels, which are left out unless several have words."""
    parts = dict(voices)
    for one, other in combinations(parts, 2):
        parts[one], parts[other] = _without_repeats(parts[one], parts[other])
    speaking = [part for part in parts.values() if part.words]
    if len(speaking) > 1:
        return Transcript.together(part.said_by(label) for label, part in parts.items())
    warnings = tuple(warning for part in parts.values() for warning in part.warnings)
    return replace((speaking or [*parts.values()])[0], warnings=warnings)


def _without_repeats(one: Transcript, other: Transcript) -> tuple[Transcript, Transcript]:
    """What both channels carry, such as an announcement, is kept where the model was surer of it."""
    dropped: tuple[set[int], set[int]] = set(), set()
    for run in _shared_runs(one.words, other.words):
        side = sum(one.words[here].confidence - other.words[there].confidence for here, there in run) >= 0
        dropped[side].update(pair[side] for pair in run)
    return _without(one, dropped[0]), _without(other, dropped[1])


def _shared_runs(one: Sequence[Span], other: Sequence[Span]) -> Iterator[list[tuple[int, int]]]:
    """The places in each of the same words, said in a row at the same time."""
    starts, pairs, free = [word.start for word in other], [], 0
    for here, word in enumerate(one):
        first, last = (bisect_left(starts, word.start + side * SAME_TIME_S) for side in (-1, 1))
        for there in range(max(first, free), last):
            if _letters(other[there]) == _letters(word):
                pairs.append((here, there))
                free = there + 1
                break
    for _, numbered in groupby(enumerate(pairs), lambda item: (item[1][0] - item[0], item[1][1] - item[0])):
        if len(run := [pair for _, pair in numbered]) >= MIN_SHARED_WORDS:
            yield run


def _letters(word: Span) -> str:
    return "".join(filter(str.isalnum, word.text.casefold()))


def _without(transcript: Transcript, dropped: set[int]) -> Transcript:
    words = tuple(word for index, word in enumerate(transcript.words) if index not in dropped)
    return replace(transcript, text=join(word.text for word in words), words=words) if dropped else transcript
