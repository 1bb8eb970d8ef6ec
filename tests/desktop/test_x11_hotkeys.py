"""The hotkey on a real X server, with the typist at work while it is held."""

import itertools
import threading
import time
from contextlib import closing

import pytest

from parakeet_live.daemon.config.hotkeys import HotkeyConfig
from parakeet_live.daemon.desktop import bindings as bindings_module
from parakeet_live.daemon.desktop import lone_key
from parakeet_live.daemon.desktop.bindings import HOLD_S, Bindings
from parakeet_live.daemon.desktop.lone_key import ALONE_S
from tests.daemon_fixtures import wait_until
from tests.desktop.screens import HOTKEY, UNDO_KEY, XtestKeyboard

TAP = ["toggle", "hold", "release"]


class Listening:
    def __init__(self, desktop):
        self.commands, self.failures = [], []
        self.config, self.dictating, self.turns = HotkeyConfig(), False, 0
        self.bindings = Bindings(desktop, self.commands.append, self.failures.append)
        self.done, self.awake = threading.Event(), threading.Lock()
        self.thread = threading.Thread(target=self.run)
        self.thread.start()
        self.settle()

    def run(self):
        with closing(self.bindings):
            while not self.done.wait(0.001):
                with self.awake:
                    self.bindings.run_once(self.config, self.dictating, 0.01)
                self.turns += 1

    def settle(self):
        goal = self.turns + 3
        wait_until(lambda: self.turns >= goal)
        return self.commands

    def close(self):
        self.done.set()
        self.thread.join()


@pytest.fixture
def hotkey(x11, typing):
    with closing(Listening(typing.desktop)) as listening:
        yield listening


@pytest.mark.parametrize("device", ["physical", "xtest"])
def test_words_are_typed_while_the_key_and_its_modifiers_are_down(x11, typing, hotkey, device):
    x11.run("xset", "r", "rate", "100", "50")
    field, keyboard = x11.field(), x11.keyboard() if device == "physical" else XtestKeyboard(x11)
    keyboard.down(*HOTKEY)
    wait_until(lambda: hotkey.commands)
    with typing.dictation() as commit:
        commit("Two words")
        field.expect("Two words")
        time.sleep(HOLD_S)  # long enough for auto-repeat
        commit(" and three more.")
        field.expect("Two words and three more.")
        assert hotkey.settle() == ["toggle", "hold"]
        keyboard.up(*reversed(HOTKEY))
        wait_until(lambda: len(hotkey.commands) > 2, 30)
    keyboard.down("d")
    keyboard.up("d")  # no modifier is stuck
    wait_until(lambda: field.text.startswith("Two words and three more. d"), 30)
    assert hotkey.settle() == ["toggle", "hold", "stop"]


@pytest.mark.parametrize("tool", ["auto", "xdotool"])
def test_the_undo_key_works_during_a_hold_and_its_letter_is_still_typed(x11, typing, hotkey, tool):
    field, keyboard = x11.field(), x11.keyboard()
    keyboard.down(*HOTKEY)
    wait_until(lambda: hotkey.commands)
    with typing.buffer(tool=tool) as buffer:
        buffer.add("A lazy Zoe", 0)
        field.expect("A lazy Zoe")
        keyboard.tap("z")
        assert hotkey.settle() == ["toggle", "hold", "undo"]
        buffer.erase(0, 6)
        field.expect("A lazy")
        time.sleep(HOLD_S)
        keyboard.up(*reversed(HOTKEY))
        assert hotkey.settle() == ["toggle", "hold", "undo", "stop"]
    keyboard.tap("z")
    field.expect("A lazy z")


def test_the_undo_key_can_be_pressed_again_and_again_after_a_dictation(x11, typing, hotkey):
    x11.run("xset", "r", "rate", "100", "50")
    field, keyboard = x11.field(), x11.keyboard()
    with typing.buffer() as buffer:
        buffer.add("One. Two. Three.", 0)
        field.expect("One. Two. Three.")
        keyboard.tap(*HOTKEY)
        buffer.end()
        field.expect("One. Two. Three. ")
        keyboard.down(*UNDO_KEY[:2])
        for keep in (9, 4):
            keyboard.down("z")
            hotkey.settle()
            buffer.erase(0, keep)
            time.sleep(0.3)
            keyboard.up("z")
        keyboard.up(*UNDO_KEY[:2])
        field.expect("One. ")
    assert (hotkey.settle(), typing.failures) == ([*TAP, "undo", "undo"], [])


def test_any_order_of_release_stops_once(x11, hotkey):
    keyboard = x11.keyboard()
    for order in itertools.permutations(HOTKEY):
        hotkey.commands.clear()
        keyboard.down(*HOTKEY)
        time.sleep(HOLD_S + 0.02)
        keyboard.up(*order)
        wait_until(lambda: len(hotkey.commands) > 2, 30)
        assert hotkey.settle() == ["toggle", "hold", "stop"]


def test_taps_toggle_even_if_the_daemon_is_busy_and_caps_lock_is_on(x11, hotkey):
    keyboard = x11.keyboard()
    keyboard.tap("caps")
    with hotkey.awake:
        keyboard.tap(*HOTKEY)
        time.sleep(HOLD_S)
        keyboard.tap(*HOTKEY)
    assert hotkey.settle() == TAP * 2


def test_auto_repeat_that_queued_up_is_one_hold(x11, hotkey):
    x11.run("xset", "r", "rate", "100", "50")
    keyboard = x11.keyboard()
    with hotkey.awake:
        keyboard.down(*HOTKEY)
        time.sleep(HOLD_S + 0.2)
        keyboard.up(*reversed(HOTKEY))
    assert hotkey.settle() == ["toggle", "hold", "stop"]


def test_escape_cancels_during_a_hold_and_otherwise_belongs_to_the_application(x11, hotkey):
    field, keyboard = x11.field(), x11.keyboard()
    keyboard.tap("escape")
    keyboard.down(*HOTKEY)
    hotkey.dictating = True
    hotkey.settle()
    keyboard.tap("escape")
    assert hotkey.settle() == ["toggle", "hold", "cancel"]
    hotkey.dictating = False
    hotkey.settle()
    keyboard.up(*HOTKEY)
    keyboard.tap("escape")
    wait_until(lambda: field.ask()["keys"].count("Escape") == 2, 30)
    keyboard.tap(*HOTKEY)
    assert hotkey.settle()[-3:] == TAP


def test_a_letter_follows_the_layout_and_the_config(x11, hotkey):
    keyboard = x11.keyboard()
    hotkey.config = HotkeyConfig(key="super+e")
    hotkey.settle()
    keyboard.tap(*HOTKEY)
    keyboard.tap("super", "d")
    assert hotkey.settle() == []
    x11.run("setxkbmap", "us", "dvorak", check=True)  # where QWERTY has D
    hotkey.settle()
    keyboard.tap("super", "d")
    assert hotkey.settle() == TAP


@pytest.fixture
def alt_gr(x11, hotkey):
    """Right Alt is the talk key, on a German keyboard."""
    x11.run("setxkbmap", "de", check=True)
    hotkey.config = HotkeyConfig(key="Right_Alt")
    hotkey.settle()
    return hotkey


@pytest.mark.parametrize(("device", "tool"), [("physical", "auto"), ("physical", "xdotool"), ("xtest", "auto")])
def test_a_lone_modifier_is_held_while_words_are_typed(x11, typing, alt_gr, device, tool):
    field, keyboard = x11.field(), x11.keyboard() if device == "physical" else XtestKeyboard(x11)
    keyboard.down("right alt")
    wait_until(lambda: alt_gr.commands)
    with typing.dictation(tool=tool) as commit:
        commit("Seven Meter")
        field.expect("Seven Meter")
        commit(" for 5 €")
        field.expect("Seven Meter for 5 €")
        time.sleep(HOLD_S - ALONE_S)
        assert alt_gr.settle() == ["toggle", "hold"]
        keyboard.up("right alt")
    assert alt_gr.settle() == ["toggle", "hold", "stop"]
    x11.keyboard().tap("e")
    field.expect("Seven Meter for 5 € e")


def test_a_lone_modifier_keeps_its_characters_and_chords_and_a_tap_latches(x11, alt_gr):
    field, keyboard = x11.field(), x11.keyboard()
    with alt_gr.awake:  # however late the daemon is
        keyboard.down("right alt", "e")
        keyboard.up("e")
        time.sleep(ALONE_S)
    alt_gr.settle()
    keyboard.up("right alt")
    with alt_gr.awake:
        keyboard.tap("shift", "right alt")
        keyboard.tap("right alt", "ctrl")
        keyboard.tap("alt")
        keyboard.down("right alt")
        x11.run("xdotool", "click", "4")
        keyboard.up("right alt")
    field.expect("€")
    assert alt_gr.settle() == []
    keyboard.tap("right alt")
    assert alt_gr.settle() == TAP


def test_a_slow_chord_keeps_its_character_and_cancels_only_what_it_began(x11, alt_gr, monkeypatch):
    monkeypatch.setattr(lone_key, "SLOW_CHORD_S", 60)
    field, keyboard = x11.field(), x11.keyboard()
    for alt_gr.dictating, key, ending in [(False, "e", "cancel"), (True, "e", "release"), (True, "escape", "cancel")]:
        alt_gr.settle().clear()
        keyboard.down("right alt")
        wait_until(lambda: alt_gr.commands)
        keyboard.tap(key)
        keyboard.up("right alt")
        assert alt_gr.settle()[-1] == ending
    field.expect("€€")


def test_a_key_that_is_taken_is_reported_once_and_had_when_it_is_free(x11, typing, hotkey, monkeypatch):
    monkeypatch.setattr(bindings_module, "RETRY_S", 0)
    with closing(Listening(typing.desktop)) as second:
        assert second.failures == [
            "the talk key does not work: another application already uses ctrl+alt+space",
            "the undo key does not work: another application already uses ctrl+alt+z",
        ]
        assert second.bindings.check.result == "problem"
        hotkey.close()
        wait_until(lambda: second.bindings.check.result == "ok")
        x11.keyboard().tap(*HOTKEY)
        assert second.settle() == TAP


def test_losing_the_display_stops_the_dictation_and_is_reported(x11, hotkey):
    x11.server.terminate()
    wait_until(lambda: hotkey.failures)
    assert hotkey.commands == ["stop"]
    assert "cannot open the X display" in hotkey.failures[0]
