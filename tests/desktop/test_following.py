"""Which window each phrase goes to, with a scripted focus and a model that lags as far as the test likes."""

import asyncio
from types import SimpleNamespace

import pytest

from parakeet_live.daemon.config.schema import Config
from parakeet_live.daemon.desktop import follower
from parakeet_live.daemon.desktop.buffer import TypingBuffer
from parakeet_live.daemon.desktop.focus import Field, Focus
from parakeet_live.daemon.desktop.typist import FOCUS_MOVED
from parakeet_live.daemon.dictation.targets import Targets
from parakeet_live.daemon.protocol import to_message
from parakeet_live.streaming.events import Partial
from parakeet_live.streaming.text import TextRules
from parakeet_live.streaming.text.cursor import Cursor
from parakeet_live.streaming.text.formatter import Formatter
from tests.text.speaking import heard

MAIL, SHELL = Focus(1, ("thunderbird",)), Focus(2, ("xterm",))


def dictate(said, moves, lag=0):
    """Each word and mark takes a second. `moves` has the focus from each time on. Returns each window's text."""
    now, screens, buffers = SimpleNamespace(s=0, focus=moves[0], aim=None), {}, []

    def begin(destination):
        buffers.append(TypingBuffer(destination, pytest.fail))
        return buffers[-1]

    def type_all():
        for buffer in buffers:
            window = buffer.destination.window
            if buffer.untyped and window != now.focus.window:
                buffer.refusal = buffer.refusal or FOCUS_MOVED
            while not buffer.refusal and (text := buffer.take(48)):
                screens[window] = screens.get(window, "") + text

    def publish(events):
        for event in events:
            if isinstance(event, Partial):
                following.add(to_message(event))
                type_all()

    def follow(aim):
        now.aim = aim
        aim(following.look())
        return True

    async def run():
        targets = Targets(Formatter(TextRules()), lambda: now.s, lambda profile: "dictation")
        await targets.follow(SimpleNamespace(follow=follow))
        for event in heard(said):
            while getattr(event, "tokens", ()) and now.s < event.tokens[-1].end + lag:
                now.s += 0.5
                now.focus = moves.get(now.s, now.focus)
                now.aim(following.look())
            publish(targets.process(event, "en"))
        publish(targets.end())

    following = follower.Follower(Config(), SimpleNamespace(describe=lambda: now.focus), begin)
    asyncio.run(run())
    following.end()
    type_all()
    return screens


def test_the_rest_of_a_phrase_is_not_typed_into_the_new_window():
    screens = dictate("Dear Sam my secret plan ~ . List files.", {0: MAIL, 2.5: SHELL})
    assert screens == {1: "Dear Sam", 2: "list files "}


def test_a_late_model_does_not_carry_a_phrase_into_the_new_window():
    assert dictate("Dear Sam | . My secret | . List files.", {0: MAIL, 6.5: SHELL}, lag=6) == {2: "list files "}


def test_coming_back_writes_the_closing_mark_that_was_missed():
    screens = dictate("Dear Sam | . List files | . Thanks.", {0: MAIL, 2.5: SHELL, 5.5: MAIL})
    assert screens == {1: "Dear Sam. Thanks. ", 2: "list files"}


def test_a_glance_at_another_window_changes_nothing():
    assert dictate("We went | to the shop.", {0: MAIL, 2.5: SHELL, 3: MAIL}) == {1: "We went to the shop. "}


@pytest.mark.parametrize("window", [1, 3], ids=["another tab", "another window"])
def test_a_list_that_takes_the_focus_gets_no_letters(window):
    inbox = Focus(window, MAIL.names, "Inbox", Field("control"))
    assert dictate("Hello | . Delete all.", {0: MAIL, 1.5: inbox}) == {1: "Hello"}


def test_after_a_click_elsewhere_the_next_phrase_fits_the_new_cursor(monkeypatch):
    monkeypatch.setattr(follower, "SETTLE_S", 0)
    at = [Focus(1, ("gedit",), "", Field("area", Cursor(*around))) for around in (("", ""), ("It was", " today."))]
    assert dictate("Hello | . Very cold.", {0: at[0], 1.5: at[1]}) == {1: "Hello very cold"}
