"""Leaves out the words that neither the model nor the sound bears out."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median

from parakeet_live.streaming.audio.timeline import Timeline
from parakeet_live.streaming.words import Word

# A phrase needs evidence of 1. These give that much alone.
SURE = 0.9  # the median confidence of its words
CERTAINTY_S = 0.16  # speech close to it that the detector is certain of
HELD = 0.4  # what a held key gives
AMPLE = 1.6
CLOSE_S = 0.5
PHRASE_GAP_S = 0.64

# The model may finish a phrase that broke off, with doubtful words for which no sound is left.
INVENTED = 0.5
LAST_SOUND_S = 0.25


def credible(words: Sequence[Word], timeline: Timeline) -> tuple[list[Word], list[Word]]:
    """The words to keep, and those to leave out. Each phrase is judged as a whole."""
    kept: list[Word] = []
    doubted: list[Word] = []
    for phrase in _phrases(words, timeline.frames(PHRASE_GAP_S)):
        spoken = [word for word in phrase if not word.is_mark]
        evidence = _evidence(spoken, timeline) if spoken else 0
        # A guess that is made afresh at every pass may reach the bar once by chance, so near it nothing is committed.
        (kept if evidence >= 1 else doubted).extend(replace(w, held=True) if evidence < AMPLE else w for w in phrase)
    return kept, [word for word in doubted if not word.is_mark]


def without_invented_ending(words: Sequence[Word], timeline: Timeline) -> list[Word]:
    """For speech that has stopped."""
    end = len(words)
    for index, word in reversed(list(enumerate(words))):
        if not word.is_mark:
            if index == 0 or word.confidence >= INVENTED or timeline.voiced_after_s(word.start) > LAST_SOUND_S:
                break
            end = index
    return list(words[:end])


def _evidence(words: Sequence[Word], timeline: Timeline) -> float:
    """Sure words are enough, as are doubtful ones that the detector heard too, or any amid certain speech."""
    close = timeline.frames(CLOSE_S)
    heard = sum(word.confidence * timeline.peak(word.start, word.end + 1) for word in words)
    certain_s = timeline.certain_s(words[0].start - close, words[-1].end + close)
    return max(heard, median(word.confidence for word in words) / SURE) + HELD * timeline.held + certain_s / CERTAINTY_S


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
