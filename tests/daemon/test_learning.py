"""What is learnt reaches a running daemon, and audio is kept only as the user has asked."""

import wave

import numpy as np
import pytest

from parakeet_live.daemon.dictation.recording import Recording
from parakeet_live.daemon.server.sockets import chosen
from parakeet_live.streaming.options import Options
from tests.daemon import tones
from tests.daemon_fixtures import Daemon


@pytest.fixture(scope="module")
def talker(tmp_path_factory):
    clip = tones.save(tmp_path_factory.mktemp("learning") / "clip.wav", tones.tones(4000, 4100, each_s=0.1))
    with Daemon("--input", clip, command=tones.COMMAND) as running:
        yield running


def dictate(daemon):
    with daemon.subscribe() as events:
        events.send({"type": "start"})
        events.until(state="idle")
    return events.text


def test_a_learnt_word_is_in_force_at_once(talker):
    talker.run("learn", "4000Hz", check=True)
    assert dictate(talker) == "4000Hz 4100"
    talker.run("learn", "--forget", "4000Hz", check=True)
    assert dictate(talker) == "4000 4100"
    assert not list(talker.home.rglob("*.wav"))


def test_the_latest_audio_is_kept_when_asked_for_unless_it_was_cancelled(talker):
    (talker.home / "config.toml").write_text("history.audio = true")
    try:
        dictate(talker)
        dictate(talker)
        (clip,) = talker.home.rglob("*.wav")
        with wave.open(str(clip)) as file:
            samples = np.frombuffer(file.readframes(file.getnframes()), "<i2")
        assert (np.abs(samples) > 1000).sum() == pytest.approx(0.2 * 16_000, rel=0.3)
        with talker.subscribe() as events:
            events.send({"type": "start"})
            events.until(state="listening")
            events.send({"type": "cancel"})
            events.until(state="idle")
        assert not list(talker.home.rglob("*.wav"))
    finally:
        (talker.home / "config.toml").unlink()


@pytest.mark.parametrize(
    "message", [{"type": "state", "asleep": True}, {"type": "state", "cancelled": True}, {"type": "ignored"}]
)
def test_a_recording_with_anything_private_in_it_is_dropped_whole(message):
    recording, samples = Recording(wanted=True), np.zeros(10, np.float32)
    recording.put(samples)
    recording.follow({"type": "state"})
    assert recording.pcm == bytes(20)
    recording.follow(message)
    recording.follow({"type": "state"})
    recording.put(samples)
    assert recording.pcm is None


def test_another_machines_lessons_are_laid_over_this_ones():
    own = Options(sounds_like=(("Neve", "Niamh"),))
    options = chosen(own, {"sounds_like": [["Shivon", "Siobhán"]], "commands": ["comma"]})
    assert (options.sounds_like, options.commands) == ((("Neve", "Niamh"), ("Shivon", "Siobhán")), ("comma",))
