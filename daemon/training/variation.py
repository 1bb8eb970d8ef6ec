"""Ways to make the same speech sound different, so that what is learnt from few voices holds for others."""

import numpy as np
import soxr

from parakeet_live.models.spec import RATE, Floats

MAX_SPEED_CHANGE = 0.12  # which moves the pitch and the formants too
MAX_MASKED_BAND = 0.15  # of the mel bins, twice
MAX_MASKED_MEL, MASK_EVERY_MEL = 12, 150  # frames


def at_another_speed(samples: Floats, random: np.random.Generator) -> Floats:
    resampled: Floats = soxr.resample(samples, RATE * (1 + random.uniform(-1, 1) * MAX_SPEED_CHANGE), RATE)
    return resampled


def in_another_room(samples: Floats, random: np.random.Generator) -> Floats:
    """With an echo of up to half a second, and noise 10 to 40 dB below the speech."""
    size, taps = len(samples), RATE // 2
    room = random.normal(size=taps) * np.exp(-6.9 * np.arange(taps) / (RATE * random.uniform(0.1, 0.5)))
    room *= random.uniform(0, 0.7) / np.linalg.norm(room)
    room[0] = 1
    speech = np.fft.irfft(np.fft.rfft(samples, size + taps) * np.fft.rfft(room, size + taps))[:size]
    colour = (np.fft.rfftfreq(size, 1 / RATE) + 50) ** -random.uniform(0, 1)  # from white to brown
    noise = np.fft.irfft(np.fft.rfft(random.normal(size=size)) * colour, size)
    noisy: Floats = (speech + noise * speech.std() / noise.std() * 10 ** -random.uniform(0.5, 2)).astype(np.float32)
    return noisy


def masked(features: Floats, random: np.random.Generator) -> Floats:
    """SpecAugment: some bands and moments are replaced by each bin's mean."""
    frames, bins = features.shape

    def stretch(length: int, longest: int) -> slice:
        size = random.integers(longest + 1)
        return slice(start := random.integers(length - size + 1), start + size)

    hidden = np.zeros(features.shape, bool)
    for _ in range(2):
        hidden[:, stretch(bins, int(bins * MAX_MASKED_BAND))] = True
    for _ in range(1 + frames // MASK_EVERY_MEL):
        hidden[stretch(frames, min(MAX_MASKED_MEL, frames // 10))] = True
    return np.where(hidden, features.mean(0), features)
