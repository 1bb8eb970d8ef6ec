"""Subtitle cues: at most two short lines, cut where a reader expects it, and on screen long enough to be read."""

import re
from collections.abc import Sequence
from dataclasses import replace
from unicodedata import east_asian_width

from parakeet_live.daemon.transcripts.transcript import join, merged, split_sentences
from parakeet_live.streaming.events import Span

LINE_COLUMNS = 42
MAX_CUE_S = 7.0
MIN_CUE_S = 1.0
COLUMNS_PER_SECOND = 17  # a comfortable reading speed
CUE_PAUSE_S = 1.5  # a cue never spans a longer one: it would show words well before they are spoken
MARKS = tuple(",;:–—，、；：")


def cues(words: Sequence[Span]) -> list[Span]:
    """In order. Only the cues of different speakers overlap. A cue's text has a newline between its two lines."""
    speakers = dict.fromkeys(word.speaker for word in words)
    voices = ([word for word in words if word.speaker == speaker] for speaker in speakers)
    return sorted((cue for voice in voices for cue in _cues(voice)), key=lambda cue: cue.start)


def _cues(words: Sequence[Span]) -> list[Span]:
    parts = [part for word in words for part in _narrow(word)]
    groups = [group for sentence in split_sentences(parts) for group in _cut(sentence)]
    spoken = [replace(merged(group), text=_lines(group) or "") for group in groups]
    shown: list[Span] = []
    for index, cue in enumerate(spoken):
        start = max(cue.start, shown[-1].end) if shown else cue.start
        end = max(cue.end, start + max(MIN_CUE_S, _columns(cue.text) / COLUMNS_PER_SECOND))
        if index + 1 < len(spoken):
            end = min(end, spoken[index + 1].start)
        shown.append(replace(cue, start=start, end=max(end, start + 0.01)))
    return shown


def _columns(text: str) -> int:
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)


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


def _lines(words: Sequence[Span]) -> str | None:
    """One line, or two of similar length; None if the words do not fit."""
    texts = [word.text for word in words]
    width = _columns(join(texts))
    if width <= LINE_COLUMNS or len(texts) == 1:
        return join(texts)
    if width > 2 * LINE_COLUMNS + 1:
        return None
    pairs = [(join(texts[:cut]), join(texts[cut:])) for cut in range(1, len(texts))]
    fitting = [pair for pair in pairs if max(map(_columns, pair)) <= LINE_COLUMNS]

    def cost(pair: tuple[str, str]) -> int:
        return abs(_columns(pair[0]) - _columns(pair[1])) - 20 * pair[0].endswith(MARKS)

    return "\n".join(min(fitting, key=cost)) if fitting else None


def _cut(words: list[Span]) -> list[list[Span]]:
    """Halves a sentence until the parts fit, preferring a mark or a pause to the exact middle."""
    pauses = {cut: words[cut].start - words[cut - 1].end for cut in range(1, len(words))}
    brief = words[-1].end - words[0].start <= MAX_CUE_S
    if not pauses or (brief and max(pauses.values()) < CUE_PAUSE_S and _lines(words)):
        return [words]

    def merit(cut: int) -> float:
        imbalance = abs(2 * cut / len(words) - 1)
        return 0.6 * words[cut - 1].text.endswith(MARKS) + max(pauses[cut], 0) - 1.2 * imbalance**2

    cut = max(pauses, key=merit)
    return _cut(words[:cut]) + _cut(words[cut:])
