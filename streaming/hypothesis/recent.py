"""The words of an utterance's recent past, with any that a retry found where the model fell silent."""

from collections.abc import Callable, Iterator, Sequence
from itertools import dropwhile, takewhile
from typing import NamedTuple

from parakeet_live.models.spec import Floats
from parakeet_live.streaming.audio.timeline import Timeline
from parakeet_live.streaming.events import Notice
from parakeet_live.streaming.hypothesis.credibility import credible, without_invented_ending
from parakeet_live.streaming.hypothesis.retry import retries
from parakeet_live.streaming.policy import POLICY
from parakeet_live.streaming.resources import Resources
from parakeet_live.streaming.search.decoding import Decoder, Emission
from parakeet_live.streaming.search.tasks import Task
from parakeet_live.streaming.words import SENTENCE_ENDS, Word


class _Retried(NamedTuple):
    first: int
    last: int
    words: list[Word]


class Hypothesis:
    def __init__(self, resources: Resources, decoder: Decoder, timeline: Timeline) -> None:
        self._resources, self._decoder, self._timeline = resources, decoder, timeline
        self._settled: list[Emission] = []
        self._provisional: list[Emission] = []
        self._retried: list[_Retried] = []
        self._checked = 0  # no frame before this one is retried
        self._judged = 0  # doubted words before this frame have been reported

    def update(self, settled: Sequence[Emission], provisional: Sequence[Emission]) -> None:
        """Takes the tokens that have just settled, and those that now follow them."""
        if len(self._settled) > POLICY.recent_tokens:
            del self._settled[: -POLICY.recent_tokens]
            self._checked = max(self._checked, self._settled[0].start)
            self._judged = max(self._judged, self._settled[POLICY.recent_tokens // 2].start)
            self._retried = [retried for retried in self._retried if retried.last > self._settled[0].start]
        self._settled += settled
        self._provisional = list(provisional)

    def words(self, stopped: bool = False) -> list[Word]:
        """Those that are credible, with the vocabulary's spellings. Retries go by the words as they were heard.

        Once the speech has `stopped`, an ending with no sound for it is not credible.
        """
        words, _ = credible(self._all_words(), self._timeline)
        words = without_invented_ending(words, self._timeline) if stopped else words
        return vocabulary.respell(words) if (vocabulary := self._decoder.vocabulary) else words

    def doubts(self, before: int) -> list[Notice]:
        """Reports, once, the words that were not credible, when all of them lie `before` a frame."""
        words = [word for word in credible(self._all_words(), self._timeline)[1] if word.start >= self._judged]
        if not words or words[-1].start >= before:
            return []
        self._judged = words[-1].start + 1
        return [self._notice("faint_speech", words[0].start, words[-1].end, "may have been speech, but was unclear")]

    def retry(self, mel: Callable[[int, int], Floats], start: int, end: int, paused: bool) -> Task[list[Notice]]:
        """Retries each wordless stretch from frame `start` to `end` that is over, or has lasted too long."""
        timeline, start = self._timeline, max(self._checked, start)
        words = [word for word in credible(self._all_words(), timeline)[0] if not word.is_mark]
        spans = [(start, end)] if paused and not words and start < end else self._wordless(words, start, end)
        notices = []
        for first, last in spans:
            speech_s = timeline.speech_s(first, last)
            if not (paused or (words and words[-1].start >= last) or speech_s >= POLICY.patience_s):
                break
            self._checked = last
            is_lost = speech_s >= POLICY.lost_s if words else timeline.certain_s(first, last) > 0
            neighbours = [w for w in words if w.start < first][-1:] + [w for w in words if w.start >= last][:1]
            for attempt in retries(self._resources, self._decoder, mel(first, last), first, bool(words), is_lost):
                if self._is_believed(found := (yield from attempt), neighbours if speech_s < POLICY.brief_s else []):
                    self._retried.append(_Retried(first, last, found))
                    break
            else:
                notices += [self._notice("no_words", first, last, "seemed to be speech, but gave no words")] * is_lost
        return notices

    def _all_words(self) -> list[Word]:
        words = self._resources.words([*self._settled, *self._provisional])
        for retried in self._retried:
            words = _spliced(words, retried)
        return words

    def _wordless(self, words: Sequence[Word], first: int, last: int) -> Iterator[tuple[int, int]]:
        """The spans of frames from `first` to `last` that hold speech and no word."""
        timeline, covered = self._timeline, first
        for word in [*words, None]:
            start = min(word.start, last) if word else last
            if start > covered and timeline.speech_s(covered, start) >= POLICY.wordless_s:
                yield timeline.trimmed(first, start)
            if word:
                first = max(first, word.end)
                covered = max(first, word.pieces[-1].start + timeline.frames(POLICY.token_s))

    def _is_believed(self, found: Sequence[Word], neighbours: Sequence[Word]) -> bool:
        """A brief stretch may hold only the edge of one of its `neighbours`."""
        words, doubted = credible(found, self._timeline)
        confidences = [piece.confidence for word in found if not word.is_mark for piece in word.pieces]
        bar = POLICY.brief_confidence if neighbours else POLICY.retry_confidence
        if not words or doubted or sum(confidences) < bar * len(confidences):
            return False
        spoken = [word.key for word in words if not word.is_mark]
        return not any(edge in word.key or word.key in edge for edge in (spoken[0], spoken[-1]) for word in neighbours)

    def _notice(self, code: str, first: int, last: int, verdict: str) -> Notice:
        start, end = self._timeline.seconds(first, first)[0], self._timeline.seconds(last, last)[0]
        return Notice(code, f"the sound from {start:.1f} s to {end:.1f} s {verdict}")


def _spliced(words: Sequence[Word], retried: _Retried) -> list[Word]:
    """Puts a retry's words in their place. They were decoded alone, so their closing mark need not end a sentence."""
    before, found = [word for word in words if word.start < retried.first], retried.words
    marks = list(takewhile(lambda word: word.is_mark, words[len(before) :])) if before else []
    after = list(dropwhile(lambda word: word.is_mark or word.start < retried.last, words[len(before) :]))
    if before and before[-1].end >= retried.first and found[0].key.startswith(before[-1].key):
        before.pop()  # the model fell silent within this word
    if after and found[-1].text in SENTENCE_ENDS and after[0].text.islower():
        found = found[:-1]
    return [*before, *marks, *found, *after]
