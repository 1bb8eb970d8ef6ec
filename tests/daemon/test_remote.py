"""A dictation that uses another daemon's model, over a link that stalls and drops."""

import asyncio
import signal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from parakeet_live.daemon.inference import remote
from parakeet_live.daemon.inference.remote import RemoteBackend
from parakeet_live.daemon.inference.seam import Seam
from parakeet_live.streaming.events import Final, Partial, SpeechStarted, Token
from parakeet_live.streaming.options import Options
from tests.daemon.tones import PROBE, save, tones


@pytest.fixture
def pair(start_toned, tmp_path):
    def pair(samples, config=None):
        far = start_toned()
        clip = save(tmp_path / "clip.wav", samples)
        near = start_toned("--input", clip, "--connect", f"{far.url}?token={far.token}", config=config)
        events = near.subscribe()
        events.send({"type": "start"})
        return far, events

    return pair


def test_a_stalled_daemon_is_reported_with_the_true_lag_and_nothing_is_lost(pair):
    pitches = range(4000, 5600, 100)
    far, events = pair(tones(*pitches))
    events.until(lambda event: event.get("tokens"))
    far.process.send_signal(signal.SIGSTOP)
    try:
        events.until(code="link_lost")
        assert events.of("level")[-1]["lag_s"] > 2
    finally:
        far.process.send_signal(signal.SIGCONT)
    events.until(state="idle")
    assert events.text == events.committed == " ".join(map(str, pitches))


def test_after_a_dropped_link_the_speech_is_sent_again_and_no_word_is_doubled(pair):
    far, events = pair(tones(700, 0, *[400] * 8, 0, 500))
    events.until(lambda _: events.committed.count("400") >= 3)
    far.kill()
    events.until(code="link_lost")
    far.arguments = ["--port", far.url.rpartition(":")[2]]
    far.start()
    events.until(state="idle")
    assert [final["text"] for final in events.of("final")] == ["700", " ".join(["400"] * 8), "500"]
    assert events.committed == events.text and not events.of("error")


def test_the_settings_the_key_and_the_hurry_cross_over_and_heard_audio_is_let_go(toned):
    async def run():
        options = Options(decoder="ctc", speech_threshold=0.2, end_pause_s=3)
        stream = RemoteBackend(toned.client).open_microphone(options)
        stream.hold(True)
        stream.hurry()
        for _ in range(60):
            stream.put(tones(0))
        stream.put(tones(PROBE))
        stream.end()
        stream.start()
        finals = [event.text async for event in stream if isinstance(event, Final)]
        return finals, sum(len(item) for item in stream._kept) / remote.BYTES_PER_S

    finals, kept_s = asyncio.run(run())
    assert finals == ["True/True/ctc/0.2/3.0"] and kept_s < 2


def test_a_setting_that_the_other_daemon_refuses_ends_the_dictation_with_its_reason(pair):
    _, events = pair(tones(*[400] * 100), config='[recognition]\nlanguage = "xx"')
    assert "no language 'xx'" in events.until(code="dictation_failed")["message"]


@given(st.lists(st.sampled_from(["zero", "zero,", "one", "don't"]), min_size=1, max_size=9), st.data())
def test_a_second_reading_with_other_times_continues_the_text_exactly(said, data):
    def reading(first, last, offset_s):
        yield SpeechStarted(0, 0)
        for at in range(first, last):
            start = 1 + 0.32 * at + data.draw(st.sampled_from([-0.04, 0, 0.04])) - offset_s
            pieces = (" " + said[at]).replace(",", "|,").replace("'", "|'|").split("|")
            yield Partial(0, tuple(Token(piece, start, start + 0.24, 1) for piece in pieces), "")

    cut = data.draw(st.integers(0, len(said)))
    seam = Seam()
    events = [joined for event in reading(0, cut, 0) for joined in seam.join(event)]
    seam.resume(0.5)
    again = [*reading(data.draw(st.integers(0, cut)), len(said), 0.5), Final(0, "", ())]
    events += [joined for event in again for joined in seam.join(event)]
    assert events[-1].text.split() == [word.text for word in events[-1].words] == said
    assert sum(isinstance(event, SpeechStarted) for event in events) == 1
