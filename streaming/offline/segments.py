"""Cuts a recording into segments that the model can take whole."""

from typing import NamedTuple

import numpy as np

from parakeet_live.models.spec import RATE, Floats, Spec
from parakeet_live.streaming.audio.buffer import Inbox
from parakeet_live.streaming.audio.detector import WINDOW_S
from parakeet_live.streaming.audio.gate import Gate, Heard
from parakeet_live.streaming.audio.timeline import Timeline

LONGEST_S = 30
SHORTEST_S = 10  # unless a pause ends it
LONG_PAUSE_S = 3
# After this much a shorter pause does. Sentences are read better one by one, and attention costs less.
SENTENCE_S, PAUSE_S = 4, 1


class Segment(NamedTuple):
    samples: Floats
    timeline: Timeline


class _Part(NamedTuple):
    heard: Heard
    end: int  # in the stream
    silence: int  # windows of it so far


class Segmenter:
    def __init__(self, spec: Spec) -> None:
        self.gate, self._spec = Gate.suited_to(spec), spec
        self._parts: list[_Part] = []
        self._samples = 0

    def clear(self) -> None:
        self.gate.clear()
        self._parts, self._samples = [], 0

    def take(self, inbox: Inbox, threshold: float) -> Segment | None:
        """Takes one window."""
        window, ended = inbox.take()
        heard, silence = self.gate.push(window, threshold), self.gate.silence
        if len(heard.samples):
            self._parts.append(_Part(heard, inbox.taken, silence))
            self._samples += len(heard.samples)
        elif self._parts:
            self._parts[-1] = self._parts[-1]._replace(silence=silence)
        if ended:
            self.gate.clear()
        pause_s = PAUSE_S if self._samples >= SENTENCE_S * RATE else LONG_PAUSE_S
        if ended or (self.gate.is_open and silence * WINDOW_S >= pause_s):
            self.gate.close()
            return self._cut(len(self._parts)) if self._parts else None
        if self._samples < LONGEST_S * RATE:
            return None
        lengths = np.cumsum([len(part.heard.samples) for part in self._parts])
        candidates = range(int(np.searchsorted(lengths, SHORTEST_S * RATE)), len(self._parts))
        return self._cut(1 + max(candidates, key=self._fitness))

    def _fitness(self, index: int) -> tuple[int, float]:
        """The longest pause is the likeliest end of a sentence. With no pause at all, the quietest moment must do."""
        near = self._parts[index - 1 : index + 3]
        return self._parts[index].silence, -sum(float(np.square(p.heard.samples).mean()) for p in near) / len(near)

    def _cut(self, count: int) -> Segment:
        parts, self._parts, timeline = self._parts[:count], self._parts[count:], Timeline(self._spec.frame_samples)
        for part in parts:
            timeline.add(part.heard, part.end)
        self._samples -= timeline.heard
        return Segment(np.concatenate([part.heard.samples for part in parts]), timeline)
