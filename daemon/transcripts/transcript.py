"""Words joined into text and sentences."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from statistics import geometric_mean

from parakeet_live.daemon.printable import one_line, printable
from parakeet_live.daemon.transcripts.breaks import CLOSING, ends_sentence
from parakeet_live.streaming.events import Event, Notice, Span
from parakeet_live.streaming.text.utterances import apply_erases

SENTENCE_PAUSE_S = 0.8  # ends a sentence of a model that writes no punctuation
LONG_PAUSE_S = 3.0  # ends any sentence
MAX_SENTENCE_S = 30.0

# Chinese, Japanese and their marks. Thai has no spaces between words either, but has them between phrases.
RUN_TOGETHER = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff01-\uff9f]")


@dataclass(frozen=True)
class Transcript:
    text: str
    words: tuple[Span, ...]
    warnings: tuple[str, ...] = ()  # of speech that gave no words, and sound that could not be decoded

    @classmethod
    def of(cls, events: Iterable[Event]) -> "Transcript":
        finals = apply_erases(kept := list(events))
        warnings = tuple(event.message for event in kept if isinstance(event, Notice))
        words = tuple(replace(word, text=printable(word.text)) for final in finals for word in final.words)
        return cls(printable(join(final.text for final in finals)), words, warnings)

    @classmethod
    def together(cls, transcripts: Iterable["Transcript"]) -> "Transcript":
        """Voices on one clock, in order of time. Sentences stay whole where they overlap, and each turn is a line."""
        parts = list(transcripts)
        sentences = [sentence for part in parts for sentence in split_sentences(part.words)]
        words = tuple(word for sentence in sorted(sentences, key=lambda words: words[0].start) for word in sentence)
        turns = (labelled(merged(list(turn))) for _, turn in groupby(words, lambda word: word.speaker))
        return cls("\n".join(turns), words, tuple(warning for part in parts for warning in part.warnings))

    def said_by(self, speaker: str) -> "Transcript":
        """The same, with a label on every word and warning."""
        speaker = one_line(speaker)
        words = tuple(replace(word, speaker=speaker) for word in self.words)
        warnings = tuple(f"{speaker}: {warning}" for warning in self.warnings)
        return Transcript(self.text and f"{speaker}: {self.text}", words, warnings)

    @property
    def sentences(self) -> list[Span]:
        """Each with the span of its words and the geometric mean of their confidences."""
        return [merged(words) for words in split_sentences(self.words)]


def join(texts: Iterable[str]) -> str:
    """With spaces, except within scripts that have none."""
    parts: list[str] = []
    for text in filter(None, map(str.strip, texts)):
        spaced = parts and not (RUN_TOGETHER.match(parts[-1][-1]) and RUN_TOGETHER.match(text))
        parts.append(f" {text}" if spaced else text)
    return "".join(parts)


def merged(words: Sequence[Span]) -> Span:
    confidence = geometric_mean(max(word.confidence, 1e-6) for word in words)
    return Span(join(word.text for word in words), words[0].start, words[-1].end, confidence, words[0].speaker)


def labelled(span: Span) -> str:
    return f"{span.speaker}: {span.text}" if span.speaker else span.text


def split_sentences(words: Sequence[Span]) -> list[list[Span]]:
    pause_s = LONG_PAUSE_S if any(CLOSING.search(word.text) for word in words) else SENTENCE_PAUSE_S
    sentences = [[words[0]]] if words else []
    for word, following in pairwise(words):
        parted = following.start - word.end >= pause_s or following.speaker != word.speaker
        if parted or ends_sentence(word, following):
            sentences.append([])
        sentences[-1].append(following)
    return [part for sentence in sentences for part in _bounded(sentence)]


def _bounded(words: list[Span]) -> list[list[Span]]:
    """Speech that runs on is cut at its longest pause, away from the ends."""
    if len(words) < 2 or words[-1].end - words[0].start <= MAX_SENTENCE_S:
        return [words]
    margin = len(words) // 4
    cut = max(range(margin + 1, len(words) - margin), key=lambda index: words[index].start - words[index - 1].end)
    return _bounded(words[:cut]) + _bounded(words[cut:])
