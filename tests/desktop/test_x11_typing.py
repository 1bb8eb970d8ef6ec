"""Typing and pasting into a real text field on a real X server."""

import itertools
import random
import subprocess
import time

import pytest

from parakeet_live.daemon.desktop import typist
from tests.daemon_fixtures import wait_until
from tests.desktop.screens import text_area

TEXT = "Quiz, may we? Größe: 5 € “Ёж” ÉTÉ été Łódź 日本 @{a_b}; $(x) -n"


@pytest.mark.parametrize("layout", [["us"], ["fr"], ["de", "neo"], ["us", "dvorak"], ["ru"]], ids=" ".join)
def test_any_text_arrives_under_any_layout_which_is_left_as_it_was(x11, typing, layout):
    x11.run("setxkbmap", *layout, check=True)
    field = x11.field()
    before = x11.run("xmodmap", "-pke")
    typing.dictate(TEXT)
    field.expect(TEXT + " ")
    assert x11.run("xmodmap", "-pke").count(b"=\n") == before.count(b"=\n")
    assert not typing.failures


def test_the_second_of_two_layouts_can_be_the_active_one(x11, typing):
    x11.run("setxkbmap", "us,ru", "-option", "grp:caps_toggle", check=True)
    field, keyboard = x11.field(), x11.keyboard()
    keyboard.tap("caps")
    keyboard.tap("d")
    typing.dictate("Привет, Sam.")
    field.expect("вПривет, Sam. ")


def test_chromium_gets_more_foreign_letters_than_there_are_spare_keys(x11, typing):
    text = "Съешь же ещё этих мягких французских булок 😀!"
    with text_area("x11") as expect:
        x11.run("xdotool", "search", "--sync", "--onlyvisible", "--class", "chromium", "windowfocus", "--sync")
        typing.dictate(text)
        expect(text + " ")


def test_caps_lock_changes_nothing_and_stays_on(x11, typing):
    field, keyboard = x11.field(), x11.keyboard()
    keyboard.tap("caps")
    typing.dictate("Café au lait")
    keyboard.tap("d")
    field.expect("Café au lait D")


def test_xdotool_can_be_chosen(x11, typing):
    field = x11.field()
    typing.dictate("--help, $(me)", tool="xdotool")
    field.expect("--help, $(me) ")


def test_one_space_separates_dictations_and_none_comes_before_a_comma_or_after_a_line_break(x11, typing):
    field = x11.field()
    typing.dictate(" Open it.")
    with typing.dictation(press_return=True) as commit:
        for text in (" Close it", ",", " now.", "\n", " Next.\n"):
            commit(text)
    typing.dictate(" Last.")
    field.expect("Open it. Close it, now.\nNext.\nLast. ")


@pytest.mark.parametrize("method", ["type", "paste"])
def test_return_and_other_control_keys_are_never_pressed_by_default(x11, typing, method):
    field = x11.field()
    typing.dictate("rm x\n\nb\r\nc\td\b\x1b\x7f\u2028e", method=method, restore_clipboard_ms=50)
    field.expect("rm x b c d e ")
    assert not {"Return", "Tab", "BackSpace", "Escape", "Delete"} & set(field.ask()["keys"])


def test_a_modifier_that_goes_down_between_two_letters_makes_no_shortcut_of_the_rest(x11, typing, monkeypatch):
    from parakeet_live.daemon.desktop.x11.keyboard import X11Keyboard

    field, keyboard, tap, taps = x11.field(), x11.keyboard(), X11Keyboard._tap, itertools.count(1)

    def tap_and_reach_for_ctrl(self, *keycodes):
        tap(self, *keycodes)
        if next(taps) == 3:
            self._x.sync()
            keyboard.down("ctrl")

    monkeypatch.setattr(X11Keyboard, "_tap", tap_and_reach_for_ctrl)
    with typing.dictation() as commit:
        commit("one hand")
        wait_until(lambda: typing.holds)
        assert field.text == "one"
        keyboard.up("ctrl")
    field.expect("one hand ")


def test_typing_waits_for_modifiers_that_are_let_go_slowly(x11, typing):
    field, keyboard = x11.field(), x11.keyboard()
    keyboard.down("super", "ctrl")
    with typing.dictation() as commit:
        commit("wait")
        time.sleep(0.2)
        keyboard.up("ctrl")
        time.sleep(0.2)
        assert field.ask()["keys"] == ["Super_L", "Control_L"]
        keyboard.up("super")
    field.expect("wait ")


@pytest.mark.parametrize("cause", ["modifier", "password prompt"])
def test_typing_gives_up_and_says_where_the_text_is(x11, typing, monkeypatch, cause):
    monkeypatch.setattr(typist, "PATIENCE_S", 0.2)
    field = x11.field()
    x11.keyboard().down("ctrl") if cause == "modifier" else field.ask("lock")
    typing.dictate("secret")
    assert "s" not in field.ask()["keys"]
    [failure] = typing.failures
    assert cause in failure and "parakeet-live last" in failure and "secret" not in failure


def test_a_buffer_is_not_typed_further_once_the_focus_has_moved(x11, typing):
    other, field = x11.field(), x11.field()
    with typing.dictation() as commit:
        commit("here")
        field.expect("here")
        other.ask("focus")
        commit(" not there")
        wait_until(lambda: typing.failures)
        field.ask("focus")
        commit(" nor here")
    assert (field.text, other.text) == ("here", "")
    assert "focus moved" in typing.failures[0]


def test_moving_on_after_the_last_word_is_no_failure(x11, typing):
    other, field = x11.field(), x11.field()
    with typing.dictation() as commit:
        commit("done")
        field.expect("done")
        other.ask("focus")
    assert (typing.failures, other.text) == ([], "")


def test_the_first_key_can_be_delayed(x11, typing):
    field, began = x11.field(), time.monotonic()
    typing.dictate("a", delay_ms=400)
    field.expect("a ")
    assert field.ask()["changed_at"] >= began + 0.4


def copy(x11, content, kind="UTF8_STRING"):
    command = ("xclip", "-quiet", "-selection", "clipboard", "-target", kind)
    owner = x11.spawn(*command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL)
    owner.stdin.write(content)
    owner.stdin.close()
    wait_until(lambda: clipboard(x11, kind) == content)


def clipboard(x11, kind="UTF8_STRING"):
    return x11.run("xclip", "-out", "-selection", "clipboard", "-target", kind, stderr=subprocess.DEVNULL)


@pytest.mark.parametrize("layout", [["us"], ["us", "dvorak"]], ids=" ".join)
def test_a_large_copied_image_survives_pasting(x11, typing, layout):
    x11.run("setxkbmap", *layout, check=True)
    field, image = x11.field(), random.Random(0).randbytes(3_000_000)
    copy(x11, image, "image/png")
    with typing.dictation(method="paste", restore_clipboard_ms=100) as commit:
        commit(TEXT)
        field.expect(TEXT)
        commit(" more")
    field.expect(TEXT + " more ")
    assert clipboard(x11, "image/png") == image
    assert clipboard(x11, "TARGETS").split() == [b"TARGETS", b"image/png"]


def test_every_type_is_restored_and_the_paste_is_marked_for_clipboard_managers(x11, typing):
    field = x11.field()
    field.ask("copy")
    kinds = ("UTF8_STRING", "STRING", "text/html")
    before = [clipboard(x11, kind) for kind in kinds]
    with typing.desktop.lend_clipboard("dictated", 0):
        assert clipboard(x11, "x-kde-passwordManagerHint") == b"secret"
        assert clipboard(x11) == b"dictated"
    assert [clipboard(x11, kind) for kind in kinds] == before == [b"plain", b"plain", b"<b>rich</b>"]


def test_what_the_user_copies_meanwhile_is_kept(x11, typing):
    copy(x11, b"old")
    with typing.desktop.lend_clipboard("dictated", 0):
        copy(x11, b"new")
    assert clipboard(x11) == b"new"


def test_an_application_that_pastes_late_still_gets_the_dictation(x11, typing):
    field = x11.field()
    copy(x11, b"old")
    with typing.dictation(method="paste", restore_clipboard_ms=100) as commit:
        commit("a")
        field.expect("a")
        field.ask("stall")
        commit(" late")
    field.expect("a late ")
    assert clipboard(x11) == b"old"


def test_a_paste_that_nothing_takes_is_reported(x11, typing, monkeypatch):
    monkeypatch.setattr("parakeet_live.daemon.desktop.x11.clipboard.ANSWER_S", 0.2)
    x11.field()
    typing.dictate("text", method="paste", paste_key="ctrl+f9", restore_clipboard_ms=0, delay_ms=100)  # after its end
    assert "did not paste" in typing.failures[0]
    assert clipboard(x11) == b""
