"""Leaves out the words that neither the model nor the sound bears out."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median

from parakeet_live.streaming.audio.timeline import Timeline
from parakeet_live.streaming.policy import POLICY
from parakeet_live.streaming.words import Word


def credible(words: Sequence[Word], timeline: Timeline) -> tuple[list[Word], list[Word]]:
    """The words to keep, and those to leave out. Each phrase is judged as a whole."""
    kept: list[Word] = []
    doubted: list[Word] = []
    for phrase in _phrases(words, timeline.frames(POLICY.phrase_gap_s)):
        spoken = [word for word in phrase if not word.is_mark]
        evidence = _evidence(spoken, timeline) if spoken else 0
        (kept if evidence >= 1 else doubted).extend(
            replace(w, tentative=True) if evidence < POLICY.ample_evidence else w for w in phrase
        )
    return kept, [word for word in doubted if not word.is_mark]


def without_invented_ending(words: Sequence[Word], timeline: Timeline) -> list[Word]:
    """For speech that has stopped."""
    end = len(words)
    for index, word in reversed(list(enumerate(words))):
        if not word.is_mark:
            has_sound = timeline.voiced_after_s(word.start) > POLICY.last_sound_s
            if index == 0 or word.confidence >= POLICY.invented or has_sound:
                break
            end = index
    return list(words[:end])


def _evidence(words: Sequence[Word], timeline: Timeline) -> float:
    """Sure words are enough, as are doubtful ones that the detector bears out, or any amid certain speech."""
    close = timeline.frames(POLICY.near_s)
    detected = sum(word.confidence * timeline.peak(word.start, word.end + 1) for word in words)
    certain_s = timeline.certain_s(words[0].start - close, words[-1].end + close)
    sure = median(word.confidence for word in words) / POLICY.sure
    return max(detected, sure) + POLICY.held_evidence * timeline.held + certain_s / POLICY.certainty_s


def _phrases(words: Sequence[Word], gap: int) -> list[list[Word]]:
    phrases: list[list[Word]] = [[]]
    end = None
    for word in words:
        if not word.is_mark:
            if end is not None and word.start - end >= gap:
                phrases.append([])
            end = word.end
        phrases[-1].append(word)
    return phrases
