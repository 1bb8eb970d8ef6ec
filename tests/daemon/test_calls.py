"""Captions of a call and of what the machine plays, beside dictation, and their saved transcripts."""

import io
import json
import signal
import subprocess

import pytest
from rich.console import Console

from parakeet_live.daemon.audio.devices import Device, choose_monitor
from parakeet_live.daemon.protocol import to_message
from parakeet_live.daemon.terminal.call import LiveCall, PlainCall
from parakeet_live.daemon.transcripts.growing import GrowingTranscript
from parakeet_live.models.errors import UserError
from parakeet_live.streaming.events import Partial, Token
from parakeet_live.streaming.words import final
from tests.daemon.tones import COMMAND, save, tones
from tests.daemon_fixtures import Events, wait_until
from tests.text.speaking import tokens


def test_a_call_is_labelled_and_the_hotkey_dictates_in_private_meanwhile(microphone, start_toned, tmp_path):
    microphone.plug("speakers", channels=2)
    microphone.pactl("set-default-sink", "speakers")
    microphone.pactl("set-default-source", "vmic.monitor")
    daemon, saved = start_toned(environment=microphone.environment), tmp_path / "call.vtt"

    def say(pitch, device):
        microphone.play(save(tmp_path / f"{pitch}.wav", tones(pitch)), device).wait()

    words = [*COMMAND, "--call", "--output", saved]
    with (
        Events(daemon.client.captions()) as viewer,
        subprocess.Popen(words, env=daemon.environment, stdout=subprocess.PIPE, text=True) as command,
    ):
        try:
            assert viewer.until(state="listening")["device"] == "Monitor of vmic + Monitor of speakers"
            say(400, "speakers")
            viewer.until(type="final", text="400", speaker="Them")
            say(900, "vmic")
            viewer.until(type="final", text="900", speaker="Me")

            dictation = daemon.subscribe()
            daemon.client.command("toggle")
            assert viewer.until(paused=True, type="state")["source"] == "call"
            say(1500, "vmic")
            say(2000, "speakers")
            dictation.until(type="final", text="1500", owner=None)
            viewer.until(type="final", text="2000", speaker="Them")
            daemon.client.command("stop")
            viewer.until(lambda state: "paused" not in state, state="listening")
            say(5000, "vmic")
            viewer.until(type="final", text="5000", speaker="Me")
            assert "captions of the call are running" in daemon.run("--system").stderr
        finally:
            command.send_signal(signal.SIGINT)
        assert command.stdout.read() == "Them: 400\nMe: 900\nThem: 2000\nMe: 5000\n"
    assert viewer.committed == "400 900 2000 5000" and daemon.client.last() == "1500"
    starts = [final["start"] for final in viewer.of("final")]
    assert starts == sorted(starts) and [final["utterance"] for final in viewer.of("final")] == [0, 1, 2, 3]
    assert saved.read_text().splitlines()[3::3] == ["<v Them>400", "<v Me>900", "<v Them>2000", "<v Me>5000"]
    wait_until(lambda: not microphone.recording)


def test_captions_outlive_their_socket_unless_it_owns_them_and_stop_ends_them(start_toned, tmp_path):
    daemon = start_toned("--input", save(tmp_path / "clip.wav", tones(*[400] * 500, each_s=0.1)))
    with Events(daemon.client.captions()) as viewer:
        with Events(daemon.client.captions()) as tab:
            tab.send({"type": "start"})
            tab.until(state="listening")
        wait_until(lambda: daemon.client.status()["subscribers"] == 1)
        assert daemon.client.status()["captions"] == "microphone"
        viewer.send({"type": "start", "source": "system"})
        assert "running already" in viewer.until(code="busy")["message"]
        assert daemon.run("stop").returncode == 0
        viewer.until(state="idle")
        with Events(daemon.client.captions()) as terminal:
            for verb in ("start", "stop", "start", "stop", "start"):
                terminal.send({"type": verb, "owner": "terminal"})
            terminal.until(type="partial", owner="terminal")
        wait_until(lambda: daemon.client.status()["captions"] is None)


def test_the_monitor_is_the_default_outputs_or_a_loopback_device_and_otherwise_is_explained():
    headset = Device("Headset", 1, 48_000, True, source="headset")
    monitors = [Device(f"Monitor of {name}", 2, 48_000, False, source=f"{name}.monitor") for name in ("Headset", "TV")]
    playing = Device("Monitor of Speakers", 2, 48_000, False, source="speakers.monitor", monitors_default=True)
    assert choose_monitor(None, [headset, *monitors, playing]) is playing
    assert choose_monitor("headset", [headset, *monitors, playing]) is monitors[0]
    mac = [Device("MacBook Air Microphone", 1, 48_000, True, 0), Device("BlackHole 2ch", 2, 48_000, False, 1)]
    assert choose_monitor(None, mac) is mac[1]
    with pytest.raises(UserError, match="can be heard only through"):
        choose_monitor(None, mac[:1])


def conversation():
    """The far side talks at length, and is overtaken by a short reply that is finished first."""
    far, near, later = tokens("Hello there. Can you hear me?", 0), tokens("Yes.", 2), tokens("Good <b>.", 60)
    script = [("Them", Partial(0, far[:2], " can")), ("Me", Partial(1, near, "")), ("Me", final(1, near, 2, 4))]
    script += [("Them", Partial(0, (token,), "")) for token in far[2:]] + [("Them", final(0, far, 0, 8))]
    script += [("Me", Partial(2, later, " dra")), ("Me", Partial(2, (Token(" Bye", 90, 91, 1),), ""))]
    return [to_message(event) | {"speaker": speaker} for speaker, event in script]


def test_a_pipe_and_a_terminal_show_turns_in_the_order_in_which_they_began(capsys):
    views = PlainCall(), LiveCall(Console(file=(terminal := io.StringIO()), width=80, height=24))
    for at, message in enumerate(conversation()):
        for view in views:
            view.show(message)
        if at == 2:
            assert "Them: Hello there can\nMe: Yes.\n" in terminal.getvalue().replace("\x1b[K", "")
    views[0].close()
    assert capsys.readouterr().out == "Them: Hello there. Can you hear me?\nMe: Yes.\nMe: Good <b>. Bye\n"


def texts_in(kind, text):
    if kind == "jsonl":
        return [json.loads(line)["text"] for line in text.splitlines()]
    if kind == "txt":
        return [line.partition(": ")[2] for line in text.splitlines()]
    cues = [cue.split("\n") for cue in text.removeprefix("WEBVTT\n\n").split("\n\n")[:-1]]
    assert text.endswith("\n\n") and all("-->" in cue[-2] for cue in cues)
    assert kind == "vtt" or [int(cue[0]) for cue in cues] == list(range(1, len(cues) + 1))
    return [cue[-1].partition(": " if kind == "srt" else ">")[2] for cue in cues]


@pytest.mark.parametrize("kind", ["txt", "jsonl", "srt", "vtt"])
def test_a_saved_transcript_is_valid_and_has_every_word_after_each_message(kind, tmp_path):
    transcript, count = GrowingTranscript(path := tmp_path / "call", kind, "call"), 0
    for message in conversation():
        transcript.show(message)
        count += sum(token["text"].startswith(" ") for token in message.get("tokens", ()))
        assert len(" ".join(texts_in(kind, path.read_text())).split()) == count
    before = path.read_text()
    transcript.close()
    assert path.read_text() == before
    assert texts_in(kind, before)[:3] == ["Hello there.", "Yes.", "Can you hear me?"]
    if kind == "txt":
        assert before.startswith("[00:00:00] Them: Hello there.\n[00:00:02] Me: Yes.\n")
    if kind in ("srt", "vtt"):
        with pytest.raises(UserError, match="choose another name"):
            GrowingTranscript(path, kind, "call")
    else:
        GrowingTranscript(path, kind, "call").show(conversation()[0])
        assert path.read_text().startswith(before) and len(path.read_text()) > len(before)
