"""Typing and pasting under a headless sway, into a real terminal and a real browser."""

import random
import subprocess

import pytest

from parakeet_live.daemon.config.schema import TypingConfig
from tests.daemon_fixtures import wait_until
from tests.desktop.screens import text_area
from tests.support import words

pytest.importorskip("jeepney", reason="needs Linux")

from parakeet_live.daemon.desktop import trail, wayland
from parakeet_live.daemon.desktop.tools import Wtype

TEXT = "-n Größe: 5 € “Ёж” ÉTÉ 日本 😀 $(x); \\t"


def expect(path, text):
    wait_until(lambda: path.stat().st_size >= len(text.encode()), 30)
    assert path.read_bytes().decode() == text


def test_any_text_arrives_in_a_terminal_with_no_locale_set_and_return_only_if_allowed(sway, typing, monkeypatch):
    received = sway.terminal("first")
    monkeypatch.setenv("LC_ALL", "C")
    typing.dictate(TEXT + "\nnext")
    typing.dictate("a\nb", press_return=True)
    expect(received, TEXT + " next a\rb ")


def test_the_toggle_command_dictates_into_the_focused_window(sway, start_daemon, speech):
    received = sway.terminal("first")
    daemon = start_daemon("--desktop", "--input", speech["fox"].path, config='[hotkey]\nfeedback = "none"')
    assert "types through wtype" in str(wait_until(daemon.client.diagnostics))
    events = daemon.subscribe()
    daemon.run("toggle", check=True)
    events.until(state="idle")
    assert words(events.text) == words(speech["fox"].text)
    expect(received, events.text + " ")


def test_typing_stops_when_the_focus_moves(sway, typing):
    other, received = sway.terminal("other"), sway.terminal("first")
    with typing.dictation() as commit:
        commit("here")
        expect(received, "here")
        sway.run("swaymsg", "[app_id=other] focus", check=True)
        commit(" not there")
    assert "focus moved" in typing.failures[0]
    assert other.read_text() == ""


def test_where_no_caret_is_reported_only_a_prompt_erase_in_the_open_dictation_is_followed(sway, typing, monkeypatch):
    received = sway.terminal("first")
    with typing.buffer() as buffer:
        buffer.add("a 20", 0)
        expect(received, "a 20")
        buffer.erase(0, 1)
        buffer.add(" 25", 1)
        expect(received, "a 20\x7f\x7f\x7f 25")
        buffer.end()
        expect(received, "a 20\x7f\x7f\x7f 25 ")
        buffer.erase(0, 1)
    monkeypatch.setattr(trail, "UNSEEN_S", 0.1)
    with typing.buffer() as buffer:
        buffer.add("old", 0)
        expect(received, "a 20\x7f\x7f\x7f 25 old")
        buffer.erase(0, 0)
        buffer.add(" new", 1)
    expect(received, "a 20\x7f\x7f\x7f 25 old new ")
    assert "does not report its cursor" in typing.failures[0] and "may have moved" in typing.failures[1]


def test_chromium_takes_no_mark_for_escape_backspace_or_return(sway, typing):
    # With wtype's own numbering, these marks would fall on the codes of Escape, Backspace, Tab and Return.
    text = ".abcdefghijkl, mnopqrstuvwx?y"
    with text_area("wayland") as expect_in_page:
        wait_until(lambda: b"about:blank" in sway.run("swaymsg", "-t", "get_tree"), 30)
        typing.dictate(text)
        expect_in_page(text + " ")


def test_a_copied_image_survives_pasting(sway, typing):
    received, image = sway.terminal("first"), random.Random(0).randbytes(500_000)
    owner = sway.spawn("wl-copy", "--foreground", "--type", "image/png", stdin=subprocess.PIPE)
    owner.stdin.write(image)
    owner.stdin.close()
    wait_until(lambda: sway.run("wl-paste", "--list-types", stderr=subprocess.DEVNULL), 30)
    with typing.dictation(method="paste", paste_key="ctrl+shift+v") as commit:
        commit(TEXT + " ")
    expect(received, TEXT + " ")
    assert sway.run("wl-paste", "--type", "image/png") == image


def test_the_last_words_wait_for_the_shortcut_to_be_let_go(sway, typing, monkeypatch, tmp_path):
    monkeypatch.setattr(wayland, "INPUT_DEVICES", tmp_path)
    since_stop_s = None
    keyboard = typing.desktop.keyboard(TypingConfig(), lambda: since_stop_s)
    assert keyboard.obstacle() is None
    since_stop_s = 0.1
    assert "modifier" in keyboard.obstacle()
    since_stop_s = 2
    assert keyboard.obstacle() is None


def test_modifiers_are_read_from_the_keyboard_where_that_is_allowed(monkeypatch, tmp_path):
    (tmp_path / "by-path").mkdir()
    (tmp_path / "by-path/usb-0-event-kbd").touch()
    monkeypatch.setattr(wayland, "INPUT_DEVICES", tmp_path)
    keyboard = wayland.WaylandKeyboard(Wtype(), lambda: 0.0, wayland.HeldKeys(), None)
    for code, is_modifier in {30: False, 29: True, 125: True}.items():  # A, left Ctrl, left Super
        monkeypatch.setattr(wayland.fcntl, "ioctl", lambda *_, code=code: (1 << code).to_bytes(96, "little"))
        assert bool(keyboard.obstacle()) == is_modifier
    keyboard.close()
