"""Chooses the audio that reaches the model: speech and its short pauses. In long silence the model invents words.

The detector underrates a quiet voice and speech under music, so the gate also passes what may be speech. The words
that come of it are judged in `credibility.py`.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean, median
from typing import NamedTuple

import numpy as np

from parakeet_live.models.spec import Floats, Spec
from parakeet_live.streaming.audio.detector import WINDOW_SAMPLES, Detector, windows
from parakeet_live.streaming.policy import POLICY

# The policy's lengths, in detector windows.
PRE_ROLL, FAINT_PRE_ROLL = windows(POLICY.pre_roll_s), windows(POLICY.faint_pre_roll_s)
BRIDGE, WITHHELD = windows(POLICY.bridge_s), windows(POLICY.held_pre_roll_s)
MASKED, LEVEL = windows(POLICY.masked_s), windows(POLICY.masking_level_s)

# The model skips the first words of a recording that starts in speech, unless this comes first, 40 dB below it.
ROOM_TONE = np.random.default_rng(0).normal(0, 0.01, (PRE_ROLL, WINDOW_SAMPLES)).astype(np.float32)


class GatedAudio(NamedTuple):
    samples: Floats  # they end where the last window ends
    speech: int  # how many of the last of them may be speech
    probabilities: tuple[float, ...]  # of each window
    lead_in: int = 0  # how many of the first samples are not from the stream


class _Window(NamedTuple):
    samples: Floats
    probability: float
    power: float


@dataclass
class Gate:
    tail: int
    detector: Detector = field(default_factory=Detector)
    bridge: int = BRIDGE  # the most of a pause that is passed when speech resumes
    is_open: bool = False
    is_faint: bool = False  # what it passes may not be speech
    silence: int = 0  # windows since the last speech
    _evidence: float = 0.0
    _run: int = 0  # windows in a row above the threshold
    _masked: int = 0  # windows still to pass because of a loud background
    _speech: deque[float] = field(default_factory=lambda: deque(maxlen=BRIDGE))  # powers of the latest speech
    _recent: deque[float] = field(default_factory=lambda: deque(maxlen=LEVEL))
    _withheld: deque[_Window] = field(default_factory=lambda: deque(maxlen=WITHHELD))

    @classmethod
    def suited_to(cls, spec: Spec) -> "Gate":
        return cls(windows(POLICY.cache_aware_tail_s if spec.attention == "chunked" else POLICY.tail_s))

    def push(self, samples: Floats, threshold: float, held: bool = False) -> GatedAudio:
        """A `held` key halves the evidence that it takes to open."""
        probability = self.detector(samples) if len(samples) else 0.0
        self._withheld.append(window := _Window(samples, probability, float(samples @ samples)))
        self._recent.append(window.power)
        floor, needed = threshold * POLICY.floor / (1 + held), threshold * POLICY.opening / (1 + held)
        self.is_faint &= probability < POLICY.clear and self.silence <= self.tail
        self._run = self._run + 1 if probability > threshold else 0
        if self._run:
            self._speech.append(window.power)
            self._masked = MASKED
        is_speech = probability > (floor if self.is_faint else threshold * (1 if self.silence else POLICY.release))
        if self.is_open and (is_speech or self._is_masked()):
            self.silence, self._evidence = 0, 0.0
            return self._release(self.bridge, 1)
        self.silence += 1
        if self._run or not self.detector.is_adapting:
            self._evidence = max(self._evidence + probability - floor, 0)
        if self._evidence >= needed:
            return self._open(is_faint=probability < POLICY.clear)
        return (
            self._release(BRIDGE, 0) if self.is_open and self.silence <= self.tail else GatedAudio(samples[:0], 0, ())
        )

    def force(self) -> GatedAudio:
        """Passes all that it has withheld, as faint speech."""
        self.is_open = self.is_faint = True
        return self._release(WITHHELD, WITHHELD)

    def close(self) -> None:
        self.is_open = self.is_faint = False
        self._speech.clear()

    def clear(self) -> None:
        """Closes, and lets go of the audio so far."""
        self.close()
        self._evidence, self._run = 0.0, 0
        self._withheld.clear()

    def _masks(self, powers: Sequence[float]) -> bool:
        return bool(self._speech) and median(powers) >= POLICY.masking * fmean(self._speech)

    def _is_masked(self) -> bool:
        self._masked -= 1
        return 0 < self._masked <= MASKED - LEVEL and self._masks(self._recent)

    def _open(self, is_faint: bool) -> GatedAudio:
        withheld, speech = list(self._withheld), max(self._run, 1)
        count = FAINT_PRE_ROLL if is_faint else min(PRE_ROLL + speech, FAINT_PRE_ROLL)
        speech = count if is_faint else speech
        while not self.is_open and count < min(MASKED, len(withheld)):
            if not self._masks([window.power for window in withheld[-count - LEVEL : -count]]):
                break
            speech = count = count + LEVEL
        lead_in = ROOM_TONE[: PRE_ROLL * (not self.is_open and len(withheld) - self._run < PRE_ROLL // 2)]
        level = (fmean(window.power for window in withheld) / WINDOW_SAMPLES) ** 0.5
        self._withheld.extendleft(_Window(tone * level, 0.0, 0.0) for tone in lead_in)
        self.is_open, self.is_faint, self.silence, self._evidence = True, is_faint, 0, 0.0
        return self._release(count + len(lead_in), min(speech, len(withheld)))._replace(lead_in=lead_in.size)

    def _release(self, count: int, speech: int) -> GatedAudio:
        withheld = list(self._withheld)[-count:]
        self._withheld.clear()
        voiced = sum(len(window.samples) for window in withheld[max(len(withheld) - speech, 0) :])
        return GatedAudio(np.concatenate([w.samples for w in withheld]), voiced, tuple(w.probability for w in withheld))
