"""NeMo's log-mel front end, for audio that arrives in pieces."""

from dataclasses import dataclass, field
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from parakeet_live.models.spec import HOP_SAMPLES, RATE, Floats, Spec

WINDOW_SAMPLES = 400
FFT_SAMPLES = 512
WINDOW = np.hanning(WINDOW_SAMPLES).astype(np.float32)
LOG_GUARD = np.float32(2**-24)
DEVIATION_GUARD = 1e-5
FILTER_BANDS = 8


def mel_frames(seconds: float) -> int:
    return round(seconds * RATE / HOP_SAMPLES)


@cache
def _filters(mels: int) -> list[tuple[slice, Floats]]:
    """Slaney's triangles, as a few dense bands. Small products keep BLAS from starting threads beside the model's."""
    log_step = np.log(6.4) / 27
    scale = np.linspace(0, 15 + np.log(RATE / 2 / 1000) / log_step, mels + 2)
    edges = np.where(scale < 15, scale * 200 / 3, 1000 * np.exp((scale - 15) * log_step))
    hertz = np.fft.rfftfreq(FFT_SAMPLES, 1 / RATE)[:, None]
    rising, falling = (hertz - edges[:-2]) / np.diff(edges)[:-1], (edges[2:] - hertz) / np.diff(edges)[1:]
    filters = (np.minimum(rising, falling).clip(0) * 2 / (edges[2:] - edges[:-2])).astype(np.float32)
    bands = [(np.flatnonzero(band.any(1)), band) for band in np.array_split(filters, FILTER_BANDS, 1)]
    return [(bins := slice(used[0], used[-1] + 1), np.ascontiguousarray(band[bins])) for used, band in bands]


@dataclass
class MelFrames:
    """Frame t is centred on sample 160 t, so it waits for 200 samples after that one."""

    spec: Spec
    previous: float = 0.0
    pending: Floats = field(default_factory=lambda: np.zeros(WINDOW_SAMPLES // 2, np.float32))

    def push(self, samples: Floats) -> Floats:
        """(n,) -> (frames, mels)"""
        delayed = np.concatenate([np.array([self.previous], np.float32), samples])
        self.previous = float(delayed[-1])
        audio = np.concatenate([self.pending, samples - np.float32(self.spec.preemphasis) * delayed[:-1]])
        frames = self._transform(audio)
        self.pending = audio[len(frames) * HOP_SAMPLES :]
        return frames

    def ending(self) -> Floats:
        """The frames still to come if the audio ended here."""
        return self._transform(np.pad(self.pending, (0, WINDOW_SAMPLES // 2 - HOP_SAMPLES)))

    def _transform(self, audio: Floats) -> Floats:
        if len(audio) < WINDOW_SAMPLES:
            return np.empty((0, self.spec.mels), np.float32)
        spectrum = np.fft.rfft(sliding_window_view(audio, WINDOW_SAMPLES)[::HOP_SAMPLES] * WINDOW, FFT_SAMPLES)
        power = spectrum.real**2 + spectrum.imag**2
        mel = np.concatenate([power[:, bins] @ band for bins, band in _filters(self.spec.mels)], 1)
        logarithm: Floats = np.log(mel + LOG_GUARD)
        return logarithm


@dataclass
class Statistics:
    """The mean and deviation that features are normalised with."""

    spec: Spec
    count: float = 0.0
    total: NDArray[np.float64] = field(default_factory=lambda: np.zeros(1))
    squares: NDArray[np.float64] = field(default_factory=lambda: np.zeros(1))

    def add(self, mel: Floats) -> None:
        self.count += len(mel)
        self.total = self.total + mel.sum(0, np.float64)
        self.squares = self.squares + np.square(mel, dtype=np.float64).sum(0)

    def limit(self, count: float) -> None:
        """Lets the past weigh no more than `count` frames."""
        if self.count > count:
            share = count / self.count
            self.count, self.total, self.squares = count, self.total * share, self.squares * share

    def normalise(self, mel: Floats) -> Floats:
        if self.spec.normalise == "none" or not self.count:
            return mel
        count, total, squares = self.count, self.total, self.squares
        if self.spec.normalise == "all_features":
            count, total, squares = count * len(total), total.sum(keepdims=True), squares.sum(keepdims=True)
        deviation = np.sqrt((squares - total**2 / count).clip(0) / max(count - 1, 1)) + DEVIATION_GUARD
        return np.asarray((mel - (total / count).astype(np.float32)) / deviation.astype(np.float32))


def whole_mel(spec: Spec, samples: Floats) -> Floats:
    """(n,) -> (n // 160, mels)"""
    frames = MelFrames(spec)
    seconds = [frames.push(samples[start : start + RATE]) for start in range(0, len(samples), RATE)]
    return np.concatenate([*seconds, frames.ending()])


def normalised(spec: Spec, mel: Floats) -> Floats:
    statistics = Statistics(spec)
    statistics.add(mel)
    return statistics.normalise(mel)


def whole_features(spec: Spec, samples: Floats) -> Floats:
    return normalised(spec, whole_mel(spec, samples))
