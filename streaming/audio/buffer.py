"""Audio that has been pushed and not yet taken, with the places where the caller ended an utterance."""

from collections import deque
from dataclasses import dataclass, field

import numpy as np

from parakeet_live.models.spec import Floats
from parakeet_live.streaming.audio.detector import WINDOW_SAMPLES

LOUDEST = 100.0  # floats may overshoot 1, but beyond this their power would overflow


@dataclass
class SampleBuffer:
    blocks: deque[Floats | int] = field(default_factory=deque)
    ends: deque[int] = field(default_factory=deque)
    pushed: int = 0  # samples since the stream began
    taken: int = 0

    def push(self, samples: Floats | int) -> None:
        if isinstance(samples, int):
            self.end()
            self.blocks.append(samples)
            self.pushed += samples
            self.end()
        elif len(samples):
            self.blocks.append(np.where(np.isfinite(samples), samples, 0).astype(np.float32).clip(-LOUDEST, LOUDEST))
            self.pushed += len(samples)

    def end(self) -> None:
        self.ends.append(self.pushed)

    def clear(self) -> None:
        self.blocks.clear()
        self.ends.clear()
        self.taken = self.pushed

    @property
    def ready(self) -> bool:
        return bool(self.ends) or self.pushed - self.taken >= WINDOW_SAMPLES

    def take(self) -> tuple[Floats, bool]:
        """The next window, and whether an end follows it. Only then can it be short."""
        if self.blocks and isinstance(gap := self.blocks[0], int) and self.ends[0] == self.taken + gap:
            self.taken += gap
            self.blocks.popleft()
        ended = bool(self.ends) and self.ends[0] - self.taken < WINDOW_SAMPLES
        missing = self.ends.popleft() - self.taken if ended else WINDOW_SAMPLES
        self.taken += missing
        parts = [np.empty(0, np.float32)]
        while missing:
            block = np.asarray(self.blocks.popleft())
            if len(block) > missing:
                self.blocks.appendleft(block[missing:])
            parts.append(block[:missing])
            missing -= len(parts[-1])
        return np.concatenate(parts), ended
