"""Decides which words of a changing guess are safe to commit, well before their frames settle."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from parakeet_live.streaming.live.alignment import uncommitted
from parakeet_live.streaming.words import Word

# (confidence, seconds): a word that two passes agree on is committed once it is this sure and this old.
# The words after it wait too. A word that settles is committed in any case.
WAITS = ((0.99, 0.32), (0.95, 0.56), (0.9, 1.2), (0.0, 2.4))
SPLIT_WAIT = (0.7, 0.8)  # a word waits so long if the next starts less surely than this: the two may yet be one
MARK_WAIT = (0.7, 1.28)  # a mark less sure than this waits so long, since it decides the next word's case
SURE_AT_PAUSE = 0.6  # below this a word waits for the utterance to end, since more speech often mends it
SHOWN_WAIT = (0.6, 0.48)  # the draft leaves out a last word that is both less sure and younger than this
STEADY = 0.7  # a word in the draft gives way only to one that is surer than this

ANCHOR_WORDS = 8


@dataclass
class Committer:
    frame_s: float
    eager: bool = True  # False for a cache-aware model, whose words settle soon and exactly
    said: deque[Word] = field(default_factory=lambda: deque(maxlen=ANCHOR_WORDS))
    _draft: list[Word] = field(default_factory=list)
    _visible: list[Word] = field(default_factory=list)
    _now: int = 0

    def revise(self, guess: Sequence[Word], now: int, settled: int) -> list[Word]:
        """Takes a new guess at `now` frames. The last word may still grow, and a mark goes with the word after it."""
        before, self._draft, self._now = self._draft, uncommitted(self.said, guess, self.frame_s), now
        count, agreed = 0, self.eager
        for index, word in enumerate(self._draft[:-1]):
            agreed = agreed and index < len(before) and before[index].text == word.text
            following = self._draft[index + 1]
            if not (following.start < settled or (agreed and self._is_ripe(word, following))):
                break
            count = count if word.is_mark else index + 1
        return self._commit(count)

    @property
    def has_open_words(self) -> bool:
        return not all(word.is_mark for word in self._draft)

    def pause(self, long: bool) -> list[Word]:
        """The speaker has stopped. A closing mark stays open, and so does all that is near a doubtful word."""
        words = [(count, word) for count, word in enumerate(self._draft, 1) if not word.is_mark]
        sure = all(word.confidence >= SURE_AT_PAUSE and (long or not word.held) for _, word in words)
        return self._commit(words[-1][0] if words and sure else 0)

    def end(self) -> list[Word]:
        words = self._commit(len(self._draft))
        return words if self.said else []

    def show(self) -> str:
        """The draft, less the doubtful changes that would only flicker."""
        words = list(self._draft)
        while words and not words[-1].is_mark and self._is_shy(words[-1]):
            words.pop()
        if len(words) > 1 and words[-1].is_mark and self._is_shy(words[-2]):
            del words[-2:]
        self._visible = [self._steadied(word) for word in words]
        return "".join(word.text for word in self._visible)

    def _age_s(self, word: Word) -> float:
        return round((self._now - word.end) * self.frame_s, 3)

    def _is_ripe(self, word: Word, following: Word) -> bool:
        if word.is_mark:
            return word.confidence >= MARK_WAIT[0] or self._age_s(word) >= MARK_WAIT[1]
        if (
            not following.is_mark
            and following.pieces[0].confidence < SPLIT_WAIT[0]
            and self._age_s(word) < SPLIT_WAIT[1]
        ):
            return False
        return not word.held and any(word.confidence >= sure and self._age_s(word) >= old for sure, old in WAITS)

    def _is_shy(self, word: Word) -> bool:
        return word.confidence < SHOWN_WAIT[0] and self._age_s(word) < SHOWN_WAIT[1]

    def _steadied(self, word: Word) -> Word:
        if word.is_mark or word.confidence >= STEADY:
            return word
        rivals = (old for old in self._visible if not old.is_mark and abs(old.start - word.start) <= 1)
        return next((old for old in rivals if not word.text.startswith(old.text)), word)

    def _commit(self, count: int) -> list[Word]:
        words, self._draft = self._draft[:count], self._draft[count:]
        self.said.extend(word for word in words if not word.is_mark)
        return words
