"""Styles, erases, undo and the cursor, from the sockets to the history and the terminal."""

import io
import json
import subprocess
import sys

import openai
import pytest
from rich.console import Console

from parakeet_live.daemon.config.hotkeys import HotkeyConfig
from parakeet_live.daemon.protocol import parse_command, to_message
from parakeet_live.daemon.terminal import plain
from parakeet_live.daemon.terminal.live import LiveCaptions
from parakeet_live.models.errors import UserError
from parakeet_live.streaming.text.running import RunningText
from tests.daemon import tones
from tests.daemon_fixtures import COMMAND, Daemon, Events
from tests.text.speaking import formatted, typed

SPEECH = "Send um twenty five dollars on Tuesday no wait Wednesday | Thanks | scratch that"
STYLED = {
    "spoken": "Send um twenty five dollars on Tuesday no wait Wednesday Thanks scratch that",
    "written": "Send um $25 on Tuesday no wait Wednesday Thanks scratch that",
    "dictation": "Send $25 on Wednesday",
}
DICTATING = {"type": "state", "state": "listening", "device": None, "style": "dictation"}
IDLE = {"type": "state", "state": "idle", "device": None}


@pytest.fixture(scope="module")
def talker(tmp_path_factory):
    clip = tones.save(tmp_path_factory.mktemp("styles") / "clip.wav", tones.said(SPEECH))
    with Daemon("--input", clip, command=tones.COMMAND, config='recognition.language = "en"') as running:
        running.clip = clip
        yield running


def text_of(events):
    finals = {}
    for event in events.seen:
        if event["type"] == "final":
            finals[event["utterance"]] = event["text"]
        elif event["type"] == "erase":
            finals = {number: text for number, text in finals.items() if number <= event["utterance"]}
            finals[event["utterance"]] = finals[event["utterance"]][: event["keep"]]
    return " ".join(filter(None, finals.values()))


@pytest.mark.parametrize("style", [None, *STYLED])
def test_a_stream_is_written_unless_it_asks_for_another_style(talker, style):
    with Events(talker.client.stream(style=style)) as events:
        events.send(tones.pcm(tones.said(SPEECH)))
        events.send({"type": "end"})
        events.rest()
    assert text_of(events) == STYLED[style or "written"]
    assert bool(events.of("erase")) == (style == "dictation")


def test_an_unknown_style_is_refused_with_the_choices(talker):
    with pytest.raises(UserError, match="style must be one of"):
        talker.client.stream(style="fancy")
    assert "style must be one of" in talker.run("start", "--style", "fancy").stderr


def test_erases_and_undo_reach_subscribers_and_the_history(talker):
    with talker.subscribe() as events:
        events.send({"type": "start", "owner": "editor", "before": "Please (", "after": ")"})
        events.until(state="idle")
        assert events.of("partial") and events.committed.startswith("send")
        assert next(event for event in events.of("partial") if event["tokens"])["tokens"][0]["text"] == "send"
        assert text_of(events) == talker.client.last() == "send $25 on Wednesday"
        entry = json.loads(talker.run("history", "--json", "-n", "1").stdout)
        assert (entry["text"], entry["unaltered"]) == ("send $25 on Wednesday", STYLED["spoken"])

        assert talker.run("undo").returncode == 0
        assert events.until(type="erase")["owner"] == "editor"
        assert text_of(events) == talker.client.last() == ""
        assert json.loads(talker.run("history", "--json", "-n", "1").stdout) == entry | {"text": ""}
        events.send({"type": "undo"})
        assert events.next()["code"] == "nothing_to_undo"
        assert (again := talker.run("undo")).returncode == 1 and "nothing to take back" in again.stderr

        last = events.of("final")[-1]["utterance"]
        assert talker.run("start", "--style", "spoken").returncode == 0
        assert events.until(type="speech")["utterance"] == last + 1
        assert talker.run("cancel").returncode == 0


def test_captions_with_another_daemons_model_are_styled_once_and_follow_erases(talker, tmp_path):
    shown = talker.run("--input", talker.clip, "--style", "dictation", "--output", tmp_path / "notes.txt")
    assert shown.stdout == (tmp_path / "notes.txt").read_text() == STYLED["dictation"] + "\n"


def test_an_api_never_gets_the_dictation_style(start_daemon, tmp_path):
    daemon = start_daemon("--style", "dictation", command=tones.COMMAND)
    http = openai.DefaultHttpxClient(trust_env=False)
    with openai.OpenAI(base_url=f"{daemon.http_url}/v1", api_key=daemon.token, http_client=http) as client:
        clip = tones.save(tmp_path / "clip.wav", tones.said(SPEECH))
        assert client.audio.transcriptions.create(model="any", file=clip).text == STYLED["written"]


def test_the_longest_cursor_fits_in_a_command_however_it_is_spelt():
    assert parse_command(json.dumps({"type": "start", "before": "🙂" * 1000, "after": "🙂" * 1000}))["after"]
    with pytest.raises(UserError, match="before must be at most 1000 characters"):
        parse_command(json.dumps({"type": "start", "before": "a" * 1001}))


def test_the_default_undo_key_gives_way_and_a_chosen_one_must_differ():
    assert HotkeyConfig(key="alt+ctrl+z").undo is None
    with pytest.raises(UserError, match="must differ"):
        HotkeyConfig(undo="escape")
    with pytest.raises(UserError, match="could no longer be typed"):
        HotkeyConfig(undo="z")


CASES = {
    "It works | . Does it | ? Yes | .": "It works.\nDoes it?\nYes.\n",
    "Come on Tuesday, no wait, Wednesday at noon | . Thanks": "Come on Wednesday at noon.\nThanks\n",
    "Grüße aus Köln | . It rains | . Scratch that | . It snows | .": "Grüße aus Köln.\nIt snows.\n",
}


@pytest.mark.parametrize(("speech", "lines"), CASES.items())
def test_pipes_files_and_terminals_follow_erases_and_keep_marks_on_their_line(speech, lines, tmp_path, capsys):
    (path := tmp_path / "notes.txt").write_text("Earlier\n")
    screen = LiveCaptions(Console(file=(terminal := io.StringIO()), width=80, height=24))
    views = plain.PlainCaptions(), plain.SavedCaptions(path), screen
    for message in (DICTATING, *map(to_message, formatted(speech))):
        for view in views:
            view.show(message)
    terminal.seek(terminal.truncate(0))
    for view in views:
        view.show(IDLE)
    assert capsys.readouterr() == (lines, "")
    assert path.read_text() == "Earlier\n" + lines
    assert terminal.getvalue().replace("\x1b[K", "").startswith("\r" + lines)


def test_a_pipe_gets_its_line_after_some_quiet_and_is_told_of_a_late_erase(monkeypatch, capsys):
    monkeypatch.setattr(plain, "SETTLE_S", -1)
    pipe = plain.PlainCaptions()
    for message in (DICTATING, *map(to_message, formatted("It works | . It rains | . Scratch that"))):
        pipe.show(message)
        pipe.show({"type": "level"})
    out, err = capsys.readouterr()
    assert out.splitlines()[:2] == ["It works", "It rains"] and "taken back" in err


@pytest.mark.parametrize("speech", [*CASES, "One | scratch that | scratch that | two new line three | scratch that"])
def test_an_erase_is_counted_as_a_typist_counts_it(speech):
    running, text = RunningText(), ""
    for message in map(to_message, events := formatted(speech)):
        if message["type"] == "partial":
            running.add(message["utterance"], added := "".join(token["text"] for token in message["tokens"]))
            text += added
        elif message["type"] == "erase":
            text = text[: len(text) - running.erase(message["utterance"], message["keep"])]
    assert text == typed(events)


@pytest.mark.parametrize(
    ("flags", "config", "expected"),
    [
        ([], "", "Pay $25, please.\n\n"),
        (["--style", "written"], "", "pay $25 comma please period\n\n"),
        ([], 'style = "spoken"', "pay twenty five dollars comma please period\n\n"),
        ([], "[text]\nwritten_forms = false\nliteral = true", "pay twenty five dollars, please.\n\n"),
    ],
)
def test_write_follows_the_settings_and_loads_no_model(flags, config, expected, tmp_path):
    (tmp_path / "config.toml").write_text(config)
    result = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "write", *flags],
        input="\ufeffpay twenty five dollars comma please period\r\n\n".encode(),
        env={"PARAKEET_LIVE_HOME": str(tmp_path)},
        capture_output=True,
    )
    assert result.stdout.decode() == expected
    assert b"onnxruntime" not in result.stderr
