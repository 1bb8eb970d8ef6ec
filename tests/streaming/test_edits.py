import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parakeet_live.streaming.search.edits import as_said, corrections


@pytest.mark.parametrize(
    ("before", "after", "lessons"),
    [
        ("Ask Shivon to come", "Please ask Siobhán if she can come", [("Shivon", "Siobhán")]),
        ("Send it to Neve.", "Send the draft to Niamh tomorrow.", [("Neve", "Niamh")]),
        ("the Cube control plug in works", "the kubectl plugin works", [("Cube control", "kubectl")]),
        ("with engine X. Kitlin left", "with nginx. Caitlin left", [("engine X", "nginx"), ("Kitlin", "Caitlin")]),
        ("She and Zintramoved it", "She and Zyntra moved it", [("Zintra", "Zyntra")]),
        ("use PyTantic, UV", "use Pydantic, uv", [("PyTantic", "Pydantic"), ("UV", "uv")]),
        ("Preyanchor's idea", "Priyanka's idea", [("Preyanchor", "Priyanka")]),
        ("Shivon Oh Brian came", "Siobhán O'Brien came", [("Shivon", "Siobhán"), ("Oh Brian", "O'Brien")]),
        ("on Cord code now", "on Claude Code now", [("Cord code", "Claude Code")]),
        ("use effect in next JS", "useEffect in Next.js", [("use effect", "useEffect"), ("next JS", "Next.js")]),
        ("ask Steven about swift", "ask Stephen about Swift", [("Steven", "Stephen"), ("swift", "Swift")]),
        (
            "Joaquin takes metaprolol",
            "Joaquín takes metoprolol",
            [("Joaquin", "Joaquín"), ("metaprolol", "metoprolol")],
        ),
        ("Ask Karen today", "Ask Priyanka today", [("", "Priyanka")]),
        ("Frag Schiwon nach dem Termin", "Frag Siobhán nach der Besprechung", [("Schiwon", "Siobhán")]),
    ],
)
def test_names_and_spellings_are_learnt(before, after, lessons):
    assert corrections(before, after, ["en", "de"]) == lessons


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("hello there. it works, zebras run", "Hello there! It works. Zebras run"),
        ("Meet me on Monday.", "Meet me on Sunday."),
        ("It was big and good", "It was gargantuan and excellent"),
        ("Their is a affect", "There is an effect"),
        ("please check the container", "please double-check the containers"),
        ("the meeting is good", "the meeting is in Paris"),
        ("I need 5 of them", "I need 6 of THEM"),
        ("this is very important", "this is VERY IMPORTANT"),
        ("Wir haben ein Auto gekauft", "Wir haben ein Fahrrad gekauft"),
    ],
)
def test_rewording_case_and_marks_teach_nothing(before, after):
    assert corrections(before, after, ["en", "de"]) == []


def test_a_label_has_what_was_said_with_the_corrections_but_not_the_rewording():
    heard = "Um ask Shivon comma I sink it's twenty dollars and very good."
    before, after = "Ask Shivon, I sink it's $20 and very good.", "Ask Siobhán, I think it's $20 and superb."
    assert as_said(heard, before, after) == "Um ask Siobhán comma I think it's twenty dollars and very good."


def test_a_label_gains_a_missed_word_and_loses_an_invented_one():
    assert as_said(*["Send it to the the office"] * 2, "Send it back to the office") == "Send it back to the office"


TEXTS = st.lists(st.sampled_from(["Shivon", "Siobhán", "the", "The", ".", "\n", "C#", "雪", "4", "_", "'s"])).map(
    " ".join
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(TEXTS, TEXTS)
def test_only_what_the_user_wrote_is_learnt(before, after):
    assert all(word in after for _, written in corrections(before, after, ["en"]) for word in written.split())
    assert corrections(before, before, ["en"]) == []
    assert as_said(before, after, after) == " ".join(before.split())
