"""What the indicator shows after which events, with no screen."""

import queue
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parakeet_live.daemon.config.schema import IndicatorConfig
from parakeet_live.daemon.desktop.indicator.presenter import Indicator
from parakeet_live.daemon.desktop.indicator.scene import DARK, LIGHT, Label
from parakeet_live.daemon.desktop.indicator.view import SHOWN_CHARACTERS, Follower, View
from parakeet_live.daemon.protocol import problem
from parakeet_live.models.errors import UserError
from tests.daemon_fixtures import wait_until
from tests.indicator.showing import final, level, partial, state

HELD = {"type": "typing", "held": "a modifier key is held down"}


def after(*events):
    """A number among the events sets the time."""
    follower, now = Follower(), 0
    for event in (state("listening"), *events):
        if isinstance(event, dict):
            follower.follow(event, now)
        else:
            now = event
    return follower.view


def warning(code):
    return problem("warning", code, "why")


@pytest.mark.parametrize(
    ("events", "status"),
    [
        ([state("listening", asleep=True)], "Asleep: say “wake up”"),
        ([{"type": "ignored", "reason": "distant_voice"}, 2, level()], "Listening: leaving out a distant voice"),
        ([{"type": "ignored", "reason": "distant_voice"}, 4, level()], "Listening"),
        ([HELD, state("idle")], "Not typed yet: a modifier key is held down"),
        ([HELD, state("idle"), {"type": "typing", "held": None}], "Microphone off"),
        ([warning("microphone_silent"), 60, level(-100)], "Listening: the microphone gives no sound"),
        ([warning("microphone_silent"), level(-70)], "Listening"),
        ([warning("microphone_lost"), state("starting")], "Starting: the microphone was lost"),
        ([warning("microphone_lost"), state("starting"), state("listening")], "Listening"),
        ([warning("link_lost"), partial(" Back")], "Listening"),
        ([warning("typing_failed"), state("idle"), state("listening")], "Listening"),
        ([level(lag_s=3.2)], "Listening: 3 s behind"),
        ([state("listening", "page", verbatim=True)], "Captions"),
    ],
)
def test_a_note_lasts_as_long_as_its_cause(events, status):
    assert after(*events).status == status


@pytest.mark.parametrize(
    ("events", "words"),
    [
        ([partial(" One", " tw"), partial(" two", " thr")], ("One two", " thr")),
        ([partial("", " On")], ("", "On")),
        ([partial(" One", " tw"), final(), partial(".\n\nTwo\x1b", utterance=1)], ("One. ↵ Two ", "")),
        ([partial(" One two"), final(), {"type": "erase", "utterance": 0, "keep": 3}], ("One", "")),
        ([partial(" One"), partial(" two", utterance=1), {"type": "erase", "utterance": 1, "keep": 0}], ("One", "")),
        ([partial(" One"), final(), 3, level()], ("One", "")),
        ([partial(" One"), final(), 5, level()], ("", "")),
        ([partial(" One"), final(), HELD, 60, level()], ("One", "")),
        ([partial(" One", " tw"), state("finishing", cancelled=True)], ("", "")),
        ([partial(" One"), state("listening", asleep=True), state("listening")], ("", "")),
        ([partial(" One"), state("idle"), state("starting")], ("", "")),
        ([state("listening", "editor"), partial(" One")], ("", "")),
        ([partial(" One"), warning("screen_locked"), partial(" two", utterance=1)], ("", "")),
        ([warning("password_field"), state("idle"), state("listening"), partial(" One")], ("One", "")),
    ],
)
def test_the_words(events, words):
    view = after(*events)
    assert (view.committed, view.draft) == words


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.lists(st.tuples(st.text(max_size=200), st.text(max_size=200)), max_size=30))
def test_any_text_gives_one_short_line(pieces):
    view = after(*(partial(text, draft, number) for number, (text, draft) in enumerate(pieces)))
    assert (view.committed + view.draft).isprintable()
    assert max(len(view.committed), len(view.draft)) <= SHOWN_CHARACTERS


@pytest.mark.parametrize("palette", [DARK, LIGHT])
def test_every_colour_of_text_has_the_contrast_that_wcag_asks_for(palette):
    def luminance(colour):
        linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in colour.fractions]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05

    for colour in palette[2:]:
        darker, lighter = sorted([luminance(colour), luminance(palette.paper)])
        assert lighter / darker >= 4.5


class Recorder:
    dark = True

    def __init__(self):
        self.texts = queue.Queue()

    def measure(self, label):
        return 50

    def keys_are_secret(self):
        return False

    def show(self, scene, at_top):
        labels = [shape for shape in scene.shapes if isinstance(shape, Label)]
        self.texts.put("|".join("".join(span.text for span in label.spans) for label in labels))

    def close(self):
        self.texts.put("closed")

    def until(self, wanted):
        """Everything that was shown up to then."""
        return " ".join(iter(lambda: self.texts.get(timeout=60), wanted))


def test_words_at_a_password_field_are_never_shown_even_after_the_focus_has_left_it():
    surface, field = Recorder(), SimpleNamespace(secret=False)
    indicator = Indicator(IndicatorConfig, lambda: surface, lambda: field.secret)
    for event in (state("listening"), partial(" Name")):
        indicator.follow(event)
    surface.until("Listening|Name")
    field.secret = True
    indicator.follow(partial("", " hunter"))
    shown = surface.until("Listening  words are hidden, in case they are a password")
    field.secret = False
    for event in (partial(" hunter", " two"), final(), partial(" Next", utterance=1)):
        indicator.follow(event)
    assert "hunter" not in shown + surface.until("Listening|Next")


def test_no_words_are_shown_if_the_user_chose_so_or_the_focus_cannot_be_seen():
    def blind():
        raise UserError("no application has the focus")

    for config, in_password_field in [(IndicatorConfig(show="state"), lambda: False), (IndicatorConfig(), blind)]:
        surface = Recorder()
        indicator = Indicator(lambda config=config: config, lambda surface=surface: surface, in_password_field)
        for event in (state("listening"), partial(" Private"), state("finishing")):
            indicator.follow(event)
        assert "Private" not in surface.until("Finishing")


@pytest.mark.parametrize(("show", "flags"), [("off", {}), ("words", {"verbatim": True})])
def test_only_the_tray_shows_captions_or_anything_once_it_is_off(show, flags):
    opened, views = [], []
    indicator = Indicator(lambda: IndicatorConfig(show=show), lambda: opened.append(1), bool, views.append)
    indicator.follow(state("listening", **flags))
    assert wait_until(lambda: views) != [View()] and not opened


def test_a_window_that_fails_is_logged_once_and_tried_again_at_the_next_dictation(caplog):
    tries, views = [], []

    def refuse():
        tries.append(1)
        raise UserError("it needs Pango")

    indicator = Indicator(IndicatorConfig, refuse, bool, views.append)
    for count, event in enumerate([state("starting"), state("listening"), state("idle"), state("starting")], 1):
        indicator.follow(event)
        wait_until(lambda count=count: len(views) == count)
    assert len(tries) == 2 and caplog.messages == ["no indicator: it needs Pango"]
