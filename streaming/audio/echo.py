"""Takes what the loudspeakers play out of what the microphone hears.

The delay between the two is found by cross-correlation with the phase transform. In each band of a short-time Fourier
transform, a filter is fitted by least squares, weighted against the moments when someone near is talking, so it goes on
learning while both sides talk. What the filter leaves is still legible to the model, so it is muted where nothing else
is heard. Until an echo has been found, as with headphones, the audio is unchanged.
"""

from collections import deque

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from parakeet_live.models.spec import RATE, Floats

Spectra = NDArray[np.complex128]
Powers = NDArray[np.float64]

HOP, FRAMES = 256, 6
BLOCK = HOP * FRAMES  # 96 ms
TAPS = 12  # frames of echo, of which the first comes before the strongest path
WINDOW = np.sqrt(np.hanning(2 * HOP + 1)[:-1])
LONGEST_DELAY = round(0.8 * RATE)
COMPARED, TRANSFORM = RATE, 2**15  # samples
PROMINENCE = 10.0  # of a peak of the correlation, in standard deviations
MOVED = HOP // 4  # the filter follows a smaller change of the delay
MEMORY = 0.96  # for each block, of the filter's and the correlation's sums
RELEARNT_BLOCKS = 16
KEPT = RELEARNT_BLOCKS * BLOCK + (TAPS + 1) * HOP + LONGEST_DELAY
SILENT, AUDIBLE = 1e-9, 1e-5  # powers
REVERBERATION = 0.65  # of the echo's power, that is left after a block
MARGIN, SHARES = 30.0, (0.01, 8.0)  # the remainder may reach so many times its usual share of the echo, within limits
NEAR_SHARE = 0.2  # of a block's power, that must lie beyond that for someone near to be talking
ABOVE_NOISE = 4.0
RECENT_BLOCKS, HANGOVER_BLOCKS = 100, 3


class Delay:
    def __init__(self) -> None:
        self.samples: int | None = None
        self._cross = np.zeros(TRANSFORM // 2 + 1, np.complex128)

    def update(self, heard: Floats, played: Floats) -> bool:
        """Returns whether the delay has changed."""
        heard, played = _tapered(heard[-COMPARED:]), _tapered(played[-COMPARED - LONGEST_DELAY :])
        cross = np.fft.rfft(played, TRANSFORM) * np.fft.rfft(heard, TRANSFORM).conj()
        self._cross = MEMORY**4 * self._cross + cross / (np.abs(cross) + SILENT)
        correlation = np.abs(np.fft.irfft(self._cross)[LONGEST_DELAY::-1])
        peak = HOP + int(correlation[HOP:-HOP].argmax())
        around = correlation[max(peak - 4 * HOP, 0) : peak + 4 * HOP]
        if correlation[peak] <= PROMINENCE * 1.5 * np.median(around):
            return False
        if (now := self.samples) is not None and 2 * correlation[now - MOVED : now + MOVED].max() > correlation[peak]:
            return False
        self.samples = peak
        return True


class Filter:
    def __init__(self) -> None:
        self._covariance = np.zeros((HOP + 1, TAPS, TAPS), np.complex128)
        self._cross = np.zeros((HOP + 1, TAPS, 1), np.complex128)
        self._weights = np.zeros_like(self._cross)

    def echo(self, played: Spectra) -> Spectra:
        """(bands, frames, taps) -> (bands, frames)"""
        return (played @ self._weights)[..., 0]

    def learn(self, heard: Spectra, played: Spectra) -> None:
        errors = np.abs(heard - self.echo(played)) ** 2
        errors[1:-1] = (errors[:-2] + errors[1:-1] + errors[2:]) / 3
        spread = errors + 1e-3 * np.abs(heard) ** 2 + 1e-6 * np.mean(np.abs(played) ** 2, axis=2) + SILENT
        weighted = (played.conj() / spread[..., None]).swapaxes(1, 2)
        self._covariance = MEMORY * self._covariance + weighted @ played
        self._cross = MEMORY * self._cross + weighted @ heard[..., None]
        ridge = 1 + 1e-4 * np.einsum("bii->b", self._covariance).real
        self._weights = np.linalg.solve(self._covariance + ridge[:, None, None] * np.eye(TAPS), self._cross)


class Remainder:
    """Tells a block that holds only what the filter left from one in which someone near is talking.

    It compares powers alone, so it still works where a long reverberation or a drifting clock defeats the filter.
    """

    def __init__(self) -> None:
        self._shares: deque[float] = deque(maxlen=RECENT_BLOCKS)  # of the echo's power, that was left
        self._totals: deque[float] = deque(maxlen=RECENT_BLOCKS)
        self._echoed, self._played, self._ringing = np.zeros((3, HOP + 1))
        self._since_near = 0

    def rewind(self) -> None:
        """Earlier blocks follow, in which the latest sounds cannot have rung."""
        self._ringing, self._since_near = np.zeros(HOP + 1), 0

    def is_all(self, left: Powers, echo: Powers, played: Powers) -> bool:
        """Takes each band's power in a block, and answers for the block before, so that no word loses its start."""
        self._echoed, self._played = MEMORY * self._echoed + echo, MEMORY * self._played + played + SILENT
        coupling = np.maximum(self._echoed / self._played, self._echoed.sum() / self._played.sum())
        self._ringing = np.maximum(np.maximum(coupling * played, echo), REVERBERATION * self._ringing)
        self._totals.append(total := left.sum())
        noise, ringing = min(self._totals) + SILENT, self._ringing.sum()
        if ringing > ABOVE_NOISE * noise:
            self._shares.append(total / ringing)
        usual = sorted(self._shares)[len(self._shares) // 4] if self._shares else 1.0
        unexplained = np.maximum(left - np.clip(MARGIN * usual, *SHARES) * self._ringing, 0).sum()
        self._since_near = 0 if unexplained > NEAR_SHARE * total + ABOVE_NOISE * noise else self._since_near + 1
        return self._since_near > HANGOVER_BLOCKS and ringing > noise


class EchoCanceller:
    """The echo must come at least two frames after the sound, and at most `LONGEST_DELAY`."""

    def __init__(self) -> None:
        self._delay, self._filter, self._remainder = Delay(), Filter(), Remainder()
        self._heard, self._played = np.zeros(KEPT, np.float32), np.zeros(KEPT, np.float32)
        self._pending = np.zeros((2, 0), np.float32)
        self._overlap = np.zeros(HOP)
        self._waiting: NDArray[np.float64] = np.zeros(0)  # the last block's result
        self._gain, self._blocks, self._unanswered = 1.0, 0, 0
        self._patience = RELEARNT_BLOCKS - 1
        self._owed = 0  # samples that were taken and not yet given
        self._skip = HOP  # the transform's delay

    def __call__(self, heard: Floats, played: Floats) -> Floats:
        """Takes equal lengths. The result goes on from the last one, and is mostly under two blocks behind."""
        self._pending = np.concatenate([self._pending, np.stack([heard, played])], axis=1)
        results: list[NDArray[np.float64]] = [np.zeros(0)]
        while self._pending.shape[1] >= BLOCK:
            (near, far), self._pending = np.nan_to_num(self._pending[:, :BLOCK]), self._pending[:, BLOCK:]
            self._heard, self._played = np.append(self._heard[BLOCK:], near), np.append(self._played[BLOCK:], far)
            results += self._step()
        result = np.concatenate(results).astype(np.float32)
        result, self._skip = result[self._skip :], max(self._skip - len(result), 0)
        self._owed += len(heard) - len(result)
        return result

    def flush(self) -> Floats:
        """The rest. Nothing may follow."""
        self._patience = 0
        owed, silence = self._owed, np.zeros(3 * BLOCK, np.float32)
        return self(silence, silence)[:owed]

    def _step(self) -> list[NDArray[np.float64]]:
        """The first sounds that are played hold the result back, so that their echo can go once it has been found."""
        self._blocks, self._unanswered = self._blocks + 1, self._unanswered + 1
        playing = self._played[-COMPARED:].var() > SILENT
        due = self._delay.samples is None or not self._blocks % 4
        if due and playing and self._delay.update(self._heard, self._played):
            self._filter, self._patience = Filter(), 0
            for back in range(min(RELEARNT_BLOCKS, self._blocks) - 1, 0, -1):
                self._cancel(back)
            if self._unanswered > 1:
                self._remainder.rewind()
        if self._patience and self._played[-COMPARED:].var() > AUDIBLE:
            self._patience -= 1
            return []
        count, self._unanswered = self._unanswered, 0
        return [self._answer(back) for back in reversed(range(count))]

    def _answer(self, back: int) -> NDArray[np.float64]:
        result, muted = self._heard[: KEPT - back * BLOCK - HOP][-BLOCK:].astype(np.float64), False
        if self._delay.samples is not None:
            echo, muted = self._cancel(back)
            result -= self._samples(echo)
        waiting = self._waiting
        self._waiting = result
        gain, self._gain = self._gain, float(not muted)
        waiting *= np.linspace(gain, self._gain, len(waiting))
        return waiting

    def _samples(self, echo: Spectra) -> NDArray[np.float64]:
        frames = np.fft.irfft(echo.T) * WINDOW
        overlaps, self._overlap = np.vstack([self._overlap, frames[:-1, HOP:]]), frames[-1, HOP:]
        return np.ravel(frames[:, :HOP] + overlaps)

    def _cancel(self, back: int) -> tuple[Spectra, bool]:
        """The echo in the block so many before the latest, and whether the block before that one is to be muted."""
        end = KEPT - back * BLOCK
        heard = _transform(self._heard[:end], FRAMES)
        frames = _transform(self._played[: end - (self._delay.samples or 0) + HOP], FRAMES + TAPS - 1)
        played = sliding_window_view(frames, TAPS, axis=1)
        if _powers(frames).mean() > HOP * SILENT:  # silence should make it forget nothing
            self._filter.learn(heard, played)
        echo = self._filter.echo(played)
        return echo, self._remainder.is_all(_powers(heard - echo), _powers(echo), _powers(played[..., -2]))


def _transform(samples: Floats, frames: int) -> Spectra:
    """(bands, frames) of the last frames."""
    return np.fft.rfft(sliding_window_view(samples[-(frames + 1) * HOP :], 2 * HOP)[::HOP] * WINDOW).T


def _powers(spectra: Spectra) -> Powers:
    """Each band's, less the direct current, and blurred with its neighbours'."""
    return np.convolve(np.mean(np.abs(spectra) ** 2, axis=1) * (np.arange(HOP + 1) > 1), (0.25, 0.5, 0.25), "same")


def _tapered(samples: Floats) -> Floats:
    """Two cut edges would correlate."""
    ramp, tapered = np.hanning(2 * HOP)[:HOP], samples.copy()
    tapered -= samples.mean()
    tapered[:HOP] *= ramp
    tapered[-HOP:] *= ramp[::-1]
    return tapered
