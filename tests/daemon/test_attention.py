"""Sleep and distant voices, on scripted words."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parakeet_live.daemon.dictation.attention import Attention
from parakeet_live.models.spec import RATE
from parakeet_live.streaming.events import Final, Notice, Partial, SpeechStarted, Token
from parakeet_live.streaming.text import TextRules
from parakeet_live.streaming.text.formatter import Formatter
from parakeet_live.streaming.words import final
from tests.text.speaking import tokens, typed

WORD_S = 0.3


def script(said):
    """`~` is a short pause and `|` a long one. After `-20`, words are that many decibels quieter, and `?!` warns."""
    events, audio, gain, whole = [SpeechStarted(0, 0)], [], 1.0, []
    parts = said.split()
    for at, part in enumerate(parts):
        now = sum(map(len, audio)) / RATE
        if part in "~|":
            audio.append(np.zeros(round((0.7 if part == "~" else 2) * RATE)))
            events += [audio[-1], Partial(0, (), "", paused=True)]
            if part == "|":
                events += [final(0, whole, 0, now), SpeechStarted(0, now + 2)]
                whole = []
        elif part == "?!":
            events.append(Notice("no_words", "a mumble gave no words"))
        elif part.lstrip("-").isdigit():
            gain = 10 ** (int(part) / 20)
        else:
            whole += (fresh := [Token(token.text, now, now + WORD_S, 1) for token in tokens(part)])
            audio.append(0.2 * gain * np.sin(np.arange(round(WORD_S * RATE) * part[0].isalpha())))
            draft = "".join(" " + word for word in parts[at : at + 2] if word[0].isalpha())
            events += [audio[-1], Partial(0, (), draft), Partial(0, tuple(fresh), "")]
    return [*events, final(0, whole, 0, 999)]


def attend(said, language=None, held=False):
    """The text, what was told, and all that came out of the sieves."""
    told = []

    def on_order():
        told.append("stopped" if attention.sleep.stopped else "asleep" if attention.sleep.asleep else "awake")

    attention, events = Attention(on_order, lambda: told.append("ignored")), script(said)
    attention.sleep.language, attention.sleep.enabled, attention.voices.enabled = language, not held, not held
    passed = []
    for event in events:
        if isinstance(event, np.ndarray):
            attention.voices.levels.add(event)
        else:
            passed += attention.process(event)
    passed += attention.end()
    formatter = Formatter(TextRules(), "spoken")
    written = [out for event in passed if not isinstance(event, Notice) for out in formatter.process(event, None)]
    return typed(written + formatter.end()).strip(), told, passed


@pytest.mark.parametrize(
    ("said", "text", "told"),
    [
        ("Dear Sam | . Go to sleep | . Secret ?! | . Wake up | . Thanks.", "Dear Sam. Thanks.", "asleep awake"),
        ("Dear Sam ~ , go to sleep. ~ Secret. ~ Wake-up ~ thanks.", "Dear Sam. Thanks.", "asleep awake"),
        ("I see the | go to sleep | secret | wake up wake up | point", "I see the point", "asleep awake"),
        ("Go to sleep | . Stop listening | . Secret | . Wake up | . Hello", "Hello", "asleep awake"),
        ("Go to sleep | Secret wake up | Wake up secret | secret", "", "asleep"),
        ("Is it | ? Stop listening ~ . Secret | Wake up | secret", "Is it?", "stopped"),
        ("Goodbye ~ , stop listening | .", "Goodbye.", "stopped"),
        ("Hello | . Wake up | . World", "Hello. World", ""),
    ],
)
def test_an_order_said_alone_is_obeyed_and_nothing_of_the_sleep_comes_out(said, text, told):
    result, states, passed = attend(said)
    assert (result, " ".join(states)) == (text, told)
    assert "secret" not in str(passed).lower() and "mumble" not in str(passed)
    assert not any("go to sleep" in event.draft.lower() for event in passed if isinstance(event, Partial))


@pytest.mark.parametrize(
    "said",
    [
        "They go to sleep | and then wake up",
        "Go to sleep early. | Stop listening to them.",
        "I think you should ~ go to sleep ~ now",
        "Wake up ~ early tomorrow",
        "Go | to sleep",
        "Go to ~ Paris, | stop",
    ],
)
def test_the_same_words_in_a_sentence_are_text(said):
    assert attend(said)[:2] == (" ".join(said.replace("~", "").replace("|", "").split()), [])


def test_orders_are_heard_in_the_dictations_language_and_not_while_the_key_is_held():
    assert attend("Geh schlafen | geheim | Wach auf | Hallo", "de")[:2] == ("Hallo", ["asleep", "awake"])
    assert attend("Go to sleep", held=True)[:2] == ("Go to sleep", [])


USER = "Here is my own voice"


@pytest.mark.parametrize(
    ("said", "text"),
    [
        (f"{USER} | . -30 They talk a lot ?! | . Do they | ? 0 Thanks.", f"{USER}. Thanks."),
        (f"{USER} ~ -35 they talk on and on and on, and on and on. ~ 0 Thanks", f"{USER}. Thanks"),
        (f"{USER} | -30 they talk on | Go to sleep | 0 again", f"{USER} again"),
    ],
)
def test_distant_voices_are_left_out_and_that_is_told(said, text):
    result, told, passed = attend(said)
    assert result == text and set(told) == {"ignored"}
    assert "talk" not in str(passed) and "mumble" not in str(passed)
    assert "talk" in attend(said, held=True)[0]


@pytest.mark.parametrize(
    "said",
    [
        f"{USER} | -15 and now I lean back {'for a while ' * 8} | -28 and further back again",
        f"{USER} -27 trailing off | 0 and -60 a 0 slip | -27 so it 0 begins | -70 the ~ 0 end",
        "-40 Others are talking first | 0 and then I do",
    ],
)
def test_the_users_own_quiet_words_are_kept(said):
    assert attend(said)[:2] == (" ".join(word for word in said.split() if word[0].isalpha()), [])


def test_the_users_utterance_ends_although_others_talk_on():
    passed = attend(f"{USER} ~ -35 {'they talk on ' * 9}")[2]
    assert next(event for event in passed if isinstance(event, Final)).end < 2


PARTS = ["go to sleep", "wake up", "stop listening", "go", "word", "Word.", "word,", "~", "|", "0", "-15", "-35"]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PARTS), max_size=25))
def test_any_talk_keeps_the_contract_and_only_loses_words(parts):
    said = " ".join(parts)
    heard = iter(word.strip(".,") for word in said.lower().split())
    assert all(word.strip(".,") in heard for word in attend(said)[0].lower().split())
    assert attend(said, held=True)[0].split() == [word for word in said.split() if word[0].isalpha()]
