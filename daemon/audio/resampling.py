"""Samples at any rate, as 16 kHz."""

import numpy as np
import soxr

from parakeet_live.models.errors import UserError
from parakeet_live.models.spec import RATE, Floats

MIN_RATE, MAX_RATE = 4_000, 384_000


class Resampler:
    """Output lasts as long as input, whatever the rate and the size of the blocks."""

    def __init__(self, rate: float) -> None:
        if not MIN_RATE <= rate <= MAX_RATE:
            raise UserError(f"a sample rate of {rate:g} Hz is outside {MIN_RATE} to {MAX_RATE} Hz")
        self._stream = None if rate == RATE else soxr.ResampleStream(rate, RATE, 1)

    def __call__(self, samples: Floats, last: bool = False) -> Floats:
        """After the `last` block it can start on new audio."""
        samples = np.nan_to_num(samples.astype(np.float32), posinf=0, neginf=0, copy=False)
        if self._stream is None:
            return samples
        resampled: Floats = self._stream.resample_chunk(samples, last)
        if last:
            self._stream.clear()
        return resampled


class PcmDecoder:
    """Mono 16-bit little-endian samples, cut anywhere, even inside a sample."""

    def __init__(self, rate: float) -> None:
        self._resample, self._odd = Resampler(rate), b""

    def __call__(self, data: bytes, last: bool = False) -> Floats:
        data = self._odd + data
        self._odd = b"" if last else data[len(data) // 2 * 2 :]
        return self._resample(np.frombuffer(data, "<i2", len(data) // 2) / np.float32(32768), last)


def to_pcm(samples: Floats) -> bytes:
    return np.asarray((samples.clip(-1, 1) * 32767).round(), "<i2").tobytes()
