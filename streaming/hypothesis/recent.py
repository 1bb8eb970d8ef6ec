"""The words of an utterance's recent past, with any that a second reading found where the first fell silent."""

from collections.abc import Callable, Iterator, Sequence
from itertools import dropwhile, takewhile
from typing import NamedTuple

from parakeet_live.models.spec import Floats
from parakeet_live.streaming.audio.timeline import Timeline
from parakeet_live.streaming.events import Notice
from parakeet_live.streaming.hypothesis.credibility import credible, without_invented_ending
from parakeet_live.streaming.hypothesis.readings import readings
from parakeet_live.streaming.resources import Reader
from parakeet_live.streaming.search.decoding import Decoder, Emission
from parakeet_live.streaming.search.tasks import Task
from parakeet_live.streaming.words import SENTENCE_ENDS, Word

RECENT_TOKENS = 64
TOKEN_S = 0.32  # the speech that a token accounts for, at least
WORDLESS_S = 0.3  # speech between two words that is read again
LOST_S = 1.2  # wordless speech that no hesitation explains
PATIENCE_S = 4.0  # of wordless speech, before it is read again although it is still going on
CREDIBLE = 0.5  # mean confidence of a second reading: stock phrases stay below it


class _Rescue(NamedTuple):
    first: int
    last: int
    words: list[Word]


class Guess:
    def __init__(self, reader: Reader, decoder: Decoder, timeline: Timeline) -> None:
        self._reader, self._decoder, self._timeline = reader, decoder, timeline
        self._fixed: list[Emission] = []
        self._open: list[Emission] = []
        self._rescues: list[_Rescue] = []
        self._checked = 0  # no frame before this one is read again
        self._judged = 0  # doubted words before this frame have been reported

    def update(self, settled: Sequence[Emission], guessed: Sequence[Emission]) -> None:
        """Takes the tokens that have just settled, and those that now follow them."""
        if len(self._fixed) > RECENT_TOKENS:
            del self._fixed[:-RECENT_TOKENS]
            self._checked = max(self._checked, self._fixed[0].start)
            self._judged = max(self._judged, self._fixed[RECENT_TOKENS // 2].start)
            self._rescues = [rescue for rescue in self._rescues if rescue.last > self._fixed[0].start]
        self._fixed += settled
        self._open = list(guessed)

    def words(self, stopped: bool = False) -> list[Word]:
        """Those that are credible. Once the speech has `stopped`, that rules out an ending with no sound for it."""
        words, _ = credible(self._all_words(), self._timeline)
        return without_invented_ending(words, self._timeline) if stopped else words

    def doubts(self, before: int) -> list[Notice]:
        """Reports, once, the words that were not credible, when all of them lie `before` a frame."""
        words = [word for word in credible(self._all_words(), self._timeline)[1] if word.start >= self._judged]
        if not words or words[-1].start >= before:
            return []
        self._judged = words[-1].start + 1
        return [self._notice("faint_speech", words[0].start, words[-1].end, "may have been speech, but was unclear")]

    def fill(self, mel: Callable[[int, int], Floats], start: int, end: int, paused: bool) -> Task[list[Notice]]:
        """Reads again each wordless stretch from frame `start` to `end` that is over, or has lasted too long."""
        timeline, start = self._timeline, max(self._checked, start)
        words = [word for word in self.words() if not word.is_mark]
        spans = [(start, end)] if paused and not words and start < end else self._wordless(words, start, end)
        notices = []
        for first, last in spans:
            speech_s = timeline.speech_s(first, last)
            if not (paused or (words and words[-1].start >= last) or speech_s >= PATIENCE_S):
                break
            self._checked = last
            is_lost = speech_s >= LOST_S if words else timeline.certain_s(first, last) > 0
            neighbours = [w for w in words if w.start < first][-1:] + [w for w in words if w.start >= last][:1]
            for reading in readings(self._reader, self._decoder, mel(first, last), first, bool(words), is_lost):
                if self._is_believed(found := (yield from reading), [] if is_lost else neighbours):
                    self._rescues.append(_Rescue(first, last, found))
                    break
            else:
                notices += [self._notice("no_words", first, last, "seemed to be speech, but gave no words")] * is_lost
        return notices

    def _all_words(self) -> list[Word]:
        words = self._reader.words(self._decoder, [*self._fixed, *self._open])
        for rescue in self._rescues:
            words = _spliced(words, rescue)
        return words

    def _wordless(self, words: Sequence[Word], first: int, last: int) -> Iterator[tuple[int, int]]:
        """The spans of frames from `first` to `last` that hold speech and no word."""
        timeline, covered = self._timeline, first
        for word in [*words, None]:
            start = min(word.start, last) if word else last
            if start > covered and timeline.speech_s(covered, start) >= WORDLESS_S:
                yield timeline.trimmed(first, start)
            if word:
                first = max(first, word.end)
                covered = max(first, word.pieces[-1].start + timeline.frames(TOKEN_S))

    def _is_believed(self, found: Sequence[Word], neighbours: Sequence[Word]) -> bool:
        """A short stretch may hold only the edge of one of its `neighbours`."""
        words, doubted = credible(found, self._timeline)
        confidences = [piece.confidence for word in found for piece in word.pieces]
        if not words or doubted or sum(confidences) < CREDIBLE * len(confidences):
            return False
        spoken = [word.key for word in words if not word.is_mark]
        return not any(edge in word.key or word.key in edge for edge in (spoken[0], spoken[-1]) for word in neighbours)

    def _notice(self, code: str, first: int, last: int, verdict: str) -> Notice:
        start, end = self._timeline.seconds(first, first)[0], self._timeline.seconds(last, last)[0]
        return Notice(code, f"the sound from {start:.1f} s to {end:.1f} s {verdict}")


def _spliced(words: Sequence[Word], rescue: _Rescue) -> list[Word]:
    """Puts a second reading in its place. It was read alone, so its closing mark need not end a sentence."""
    before, found = [word for word in words if word.start < rescue.first], rescue.words
    marks = list(takewhile(lambda word: word.is_mark, words[len(before) :])) if before else []
    after = list(dropwhile(lambda word: word.is_mark or word.start < rescue.last, words[len(before) :]))
    if before and before[-1].end >= rescue.first and found[0].key.startswith(before[-1].key):
        before.pop()  # the first reading fell silent within this word
    if after and found[-1].text in SENTENCE_ENDS and after[0].text.islower():
        found = found[:-1]
    return [*before, *marks, *found, *after]
