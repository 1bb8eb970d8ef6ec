"""POST /v1/audio/transcriptions and GET /v1/models, through the official client."""

import asyncio
import io
import os
import re
import socket
import wave
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import pairwise
from urllib.parse import urlsplit

import av
import httpx2
import numpy as np
import openai
import psutil
import pytest
from starlette.requests import Request

from parakeet_live.daemon.limits import MAX_UPLOAD_BYTES, MAX_UPLOADS
from parakeet_live.daemon.server.openai import form
from tests.apis.audio import pcm, seconds, wav
from tests.daemon_fixtures import wait_until
from tests.files.test_audio import wav as wav_of_channels
from tests.support import words


@pytest.fixture
def transcribe(client, speech):
    return lambda **fields: client.audio.transcriptions.create(
        **{"model": "whisper-1", "file": speech["fox"].path, **fields}
    )


def assert_refused(raised, status, code, param, cause):
    assert raised.value.status_code == status
    assert raised.value.body.keys() == {"message", "type", "param", "code"}
    assert (raised.value.type, raised.value.code, raised.value.param) == ("invalid_request_error", code, param)
    assert cause in raised.value.body["message"]


def test_models_lists_the_loaded_model_under_any_name(client, daemon):
    (model,) = client.models.list()
    assert (model.id, model.object, model.owned_by) == (daemon.client.status()["model"], "model", "parakeet-live")
    assert model.created > 1_700_000_000
    assert client.models.retrieve(model.id) == client.models.retrieve("whisper-1") == model


def test_the_two_sides_of_a_call_are_labelled(transcribe, speech):
    fox, yes = speech["fox"].samples, speech["yes"].samples
    sides = [np.pad(fox, (32_000, 0)), np.pad(yes, (0, 32_000 + len(fox) - len(yes)))]
    call = ("call.wav", wav_of_channels(sides, 16_000).read())
    reply = transcribe(file=call, response_format="verbose_json")
    assert words(reply.text) == words(f"Channel 2: {speech['yes'].text} Channel 1: {speech['fox'].text}")
    assert [segment.speaker for segment in reply.segments] == ["Channel 2", "Channel 1"]
    assert reply.duration == pytest.approx(seconds(speech["fox"]) + 2, abs=0.01)
    *deltas, done = transcribe(file=call, stream=True)
    assert "".join(event.delta for event in deltas) == done.text == reply.text


def test_json_has_text_language_usage_and_logprobs(transcribe, speech):
    reply = transcribe(language="en", prompt="Animals.", temperature=0, keywords=["fox"], include=["logprobs"])
    assert words(reply.text) == words(speech["fox"].text)
    assert [language.code for language in reply.languages] == ["en"]
    assert (reply.usage.type, reply.usage.seconds) == ("duration", pytest.approx(seconds(speech["fox"]), abs=0.01))
    assert "".join(each.token for each in reply.logprobs).strip() == reply.text
    assert all(-5 < each.logprob <= 0 and bytes(map(int, each.bytes)).decode() == each.token for each in reply.logprobs)


@pytest.mark.parametrize(
    ("format", "opening"),
    [
        ("text", ""),
        ("srt", r"1\n00:00:00,\d{3} --> 00:00:0\d,\d{3}\n"),
        ("vtt", r"WEBVTT\n\n00:00:00\.\d{3} --> \S+\n"),
    ],
)
def test_plain_formats(transcribe, speech, format, opening):
    body = re.fullmatch(opening + "(.*)\n", transcribe(response_format=format), re.DOTALL)
    assert words(body[1]) == words(speech["fox"].text)


def test_verbose_json_has_every_field_of_words_and_segments(transcribe, speech):
    fox, weather = speech["fox"], speech["weather"]
    reply = transcribe(
        file=wav(pcm(fox, 4, weather)),
        language="en",
        response_format="verbose_json",
        timestamp_granularities=["word", "segment"],
    )
    assert words(reply.text) == words(f"{fox.text} {weather.text}")
    assert (reply.task, reply.language) == ("transcribe", "en")
    assert reply.duration == reply.usage.seconds == pytest.approx(seconds(fox) + 4 + seconds(weather), abs=0.01)
    assert (
        " ".join(word.word for word in reply.words) == "".join(each.text for each in reply.segments)[1:] == reply.text
    )
    assert all(0 <= word.start < word.end <= reply.duration for word in reply.words)
    assert all(word.start <= following.start for word, following in pairwise(reply.words))
    first, second = reply.segments
    assert first.start < 1 and first.end < seconds(fox) + 1 and abs(second.start - seconds(fox) - 4) < 1
    for index, segment in enumerate(reply.segments):
        assert (segment.id, segment.seek, segment.tokens) == (index, round(segment.start * 100), [])
        assert segment.temperature == segment.no_speech_prob == 0
        assert -1 < segment.avg_logprob <= 0 and 0.5 < segment.compression_ratio < 2.4  # Whisper's own bounds


def test_verbose_json_has_only_segments_by_default(transcribe):
    reply = transcribe(file=wav(pcm(1)), response_format="verbose_json")
    assert (reply.text, reply.segments, reply.words, reply.duration, reply.language) == ("", [], None, 1, "unknown")


def test_streamed_deltas_add_up_to_the_text(transcribe, speech):
    *deltas, done = transcribe(
        file=wav(pcm(speech["fox"], 40, speech["weather"])), languages=["en"], stream=True, include=["logprobs"]
    )
    assert [event.type for event in (*deltas, done)] == ["transcript.text.delta"] * 2 + ["transcript.text.done"]
    assert "".join(event.delta for event in deltas) == done.text
    assert words(done.text) == words(f"{speech['fox'].text} {speech['weather'].text}")
    assert [each.token for event in deltas for each in event.logprobs] == [each.token for each in done.logprobs]
    assert [language.code for language in done.languages] == ["en"]


@pytest.mark.parametrize(("container", "codec"), [("ipod", "aac"), ("webm", "libopus")])
def test_what_phones_and_browsers_record_is_read_whatever_its_name(transcribe, speech, container, codec):
    with av.open(file := io.BytesIO(), "w", container) as output:
        track = output.add_stream(codec, 48_000, layout="mono")
        frame = av.AudioFrame.from_ndarray(speech["fox"].samples[None], "flt", "mono")
        frame.sample_rate = 16_000
        output.mux([*track.encode(frame), *track.encode(None)])
    assert words(transcribe(file=("blob", file.getvalue())).text) == words(speech["fox"].text)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("content", [b"", b"not audio at all", b"RIFF\xff\xff\xff\xffWAVEfmt "])
def test_bad_audio_is_a_400(transcribe, content, stream):
    with pytest.raises(openai.BadRequestError) as raised:
        transcribe(file=("audio.wav", content), stream=stream)
    assert_refused(raised, 400, "invalid_audio", "file", "audio")


@pytest.mark.parametrize(
    ("fields", "param", "cause"),
    [
        ({"response_format": "diarized_json"}, "response_format", "json, text, srt, vtt, verbose_json"),
        ({"response_format": "srt", "stream": True}, "response_format", "json or text"),
        ({"timestamp_granularities": ["letter"]}, "timestamp_granularities", "segment, word"),
        ({"language": "tlh"}, None, "no language 'tlh'"),
        ({"keywords": ["x" * 201]}, None, "at most 200 characters"),
        ({"prompt": "x" * 20_000}, None, "maximum size"),
    ],
)
def test_bad_fields_are_a_400_that_names_the_cause(transcribe, fields, param, cause):
    with pytest.raises(openai.BadRequestError) as raised:
        transcribe(**fields)
    assert_refused(raised, 400, "invalid_value", param, cause)


@pytest.mark.parametrize(
    "request_fields",
    [
        {"json": {"file": "audio.wav"}},
        {"files": {"audio": b"x"}},
        {"content": b"no parts", "headers": {"Content-Type": "multipart/form-data; boundary=x"}},
        {"content": b"no boundary", "headers": {"Content-Type": "multipart/form-data"}},
    ],
)
def test_a_request_with_no_file_is_a_400(daemon, request_fields):
    url = f"{daemon.http_url}/v1/audio/transcriptions?token={daemon.token}"
    response = httpx2.post(url, trust_env=False, timeout=60, **request_fields)
    assert (response.status_code, response.json()["error"]["type"]) == (400, "invalid_request_error")


def test_a_wrong_token_is_a_401(client, speech):
    stranger = client.with_options(api_key="wrong")
    for call in (
        stranger.models.list,
        lambda: stranger.audio.transcriptions.create(model="m", file=speech["long"].path),
    ):
        with pytest.raises(openai.AuthenticationError) as raised:
            call()
        assert_refused(raised, 401, "invalid_api_key", None, "parakeet-live token")


def test_an_upload_past_the_limit_is_a_413(transcribe, tmp_path):
    with (tmp_path / "huge.wav").open("w+b") as file:
        file.truncate(MAX_UPLOAD_BYTES + 1)
        with pytest.raises(openai.APIStatusError) as raised:
            transcribe(file=file)
    assert_refused(raised, 413, "file_too_large", "file", "1024 MiB")


def test_an_endless_chunked_upload_is_cut_off_at_the_limit(monkeypatch):
    monkeypatch.setattr(form, "MAX_UPLOAD_BYTES", 10_000)
    chunks = [b'--x\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n']

    async def receive():
        chunks.append(bytes(1000))
        return {"type": "http.request", "body": chunks[-2], "more_body": True}

    scope = {"type": "http", "headers": [(b"content-type", b"multipart/form-data; boundary=x")]}
    with ThreadPoolExecutor() as pool, pytest.raises(form.Refusal) as raised:
        pool.submit(asyncio.run, form.read_form(Request(scope, receive))).result()
    assert raised.value.status == 413 and len(chunks) <= 12


def test_a_large_upload_takes_little_memory(transcribe, daemon, tmp_path):
    with wave.open(str(path := tmp_path / "large.wav"), "wb") as writer:
        writer.setparams((8, 2, 96_000, 0, "NONE", ""))
        for _ in range(200):
            writer.writeframes(np.zeros(8 * 96_000, "<i2"))
    transcribe(file=wav(pcm(1)))
    process = psutil.Process(daemon.pid)
    sizes = [process.memory_info().rss]
    with path.open("rb") as file, ThreadPoolExecutor() as pool:
        reply = pool.submit(transcribe, file=file)
        wait_until(lambda: sizes.append(process.memory_info().rss) or reply.done())
    assert reply.result().usage.seconds == 200
    assert max(sizes) - sizes[0] < path.stat().st_size / 4
    path.unlink()


def post_by_hand(daemon, body, length):
    connection = socket.create_connection(("127.0.0.1", urlsplit(daemon.url).port))
    headers = f"Host: 127.0.0.1\r\nAuthorization: Bearer {daemon.token}\r\nContent-Length: {length}\r\n"
    kind = "Content-Type: multipart/form-data; boundary=x\r\n"
    connection.sendall(f"POST /v1/audio/transcriptions HTTP/1.1\r\n{headers}{kind}\r\n".encode() + body)
    return connection


def test_too_many_uploads_are_a_429_until_their_senders_hang_up(transcribe, daemon):
    def refusal():
        try:
            transcribe(file=wav(pcm(0.1)))
        except openai.RateLimitError as error:
            return error

    with ExitStack() as stalled:
        for _ in range(MAX_UPLOADS):
            stalled.enter_context(post_by_hand(daemon, b"--x", 1000))
        error = wait_until(refusal)
    assert error.code == "busy" and error.response.headers["Retry-After"]
    wait_until(lambda: not refusal())
    assert "Error" not in daemon.log


@pytest.mark.parametrize("stream", ["false", "true"])
def test_hanging_up_stops_the_work(daemon, speech, stream):
    part = '--x\r\nContent-Disposition: form-data; name="{}"{}\r\n\r\n'.format
    hour = wav(pcm(speech["long"]) * 180)[1]
    body = f"{part('stream', '')}{stream}\r\n{part('file', '; filename=a')}".encode() + hour + b"\r\n--x--\r\n"
    with post_by_hand(daemon, body, len(body)):
        wait_until(lambda: daemon.client.status()["uploads"] == 1)
    wait_until(lambda: daemon.client.status()["uploads"] == 0, 60)
    assert "Error" not in daemon.log


def test_an_uploaded_playlist_cannot_read_the_daemons_files(transcribe, speech):
    relative = os.path.relpath(speech["fox"].path)
    for playlist in (
        f"ffconcat version 1.0\nfile {relative}\n",
        f"#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:3,\nfile:{speech['fox'].path}\n#EXT-X-ENDLIST\n",
    ):
        with pytest.raises(openai.BadRequestError):
            transcribe(file=("list.m3u8", playlist.encode()))
