"""Cuts a long recording and its transcript into clips, by the times of the words that the base model heard."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from parakeet_live.daemon.training.labels import key
from parakeet_live.daemon.training.recipes import MAX_CLIP_S
from parakeet_live.streaming.events import Span

MARGIN_S = 0.4  # of a pause that is kept on each side of a clip
SURE_PAUSE_S = 1.0  # a clip always ends at one, as a file's segments do
SHORTEST_S = 3.0  # unless such a pause ends it
UNHEARD_WORDS = 8  # a run of this many that only one side has is a gap in the transcript or in the audio


class Part(NamedTuple):
    start: float
    end: float
    said: str
    heard: str
    whole: bool  # False if one side lacks a stretch that the other has


class _Cut(NamedTuple):
    said: int  # the first word after it
    heard: int
    end: float  # of the clip before it
    start: float  # of the clip after it
    pause: float
    forced: bool = False


def cut(said: Sequence[str], heard: Sequence[Span], span: tuple[float, float]) -> Iterator[Part]:
    """Cuts fall between two words that both agree on, and around gaps. A stretch with no such place stays too long."""

    def between(ours: int, theirs: int, forced: bool = False) -> _Cut:
        if theirs in (0, len(heard)):
            edge = span[bool(theirs)]
            return _Cut(ours, theirs, edge, edge, 0, forced)
        end, start = heard[theirs - 1].end, heard[theirs].start
        middle = (end + start) / 2
        pause = start - end
        return _Cut(ours, theirs, min(end + MARGIN_S, middle), max(start - MARGIN_S, middle), pause, forced)

    cuts, gaps = [between(0, 0, forced=True)], set()
    ours = theirs = 0
    steps = Levenshtein.opcodes(list(map(key, said)), [key(word.text) for word in heard])
    # One word alone may agree by chance.
    runs = [run for run in steps.as_matching_blocks() if run.size != 1]
    for run in runs:
        if abs((run.a - ours) - (run.b - theirs)) >= UNHEARD_WORDS:
            cuts += [between(ours, theirs, forced=True), between(run.a, run.b, forced=True)]
            gaps.add((ours, theirs))
        cuts += [between(run.a + i, run.b + i) for i in range(1, run.size)]
        ours, theirs = run.a + run.size, run.b + run.size
    cuts.append(between(len(said), len(heard), forced=True))
    for before, after in pairwise(_chosen(cuts)):
        if before[:2] != after[:2]:
            words = " ".join(word.text for word in heard[before.heard : after.heard])
            text = " ".join(said[before.said : after.said])
            yield Part(before.start, max(after.end, before.start), text, words, before[:2] not in gaps)


def _chosen(cuts: Sequence[_Cut]) -> Iterator[_Cut]:
    """From each cut, the next is at the first sure pause, or else at the longest one within reach."""
    at = 0
    yield cuts[0]
    while at + 1 < len(cuts):
        start, last = cuts[at].start, at + 1
        while not _is_sure(cuts[last]) and cuts[last + 1].end - start <= MAX_CLIP_S:
            last += 1
        if not _is_sure(cuts[last]):
            last = max(range(at + 1, last + 1), key=lambda i: (cuts[i].end - start >= SHORTEST_S, cuts[i].pause, i))
        yield cuts[at := last]


def _is_sure(cut: _Cut) -> bool:
    return cut.forced or cut.pause >= SURE_PAUSE_S
