"""Commands and events on /v1/events, with a file for the microphone."""

import json
import subprocess
import sys

import numpy as np
import pytest

from parakeet_live.daemon.audio.playback import FileSource
from parakeet_live.daemon.client import Disconnected
from parakeet_live.daemon.config.live import ConfigFiles
from parakeet_live.daemon.config.schema import Config
from parakeet_live.daemon.dictation import pacing
from parakeet_live.daemon.dictation.standalone import Standalone
from parakeet_live.daemon.inference.worker import Worker
from tests.daemon.tones import FAULT, SLOW, ToneRecognizer, pcm, save, tones
from tests.daemon_fixtures import wait_until


@pytest.fixture
def saying(start_toned, tmp_path):
    """Starts a daemon whose microphone gives these samples."""
    return lambda samples, **options: start_toned("--input", save(tmp_path / "input.wav", samples), **options)


def dictate(daemon, **fields):
    events = daemon.subscribe()
    events.send({"type": "start", **fields})
    return events


def has_tokens(event):
    return bool(event.get("tokens"))


def test_each_start_plays_the_file_from_its_first_sample_and_utterance_numbers_go_on(toned):
    with dictate(toned) as events:
        events.until(state="idle")
        events.send({"type": "toggle"})
        events.until(state="idle")
    finals = events.of("final")
    assert [final["text"] for final in finals] == ["400 500", "600"] * 2
    assert [final["utterance"] - finals[0]["utterance"] for final in finals] == [0, 1, 2, 3]
    assert finals[0]["words"] == finals[2]["words"]
    assert (finals[0]["words"][0]["start"], finals[0]["words"][0]["end"]) == pytest.approx((0, 0.1), abs=0.002)
    assert toned.client.last() == "400 500 600"


def test_a_late_subscriber_gets_the_state_and_the_open_utterance(saying):
    daemon = saying(tones(*range(400, 2400, 100), *[400] * 200))
    early = dictate(daemon, owner="editor")
    early.until(lambda _: early.committed == "400 500")
    late = daemon.subscribe()
    assert (late.seen[0]["state"], late.seen[0]["owner"], late.seen[0]["device"]) == (
        "listening",
        "editor",
        "input.wav",
    )
    assert late.next()["replay"] and late.committed.startswith("400 500")
    late.send({"type": "start", "owner": "other"})
    assert "editor is using the microphone" in late.until(code="busy")["message"]
    early.close()
    late.until(state="idle")
    assert late.committed == late.text
    assert {event["owner"] for event in late.of("partial") + late.of("final")} == {"editor"}


def test_cancel_keeps_committed_text_and_drops_the_draft(saying):
    daemon = saying(np.append(tones(400), tones(500, each_s=60)))
    events = dictate(daemon)
    events.until(has_tokens)
    events.until(lambda event: event.get("draft"))
    assert daemon.run("cancel").returncode == 0
    assert events.until(state="idle")["cancelled"]
    assert events.text == "400"


def test_a_start_during_the_last_ones_finish_follows_it_and_loses_nothing(saying):
    events = dictate(saying(tones(SLOW, 400, 500, each_s=0.1)), owner="one")
    events.until(state="finishing")
    events.send({"type": "start", "owner": "two"})
    events.until(state="idle")
    events.until(state="idle")
    assert [(final["owner"], final["text"]) for final in events.of("final")] == [
        (owner, f"{SLOW} 400 500") for owner in ("one", "two")
    ]
    assert [event["owner"] for event in events.of("state")] == [None, *["one"] * 3, None, *["two"] * 3, None]


def test_a_machine_that_stays_behind_moves_to_a_lighter_schedule_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(pacing, "LAG_S", 0.2)
    monkeypatch.setattr(pacing, "LAG_FOR_S", 0.3)
    recognizer = ToneRecognizer()
    source = FileSource(str(save(tmp_path / "input.wav", tones(SLOW, *[400] * 200, each_s=0.1))))
    worker = Worker.start(lambda: recognizer).result()
    session = Standalone(worker, source, ConfigFiles(Config))
    session.send({"type": "start", "verbatim": True})
    warning = next(message for message in session if message["type"] == "warning")
    assert warning["code"] == "behind" and 'moved to latency "battery"' in warning["message"]
    caught_up = next(message for message in session if message["type"] == "final" or message.get("lag_s", 1) < 0.15)
    assert caught_up["type"] == "level"  # within the same utterance
    session.send({"type": "cancel"})
    next(message for message in session if message.get("state") == "idle")


def test_a_failure_in_the_model_is_reported_and_costs_one_utterance(saying):
    daemon = saying(tones(400, FAULT, 0, 0, 500, each_s=0.1))
    events = dictate(daemon)
    events.until(state="idle")
    assert [event["code"] for event in events.of("error")] == ["model_failed"]
    assert events.text == daemon.run("last").stdout.strip() == "400 500"
    assert "RuntimeError" in daemon.log and "said 400" not in daemon.log


def test_sigterm_finishes_the_utterance_and_the_streams_and_removes_the_address(saying):
    daemon = saying(np.append(tones(400), tones(500, each_s=60)))
    stream, events = daemon.stream(), dictate(daemon)
    stream.send(pcm(tones(700, gap_s=0)))
    stream.until(type="partial")
    events.until(has_tokens)
    events.until(lambda event: event.get("draft"))
    assert daemon.stop() == 0
    for client, text in ((events, "400 500"), (stream, "700")):
        with pytest.raises(Disconnected, match="shutting down"):
            client.rest()
        assert client.text == text
    assert not (daemon.home / "daemon.json").exists()


def test_text_committed_before_a_kill_can_be_fetched_and_the_next_start_works(saying):
    daemon = saying(tones(400, 500, *[600] * 200))
    events, token = dictate(daemon), daemon.token
    events.until(lambda _: events.committed == "400 500")
    daemon.kill()
    assert (daemon.home / "daemon.json").exists()
    assert "not running" in daemon.run("status").stderr
    assert daemon.run("last").stdout.startswith("400 500")
    daemon.start()
    assert daemon.token == token
    assert daemon.run("last").stdout.startswith("400 500")


def test_a_history_that_cannot_be_written_is_reported_and_dictation_goes_on(saying):
    daemon = saying(tones(400, 500, each_s=0.1))
    (daemon.home / "history").symlink_to("/dev/full")
    events = dictate(daemon)
    events.until(state="idle")
    assert [event["code"] for event in events.of("warning")] == ["history_failed"]
    assert events.text == daemon.client.last() == "400 500"


def test_saved_settings_apply_at_once_and_a_mistake_leaves_the_old_ones(saying):
    daemon = saying(tones(400, 500, each_s=0.1))
    events = daemon.subscribe()

    def text(**fields):
        events.send({"type": "start", **fields})
        text = events.until(type="final")["text"]
        events.until(state="idle")
        return text

    (daemon.home / "vocabulary.txt").write_text("400Hz\n")
    (daemon.home / "config.toml").write_text('[text.replacements]\n"500" = "B4"\n')
    assert text() == "400Hz B4"
    assert text(verbatim=True) == "400Hz 500"
    assert daemon.client.last() == "400Hz B4"
    for mistake, named in (("prot = 1", "prot"), ('[recognition]\nlanguage = "xx"', "'xx'")):
        (daemon.home / "config.toml").write_text(mistake)
        assert text() == "400Hz B4"
        assert named in events.of("error")[-1]["message"] and named in daemon.run("status").stdout
    (daemon.home / "config.toml").write_text('model = "other"')
    assert text() == "400Hz 500"
    assert events.of("warning")[-1]["code"] == "restart_needed"


def test_a_dictation_that_nobody_stops_ends_at_the_time_limit(saying):
    events = dictate(saying(tones(*[400] * 200), config="time_limit_s = 1"))
    events.until(code="time_limit")
    events.until(state="idle")
    assert events.text.startswith("400")


def test_the_control_commands_and_listen(saying):
    daemon = saying(tones(400, *[0] * 200))
    text, lines = (
        subprocess.Popen([*daemon.command, "listen", *flags], env=daemon.environment, stdout=subprocess.PIPE, text=True)
        for flags in ([], ["--json"])
    )
    with text, lines:
        try:
            wait_until(lambda: daemon.client.status()["subscribers"] == 2)
            assert daemon.run("start").returncode == 0
            assert daemon.run("status").stdout.splitlines()[0] == "listening"
            assert text.stdout.readline() == "400\n"
            assert next(event for event in map(json.loads, lines.stdout) if event["type"] == "final")["text"] == "400"
            assert daemon.run("stop").returncode == 0
            assert json.loads(daemon.run("status", "--json").stdout)["state"] == "idle"
            assert daemon.run("toggle").returncode == 0
            assert daemon.client.status()["state"] in ("starting", "listening")
        finally:
            text.terminate()
            lines.terminate()


def test_the_hotkeys_commands_import_nothing_heavy(toned):
    imported = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "parakeet_live.daemon", "status"],
        env=toned.environment,
        capture_output=True,
        text=True,
        check=True,
    ).stderr
    assert not {"numpy", "asyncio", "rich", "websockets"} & {line.split()[-1] for line in imported.splitlines()}


def test_a_dictation_with_no_text_says_so_and_last_gives_nothing_with_a_daemon_or_without(saying, tmp_path):
    daemon = saying(tones(400, each_s=0.1), config='[text.replacements]\n"400" = "G4"\n')
    events = dictate(daemon)
    events.until(state="idle")
    assert (daemon.run("last").stdout, daemon.run("last", "--unaltered").stdout) == ("G4\n", "400\n")
    save(tmp_path / "input.wav", tones(0))
    events.send({"type": "start"})
    events.until(state="idle")
    assert [event["code"] for event in events.of("warning")] == ["no_text"]
    for _ in ("with", "without"):
        last = daemon.run("last")
        assert (last.returncode, last.stdout) == (1, "") and "no text" in last.stderr
        daemon.stop()
    assert json.loads(daemon.run("history", "--json").stdout)["unaltered"] == "400"


def test_a_damaged_token_is_not_replaced_silently(start_toned, tmp_path):
    (tmp_path / "token").write_text("cut")
    assert "was damaged" in start_toned(home=tmp_path).log
