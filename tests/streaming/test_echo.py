"""The echo canceller, on synthesised speech in a synthetic room."""

from pathlib import Path

import numpy as np
import pytest

from parakeet_live.daemon.audio import read_blocks
from parakeet_live.daemon.dictation.loudspeakers import Loudspeakers
from parakeet_live.models.spec import RATE
from parakeet_live.streaming.audio.echo import EchoCanceller

LENGTH = 9 * RATE
ALONE, BOTH = slice(2 * RATE, 4 * RATE), slice(5 * RATE, 8 * RATE)


def clip(name):
    return np.concatenate(list(read_blocks(Path(__file__).parents[1] / "speech" / f"{name}.flac", None)))


def decibels(samples):
    return 10 * np.log10(np.mean(np.square(samples)) + 1e-15)


@pytest.fixture(scope="module")
def call():
    """The far side talks throughout, and the near side joins in halfway."""
    far, near = clip("long")[:LENGTH], np.pad(clip("meeting"), (round(4.6 * RATE), LENGTH))[:LENGTH]
    rng = np.random.default_rng(0)
    room = np.append(1, rng.normal(0, 0.03, 1600) * np.exp(-np.arange(1600) / 400))
    return far, near + rng.normal(0, 1e-4, LENGTH).astype(np.float32), np.convolve(far, room)[:LENGTH]


def cancelled(heard, played, size=3000):
    canceller = EchoCanceller()
    parts = [canceller(heard[at : at + size], played[at : at + size]) for at in range(0, len(heard), size)]
    return np.concatenate([*parts, canceller.flush()])


@pytest.mark.parametrize(("gain", "delay_s"), [(0.1, 0.05), (1.0, 0.6)])
def test_the_far_side_goes_and_the_near_side_stays_while_both_talk(call, gain, delay_s):
    far, near, echo = call
    echo = gain * np.pad(echo, (round(delay_s * RATE), 0))[:LENGTH]
    result = cancelled((near + echo).astype(np.float32), far)
    assert decibels(result[ALONE]) < decibels(echo[ALONE]) - 20
    assert decibels((result - near)[BOTH]) < decibels(echo[BOTH]) - 12


def test_with_headphones_every_sample_is_kept(call):
    far, near, _ = call
    assert np.array_equal(cancelled(near, far, size=777), near)


def test_two_devices_are_paired_by_the_clock_through_bursts_and_a_stall(call):
    far, near, echo = call
    heard, size, now = (near + 0.3 * echo).astype(np.float32), 320, 0.0
    speakers, results, sent = Loudspeakers(lambda: now), [], 0
    for at in range(0, LENGTH, size):
        now = (at + size) / RATE
        if at % (7 * size) == 0 and at < 8 * RATE:
            speakers.play(far[sent : at + size])
            sent = at + size
        if at >= RATE // 2:  # the microphone opens later
            results.append(speakers.hear(heard[at : at + size]))
    assert sum(map(len, results)) > LENGTH - 1.5 * RATE
    result = np.concatenate([np.zeros(RATE // 2), *results, speakers.flush()])
    assert len(result) == LENGTH and decibels(result[ALONE]) < decibels(heard[ALONE]) - 20
