import pytest

from parakeet_live.streaming.events import Erase, Final
from parakeet_live.streaming.text import TextRules
from parakeet_live.streaming.text.formatter import Formatter
from parakeet_live.streaming.text.utterances import apply_erases
from tests.text.speaking import formatted, heard, tokens, typed, written


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("I will be in Boston. Scratch that. I will be in Denver.", "I will be in Denver."),
        ("I will be in Boston | . Scratch that | . I will be in Denver | .", "I will be in Denver."),
        ("I will be in Boston | scratch that | I will be in Denver", "I will be in Denver"),
        ("Hello. Come soon. Scratch that. Stay away.", "Hello. Stay away."),
        ("Go. Run. Stop. Scratch that. Scratch that. Walk.", "Go. Walk."),
        ("Go. Run. | Scratch that scratch that | scratch that. walk", "Walk"),
        ("Hello. I am in Boston scratch that ~ . Bye.", "Hello. Bye."),
        ("Scratch that. Hello.", "Hello."),
        ("We should | go to Boston. | Scratch that. | Stay here.", "We should stay here."),
        ("We should ask | Tom. | Scratch that. | Mary.", "We should ask Mary."),
        ("Dear Sam ~ , thanks a lot ~ . Scratch that ~ . Thank you.", "Dear Sam, thank you."),
        ("Hello. Ask Dr. Cohen today. Scratch that.", "Hello."),
        ("Hello. New paragraph. Scratch that. Bye.", "Hello. Bye."),
        ("Hello. New line. Come soon. Scratch that. Bye.", "Hello.\nBye."),
        ("Hello. It is old. ~ Delete that. ~ It is new.", "Hello. It is new."),
        ("Hello. It is old. | Scratched backed. | It is new.", "Hello. It is new."),
        ('Hello. Fine. "It is old." Bye. Scratch that. Scratch that.', "Hello. Fine."),
        ("Hello. It is old. Um, scratch that.", "Hello."),
        ("Hello. Open quote it is old close quote. Scratch that. Bye.", "Hello. Bye."),
    ],
)
def test_scratch_that_takes_back_a_phrase(said, expected):
    assert written(said) == expected


@pytest.mark.parametrize(
    "said",
    [
        "You can scratch that off the list.",
        "Scratch that itch.",
        "Cats scratch that.",
        "Never scratch that.",
        "We had better scratch that idea.",
        "Please don't scratch that.",
        "The file is old. Delete that.",
        'He said, "Scratch that."',
    ],
)
def test_inside_a_sentence_it_is_text(said):
    assert written(said) == said


def test_an_erase_comes_between_utterances():
    out = formatted("Hello. Come soon. Scratch that. Bye.")
    assert [event if isinstance(event, Erase) else event.text for event in out if isinstance(event, Final | Erase)] == [
        "Hello. Come soon",
        Erase(0, 6),
        "Bye.",
    ]


def test_undo_works_during_and_after_a_dictation():
    formatter = Formatter(TextRules())
    assert formatter.undo() == []
    *first, last = heard("Hello. Come soon. Bring twenty")
    out = [each for event in first for each in formatter.process(event, "en")]
    out += formatter.undo()
    assert typed(out) == " Hello. Come soon."
    out += formatter.process(last, "en") + formatter.end() + formatter.undo()
    assert typed(out) == " Hello."
    assert typed(out + formatter.undo()) == ""
    assert formatter.undo() == []


def test_a_files_finals_lose_what_was_erased_and_keep_their_times():
    formatter, out = Formatter(TextRules()), []
    for start, text in ((0, "Good day. Come on Monday."), (10, "No wait, Friday. Bye."), (20, "Scratch that.")):
        out += formatter.process(Final(0, text, (), start, start + 9, tokens(text, start)), "en")
    assert all(isinstance(event, Final | Erase) for event in out)
    assert [[(word.text, word.start) for word in final.words] for final in apply_erases(out + formatter.end())] == [
        [("Good", 0), ("day.", 1), ("Come", 3), ("on", 4)],
        [("Friday.", 13)],
    ]
