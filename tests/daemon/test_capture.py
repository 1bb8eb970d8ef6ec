"""Capture against devices that misbehave in ways which a virtual microphone cannot."""

import asyncio
import sys
import threading
import time
from contextlib import aclosing
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parakeet_live.daemon.audio import capture, devices, microphone
from parakeet_live.daemon.audio.capture import MAX_TAIL_S, Capture
from parakeet_live.daemon.audio.devices import Device, choose
from parakeet_live.daemon.audio.microphone import ChannelPicker, Microphone, RateWatch
from parakeet_live.daemon.audio.playback import Block
from parakeet_live.models.errors import UserError
from tests.daemon.tones import tones

BLOCK = 320


class Script:
    """A source and a sink in one. Its steps are audio, an error, a function, "stop", "cancel" or "hang"."""

    live = speaking = True
    may_be_silent = False
    late = None  # when the blocks that come now were captured, if that was earlier

    def __init__(self, *steps, rate=16_000, block=BLOCK):
        self.steps, self.rate, self.block = iter(steps), rate, block
        self.log, self.audio, self.open = [], [np.empty(0, np.float32)], False

    def run(self):
        self.capture = Capture(self, None, None, self)
        asyncio.run(asyncio.wait_for(self.capture.run(), 60))
        assert not self.open
        self.samples = np.concatenate(self.audio)
        return self

    async def blocks(self, name, channel, urgent):
        self.open = True
        try:
            for step in self.steps:
                if isinstance(step, Exception):
                    raise step
                if isinstance(step, np.ndarray):
                    for at in range(0, len(step), self.block):
                        yield Block(step[at : at + self.block], self.rate, "mic", self.late or time.monotonic())
                elif callable(step):
                    step(self)
                elif step == "hang":
                    self.log.append("hanging")
                    await asyncio.Event().wait()
                else:
                    self.capture.stop(tail=step == "stop")
        finally:
            self.open = False

    def put(self, samples):
        self.audio.append(samples)

    def found(self, device):
        self.log.append("found")

    def lost(self):
        self.log.append("lost")

    def warn(self, code, message):
        self.log.append(code)

    def level(self, dbfs):
        assert -100 <= dbfs <= 0


def noise(seconds, level):
    return np.random.default_rng(0).normal(0, level, round(seconds * 16_000)).astype(np.float32)


@pytest.mark.parametrize(("gain", "room"), [(1, 0), (1, 0.003), (1, 0.03), (0.02, 0.0002)])
@pytest.mark.parametrize("stop_s", [1.1, 1.2, 1.24, 1.28, 1.34])
def test_a_word_that_is_sounding_at_the_stop_is_heard_out_across_a_gap_inside_it(gain, room, stop_s):
    word = gain * tones(400, 500, each_s=0.2, gap_s=0.08)[: round(0.4 * 16_000)]
    audio = noise(3, room)
    audio[16_000 : 16_000 + len(word)] += word
    script = Script(audio[: round(stop_s * 16_000)], "stop", audio[round(stop_s * 16_000) :]).run()
    assert 1.4 <= len(script.samples) / 16_000 <= 1.56


@pytest.mark.parametrize("room", [0, 0.003, 0.03])
def test_a_stop_after_the_last_word_waits_only_for_audio_in_transit(room):
    audio = noise(3, room)
    audio[8000:16_000] += tones(400, each_s=0.5, gap_s=0)
    assert len(Script(audio[:19_200], "stop", audio[19_200:]).run().samples) <= 19_200 + 3 * BLOCK


def test_audio_from_before_the_stop_that_arrives_after_it_is_all_heard():
    earlier, queued = time.monotonic(), tones(0, 400)
    steps = [lambda script: setattr(script, "late", earlier), queued, lambda script: setattr(script, "late", None)]
    assert len(Script(tones(0), "stop", *steps, tones(0)).run().samples) > 16_000 + len(queued)


def test_the_tail_is_bounded_when_the_talk_goes_on():
    talk = tones(*[400] * 20, gap_s=0.06)
    assert len(Script(talk[:32_000], "stop", talk[32_000:]).run().samples) <= 32_000 + MAX_TAIL_S * 16_000 + BLOCK


@pytest.mark.parametrize("verb", ["stop", "cancel"])
@pytest.mark.parametrize("before", [[], [tones(400, gap_s=0)]])
def test_it_stops_while_no_audio_is_arriving_and_claims_to_listen_only_once_some_has(verb, before):
    assert Script(*before, verb, "hang").run().log == ["found"] * len(before) + ["hanging"]


@given(st.sampled_from([8000, 16_000, 22_050, 24_000, 44_100, 48_000, 96_000]), st.integers(97, 3000))
@settings(max_examples=25)
def test_pitch_and_length_survive_any_rate_and_block_size(rate, block):
    samples = Script(tones(1000, each_s=1, gap_s=0, rate=rate), rate=rate, block=block).run().samples
    assert abs(len(samples) - 16_000) <= 1
    assert np.abs(np.fft.rfft(samples, 16_000)).argmax() == 1000


def test_exact_zeros_are_reported_once_for_each_spell_and_a_quiet_room_never():
    zeros = np.zeros(16_000, np.float32)
    assert Script(*[zeros] * 3).run().log == ["found", "microphone_silent"]
    assert Script(*[zeros] * 30, tones(400), *[zeros] * 11).run().log.count("microphone_silent") == 2
    assert Script(tones(400), *[zeros] * 5, noise(20, 1e-6)).run().log == ["found"]


def test_samples_that_are_not_numbers_harm_neither_the_level_nor_the_audio():
    assert np.isfinite(Script(np.tile(np.float32([np.nan, np.inf, 1e30, 0.1]), 4000)).run().samples).all()


def test_a_lost_device_is_reported_once_and_reopened(monkeypatch):
    monkeypatch.setattr(capture, "RETRY_S", 0)
    script = Script(tones(400), UserError("gone"), UserError("still gone"), tones(500)).run()
    assert script.log == ["found", "microphone_lost", "lost", "found"]
    assert len(script.samples) == len(tones(400, 500))


def test_a_device_that_never_opens_or_never_returns_is_an_error(monkeypatch):
    with pytest.raises(UserError, match="no such"):
        Script(UserError("no such microphone")).run()
    monkeypatch.setattr(capture, "GIVE_UP_S", 0.1)
    with pytest.raises(UserError, match="gone"):
        Script(tones(400), *[UserError("gone")] * 9).run()


@pytest.mark.parametrize(("true_rate", "noticed"), [(48_000, False), (47_500, False), (24_000, True), (96_000, True)])
def test_a_device_that_changes_its_rate_is_noticed(true_rate, noticed):
    watch = RateWatch(48_000)
    times = np.cumsum([0.02] * 100 + [960 / true_rate] * 600)
    assert any(watch.wrong(960, now, False) for now in times) == noticed


def test_a_busy_machine_is_not_taken_for_a_change_of_rate():
    stalling, overflowing = RateWatch(48_000), RateWatch(48_000)
    assert not any(stalling.wrong(960, now, False) for now in np.cumsum([0.02, 0.02, 0.4] * 100))
    assert not any(overflowing.wrong(960, now, True) for now in np.cumsum([0.05] * 300))


@pytest.mark.parametrize(("channel", "expected"), [(None, 1), (1, 0), (2, 1), (4, 3)])
def test_the_voice_is_found_beside_a_silent_channel_and_louder_music(channel, expected):
    frames = np.stack([noise(0.3, 1e-4), 0.1 * tones(400, gap_s=0), tones(700, gap_s=0), tones(900, gap_s=0)], 1)
    pick = ChannelPicker(channel)
    np.testing.assert_array_equal(np.concatenate([pick(part) for part in np.split(frames, 15)]), frames[:, expected])


def test_devices_are_chosen_by_any_part_of_a_name_and_a_doubt_is_named():
    names = {"Built-in": "card", "Monitor of USB Headset": "usb.monitor", "USB Headset Mono": "usb", "USB Cam": "cam"}
    found = [Device(name, 1, 48_000, source == "cam", source=source) for name, source in names.items()]
    chosen = [choose(name, found).source for name in (None, " headset", "BUILT-IN", "usb.monitor", "monitor of")]
    assert chosen == ["cam", "usb", "card", "usb.monitor", "usb.monitor"]
    with pytest.raises(UserError, match="could mean 'USB Headset Mono', 'USB Cam'"):
        choose("us", found)
    with pytest.raises(UserError, match="no microphone is named 'Yeti'; there is 'Built-in'"):
        choose("Yeti", found)


class PortAudio:
    """The part of sounddevice that is used, as on a Mac: no sound server, and a list that is fixed at each start."""

    PortAudioError = OSError
    default = SimpleNamespace(device=(0, 0))

    def __init__(self, monkeypatch):
        self.plugged, self.listed, self._initialized = {"Built-in": 48_000}, {}, 1
        self.opened, self.closing = [], threading.Event()
        self.closing.set()
        monkeypatch.setattr(devices, "portaudio", lambda: self)
        monkeypatch.setattr("sys.platform", "darwin")
        monkeypatch.setattr(microphone, "SILENCE_OF_CALLBACKS_S", 0.05)

    def _terminate(self):
        self._initialized -= 1

    def _initialize(self):
        self.listed, self._initialized = dict(self.plugged), self._initialized + 1

    def query_devices(self):
        return [
            {"index": index, "name": name, "max_input_channels": 1, "default_samplerate": float(rate)}
            for index, (name, rate) in enumerate(self.listed.items())
        ]

    def InputStream(self, device, samplerate, blocksize, callback, **_):
        """Delivers one block and then nothing, as after sleep."""
        self.opened.append((list(self.listed)[device], samplerate))
        block = (np.ones((blocksize, 1), np.float32), blocksize, None, SimpleNamespace(input_overflow=False))
        return SimpleNamespace(samplerate=samplerate, start=lambda: callback(*block), close=self.closing.wait)


async def drain(source, name):
    async with aclosing(source.blocks(name, None, lambda: True)) as blocks:
        async for _ in blocks:
            pass


def test_callbacks_that_stop_are_noticed_and_each_opening_sees_todays_devices_and_rates(monkeypatch):
    library, source = PortAudio(monkeypatch), Microphone()
    for plugged in ({"Built-in": 48_000, "AirPods": 48_000}, {"AirPods": 24_000}):
        library.plugged = plugged
        with pytest.raises(UserError, match="no audio is arriving from AirPods"):
            asyncio.run(drain(source, "airpods"))
    assert library.opened == [("AirPods", 48_000), ("AirPods", 24_000)]
    assert library._initialized == 1


def test_a_close_that_hangs_holds_nobody_up_and_is_escalated(monkeypatch):
    library, stuck = PortAudio(monkeypatch), threading.Event()
    monkeypatch.setattr(microphone, "STUCK_S", 0.3)
    library.closing.clear()
    try:
        with pytest.raises(UserError):
            asyncio.run(drain(Microphone(stuck.set), None))
        assert stuck.wait(60)
    finally:
        library.closing.set()


def test_without_portaudio_the_error_gives_the_install_line(monkeypatch, tmp_path):
    (tmp_path / "sounddevice.py").write_text("raise OSError('PortAudio library not found')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "sounddevice", raising=False)
    with pytest.raises(UserError, match="apt install libportaudio2"):
        devices.list_devices()
