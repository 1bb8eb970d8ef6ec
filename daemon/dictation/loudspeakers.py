"""Pairs the microphone's samples with those that the machine played at the same time, for the echo canceller."""

import time
from collections import deque
from collections.abc import Callable

import numpy as np

from parakeet_live.models.spec import RATE, Floats
from parakeet_live.streaming.audio.echo import EchoCanceller

LEAD = round(0.16 * RATE)  # the microphone is held back so long, since the monitor may be the slower device
SLIP = round(0.1 * RATE)  # the clocks may drift so far apart before the pairing moves
PATIENCE = round(0.6 * RATE)  # for a monitor that has stalled
KEPT = 10 * RATE
RECENT_S = 2.0


class Clock:
    """When a device's first sample would have arrived. Blocks are often late and never early."""

    def __init__(self) -> None:
        self.count = 0
        self._origins: deque[tuple[float, float]] = deque()  # with the time of each; they rise

    @property
    def origin(self) -> float:
        return self._origins[0][0]

    def add(self, samples: int, now: float) -> None:
        self.count += samples
        origin, origins = now - self.count / RATE, self._origins
        while origins and origins[-1][0] >= origin:
            origins.pop()
        origins.append((origin, now))
        while origins[0][1] < now - RECENT_S:
            origins.popleft()


class Loudspeakers:
    _heard: Floats  # and not yet paired
    _shift: int | None  # from the number of a microphone's sample to that of the monitor's

    def __init__(self, now: Callable[[], float] = time.monotonic) -> None:
        self._now, self._monitor = now, Clock()
        self._played = np.empty(0, np.float32)  # the latest
        self._begin()

    def play(self, samples: Floats) -> None:
        self._monitor.add(len(samples), self._now())
        self._played = np.append(self._played[-KEPT:], samples)

    def hear(self, samples: Floats) -> Floats:
        """The microphone's audio without the echo. It goes on from the last result, about a third of a second late."""
        self._microphone.add(len(samples), self._now())
        self._heard = np.append(self._heard, samples)
        if not self._monitor.count:
            return self._cancel(len(self._heard))
        shift = round((self._microphone.origin - self._monitor.origin) * RATE) + LEAD
        if self._shift is None or abs(shift - self._shift) > SLIP:
            self._shift = shift
        missing = self._microphone.count + self._shift - self._monitor.count
        return self._cancel(max(len(self._heard) - min(max(missing, 0), PATIENCE), 0))

    def flush(self) -> Floats:
        """The rest, when the microphone has closed. It may open again."""
        rest = np.append(self._cancel(len(self._heard)), self._canceller.flush())
        self._begin()
        return rest

    def _begin(self) -> None:
        self._canceller, self._microphone = EchoCanceller(), Clock()
        self._heard = np.empty(0, np.float32)
        self._shift = None

    def _cancel(self, count: int) -> Floats:
        first = self._microphone.count - len(self._heard) + (self._shift or 0) - self._monitor.count + len(self._played)
        played, known = np.zeros(count, np.float32), self._played[max(first, 0) : max(first + count, 0)]
        played[max(-first, 0) :][: len(known)] = known
        heard, self._heard = self._heard[:count], self._heard[count:]
        return self._canceller(heard, played)
