"""The indicator on a real X server and a real compositor, judged by their pixels, and the tray item and status line."""

import json
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest

from parakeet_live.daemon.desktop.indicator.scene import DARK, LIGHT, lay_out
from parakeet_live.daemon.desktop.indicator.view import View
from tests.daemon import tones
from tests.daemon_fixtures import COMMAND, PATIENCE_S, Daemon, wait_until
from tests.desktop.dictating import Typing
from tests.desktop.screens import PrivateBus, require
from tests.indicator.showing import level, on_linux, partial, shows, state, sway_screenshot, x11_screenshot

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")

WORDS = View("listening", committed="Καλημέρα Ґудзик <b>&", draft=" ősz")
SAYING = (state("listening"), partial(" " + WORDS.committed, WORDS.draft))


@pytest.fixture
def bus(monkeypatch):
    require("dbus-daemon")
    with PrivateBus() as bus:
        monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", bus.address)
        yield bus


@pytest.mark.parametrize("scale", [1, 1.25, 2])
def test_painting_only_what_changed_gives_the_same_pixels_as_painting_all(scale):
    from parakeet_live.daemon.desktop.indicator.canvas import Canvas

    random, kept, pictures = np.random.default_rng(0), Canvas(scale), set()
    for _ in range(25):
        words = random.choice(["", "Ģiljotīna jų", "Ἄλφα ÅÉŐ " * 20, "Щ"], 2)
        view = View(str(random.choice(["listening", "held"])), "", False, random.random(), *map(str, words))
        fresh = Canvas(scale)
        for canvas in (kept, fresh):
            canvas.paint(lay_out(view, DARK, canvas.measure))
        assert np.array_equal(kept.pixels, fresh.pixels)
        pictures.add(kept.pixels.tobytes())
    assert len(pictures) > 20


def test_on_x11_it_follows_the_words_and_takes_neither_the_focus_nor_a_click(x11):
    from Xlib import display

    field, send = x11.field(), on_linux(position="top")
    empty = x11_screenshot(x11)[60:140, 600:]
    send(state("listening"))
    wait_until(lambda: shows(x11_screenshot(x11), View("listening"), DARK, at_top=True), 30)
    send(*SAYING)
    wait_until(lambda: shows(x11_screenshot(x11), WORDS, DARK, at_top=True), 30)
    x11.run("xdotool", "type", "still mine")
    field.expect("still mine")
    x11.run("xdotool", "mousemove", "--sync", "650", "100")
    with closing(display.Display()) as connection:
        assert connection.screen().root.query_pointer().child == 0
    send(state("idle"))
    wait_until(lambda: np.array_equal(x11_screenshot(x11)[60:140, 600:], empty), 30)


def test_on_x11_it_follows_the_desktops_scale_and_theme(x11, bus):
    bus.serve("org.freedesktop.portal.Desktop", lambda *call: ("v", ("v", ("u", 2))))
    x11.run("xrdb", "-nocpp", "-merge", input=b"Xft.dpi: 192\n")
    on_linux()(state("listening"), level(-15))
    wait_until(lambda: shows(x11_screenshot(x11), View("listening", level=1), LIGHT, 2), 30)


def test_a_prompt_that_has_the_keyboard_hides_the_words_and_the_typist_says_why_it_waits(x11):
    prompt, send, typing = x11.field(), on_linux(), Typing()
    prompt.ask("lock")
    send(*SAYING)
    hidden = View("listening", "words are hidden, in case they are a password")
    wait_until(lambda: shows(x11_screenshot(x11), hidden, DARK), 30)
    with typing.dictation() as commit:
        commit("Held")
        wait_until(lambda: typing.holds, 30)
        prompt.ask("unlock")
    assert [event["held"] for event in typing.holds] == [
        "a password prompt, a screen lock or a menu has the keyboard",
        None,
    ]


@pytest.mark.parametrize("scale", [1, 2])
def test_on_sway_it_floats_above_a_terminal_that_keeps_the_focus(sway, scale):
    require("grim")
    sway.run("swaymsg", "output", "*", "scale", str(scale))
    typed, send = sway.terminal("terminal"), on_linux(theme="light")
    send(state("listening"))
    wait_until(lambda: shows(sway_screenshot(sway), View("listening"), LIGHT, scale), 30)
    send(*SAYING)
    wait_until(lambda: shows(sway_screenshot(sway), WORDS, LIGHT, scale), 30)
    sway.run("wtype", "mine")
    wait_until(lambda: typed.read_text() == "mine", 30)
    send(state("idle"))
    wait_until(lambda: not shows(sway_screenshot(sway), WORDS, LIGHT, scale), 30)


def test_the_daemon_shows_a_dictation_on_the_screen_in_the_tray_and_on_a_status_line(x11, bus, tmp_path):
    from parakeet_live.daemon.desktop.bus import PROPERTIES, Bus
    from parakeet_live.daemon.desktop.indicator.tray import ITEM, MENU, WATCHER

    config = '[hotkey]\nfeedback = "none"\n[typing]\nmethod = "off"'
    hum = tones.save(tmp_path / "hum.wav", tones.tones(400, each_s=PATIENCE_S))
    daemon = Daemon("--desktop", "--input", hum, command=tones.COMMAND, config=config)
    x11.environment = daemon.environment
    bar = x11.spawn(*COMMAND, "bar", "--json", stdout=subprocess.PIPE, text=True)
    statuses = map(json.loads, bar.stdout)
    assert next(statuses)["alt"] == "stopped"
    with daemon, closing(Bus(bus.address)) as host:
        assert next(statuses) == {"text": "", "alt": "idle", "tooltip": "Microphone off", "class": ["idle"]}
        items = []
        bus.serve(WATCHER, lambda path, method, name: items.append(name) or ("s", ""))  # a bar that starts late
        name = wait_until(lambda: items, 30)[0]

        def item():
            return wait_until(lambda: host.ask(name, ITEM.object_path, f"{PROPERTIES}.GetAll", "s", ITEM.interface), 30)

        idle, events = item(), daemon.subscribe()
        host.ask(name, ITEM.object_path, f"{ITEM.interface}.Activate", "ii", 0, 0)
        events.until(state="listening")
        wait_until(lambda: shows(x11_screenshot(x11), View("listening", draft="Hum"), DARK, only_words=True))
        wait_until(lambda: item()["ToolTip"][1][2].startswith("Parakeet Live – Listening"))
        assert item()["IconPixmap"] != idle["IconPixmap"]
        host.ask(name, MENU.object_path, f"{MENU.interface}.Event", "isvu", 2, "clicked", ("s", ""), 0)
        assert events.until(state="idle")["cancelled"]
        wait_until(lambda: not x11_screenshot(x11).any(), 30)
        events.send({"type": "start", "verbatim": True})
        wait_until(lambda: item()["ToolTip"][1][2] == "Parakeet Live – Captions", 30)
    said = list(iter(lambda: next(statuses)["tooltip"], "The daemon is not running"))
    assert {"Listening", "Microphone off", "Captions"} <= set(said) and "hum" not in str(said).lower()
