"""From the hotkey and the microphone to a terminal and to Chromium. Tones stand for the words."""

from contextlib import contextmanager
from functools import partial

import pytest

from tests.daemon import tones
from tests.daemon_fixtures import wait_until
from tests.desktop import talker
from tests.desktop.office import QUIET, Office, expect
from tests.desktop.screens import HOTKEY

AGAIN_KEY = ("ctrl", "alt", "a")


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Office() as office:
        yield office.open(tmp_path_factory.mktemp("office"), command=talker.COMMAND)


@pytest.fixture
def office(running):
    yield running
    running.daemon.client.command("cancel")
    running.events = running.daemon.subscribe()
    (running.folder / "ran").unlink(missing_ok=True)
    (running.daemon.home / "config.toml").write_text(QUIET)
    running.page.evaluate("sent = []; chat.innerHTML = mail.value = subject.value = ''")


def say(office, text):
    """A | is a pause that ends the utterance."""
    pitches = [0 if word == "|" else talker.PITCHES[word] for word in text.split()]
    office.microphone.play(tones.save(office.folder / "said.wav", tones.tones(*pitches, each_s=0.1, gap_s=0.1))).wait()


def dictate(office, text):
    office.keyboard.down(*HOTKEY)
    office.events.until(state="listening")
    say(office, text)
    office.keyboard.up(*reversed(HOTKEY))
    office.events.until(state="idle")


@contextmanager
def noticed(office, profile):
    before = office.daemon.log.count(line := f"profile is now {profile}")
    yield
    wait_until(lambda: office.daemon.log.count(line) > before)


def test_an_email_gets_paragraphs_and_a_list_and_the_next_dictation_fits_the_cursor(office):
    office.to_page("#mail")
    mail = partial(office.text, "#mail")
    dictate(office, "Hi Sam new paragraph bullet point milk bullet point eggs new paragraph thanks")
    expect(mail, "Hi Sam\n\n- Milk\n- Eggs\n\nThanks")
    office.page.fill("#mail", "Hello Sam.Bye")
    office.page.evaluate("mail.setSelectionRange(10, 10)")
    dictate(office, "and thanks")
    expect(mail, "Hello Sam. And thanks Bye")


def test_a_command_runs_only_on_press_enter_whatever_press_return_says(office):
    (office.daemon.home / "config.toml").write_text(f"{QUIET}[typing]\npress_return = true")
    office.to_terminal()
    dictate(office, "echo Hi new paragraph Sam press enter")
    expect(office.ran, ["echo Hi sam"])


def test_a_chat_message_of_two_lines_is_sent_only_when_asked_and_can_be_typed_again(office):
    office.to_page("#chat")
    dictate(office, "Hi Sam new line See you soon | send it")
    expect(office.sent, ["Hi Sam\nSee you soon"])
    office.keyboard.tap(*AGAIN_KEY)
    expect(partial(office.text, "#chat"), "Hi Sam\nSee you soon")
    assert len(office.sent()) == 1


def test_the_dictation_follows_a_change_of_window_and_comes_back(office):
    office.to_page("#mail")
    office.tap("listening")
    say(office, "Hi Sam")
    office.events.until(type="final")
    expect(partial(office.text, "#mail"), "Hi Sam")
    with noticed(office, "terminal"):
        office.to_terminal()
    say(office, "touch bread press enter")
    expect(office.ran, ["touch bread"])
    with noticed(office, "browser"):
        office.to_page("#mail")
    say(office, "and thanks")
    expect(partial(office.text, "#mail"), "Hi Sam and thanks")
    office.tap("idle")
    assert office.daemon.run("last").stdout.split() == ["Hi", "Sam", "touch", "bread", "and", "thanks"]
    assert office.events.of("error") == []


@pytest.mark.parametrize("field", ["#subject", "#terminal"])
def test_no_line_breaks_in_a_field_where_that_would_submit(office, field):
    office.to_page(field)
    dictate(office, "milk new paragraph eggs")
    wait_until(lambda: office.text(field).lower().split() == ["milk", "eggs"], 60)
    assert office.sent() == []
