"""A real daemon listening to a real sound server."""

import os
import signal
import subprocess
import sys

import numpy as np

from tests.daemon.tones import save, tones
from tests.daemon_fixtures import LAYOUTS, wait_until
from tests.support import words


def listening(daemon):
    events = daemon.subscribe()
    events.send({"type": "start"})
    events.until(state="listening")
    return events


def assert_hears(events, microphone, tmp_path, pitch, name="vmic"):
    microphone.play(save(tmp_path / f"{pitch}.wav", tones(pitch, gap_s=0.3)), name)
    events.until(type="partial", condition=lambda event: str(pitch) in str([t["text"] for t in event["tokens"]]))


def test_two_subscribers_read_the_words_spoken_into_the_microphone(start_daemon, microphone, speech):
    daemon = start_daemon(environment=microphone.environment)
    assert not microphone.recording
    second, first = daemon.subscribe(), listening(daemon)
    assert first.seen[-1]["device"] == "Monitor of vmic"
    microphone.play(speech["fox"].path).wait()
    first.send({"type": "stop"})
    for events in (first, second):
        events.until(state="idle")
        assert words(events.text) == words(events.committed) == words(speech["fox"].text)
        assert [event["state"] for event in events.of("state")] == [
            "idle",
            "starting",
            "listening",
            "finishing",
            "idle",
        ]
    assert max(event["dbfs"] for event in first.of("level")) > -40
    wait_until(lambda: not microphone.recording)
    assert "fox" not in daemon.log and daemon.token not in daemon.log


def test_silence_is_reported_and_dictation_resumes_after_the_sound_server_is_killed(start_toned, microphone, tmp_path):
    daemon = start_toned(environment=microphone.environment)
    events = listening(daemon)
    events.until(code="microphone_silent")
    assert_hears(events, microphone, tmp_path, 400)
    microphone.kill()
    events.until(code="microphone_lost")
    events.until(state="starting")
    microphone.start()
    events.until(state="listening")
    assert_hears(events, microphone, tmp_path, 500)
    assert daemon.client.command("stop")["state"] == "idle"
    events.until(state="idle")
    assert [final["text"] for final in events.of("final")] == ["400", "500"]

    microphone.kill()
    refusal = daemon.run("start")
    assert refusal.returncode == 1 and len(refusal.stderr.splitlines()) == 1
    microphone.start()
    assert_hears(listening(daemon), microphone, tmp_path, 600)


def test_a_named_microphone_is_found_again_after_a_replug_at_another_rate(start_toned, microphone, tmp_path):
    microphone.plug("headset")
    daemon = start_toned("--device", "HeadSet", environment=microphone.environment)
    assert "Monitor of headset  (1 channel, 48000 Hz)" in daemon.run("devices").stdout
    events = listening(daemon)
    assert_hears(events, microphone, tmp_path, 400, "headset")
    microphone.unplug("headset")
    events.until(code="microphone_lost")
    microphone.plug("headset", rate=24_000)
    assert events.until(state="listening")["device"] == "Monitor of headset"
    assert_hears(events, microphone, tmp_path, 500, "headset")


def test_the_default_microphone_is_followed_when_it_changes(start_toned, microphone, tmp_path):
    events = listening(start_toned(environment=microphone.environment))
    assert_hears(events, microphone, tmp_path, 400)
    microphone.plug("headset")
    microphone.pactl("set-default-source", "headset.monitor")
    assert events.until(state="listening")["device"] == "Monitor of headset"
    assert_hears(events, microphone, tmp_path, 500, "headset")


def test_the_voice_is_taken_from_its_channel_and_the_music_is_left(start_toned, microphone, tmp_path):
    microphone.plug("desk", channels=4)
    clip = save(tmp_path / "desk.wav", np.stack([0 * tones(400), 0.4 * tones(400), tones(700), tones(900)], 1))
    daemon = start_toned("--device", "desk", environment=microphone.environment)
    for config, expected in (("", "400"), ("channel = 4", "900")):
        (daemon.home / "config.toml").write_text(config)
        events = listening(daemon)
        microphone.play(clip, "desk", f"--channel-map={LAYOUTS[4]}")
        assert events.until(type="final")["text"] == expected
        daemon.client.command("stop")
    (daemon.home / "config.toml").write_text("channel = 5")
    assert "there is no channel 5: Monitor of desk has 4" in daemon.run("start").stderr


def test_dictation_goes_on_after_the_daemon_was_frozen(start_toned, microphone, tmp_path):
    daemon = start_toned(environment=microphone.environment)
    events = listening(daemon)
    assert_hears(events, microphone, tmp_path, 400)
    daemon.process.send_signal(signal.SIGSTOP)
    microphone.play(save(tmp_path / "wait.wav", tones(0, 0, 0))).wait()
    daemon.process.send_signal(signal.SIGCONT)
    events.until(type="final")
    microphone.play(save(tmp_path / "talk.wav", tones(*[500] * 100)))
    events.until(lambda _: "500" in events.committed)


def test_the_stream_has_stopped_itself_by_the_time_it_is_closed(microphone):
    script = """
import sounddevice, time
from parakeet_live.daemon.audio import microphone

def close(stream, really=sounddevice.InputStream.close):
    for _ in range(500):  # PortAudio calls back just before it marks the stream
        time.sleep(0.01 * stream.active)
    print(stream.active)
    really(stream)

sounddevice.InputStream.close, microphone.LAST_CALLBACK_S = close, 30
for _ in range(3):
    microphone.InputStream(lambda *_: None, channels=1).close()
"""
    states = subprocess.check_output([sys.executable, "-c", script], env=os.environ | microphone.environment, text=True)
    assert states.split() == ["False"] * 3


def test_stop_and_quit_work_while_the_sound_server_is_frozen(start_toned, microphone):
    daemon = start_toned(environment=microphone.environment)
    events = listening(daemon)
    microphone.server.send_signal(signal.SIGSTOP)
    assert daemon.client.command("stop")["state"] == "idle"
    events.send({"type": "start"})
    events.until(state="starting")
    assert daemon.client.command("stop")["state"] == "idle"
    events.send({"type": "start"})
    assert daemon.stop() == 0
