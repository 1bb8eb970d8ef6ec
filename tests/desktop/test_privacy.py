"""Password fields, screen locks and the focus, with real toolkits on a private screen and a private bus."""

import os
import shutil
import subprocess
import time
from types import SimpleNamespace

import pytest

from parakeet_live.daemon.config.schema import TypingConfig
from tests.daemon import tones
from tests.daemon_fixtures import wait_until
from tests.desktop.dictating import Typing
from tests.desktop.screens import AT_SPI, SYSTEM_PYTHON, Form, PrivateBus, chromium, require
from tests.stand_ins import StandIns


@pytest.fixture
def bus():
    require("dbus-daemon")
    with PrivateBus() as bus:
        yield bus


@pytest.fixture
def join(bus, monkeypatch):
    def join(screen):
        screen.environment = screen.environment | bus.variables
        for name, value in bus.variables.items():
            monkeypatch.setenv(name, value)

    return join


@pytest.fixture
def accessible(bus):
    require(AT_SPI, SYSTEM_PYTHON)
    if subprocess.run([SYSTEM_PYTHON, "-c", "import gi; gi.require_version('Gtk', '3.0')"]).returncode:
        pytest.skip("needs python3-gi and gir1.2-gtk-3.0")
    bus.start_accessibility()


@pytest.fixture
def start(start_daemon, microphone, tmp_path, monkeypatch):
    """A daemon that hears tones as words, on the environment's desktop."""

    programs = StandIns(tmp_path, monkeypatch)  # or the sound of a failure would be heard as a word
    programs.recorder("paplay", f'[ "$1" = /dev/stdin ] || exec {shutil.which("paplay", path=os.defpath)} "$@"')

    def start(config=""):
        settings = {"config": f'{config}\n[hotkey]\nfeedback = "none"', "environment": microphone.environment}
        daemon = start_daemon("--desktop", command=tones.COMMAND, **settings)
        wait_until(daemon.client.diagnostics)
        events = daemon.subscribe()

        def begin(**fields):
            events.send({"type": "start", **fields})
            events.until(state="listening")

        def say(pitch):
            microphone.play(tones.save(tmp_path / "tone.wav", tones.tones(pitch, 0)))
            events.until(lambda _: str(pitch) in events.committed)

        return SimpleNamespace(daemon=daemon, events=events, begin=begin, say=say)

    return start


def focus(x11, *search):
    x11.run("xdotool", "search", "--sync", "--onlyvisible", *search, "windowfocus", "--sync", check=True)


def test_speech_at_a_password_field_is_neither_typed_nor_kept(x11, join, accessible, start):
    join(x11)
    form = Form(x11, "login")
    focus(x11, "--name", "login")
    form.ask("password")  # before the daemon starts, so that no event tells it
    desk = start()
    desk.events.send({"type": "start"})
    desk.events.until(code="password_field")
    assert desk.events.until(state="idle")["cancelled"]

    form.ask("name")
    desk.begin()
    desk.say(400)
    wait_until(lambda: form.ask()["name"] == "400")
    assert "400" in desk.daemon.run("history").stdout
    form.ask("password")
    assert desk.events.until(state="idle")["cancelled"]
    assert form.ask() == {"name": "400", "password": ""}
    assert desk.daemon.run("history").stdout == desk.daemon.run("last").stdout == ""


def test_a_password_field_in_chromium_is_seen_and_forgotten_when_it_goes(x11, join, accessible):
    join(x11)
    typing = Typing()
    with chromium("x11", '<input id="name"><input id="secret" type="password">') as page:
        focus(x11, "--class", "chromium")
        page.click("#name")
        typing.dictate("Sam")
        wait_until(lambda: page.input_value("#name") == "Sam ", 30)
        page.click("#secret")
        wait_until(typing.desktop.in_password_field, 30)
        typing.dictate("hunter")
        assert page.input_value("#secret") == "" and "password field" in typing.failures[0]
    wait_until(lambda: not typing.desktop.in_password_field(), 30)


def locker(source, bus, screen, tmp_path):
    """Gives a function that locks the screen in the source's way."""
    state = {"LockedHint": False, "Active": True, "GetActive": False}
    if source == "i3lock":
        return lambda: screen.spawn(shutil.copy(shutil.which("sleep"), tmp_path / source), "600")
    if source in state:
        bus.serve("org.freedesktop.login1", lambda path, method, interface, name: ("v", ("b", state[name])))
        return lambda: state.update({source: not state[source]})
    bus.serve(source, lambda path, method: ("b", state[method]))
    return lambda: state.update(GetActive=True)


@pytest.mark.parametrize(
    "source", ["LockedHint", "Active", "org.freedesktop.ScreenSaver", "org.gnome.ScreenSaver", "i3lock"]
)
def test_nothing_is_typed_past_a_lock_screen(x11, bus, join, tmp_path, source):
    join(x11)
    field, typing, lock = x11.field(), Typing(), locker(source, bus, x11, tmp_path)
    with typing.dictation() as commit:
        commit("open")
        field.expect("open")
        lock()
        commit(" locked")
    assert field.text == "open" and "screen is locked" in typing.failures[0]


def test_a_lock_ends_a_silent_dictation_and_keeps_its_text(x11, bus, join, start, tmp_path):
    join(x11)
    lock, desk = locker("LockedHint", bus, x11, tmp_path), start('[typing]\nmethod = "off"')
    desk.begin()
    desk.say(400)
    lock()
    desk.events.until(code="screen_locked")
    desk.events.until(state="idle")
    assert desk.daemon.run("last").stdout == "400\n"
    desk.begin(owner="captions", verbatim=True)
    desk.say(500)
    assert desk.daemon.client.status()["state"] == "listening"


@pytest.fixture
def silent_compositor(sway, monkeypatch):
    """sway with its own socket hidden, which leaves what GNOME and KDE offer."""
    monkeypatch.setenv("SWAYSOCK", "")
    return sway


def test_without_the_compositors_help_the_focus_is_followed_through_at_spi(silent_compositor, join, accessible):
    sway = silent_compositor
    join(sway)
    typing = Typing()
    form = Form(sway, "first")
    wait_until(lambda: typing.desktop.focus.describe().title == "first", 30)
    assert typing.desktop.focus.describe().names == ("form.py",)
    with typing.dictation() as commit:
        commit("here")
        wait_until(lambda: form.ask()["name"] == "here", 30)
        other = sway.terminal("other")  # which says nothing of itself
        wait_until(lambda: typing.desktop.focus.window() is None, 30)
        commit(" not there")
    assert other.read_text() == "" and "focus moved" in typing.failures[0]


@pytest.mark.parametrize("field", ["<textarea id=it></textarea>", "<div id=it contenteditable><p>Hi:</p></div>"])
@pytest.mark.parametrize("key", ["ArrowLeft", "Control+a"])
def test_on_wayland_the_caret_says_whether_text_may_be_erased(sway, join, accessible, field, key):
    join(sway)
    typing = Typing()
    with chromium("wayland", field) as page:
        page.click("#it")
        page.keyboard.press("End")
        keyboard = typing.desktop.keyboard(TypingConfig(), lambda: None)
        wait_until(lambda: keyboard.cursor(0), 30)
        text = lambda: page.eval_on_selector("#it", "it => it.value ?? it.textContent.slice(3)").replace("\xa0", " ")  # noqa: E731
        with typing.buffer() as buffer:
            buffer.add("One, two. Three.", 0)
            buffer.end()
            wait_until(lambda: text() == "One, two. Three. ", 30)
            buffer.erase(0, 9)
            wait_until(lambda: text() == "One, two. ", 30)
            before = keyboard.cursor(0)
            page.keyboard.press(key)
            wait_until(lambda: keyboard.cursor(0) != before, 30)
            buffer.erase(0, 0)
        assert text() == "One, two. " and "cursor may have moved" in typing.failures[0]


def test_where_the_focus_cannot_be_seen_only_a_deliberate_stop_types(silent_compositor, start):
    received, desk = silent_compositor.terminal("first"), start()
    desk.begin()
    desk.say(400)
    time.sleep(0.5)
    assert received.read_text() == ""
    desk.daemon.client.command("stop")
    wait_until(lambda: received.read_text() == "400 ", 30)

    desk.begin()
    desk.say(500)
    (desk.daemon.home / "config.toml").write_text('time_limit_s = 1\n[hotkey]\nfeedback = "none"')
    assert "ended by itself" in desk.events.until(code="typing_failed")["message"]
    assert (received.read_text(), desk.daemon.run("last").stdout) == ("400 ", "500\n")
