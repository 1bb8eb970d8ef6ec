"""Cuts a recording into segments that the model can take whole."""

from typing import NamedTuple

import numpy as np

from parakeet_live.models.spec import RATE, Floats, Spec
from parakeet_live.streaming.audio.buffer import SampleBuffer
from parakeet_live.streaming.audio.detector import WINDOW_S
from parakeet_live.streaming.audio.gate import Gate, GatedAudio
from parakeet_live.streaming.audio.timeline import Timeline
from parakeet_live.streaming.policy import POLICY


class Segment(NamedTuple):
    samples: Floats
    timeline: Timeline


class _Part(NamedTuple):
    audio: GatedAudio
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

    def take(self, buffer: SampleBuffer, threshold: float) -> Segment | None:
        """Takes one window."""
        window, ended = buffer.take()
        audio, silence = self.gate.push(window, threshold), self.gate.silence
        if len(audio.samples):
            self._parts.append(_Part(audio, buffer.taken, silence))
            self._samples += len(audio.samples)
        elif self._parts:
            self._parts[-1] = self._parts[-1]._replace(silence=silence)
        if ended:
            self.gate.clear()
        pause_s = POLICY.sentence_pause_s if self._samples >= POLICY.sentence_s * RATE else POLICY.segment_pause_s
        if ended or (self.gate.is_open and silence * WINDOW_S >= pause_s):
            self.gate.close()
            return self._cut(len(self._parts)) if self._parts else None
        if self._samples < POLICY.longest_segment_s * RATE:
            return None
        lengths = np.cumsum([len(part.audio.samples) for part in self._parts])
        candidates = range(int(np.searchsorted(lengths, POLICY.shortest_segment_s * RATE)), len(self._parts))
        return self._cut(1 + max(candidates, key=self._fitness))

    def _fitness(self, index: int) -> tuple[int, float]:
        """The longest pause is the likeliest end of a sentence. With no pause at all, the quietest moment must do."""
        near = self._parts[index - 1 : index + 3]
        return self._parts[index].silence, -sum(float(np.square(p.audio.samples).mean()) for p in near) / len(near)

    def _cut(self, count: int) -> Segment:
        parts, self._parts, timeline = self._parts[:count], self._parts[count:], Timeline(self._spec.frame_samples)
        for part in parts:
            timeline.add(part.audio, part.end)
        self._samples -= timeline.length
        return Segment(np.concatenate([part.audio.samples for part in parts]), timeline)
