"""The Wyoming server, through the wyoming package's own messages."""

import json
import random
import socket
from contextlib import ExitStack, contextmanager, suppress

import numpy as np
import psutil
import pytest
from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.error import Error
from wyoming.event import read_event, write_event
from wyoming.info import Describe, Info
from wyoming.ping import Ping, Pong

from parakeet_live.daemon.server.wyoming import MAX_CONNECTIONS
from tests.apis.audio import pcm
from tests.daemon_fixtures import PATIENCE_S, Daemon, wait_until
from tests.support import words


@pytest.fixture(scope="module")
def server():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with Daemon(config=f"[wyoming]\nenabled = true\nport = {port}\n") as daemon:
        daemon.wyoming = ("127.0.0.1", port)
        yield daemon


class Peer:
    def __init__(self, connection):
        self.connection, self.file = connection, connection.makefile("rwb")

    def send(self, *messages):
        for message in messages:
            write_event(message.event(), self.file)

    def until(self, type):
        events = [read_event(self.file)]
        while events[-1].type != type:
            events.append(read_event(self.file))
        return events

    def speak(self, audio, rate=16_000, width=2, channels=1):
        size = 1024 * width * channels
        chunks = [AudioChunk(rate, width, channels, audio[at : at + size]) for at in range(0, len(audio), size)]
        self.send(AudioStart(rate, width, channels), *chunks, AudioStop())
        return self.until("transcript-stop")


@contextmanager
def connect(server):
    with socket.create_connection(server.wyoming, PATIENCE_S) as connection, (peer := Peer(connection)).file:
        yield peer


def listening(daemon):
    return {tuple(each.laddr) for each in psutil.Process(daemon.pid).net_connections() if each.status == "LISTEN"}


def test_it_is_off_by_default_and_on_loopback_when_on(daemon, server):
    assert len(listening(daemon)) == 1
    assert server.wyoming in listening(server) and {host for host, _ in listening(server)} == {"127.0.0.1"}


def test_describe_and_ping(server):
    with connect(server) as peer:
        peer.send(Describe(), Ping("é"))
        info, pong = peer.until("pong")
    assert Pong.from_event(pong).text == "é"
    (program,) = Info.from_event(info).asr
    (model,) = program.models
    assert (program.name, model.name) == ("parakeet-live", server.client.status()["model"])
    assert program.installed and model.installed and model.attribution.name == "NVIDIA"
    assert program.supports_transcript_streaming and program.requires_external_vad
    assert {"en", "de", "uk"} <= set(model.languages)


def test_requests_follow_one_another_on_a_connection(server, speech):
    with connect(server) as peer:
        peer.send(Transcribe(language="en-GB", transcript_names=["Kitchen"], transcript_terms=["dim"]))
        start, *chunks, last, _ = peer.speak(pcm(speech["fox"]))
        transcript = Transcript.from_event(last)
        assert (start.type, {chunk.type for chunk in chunks}) == ("transcript-start", {"transcript-chunk"})
        assert words(transcript.text) == words(speech["fox"].text) and transcript.language.startswith("en")
        assert all(transcript.text.startswith(chunk.data["text"]) for chunk in chunks)

        mono = np.frombuffer(pcm(speech["weather"], rate=44_100), "<i2").astype("<i4") << 16
        *_, last, _ = peer.speak(mono.repeat(2).tobytes(), rate=44_100, width=4, channels=2)
        assert words(Transcript.from_event(last).text) == words(speech["weather"].text)

        assert Transcript.from_event(peer.speak(b"")[-2]).text == ""


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        (b"POST / HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n", "not a Wyoming event"),
        (b"[]\n", "not a Wyoming event"),
        (b'{"type": "audio-chunk", "payload_length": 99999999999}\n', "at most 4 MiB"),
        (b'{"type": "transcribe", "data": {"language": "tlh"}}\n{"type": "audio-start"}\n', "no language"),
        (b'{"type": "transcribe", "data": {"transcript_names": 3}}\n', "list of strings"),
        (b'{"type": "audio-chunk", "data": {"rate": 1, "width": 2, "channels": 1}}\n', "sample rate"),
        (b'{"type": "audio-chunk", "data": {"rate": 16000, "width": 9, "channels": 1}}\n', "width"),
        (b'{"type":"audio-chunk","data":{"rate":16000,"width":2,"channels":1},"payload_length":1}\n.', "whole samples"),
    ],
)
def test_bad_input_gets_an_error_and_the_connection_ends(server, sent, cause):
    with connect(server) as peer:
        peer.connection.sendall(sent)
        assert cause in Error.from_event(peer.until("error")[-1]).text
        assert read_event(peer.file) is None


def test_random_events_leave_nothing_behind(server):
    choice = random.Random(0).choice
    junk = [None, True, 0, 1, 2, 2, 3, -1, 0.5, 16_000, 10**400, "", "en", "\ud800", ["a"], [[]], {}]
    types = ["describe", "ping", "transcribe", "audio-start", "audio-chunk", "audio-chunk", "audio-stop", None, []]
    keys = ["rate", "width", "channels", "language", "text", "transcript_terms", "timestamp"]

    def line():
        data = {"rate": 16_000, "width": 2, "channels": 1, choice(keys): choice(junk)}
        extra = {choice(["data", "data_length", "payload_length", *"abcdef"]): choice(junk)}
        return json.dumps({"type": choice(types), "data": data, **extra}).encode() + b"\n"

    for _ in range(150):
        with connect(server) as peer, suppress(OSError):
            peer.connection.sendall(b"".join(line() for _ in range(6)))
            peer.connection.shutdown(socket.SHUT_WR)
            peer.file.read()
    wait_until(lambda: server.client.status()["streams"] == 0)
    assert "Error" not in server.log


def test_a_connection_past_the_limit_is_told_why(server):
    with ExitStack() as stack:
        peers = [stack.enter_context(connect(server)) for _ in range(MAX_CONNECTIONS + 1)]
        assert "limit" in Error.from_event(read_event(peers[-1].file)).text
