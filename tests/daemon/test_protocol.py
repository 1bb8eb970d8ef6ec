"""Malformed messages, slow subscribers, and the examples on the protocol page."""

import json
import random
import re
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from parakeet_live.daemon import limits
from parakeet_live.daemon.protocol import encode, parse_command, parse_stream_command, to_event, to_message
from parakeet_live.daemon.server.sockets import chosen
from parakeet_live.models.errors import UserError
from parakeet_live.streaming.events import Final, Notice, Partial, Span, SpeechStarted, Token
from parakeet_live.streaming.options import Options
from tests.daemon import protocol_schema
from tests.daemon.tones import pcm, save, tones
from tests.daemon_fixtures import schema, wait_until

PAGE = (Path(__file__).parents[2] / "docs" / "protocol.md").read_text("utf-8")
FIELDS = [
    "decoder",
    "speech_threshold",
    "end_pause_s",
    "held",
    "owner",
    "verbatim",
    "source",
    "style",
    "before",
    "after",
    "language",
    "vocabulary",
    "latency",
]
TYPES = ["start", "stop", "toggle", "cancel", "undo", "options", "hold", "hurry", "finish", "end"]

text = st.text(st.characters(exclude_categories=()), max_size=300) | st.sampled_from(["en", "low", "\ud800"])
values = st.recursive(st.none() | st.booleans() | st.floats() | st.integers() | text, st.lists, max_leaves=4)
objects = st.fixed_dictionaries({"type": st.sampled_from(TYPES) | values}, optional=dict.fromkeys(FIELDS, values))


@given(objects.map(json.dumps) | values.map(json.dumps) | st.text())
def test_any_text_is_a_command_or_one_line_of_refusal(message):
    def stream_options(message):
        command = parse_stream_command(message)
        return chosen(Options(), command).language

    for parse in (parse_command, stream_options):
        try:
            encode(parse(message)).encode()
        except UserError as error:
            assert len(str(error).splitlines()) == 1


@pytest.mark.parametrize("path", ["/v1/events", "/v1/stream"])
def test_each_malformed_message_gets_an_error_and_the_socket_still_works(toned, path):
    rng = random.Random(0)
    valid = '{"type": "options", "vocabulary": ["a"], "language": "en"}'
    nasty = ["", "null", "{}", '{"type": []}', "[" * 4000, "[" * 100_000, "9" * 5000, "x" * 5_000_000]
    nasty += [
        '{"type": "start", "owner": 7}',
        '{"type": "start", "owner": "\\ud800"}',
        '{"type":"options","latency":{}}',
    ]
    nasty += [json.dumps({"type": "options", "vocabulary": list(map(str, range(10_001)))})]
    nasty += [valid[: rng.randrange(len(valid))] + rng.choice('"{[\\\0é') for _ in range(100)]
    with connect(f"{toned.url}{path}?token={toned.token}", proxy=None) as client:
        if path == "/v1/events":
            nasty.append(b"audio")
            assert json.loads(client.recv(60))["state"] == "idle"
        for message in nasty:
            client.send(message)
            schema().validate(answer := json.loads(client.recv(60)))
            assert answer["code"] == "bad_message"
        client.send('{"type": "start", "future": 1}' if path == "/v1/events" else pcm(tones(400, 500, 0)))
        assert next(event for event in map(json.loads, client) if event["type"] == "final")["text"] == "400 500"
    toned.client.command("cancel")


@pytest.mark.parametrize(
    ("parse", "message", "cause"),
    [
        (parse_command, {"type": "go"}, "type is one of start, stop, toggle, cancel"),
        (parse_command, {"type": "start", "owner": ""}, "owner must be 1 to 200 characters long"),
        (parse_command, {"type": "start", "owner": 7}, "owner must be text in quotes, not 7"),
        (parse_command, {"type": "start", "verbatim": 1}, "verbatim must be true or false, not 1"),
        (parse_stream_command, {"type": "options", "vocabulary": [1]}, "vocabulary must be a list such as"),
        (parse_stream_command, {"type": "options", "end_pause_s": True}, "end_pause_s must be a number, not true"),
    ],
)
def test_a_refusal_names_the_field_and_what_it_may_be(parse, message, cause):
    with pytest.raises(UserError, match=cause):
        parse(json.dumps(message))


def test_the_published_schema_is_that_of_the_types():
    assert protocol_schema.FILE.read_text() == protocol_schema.text(), "run python -m tests.daemon.protocol_schema"


def test_events_survive_the_wire():
    token, word = Token(" Grüße", 0.08, 0.4, 0.5), Span("Grüße", 0.08, 0.4, 0.5)
    for event in SpeechStarted(1, 0.5), Partial(1, (token,), " a"), Final(1, "Grüße", (word,), 0, 1), Notice("a", "b"):
        schema().validate(message := json.loads(encode(to_message(event))))
        assert to_event(message) == event


def test_a_stalled_subscriber_is_dropped_with_a_reason_and_the_others_miss_nothing(start_toned, tmp_path):
    daemon = start_toned("--input", save(tmp_path / "clip.wav", tones(400, each_s=0.1)))
    narrow = socket.socket()
    narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    narrow.connect(("127.0.0.1", int(daemon.url.rpartition(":")[2])))
    url = f"{daemon.url}/v1/events?token={daemon.token}"
    with connect(url, sock=narrow, max_queue=1, ping_interval=None) as stalled, daemon.client.subscribe() as healthy:
        healthy.receive()
        for round in range(limits.MAX_UNSENT_EVENTS):
            healthy.send({"type": "start", "owner": f"{round:200}"})
            healthy.send({"type": "cancel"})
            states = [message["state"] for message in iter_until_idle(healthy)]
            assert states[0] == "starting" and "finishing" in states
        with pytest.raises(ConnectionClosed, match="events were waiting to be read"):
            while last := json.loads(stalled.recv(60)):
                pass
        assert last["code"] == "too_slow"


def iter_until_idle(connection):
    for message in connection:
        if message["type"] == "state":
            yield message
            if message["state"] == "idle":
                return


def test_subscribers_past_the_limit_are_refused(toned):
    wait_until(lambda: not toned.client.status()["subscribers"])
    with ExitStack() as stack:
        for _ in range(limits.MAX_SUBSCRIBERS):
            stack.enter_context(toned.client.subscribe())
        with pytest.raises(UserError, match=f"{limits.MAX_SUBSCRIBERS} subscribers"):
            toned.client.subscribe()
    wait_until(lambda: not toned.client.status()["subscribers"])


def test_the_pages_example_events_fit_the_schema():
    lines = [line for block in re.findall(r"```jsonl\n(.*?)```", PAGE, re.S) for line in block.splitlines()]
    for line in lines:
        schema().validate(json.loads(line))
    assert {json.loads(line)["type"] for line in lines} >= {"state", "speech", "partial", "final", "level", "warning"}


EXAMPLES = re.findall(r"```(python|js)\n(.*?)```", PAGE, re.S)


@pytest.mark.parametrize(("language", "code"), EXAMPLES, ids=[language for language, _ in EXAMPLES])
def test_the_pages_subscribers_print_the_words(toned, language, code):
    assert len(code.splitlines()) <= 10
    if language == "js" and not shutil.which("node"):
        pytest.skip("needs node")
    node = ["node", "--experimental-websocket", "--input-type=module", "-e"]  # the first flag is for Node 20
    words = [*(node if language == "js" else [sys.executable, "-u", "-c"]), code, str(toned.home / "daemon.json")]
    if language == "js":
        words.insert(-1, "subscriber.mjs")
    wait_until(lambda: not toned.client.status()["subscribers"])
    with subprocess.Popen(words, env=toned.environment, stdout=subprocess.PIPE, text=True) as example:
        try:
            wait_until(lambda: example.poll() is not None or toned.client.status()["subscribers"])
            toned.client.command("start")
            assert example.stdout.readline() == "400 500\n"
        finally:
            example.terminate()
            toned.client.command("cancel")
