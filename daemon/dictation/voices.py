"""Leaves out the words of voices that are far quieter than the user's own."""

from collections import deque
from itertools import islice

import numpy as np

from parakeet_live.daemon.dictation.sieve import LONG_PAUSE_S, SHORT_PAUSE_S, Heard, Sieve
from parakeet_live.daemon.limits import MAX_MICROPHONE_BACKLOG_S
from parakeet_live.models.spec import RATE, Floats
from parakeet_live.streaming.text.units import Pause

FRAME_S = 0.02
SUSTAINED_FRAMES = 4  # a word's level is one that it keeps up for so long, which the click of a key does not
EARLY_S, EARLY_AFTER_PAUSE_S = 0.16, 0.44  # the model may time a word so long before its sound
RECENT_WORDS, FEWEST_WORDS = 60, 3
# Decibels below the user's usual level.
FAR_DB = 21  # a word that is no quieter is the user's
SOFTEST_DB = 30  # so is one down to this, beside such a word
SURELY_FAR_DB = 26  # dropped words that are usually louder may have been the user's, so they move neither line
NEAREST_FAR_DB = 17  # the first line moves halfway from others' level to the user's, up to this
CLEAR_DB = 8  # the second moves to this far above others' level
REACH_S = 1.5  # how far apart "beside" may be


class Levels:
    """The power of each frame of the latest audio."""

    def __init__(self) -> None:
        self._powers: deque[float] = deque(maxlen=round((MAX_MICROPHONE_BACKLOG_S + 60) / FRAME_S))
        self._count = 0
        self._rest = np.empty(0, np.float32)

    def add(self, samples: Floats) -> None:
        size, samples = round(FRAME_S * RATE), np.concatenate([self._rest, samples])
        frames = len(samples) // size
        self._powers.extend(samples[: frames * size].reshape(frames, size).var(axis=1).tolist())
        self._count, self._rest = self._count + frames, samples[frames * size :]

    def decibels(self, start_s: float, end_s: float | None = None) -> float:
        """The level that the loudest few frames of a stretch reach."""
        newest = 0 if end_s is None else max(self._count - round(end_s / FRAME_S), 0)
        powers = sorted(islice(reversed(self._powers), newest, max(self._count - round(start_s / FRAME_S), newest)))
        return float(10 * np.log10([*powers[-SUSTAINED_FRAMES:], 0.0][0] + 1e-12))


class Voices(Sieve):
    """The user is whoever has been loudest. A quiet word waits to see whether a loud one follows."""

    def __init__(self) -> None:
        super().__init__()
        self.levels = Levels()
        self.enabled = True
        self.learning = True  # the words are meant for it, so they show how loud the user is
        self.left_out_s: float | None = None  # when the last word that it dropped was said
        self._near: deque[float] = deque(maxlen=RECENT_WORDS)
        self._far: deque[float] = deque(maxlen=RECENT_WORDS)
        self._loud_s = self._kept_s = -np.inf  # when the last such word ended

    @property
    def among_others(self) -> bool:
        return self._dropping or bool(self._waiting)

    def forget(self) -> None:
        """Another microphone has other levels."""
        self._near.clear()
        self._far.clear()

    def _lines(self) -> tuple[float, float]:
        """The levels from which a word is the user's: by itself, and beside one that is."""
        if not self.enabled or len(self._near) < FEWEST_WORDS:
            return -np.inf, -np.inf
        user = _usual(self._near)
        loud, soft = user - FAR_DB, user - SOFTEST_DB
        if len(self._far) >= FEWEST_WORDS and (far := _usual(self._far)) < user - SURELY_FAR_DB:
            loud = min(max(loud, (user + far) / 2), user - NEAREST_FAR_DB)
            soft = min(max(soft, far + CLEAR_DB), loud)
        return loud, soft

    def _judge(self, pause: Pause) -> None:
        while words := self._waiting:
            (loud, soft), first = self._lines(), words[0]
            levels = [self._level(word) for word in words]
            at = next((at for at, level in enumerate(levels) if level >= loud), None)
            leads = at is not None and words[at].start - first.end <= REACH_S and not _has_pause(words[1 : at + 1])
            trails = first.start - self._loud_s <= REACH_S and not (first.pause is Pause.LONG or self._dropping)
            stray = not self._dropping and (at == 1 or len(words) == 1)  # it may be timed in the silence before it
            if at == 0 or (at and stray) or (leads and trails) or (levels[0] >= soft and (leads or trails)):
                self._accept(first, levels[0], at == 0)
            elif stray and pause is not Pause.LONG:
                return
            elif pause or at is not None or words[-1].start - first.end > REACH_S or _has_pause(words[1:]):
                self._reject(first, levels[0])
            else:
                return

    def _accept(self, word: Heard, level: float, is_loud: bool) -> None:
        self._kept_s = word.end
        if is_loud:
            self._loud_s = word.end
        if self.learning:
            self._near.append(level)
        self._keep(1)

    def _reject(self, word: Heard, level: float) -> None:
        """Others' talk keeps the recogniser's utterance open, so the user's pauses are reported from here."""
        self._far.append(level)
        self.left_out_s = word.end
        self._drop(1)
        if self._tokens and word.end - self._kept_s >= LONG_PAUSE_S:
            self._finish(self._kept_s)
        elif self._tokens and word.end - self._kept_s >= SHORT_PAUSE_S:
            self._send("", paused=True)

    def _level(self, word: Heard) -> float:
        return self.levels.decibels(word.start, word.end + (EARLY_AFTER_PAUSE_S if word.pause else EARLY_S))

    def _draft(self, draft: str) -> str:
        """A draft has no times, so it is shown if the user has been heard since the last word."""
        doubtful = self._waiting or self._dropping or self._pause
        return "" if doubtful and self.levels.decibels(self._heard_s) < self._lines()[0] else draft


def _usual(levels: deque[float]) -> float:
    return sorted(levels)[len(levels) * 3 // 4]


def _has_pause(words: list[Heard]) -> bool:
    return any(word.pause for word in words)
