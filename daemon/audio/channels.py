"""Tells from their levels which channels hold voices of their own, and where one only picks up another.

A channel's *leak* is the largest scaled and delayed copy of another channel's level that fits under its own. Between
copies of one sound the leaks in the two directions cancel. Between different voices they are both far below zero.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from parakeet_live.models.spec import RATE, Floats

T = TypeVar("T", bound=np.generic)
Flags = NDArray[np.bool_]

FRAME = 512  # samples at 16 kHz; the lengths below are in frames
MAX_DELAY = 16
CHANCE_DELAY = 64  # up to this, a longer delay shows how well a leak fits by chance
HANGOVER = 6  # kept on each side of a channel's own sound
MIN_OWN = 3  # a shorter excess over the leak is its colouring
FOLLOWS = 1.5  # a real leak fits better than chance by this many times its own unevenness
MAX_COMPARED = 2000
PEAK, NEAR_PEAK = 9.0, 800  # a shared wave correlates this many times better than within this many samples
WINDOW = np.hanning(FRAME).astype(np.float32)
SPEECH_BAND = slice(250 * FRAME // RATE, 3500 * FRAME // RATE)

# In decibels.
SILENT = -120.0
LOUD = 15.0  # a leak is measured where its source is this near to its peak
APART = -20.0  # the two leaks between different voices add up to less
MARGIN = 10.0  # a channel's own sound is this far above the leak and the noise
RELEASE = 4.0  # and this much less, once it has begun
DECAY = 1.5  # of a room's echo, in each frame
FAINT = -25.0  # the speech band of a bass channel, or of a centre that is not used


@dataclass(frozen=True)
class Mix:
    """The channels of one voice, counted from 0, and the frames in which they hold only other voices."""

    channels: tuple[int, ...]
    muted: Flags | None = None


class _Leak(NamedTuple):
    gain: float
    delay: int
    margin: float
    follows: bool


def mixed(planes: Floats) -> Floats:
    """The mean, with any channel that is wired in opposite phase to the loudest turned round, lest they cancel."""
    if len(planes) == 1:
        return planes.reshape(-1)
    planes = np.nan_to_num(planes, posinf=0, neginf=0)
    mean: Floats = np.where(likeness(planes)[:, None] < -0.8, -planes, planes).mean(0)
    return mean


def likeness(planes: Floats) -> Floats:
    """Each channel's correlation with the loudest."""
    energy = np.einsum("ct,ct->c", planes, planes)
    products = np.einsum("ct,t->c", planes, planes[energy.argmax()])
    correlations: Floats = products / (np.sqrt(energy) * np.sqrt(energy.max()) + 1e-20)
    return correlations


def powers(planes: Floats) -> Floats:
    """Of each whole frame, as (channels, frames). Hum and hiss are left out."""
    frames = planes[:, : planes.shape[1] // FRAME * FRAME].reshape(len(planes), -1, FRAME).clip(-100, 100)
    spectra = np.fft.rfft(frames * WINDOW)[..., SPEECH_BAND]
    result: Floats = (np.square(spectra.real) + np.square(spectra.imag)).sum(-1, dtype=np.float32) / FRAME**2
    return result


def is_one_sound(excerpts: Iterable[Floats]) -> bool:
    """Whether nearly all excerpts have much the same wave in every channel, as most stereo does."""
    alike = []
    for planes in excerpts:
        if (energy := np.square(planes).sum(1)).any():
            alike.append(np.abs(likeness(planes)).min() > 0.7 and energy.min() > energy.max() / 4)
    return bool(alike) and bool(np.mean(alike) >= 0.9)


def dialogue(names: Sequence[str], power: Floats) -> int | None:
    """The centre of surround sound. Recorders give the same layout to six microphones, but have no bass channel."""
    if "FC" not in names or "LFE" not in names or not power.size:
        return None
    peaks, centre = _decibels(power.max(1)), names.index("FC")
    return centre if peaks[names.index("LFE")] - peaks.max() < FAINT < peaks[centre] - peaks.max() else None


def separate(power: Floats, excerpts: Sequence[Floats]) -> list[Mix]:
    """The voices, from the powers of a whole track. Levels may agree by chance, so waves must show a leak too."""
    everything = [Mix(tuple(range(len(power))))]
    if power.shape[1] < MAX_DELAY:
        return everything
    levels = _decibels(_around(power, 1, 1).mean(-1))
    used = [channel for channel, level in enumerate(levels) if level.max() > SILENT]
    leaks = {(into, of): _leak(levels[into], levels[of]) for into in used for of in used if into != of}
    groups = {channel: {channel} for channel in used}
    for one, other in combinations(used, 2):
        if leaks[one, other].gain + leaks[other, one].gain >= APART:
            groups |= dict.fromkeys(joined := groups[one] | groups[other], joined)
    loudest = {max(group, key=lambda channel: power[channel].sum()): sorted(group) for group in groups.values()}
    voices = []
    for main, group in loudest.items():
        copies = {one: _leaked(levels[main], leaks[one, main]._replace(margin=MARGIN)) for one in group if one != main}
        only_copies = not any(_own(levels[one], copy).any() for one, copy in copies.items())  # their sum might echo
        sources = (of for of in loudest if of != main and leaks[main, of].follows and _coupled(excerpts, main, of))
        leaked = [_leaked(levels[of], leaks[main, of]) for of in sources]
        muted = _muted(levels[main], np.max(leaked, 0)) if leaked else None
        voices.append(Mix((main,) if only_copies else tuple(group), muted))
    return voices or everything


def _decibels(power: Floats) -> Floats:
    level: Floats = np.maximum(10 * np.log10(power + np.float32(1e-20)), np.float32(SILENT))
    return level


def _around(values: NDArray[T], before: int, after: int) -> NDArray[T]:
    """A last axis with each value's neighbours, as a view."""
    padded = np.pad(values, [(0, 0)] * (values.ndim - 1) + [(before, after)], mode="edge")
    return sliding_window_view(padded, before + after + 1, axis=-1)


def _leak(into: Floats, source: Floats) -> _Leak:
    loud = np.flatnonzero(source >= np.percentile(source, 99.9) - LOUD)
    loud = loud[:: len(loud) // MAX_COMPARED + 1]
    ratios = _around(into, CHANCE_DELAY, CHANCE_DELAY)[loud] - source[loud, None]
    gains = np.percentile(ratios, 20, axis=0)
    delays = np.arange(-CHANCE_DELAY, CHANCE_DELAY + 1)
    best = np.where(abs(delays) <= MAX_DELAY, gains, -np.inf).argmax()
    gain, chance = float(gains[best]), float(np.percentile(gains, 25))
    spread = float(np.ptp(np.percentile(ratios[:, best], [10, 40])))  # a wire leaks more evenly than a room
    return _Leak(gain, int(delays[best]), min(MARGIN, MARGIN / 2 + 2 * spread), chance + FOLLOWS * spread < gain < 0)


def _coupled(excerpts: Sequence[Floats], one: int, other: int) -> bool:
    """Whether the two share a wave at any delay, by their cross-correlation with every frequency weighed alike."""
    for planes in excerpts:
        first, second = np.fft.rfft(planes[[one, other]] * np.hanning(planes.shape[1]))
        cross = first * second.conj()
        correlation = np.abs(np.fft.irfft(cross / (np.abs(cross) + 1e-20)))
        near = np.roll(correlation, NEAR_PEAK - correlation.argmax())[: 2 * NEAR_PEAK]
        if correlation.max() > PEAK * near.mean():
            return True
    return False


def _leaked(source: Floats, leak: _Leak) -> Floats:
    """The level that the leak may reach in each frame."""
    delayed = _around(source, MAX_DELAY, MAX_DELAY)[:, MAX_DELAY - leak.delay]
    level = np.full_like(source, SILENT)
    for age, earlier in enumerate(_around(delayed, 2 * MAX_DELAY, 1).T[::-1], -1):
        np.maximum(level, earlier - DECAY * max(age, 0), out=level)
    return level + np.float32(leak.gain + leak.margin)


def _own(level: Floats, leaked: Floats) -> Flags:
    above = level > np.maximum(leaked, np.percentile(level, 5) + MARGIN)
    return np.asarray(_around(above, MIN_OWN // 2, MIN_OWN // 2).all(-1))


def _muted(level: Floats, leaked: Floats) -> Flags:
    """Once a channel has sound of its own, less is enough to keep it open: words trail off under the other voice."""
    own, likely = _own(level, leaked), _own(level, leaked - RELEASE)
    stretches = np.cumsum(~_around(likely, HANGOVER, 0).any(-1))
    near_own = _around(likely & np.isin(stretches, stretches[own]), HANGOVER, HANGOVER).any(-1)
    return np.asarray(~near_own & (level < leaked) & (leaked > np.percentile(level, 5)))
