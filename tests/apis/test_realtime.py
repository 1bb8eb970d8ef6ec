"""Realtime transcription sessions, through the official client."""

import base64
import json
import random
from contextlib import ExitStack, suppress

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openai.types.realtime import RealtimeServerEvent
from pydantic import TypeAdapter
from websockets.exceptions import InvalidStatus

from parakeet_live.daemon.limits import MAX_STREAMS
from parakeet_live.daemon.server.openai.session import MAX_AUDIO_BYTES, Session
from parakeet_live.models.errors import UserError
from parakeet_live.streaming.options import Options
from tests.apis.audio import pcm, seconds
from tests.daemon_fixtures import wait_until
from tests.support import words

EVENTS = TypeAdapter(RealtimeServerEvent)  # the client itself lets missing fields pass


class Talk:
    def __init__(self, connection):
        self.connection, self.seen = connection, []
        self.buffer = connection.input_audio_buffer

    def until(self, ending):
        while True:
            event = EVENTS.validate_json(self.connection.recv_bytes())
            self.seen.append(event)
            if event.type.endswith(ending):
                return event
            assert event.type != "error", event

    def of(self, ending):
        return [event for event in self.seen if event.type.endswith(ending)]

    def update(self, **audio):
        self.connection.session.update(session={"type": "transcription", "audio": {"input": audio}})
        return self.until("session.updated").session.audio.input

    def append(self, data, size=4801):
        for at in range(0, len(data), size):
            self.buffer.append(audio=base64.b64encode(data[at : at + size]).decode())

    def deltas(self, item_id):
        return "".join(event.delta for event in self.of(".delta") if event.item_id == item_id)


def connect(client):
    return client.realtime.connect(
        extra_query={"intent": "transcription"}, websocket_connection_options={"proxy": None}
    )


@pytest.fixture
def talk(client):
    with connect(client) as connection:
        talk = Talk(connection)
        talk.until("session.created")
        yield talk


def test_the_session_is_described_and_an_update_changes_only_what_it_names(talk, daemon):
    session = talk.seen[0].session
    audio = session.audio.input
    assert (session.type, session.object, session.id[:5]) == (
        "transcription",
        "realtime.transcription_session",
        "sess_",
    )
    assert (audio.format.type, audio.format.rate) == ("audio/pcm", 24_000)
    assert (audio.transcription.model, audio.transcription.language) == (daemon.client.status()["model"], None)
    assert audio.turn_detection.to_dict() == {"type": "server_vad", "threshold": 0.5, "silence_duration_ms": 500}
    talk.update(transcription={"model": "gpt-live-transcribe", "languages": ["de"], "keywords": ["Zoë"]})
    audio = talk.update(turn_detection={"type": "server_vad", "threshold": 0.7, "silence_duration_ms": 0})
    assert (audio.transcription.language, audio.transcription.keywords) == ("de", ["Zoë"])
    assert (audio.turn_detection.threshold, audio.turn_detection.silence_duration_ms) == (0.7, 200)
    assert talk.update(turn_detection={"type": "semantic_vad"}).turn_detection.type == "semantic_vad"
    assert talk.update(turn_detection=None).turn_detection is None


def test_the_server_ends_each_turn_after_a_short_silence(talk, speech):
    fox, weather = speech["fox"], speech["weather"]
    talk.append(pcm(1, fox, 1, weather, 1, rate=24_000))
    talk.until("item.done")
    talk.until("item.done")
    kinds = " ".join(event.type.rpartition(".")[2] for event in talk.seen[1:] if not event.type.endswith(".delta"))
    assert kinds == " ".join(["speech_started speech_stopped committed added completed done"] * 2)
    assert len({event.event_id for event in talk.seen}) == len(talk.seen)
    previous = None
    for index, (clip, start_s) in enumerate([(fox, 1), (weather, 2 + seconds(fox))]):
        started, stopped, committed, added, completed, done = (talk.of(kind)[index] for kind in kinds.split()[:6])
        assert started.item_id == stopped.item_id == committed.item_id == added.item.id == completed.item_id != previous
        assert committed.previous_item_id == added.previous_item_id == done.previous_item_id == previous
        assert started.audio_start_ms == pytest.approx(1000 * start_s, abs=500)
        assert stopped.audio_end_ms == pytest.approx(1000 * (start_s + seconds(clip)), abs=800)
        assert completed.transcript == talk.deltas(completed.item_id) == done.item.content[0].transcript
        assert words(completed.transcript) == words(clip.text)
        assert (completed.content_index, completed.usage.type, completed.logprobs) == (0, "duration", None)
        assert completed.usage.seconds == pytest.approx(seconds(clip), abs=1)
        previous = completed.item_id


def test_a_manual_turn_spans_pauses_and_has_deltas_before_it_is_committed(talk, speech):
    talk.update(turn_detection=None, transcription={"language": "en"})
    talk.connection.session.update(
        session={"type": "transcription", "include": ["item.input_audio_transcription.logprobs"]}
    )
    audio = pcm(speech["fox"], 3, speech["weather"], rate=24_000)
    talk.append(audio, len(audio))
    talk.until(".delta")
    talk.buffer.commit()
    completed = talk.until(".completed")
    assert words(completed.transcript) == words(f"{speech['fox'].text} {speech['weather'].text}")
    assert completed.transcript == talk.deltas(completed.item_id)
    assert completed.transcript == "".join(each.token for each in completed.logprobs).strip()
    assert completed.usage.seconds == pytest.approx(len(audio) / 48_000, abs=0.01)
    assert [language.code for language in completed.languages] == ["en"]
    assert len(talk.of(".committed")) == 1 and not talk.of("speech_started")


def test_clear_drops_its_own_audio_and_none_of_the_turn_before(talk, speech):
    talk.update(turn_detection=None)
    for clip, ending in [("fox", talk.buffer.commit), ("meeting", talk.buffer.clear), ("weather", talk.buffer.commit)]:
        talk.append(pcm(speech[clip], rate=24_000))
        ending()
    first, _, second = talk.until(".completed"), talk.until(".cleared"), talk.until(".completed")
    assert [words(first.transcript), words(second.transcript)] == [words(speech[c].text) for c in ("fox", "weather")]


def test_every_commit_is_answered(talk):
    talk.buffer.commit(event_id="mine")
    error = talk.until("error").error
    assert (error.type, error.code, error.event_id) == (
        "invalid_request_error",
        "input_audio_buffer_commit_empty",
        "mine",
    )
    talk.append(pcm(0.5, rate=24_000))
    talk.buffer.commit()
    assert talk.until(".completed").transcript == ""


@pytest.mark.parametrize(("kind", "codec"), [("audio/pcmu", "pcm_mulaw"), ("audio/pcma", "pcm_alaw")])
def test_telephone_audio_committed_during_a_server_turn(talk, speech, kind, codec):
    encoder = av.CodecContext.create(codec, "w")
    encoder.sample_rate, encoder.layout, encoder.format = 8000, "mono", "s16"
    frame = av.AudioFrame.from_ndarray(np.frombuffer(pcm(speech["fox"], rate=8000), "<i2")[None], "s16", "mono")
    frame.sample_rate = 8000
    assert talk.update(format={"type": kind}).format.type == kind
    talk.append(b"".join(map(bytes, encoder.encode(frame))), 160)
    talk.buffer.commit()
    talk.update()
    assert [words(event.transcript) for event in talk.of(".completed")] == [words(speech["fox"].text)]


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ("{", "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ("[" + "0," * 30_000 + "0]", "at most 20000 values"),
        (b"\x00\x01", "JSON text"),
        ({"type": "response.create"}, "type must be one of"),
        ({"type": "input_audio_buffer.append", "audio": "?"}, "base64"),
        ({"type": "input_audio_buffer.append", "audio": "A" * (MAX_AUDIO_BYTES // 3 * 4 + 4)}, "15 MiB"),
        ({"type": "session.update", "session": {"type": "realtime"}}, "only transcribes"),
        ({"format": {"type": "audio/pcm", "rate": 16_000}}, "24000 Hz"),
        ({"transcription": {"language": "tlh"}}, "no language"),
        ({"turn_detection": {"threshold": float("nan")}}, "threshold"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_message_gets_an_error_and_changes_nothing(talk, message, cause):
    if isinstance(message, dict):
        update = {"type": "session.update", "session": {"audio": {"input": message}}}
        message = json.dumps(message if "type" in message else update)
    talk.connection.send_raw(message)
    assert cause in talk.until("error").error.message
    assert talk.update() == talk.seen[0].session.audio.input


def test_a_wrong_token_is_a_401(client):
    with pytest.raises(InvalidStatus) as raised, connect(client.with_options(api_key="wrong")):
        pass
    assert raised.value.response.status_code == 401


def test_a_session_past_the_limit_is_told_why_and_closed_sessions_free_their_place(client, daemon):
    wait_until(lambda: daemon.client.status()["streams"] == 0)
    with ExitStack() as stack:
        firsts = [stack.enter_context(connect(client)).recv() for _ in range(MAX_STREAMS + 1)]
    assert [event.type for event in firsts] == ["session.created"] * MAX_STREAMS + ["error"]
    assert firsts[-1].error.code == "busy"
    wait_until(lambda: daemon.client.status()["streams"] == 0)


SCALARS = [
    None,
    True,
    0,
    -1,
    0.5,
    24_000,
    1e999,
    10**400,
    "",
    "en",
    "\ud800",
    "server_vad",
    "audio/pcmu",
    "AAAA",
    [],
    {},
]
VALUES = st.recursive(st.sampled_from(SCALARS) | st.text(max_size=5), st.lists, max_leaves=3)


def objects(*plain, **nested):
    return st.fixed_dictionaries({}, optional=dict.fromkeys(plain, VALUES) | nested) | VALUES


@given(
    objects(
        "include",
        audio=objects(
            input=objects(
                format=objects("type", "rate"),
                transcription=objects("language", "languages", "keywords"),
                turn_detection=objects("type", "threshold", "silence_duration_ms"),
            )
        ),
    )
)
def test_any_session_update_is_refused_or_gives_a_valid_session(fields):
    with suppress(UserError):
        session = Session(Options()).updated(fields).described("sess", "model")
        EVENTS.validate_json(json.dumps({"type": "session.updated", "event_id": "e", "session": session}))


def test_the_session_outlives_random_messages(talk, daemon):
    choice = random.Random(0).choice
    types = [
        *SCALARS,
        *["session.update", *(f"input_audio_buffer.{verb}" for verb in ("append", "commit", "clear"))] * 6,
    ]
    for _ in range(500):
        text = json.dumps({"type": choice(types), **{key: choice(SCALARS) for key in ("audio", "session", "event_id")}})
        talk.connection.send_raw(choice([text, text, text, text[: choice(range(len(text)))]]))
    talk.connection.session.update(session={"type": "transcription", "audio": {"input": {"turn_detection": None}}})
    while '"turn_detection": null' not in (reply := talk.connection.recv_bytes().decode()):
        EVENTS.validate_json(reply)
    assert "Error" not in daemon.log
