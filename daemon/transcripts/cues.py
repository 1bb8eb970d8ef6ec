"""Subtitle cues: at most two short lines, cut where a reader expects it, and on screen long enough to be read."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from unicodedata import east_asian_width

from parakeet_live.daemon.transcripts import breaks
from parakeet_live.daemon.transcripts.transcript import join, labelled, merged
from parakeet_live.streaming.events import Span

LINE_COLUMNS = 42
MAX_CUE_S = 7.0
MIN_CUE_S = 1.0
COLUMNS_PER_SECOND = 17  # a comfortable reading speed
CUE_PAUSE_S = 1.5  # a cue never spans a longer one: it would show words well before they are spoken

# Costs, on the scale of those of breaks.
CUE = 2.0
SENTENCE_WITHIN = 3.0
HURRIED = 100.0  # for each second by which the next cue would be kept waiting
UNEVEN = 0.15  # for each column by which two lines differ


def cues(words: Sequence[Span]) -> list[Span]:
    """In order. Only the cues of different speakers overlap. A cue's text has a newline between its two lines."""
    speakers = dict.fromkeys(word.speaker for word in words)
    voices = ([word for word in words if word.speaker == speaker] for speaker in speakers)
    return sorted((cue for voice in voices for cue in _cues(voice)), key=lambda cue: cue.start)


def _cues(words: Sequence[Span]) -> list[Span]:
    """A cue stays until it can have been read or the next one is due, and keeps that one waiting rather than flash."""
    layout = _Layout([part for word in words for part in _narrow(word)])
    spoken = [layout.cue(first, last) for first, last in pairwise(layout.cuts())]
    shown: list[Span] = []
    for index, cue in enumerate(spoken):
        start = max(cue.start, shown[-1].end) if shown else cue.start
        due = spoken[index + 1].start if index + 1 < len(spoken) else math.inf
        end = min(max(cue.end, start + _columns(cue.text) / COLUMNS_PER_SECOND), due, start + MAX_CUE_S)
        shown.append(replace(cue, start=start, end=max(end, start + MIN_CUE_S)))
    return shown


class _Layout:
    """One speaker's words. A place is before the word of that index."""

    def __init__(self, words: list[Span]) -> None:
        self._words = words
        self._costs = [0.0, *(breaks.break_cost(*pair) for pair in pairwise(words)), 0.0]
        spaces = [" " in join([one.text[-1], other.text[0]]) for one, other in pairwise(words)]
        self._starts = [0, *accumulate(_columns(word.text) + space for word, space in zip(words, spaces, strict=False))]
        self._ends = [start + _columns(word.text) for start, word in zip(self._starts, words, strict=False)]
        self._label = _columns(labelled(replace(words[0], text=""))) if words else 0

    def cuts(self) -> list[int]:
        """The places that cost least in all, with both ends."""
        count = len(self._words)
        totals, previous = [0.0] + [math.inf] * count, [0] * (count + 1)
        for first in range(count):
            for last, cost in self._choices(first):
                if totals[first] + cost < totals[last]:
                    totals[last], previous[last] = totals[first] + cost, first
        cuts = [count]
        while cuts[-1]:
            cuts.append(previous[cuts[-1]])
        return cuts[::-1]

    def cue(self, first: int, last: int) -> Span:
        def cost(cut: int) -> float:
            upper, lower = self._label + self._width(first, cut), self._width(cut, last)
            return self._costs[cut] + UNEVEN * abs(upper - lower) if max(upper, lower) <= LINE_COLUMNS else math.inf

        fits = last - first == 1 or self._label + self._width(first, last) <= LINE_COLUMNS
        cut = last if fits else min(range(first + 1, last), key=cost)
        lines = (join(word.text for word in part) for part in (self._words[first:cut], self._words[cut:last]))
        return replace(merged(self._words[first:last]), text="\n".join(filter(None, lines)))

    def _width(self, first: int, last: int) -> int:
        return self._ends[last - 1] - self._starts[first]

    def _choices(self, first: int) -> Iterator[tuple[int, float]]:
        """Where a cue that starts here may end, and what that costs."""
        words, start = self._words, self._words[first].start
        within, wrap = 0.0, first  # the upper line can reach as far as `wrap`
        for last in range(first + 1, len(words) + 1):
            if self._label + self._width(first, last) <= LINE_COLUMNS:
                wrap = last
            elif last > first + 1 and (wrap == first or self._width(wrap, last) > LINE_COLUMNS):
                return
            if last > first + 1 and words[last - 1].end - start > MAX_CUE_S:
                return
            due = words[last].start if last < len(words) else math.inf
            yield last, CUE + within + self._costs[last] + HURRIED * max(MIN_CUE_S - (due - start), 0)
            if due - words[last - 1].end >= CUE_PAUSE_S:
                return
            within += SENTENCE_WITHIN * (self._costs[last] == breaks.AT_SENTENCE)


def _columns(text: str) -> int:
    return len(text) if text.isascii() else sum(2 if east_asian_width(each) in "WF" else 1 for each in text)


def _narrow(word: Span) -> list[Span]:
    """Chinese and Japanese come as whole phrases. Those are cut at marks or by length, and share the time evenly."""
    text = " ".join(word.text.split())
    if _columns(text) <= LINE_COLUMNS or _columns(text) == len(text):
        return [replace(word, text=text)] if text else []
    step = (word.end - word.start) / len(text)
    parts = re.finditer(r".[^，、。！？]{0,9}[，、。！？]?", text)
    return [
        replace(word, text=part[0], start=word.start + part.start() * step, end=word.start + part.end() * step)
        for part in parts
    ]
