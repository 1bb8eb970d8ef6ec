"""Decides which words of a changing hypothesis are safe to commit, well before their frames settle."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from parakeet_live.streaming.live.alignment import uncommitted
from parakeet_live.streaming.policy import POLICY
from parakeet_live.streaming.words import Word


@dataclass
class Committer:
    frame_s: float
    eager: bool = True  # False for a cache-aware model, whose words settle soon and exactly
    committed: deque[Word] = field(default_factory=lambda: deque(maxlen=POLICY.aligned_words))
    _draft: list[Word] = field(default_factory=list)
    _visible: list[Word] = field(default_factory=list)
    _now: int = 0

    def revise(self, hypothesis: Sequence[Word], now: int, settled: int) -> list[Word]:
        """Takes the hypothesis at `now` frames. The last word may still grow, and a mark goes with the next word."""
        before, self._draft, self._now = self._draft, uncommitted(self.committed, hypothesis, self.frame_s), now
        count, agreed = 0, self.eager
        for index, word in enumerate(self._draft[:-1]):
            agreed = agreed and index < len(before) and before[index].text == word.text
            following = self._draft[index + 1]
            if not (following.start < settled or (agreed and self._is_stable(word, following))):
                break
            count = count if word.is_mark else index + 1
        return self._commit(count)

    @property
    def has_open_words(self) -> bool:
        return not all(word.is_mark for word in self._draft)

    def pause(self, long: bool) -> list[Word]:
        """The speaker has stopped. A closing mark stays open, and so does all that is near a doubtful word."""
        words = [(count, word) for count, word in enumerate(self._draft, 1) if not word.is_mark]
        sure = all(word.confidence >= POLICY.sure_at_pause and (long or not word.tentative) for _, word in words)
        return self._commit(words[-1][0] if words and sure else 0)

    def end(self, marks: bool = True) -> list[Word]:
        """Commits every word, and the closing `marks` or not."""
        counts = [count for count, word in enumerate(self._draft, 1) if marks or not word.is_mark]
        words = self._commit(max(counts, default=0))
        return words if self.committed else []

    def show(self) -> str:
        """The draft, less the doubtful changes that would only flicker."""
        words = list(self._draft)
        while words and not words[-1].is_mark and self._may_flicker(words[-1]):
            words.pop()
        if len(words) > 1 and words[-1].is_mark and self._may_flicker(words[-2]):
            del words[-2:]
        self._visible = [self._steadied(word) for word in words]
        return "".join(word.text for word in self._visible)

    def _age_s(self, word: Word) -> float:
        return round((self._now - word.end) * self.frame_s, 3)

    def _is_stable(self, word: Word, following: Word) -> bool:
        if word.is_mark:
            return word.confidence >= POLICY.mark_wait[0] or self._age_s(word) >= POLICY.mark_wait[1]
        if (
            not following.is_mark
            and following.pieces[0].confidence < POLICY.split_wait[0]
            and self._age_s(word) < POLICY.split_wait[1]
        ):
            return False
        return not word.tentative and any(
            word.confidence >= sure and self._age_s(word) >= old for sure, old in POLICY.waits
        )

    def _may_flicker(self, word: Word) -> bool:
        return word.confidence < POLICY.draft_wait[0] and self._age_s(word) < POLICY.draft_wait[1]

    def _steadied(self, word: Word) -> Word:
        if word.is_mark or word.confidence >= POLICY.steady:
            return word
        rivals = (old for old in self._visible if not old.is_mark and abs(old.start - word.start) <= 1)
        return next((old for old in rivals if not word.text.startswith(old.text)), word)

    def _commit(self, count: int) -> list[Word]:
        words, self._draft = self._draft[:count], self._draft[count:]
        self.committed.extend(word for word in words if not word.is_mark)
        return words
