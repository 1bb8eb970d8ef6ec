"""The whole path: hotkey, virtual microphone, real model, and a text field on a virtual X server."""

import json
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from tests.daemon_fixtures import Daemon, VirtualMicrophone, wait_until
from tests.desktop.screens import HOTKEY, NO_DESKTOP, XScreen, require
from tests.stand_ins import StandIns
from tests.support import words


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    require("Xvfb", "xdotool", "pulseaudio", "paplay")
    with ExitStack() as stack:
        screen, microphone = stack.enter_context(XScreen()), stack.enter_context(VirtualMicrophone())
        programs = StandIns(tmp_path_factory.mktemp("programs"), stack.enter_context(pytest.MonkeyPatch.context()))
        programs.recorder("notify-send")
        daemon = stack.enter_context(Daemon("--desktop", environment=screen.environment | microphone.environment))
        wait_until(daemon.client.diagnostics)
        parts = {"daemon": daemon, "screen": screen, "microphone": microphone, "keyboard": screen.keyboard()}
        yield SimpleNamespace(**parts, notifications=lambda: [call[-1] for call in programs.calls("notify-send")])


@pytest.fixture
def desk(running):
    with running.daemon.subscribe() as events:
        yield SimpleNamespace(**vars(running), events=events, field=running.screen.field())
    running.keyboard.up(*HOTKEY)
    running.daemon.client.command("cancel")
    (running.daemon.home / "config.toml").unlink(missing_ok=True)


def tap(desk, state):
    desk.keyboard.tap(*HOTKEY)
    desk.events.until(state=state)


def say(desk, clip):
    tap(desk, "listening")
    desk.microphone.play(clip.path).wait()
    tap(desk, "idle")


def test_words_appear_while_the_key_is_held_and_the_speech_goes_on(desk, speech):
    assert not desk.microphone.recording
    desk.keyboard.down(*HOTKEY)
    desk.events.until(state="listening")
    # On a loaded machine the words lag, so the person keeps talking until they show.
    said = []
    while not desk.field.text or not said:
        player = desk.microphone.play(speech["meeting"].path)
        said += words(speech["meeting"].text)
        wait_until(lambda player=player: desk.field.text or player.poll() is not None)
        assert len(said) < 200
    assert len(words(desk.field.text)) < len(said)
    player.wait()
    assert desk.daemon.client.status()["state"] == "listening"
    desk.keyboard.up(*reversed(HOTKEY))
    desk.events.until(state="idle")
    desk.field.expect(desk.events.text + " ")
    assert words(desk.field.text) == said
    assert desk.daemon.run("last").stdout == desk.events.text + "\n"
    wait_until(lambda: not desk.microphone.recording)
    assert "Thursday" not in desk.daemon.log + "".join(desk.notifications())


def test_dictation_resumes_after_the_sound_server_is_killed(desk, speech):
    tap(desk, "listening")
    desk.microphone.play(speech["fox"].path).wait()
    desk.events.until(type="final")
    desk.microphone.kill()
    desk.events.until(code="microphone_lost")
    desk.microphone.start()
    desk.events.until(state="listening")
    desk.microphone.play(speech["weather"].path).wait()
    tap(desk, "idle")
    desk.field.expect(desk.events.text + " ")
    assert words(desk.field.text) == words(f"{speech['fox'].text} {speech['weather'].text}")
    wait_until(lambda: any("trying to reopen" in text for text in desk.notifications()))


def test_an_editors_dictation_is_not_typed_and_a_saved_replacement_is(desk, speech):
    desk.events.send({"type": "start", "owner": "editor"})
    desk.events.until(state="listening")
    desk.microphone.play(speech["weather"].path).wait()
    tap(desk, "idle")
    assert "windy" in desk.events.text
    (desk.daemon.home / "config.toml").write_text('[text.replacements]\n"brown fox" = "Füchsin"', "utf-8")
    say(desk, speech["fox"])
    wait_until(lambda: "dog" in desk.field.text)
    assert words(desk.field.text) == words("The quick Füchsin jumps over the lazy dog")


def test_when_typing_fails_the_user_is_told_and_last_has_the_text_with_the_history_off(desk, speech):
    (desk.daemon.home / "config.toml").write_text("[history]\nkeep = 0")
    desk.daemon.run("history", "--clear")
    tap(desk, "listening")
    player = desk.microphone.play(speech["long"].path)
    wait_until(lambda: desk.field.text)
    desk.screen.field()
    desk.events.until(code="not_typed")
    player.terminate()
    tap(desk, "idle")
    wait_until(lambda: any("focus moved" in text for text in desk.notifications()))
    assert words(desk.daemon.run("last").stdout) == words(desk.events.text)
    assert len(words(desk.events.text)) > len(words(desk.field.text))
    assert desk.daemon.run("history").stdout == ""


def test_escape_cancels(desk):
    tap(desk, "listening")
    wait_until(lambda: desk.keyboard.tap("escape") or desk.daemon.client.status()["state"] == "idle")
    assert desk.events.until(state="idle")["cancelled"]


def test_the_start_is_audible(desk):
    tap(desk, "listening")  # the virtual speaker feeds the virtual microphone
    desk.events.until(lambda event: event["dbfs"] > -40, type="level")
    tap(desk, "idle")
    assert desk.events.text == ""


def report(daemon):
    result = daemon.run("doctor")
    return result.returncode, {line[8:21].strip(): (line[:8].strip(), line[21:]) for line in result.stdout.splitlines()}


def test_doctor_asks_the_daemon(desk, speech):
    (desk.daemon.home / "config.toml").write_text('[hotkey]\nfeedback = "none"\nkey = "super+d"')
    wait_until(lambda: "super+d" in json.dumps(desk.daemon.client.diagnostics()))
    status, checks = report(desk.daemon)
    assert status == 1 and "only silence" in checks["microphone"][1]
    player = desk.microphone.play(speech["long"].path)
    status, checks = report(desk.daemon)
    player.terminate()
    assert [checks[name][0] for name in ("config", "model", "microphone", "hotkey", "typing")] == ["ok"] * 5
    assert desk.field.text == ""


def test_doctor_with_no_daemon_names_each_problem(microphone, tmp_path):
    idle = Daemon(home=tmp_path, config='model = "./nothing"', environment=NO_DESKTOP | microphone.environment)
    status, checks = report(idle)
    assert status == 1
    assert "no model at" in checks["model"][1] and "only silence" in checks["microphone"][1]
    assert checks["desktop"][0] == "note"
