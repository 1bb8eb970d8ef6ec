"""Warnings and turns in each protocol, through its real client and with the recogniser of tones."""

import json
import socket

import pytest
from wyoming.asr import Transcript

from tests.apis import test_realtime, test_wyoming
from tests.daemon.tones import COMMAND, MUMBLE, pcm, save, tones
from tests.daemon_fixtures import Daemon
from tests.files.test_audio import encoded

WARNINGS = [{"code": "no_words", "message": "a mumble gave no words"}]


@pytest.fixture(scope="module")
def daemon():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with Daemon(config=f"[wyoming]\nenabled = true\nport = {port}\n", command=COMMAND) as daemon:
        daemon.wyoming = ("127.0.0.1", port)
        yield daemon


@pytest.fixture
def talk(client):
    with test_realtime.connect(client) as connection:
        yield test_realtime.Talk(connection)


def test_an_upload_has_them_in_every_format(client, tmp_path):
    fields = {"model": "any", "file": save(tmp_path / "clip.wav", tones(400, MUMBLE))}
    api = client.audio.transcriptions
    for format in ("json", "verbose_json"):
        assert api.create(**fields, response_format=format).warnings == WARNINGS
    assert list(api.create(**fields, stream=True))[-1].warnings == WARNINGS
    reply = api.with_raw_response.create(**fields, response_format="srt")
    assert json.loads(reply.headers["Parakeet-Warnings"]) == WARNINGS


def test_an_upload_keeps_the_time_of_a_long_gap_and_tells_of_skipped_packets(client):
    create = client.audio.transcriptions.create
    gapped = create(model="any", file=encoded("matroska", "pcm_f32le", [0, 9999]), response_format="verbose_json")
    assert gapped.duration == pytest.approx(10_000) and gapped.segments[-1].end == pytest.approx(10_000, abs=0.1)
    joined = create(model="any", file=encoded("mp3", "libmp3lame", [0, 1]) * 2)
    assert [warning["code"] for warning in joined.warnings] == ["packets_skipped"]


def test_a_language_may_be_given_by_its_name(client, tmp_path):
    clip = save(tmp_path / "clip.wav", tones(400))
    reply = client.audio.transcriptions.create(model="any", file=clip, language="English", response_format="json")
    assert [language.code for language in reply.languages] == ["en"]


def test_realtime_has_them_on_the_turn_and_as_an_item_that_failed(talk):
    talk.append(pcm(tones(400, MUMBLE, 0, rate=24_000)))
    completed = talk.until(".completed")
    assert (completed.transcript, completed.warnings) == ("400", WARNINGS)
    failed = talk.until(".failed")
    assert failed.error.code == "no_words" and failed.item_id != completed.item_id


def test_wyoming_has_them_in_the_context_and_the_log(daemon):
    with test_wyoming.connect(daemon) as peer:
        transcript = Transcript.from_event(peer.speak(pcm(tones(400, MUMBLE)))[-2])
    assert (transcript.text, transcript.context) == ("400", {"warnings": WARNINGS})
    assert "no_words" in daemon.log


def test_choosing_openais_live_model_turns_off_turn_detection(talk):
    assert talk.update(transcription={"model": "gpt-transcribe"}).turn_detection.type == "server_vad"
    assert talk.update(transcription={"model": "gpt-live-transcribe"}).turn_detection is None


def test_a_commit_after_a_pause_has_ended_the_turn_finds_the_buffer_empty(talk):
    talk.append(pcm(tones(400, 0, rate=24_000)), size=10**6)
    talk.until("item.done")
    talk.buffer.commit()
    assert talk.until("error").error.code == "input_audio_buffer_commit_empty"
    assert len(talk.of(".completed")) == 1
