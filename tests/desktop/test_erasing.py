"""Taking typed text back, in real text fields on a real X server."""

import random
import threading
from pathlib import Path

import pytest

from parakeet_live.daemon.desktop.buffer import Destination, TypingBuffer
from tests.daemon_fixtures import wait_until
from tests.desktop.screens import chromium


@pytest.mark.parametrize("seed", range(200))
def test_the_screen_ends_as_the_finals_do_however_far_the_typist_lags(seed):
    chance, buffer, screen, said = random.Random(seed), TypingBuffer(Destination(1), pytest.fail), "", {}

    def work(steps):
        nonlocal screen
        for _ in range(steps):
            screen = screen.removesuffix(surplus := buffer.surplus)
            buffer.take_surplus(len(surplus))
            screen += buffer.take(chance.randint(1, 9))

    for utterance in range(12):
        if utterance < 9:
            tokens = chance.choices([" one", " 😀", ".", "\n", "s", " a b"], k=chance.randint(1, 4))
            said[utterance] = "".join(tokens)
            for token in tokens:
                buffer.add(token, utterance)
        elif utterance == 9:
            buffer.end()
        work(chance.randint(0, 3))
        if said and chance.random() < 0.4:
            last = chance.choice(list(said)[-3:])
            keep = chance.randint(0, length := len(said[last].lstrip(" ")))
            said = {number: text for number, text in said.items() if number <= last}
            said[last] = said[last][: len(said[last]) - length + keep] if keep else ""
            buffer.erase(last, keep)
    work(200)
    assert screen == "".join(f"{word} " for word in "".join(said.values()).split())


@pytest.mark.parametrize(
    "settings", [{}, {"tool": "xdotool"}, {"method": "paste", "restore_clipboard_ms": 50}], ids=str
)
def test_only_the_dictations_own_text_is_erased_during_it_and_after_it(x11, typing, settings):
    field, long = x11.field(), " and on" * 10
    x11.keyboard().tap("d")
    with typing.buffer(**settings) as buffer:
        buffer.add(" One.\nOn Tuesday", 0)
        buffer.add(long, 1)
        field.expect(f"dOne. On Tuesday{long}")
        buffer.erase(0, 7)
        buffer.add(" Friday.", 2)
        buffer.end()
        field.expect("dOne. On Friday. ")
        buffer.erase(0, 4)
        field.expect("dOne. ")
        buffer.erase(0, 0)
    field.expect("d")
    assert typing.failures == []


def test_text_that_is_not_typed_yet_needs_no_backspace(x11, typing):
    field, keyboard = x11.field(), x11.keyboard()
    keyboard.down("ctrl")
    with typing.buffer() as buffer:
        buffer.add(" a twenty", 0)
        buffer.erase(0, 1)
        buffer.add(" 25", 1)
        keyboard.up("ctrl")
    field.expect("a 25 ")
    assert "BackSpace" not in field.ask()["keys"]


@pytest.mark.parametrize("act", ["key", "remote key", "click"])
def test_after_a_key_or_a_click_only_later_text_is_erased(x11, typing, act):
    field, keyboard = x11.field(), x11.keyboard()
    with typing.buffer() as buffer:
        buffer.add("Stay", 0)
        field.expect("Stay")
        command = {"remote key": ("key", "End"), "click": ("mousemove", "700", "500", "click", "1")}.get(act)
        x11.run("xdotool", *command, check=True) if command else keyboard.tap("escape")
        buffer.add(" go", 1)
        field.expect("Stay go")
        buffer.erase(1, 0)
        field.expect("Stay")
        buffer.erase(0, 0)
        buffer.add(" Next", 2)
    field.expect("Stay Next ")
    assert typing.failures == ["the text that was taken back is still there, because the cursor may have moved"]


def test_nothing_is_erased_in_another_window(x11, typing):
    other, field = x11.field(), x11.field()
    with typing.buffer() as buffer:
        buffer.add("Here", 0)
        buffer.end()
        field.expect("Here ")
        other.ask("focus")
        buffer.erase(0, 0)
    assert (field.text, other.ask()["keys"]) == ("Here ", [])
    assert len(typing.failures) == 1 and "still there" in typing.failures[0]


def test_nothing_is_erased_across_a_return(x11, typing):
    field = x11.field()
    with typing.buffer(press_return=True) as buffer:
        buffer.add("Sent\nnext", 0)
        field.expect("Sent\nnext")
        buffer.erase(0, 5)
        field.expect("Sent\n")
        buffer.erase(0, 4)
        wait_until(lambda: typing.failures, 30)
        buffer.erase(0, 0)
    assert field.text == "Sent\n" and "Return" in typing.failures[0]


@pytest.mark.parametrize(("sign", "erased"), [("e\u0301😀", True), ("👍🏽", False), ("नमस्ते", False)])
def test_a_sign_of_several_code_points_is_left_since_applications_differ(x11, typing, sign, erased):
    with chromium("x11", "<textarea></textarea>") as page:
        page.click("textarea")
        x11.run("xdotool", "search", "--sync", "--onlyvisible", "--class", "chromium", "windowfocus", "--sync")
        with typing.buffer() as buffer:
            buffer.add(f"Ok {sign}!", 0)
            wait_until(lambda: page.input_value("textarea").endswith("!"), 30)
            buffer.erase(0, 2)
            buffer.add(" end", 1)
        wait_until(lambda: page.input_value("textarea").endswith("end "), 30)
        assert page.input_value("textarea") == ("Ok end " if erased else f"Ok {sign}! end ")
    assert bool(typing.failures) != erased


def test_after_a_dictation_the_users_typing_wakes_nothing_past_its_first_key(x11, typing):
    field, keyboard = x11.field(), x11.keyboard()

    def switches():
        threads = [thread for thread in threading.enumerate() if thread.name in ("activity", "typist")]
        statuses = [Path(f"/proc/self/task/{thread.native_id}/status").read_text() for thread in threads]
        return [line for status in statuses for line in status.splitlines() if "ctxt_switches" in line]

    def quiet():
        before = switches()
        threading.Event().wait(1)
        return before == switches() and before

    with typing.buffer() as buffer:
        buffer.add("a", 0)
        buffer.end()
        field.expect("a ")
        keyboard.tap("d")
        before = wait_until(quiet, 30)
        for _ in range(20):
            keyboard.tap("d")
        field.expect("a " + "d" * 21)
        assert switches() == before
