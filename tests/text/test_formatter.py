import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parakeet_live.streaming.events import Erase, Final, Notice, Partial, Token
from parakeet_live.streaming.options import Options
from parakeet_live.streaming.text import STYLES, TextRules
from parakeet_live.streaming.text.cursor import Cursor
from parakeet_live.streaming.text.formatter import Formatter, write
from parakeet_live.streaming.text.phrases import listening_for
from parakeet_live.streaming.text.utterances import apply_erases
from tests.text.speaking import formatted, heard, text_of, tokens, typed, written

SAID = "Um, the the bill is twenty five dollars, comma, thanks. Scratch that."


def test_the_spoken_style_changes_nothing():
    assert formatted(SAID, style="spoken") == heard(SAID)


def test_the_written_style_removes_no_word():
    expected = "Um, the the bill is $25, comma, thanks. Scratch that."
    assert written(SAID, style="written", replacements=(("bill", ""),)) == expected


@pytest.mark.parametrize("style", ["written", "dictation"])
def test_ordinary_words_are_committed_at_once(style):
    formatter = Formatter(TextRules(), style)
    for token in tokens("Yesterday I walked to the shop with my friend"):
        assert formatter.process(Partial(0, (token,), ""), "en") == [Partial(0, (token,), "")]


@pytest.mark.parametrize("style", ["written", "dictation"])
def test_an_open_number_is_a_draft_until_it_is_complete(style):
    formatter = Formatter(TextRules(), style)
    [first] = formatter.process(Partial(0, tokens("Pay two hundred"), " and", paused=True), "en")
    assert (text_of(first.tokens), first.draft) == (" Pay", " 200 and")
    [second] = formatter.process(Partial(0, tokens("and five now please"), ""), "en")
    assert text_of(second.tokens) == " 205 now please"


def test_a_number_goes_on_after_a_final_only_where_text_can_be_erased():
    said = "Pay two hundred | and five now | ."
    assert [event.text for event in formatted(said) if isinstance(event, Final)] == ["Pay 200", "205 now", "."]
    assert written(said) == "Pay 205 now."
    assert written(said, style="written") == "Pay 200 and five now."


def test_what_a_final_committed_is_not_erased_if_it_stands():
    out = formatted("Pay two hundred | | now, for the new | car | .")
    assert typed(out) == " Pay 200 now, for the new car."
    assert not any(isinstance(event, Erase) for event in out)


def test_the_draft_shows_a_held_name_as_its_mark():
    [partial] = Formatter(TextRules()).process(Partial(0, tokens("Is it good question"), " mark"), "en")
    assert (text_of(partial.tokens), partial.draft) == (" Is it good", "?")


def test_rules_see_whole_words_though_the_model_commits_parts_of_them():
    parts = [" St", "art", " art", "s", " ", "3", ".", "5", " fo", "x", ",", " que", "stion", " m", "ark", "."]
    formatter = Formatter(TextRules(replacements=(("art", "Kunst"), ("fox", "cat"))))
    [partial] = formatter.process(Partial(0, tuple(Token(t, i, i + 1, 0.9) for i, t in enumerate(parts)), ""), "en")
    assert text_of(partial.tokens) == " Start arts 3.5 cat?"


def test_new_rules_apply_at_once_and_notices_pass():
    formatter = Formatter(TextRules())
    formatter.process(Partial(0, tokens("Red"), ""), "en")
    formatter.rules = TextRules(replacements=(("red", "blue"),))
    assert typed(formatter.process(Partial(0, tokens("red"), "", paused=True), "en")) == " blue"
    assert formatter.process(Notice("a", "b"), "en") == [Notice("a", "b")]


def test_words_keep_their_times():
    out = formatted("Use pie torch, comma, on june twenty first now.", replacements=(("pie torch", "PyTorch"),))
    assert [(word.text, word.start, word.end) for word in out[-1].words] == [
        ("Use", 0, 1),
        ("PyTorch,", 1, 3),
        ("on", 6, 7),
        ("June", 7, 8),
        ("21st", 8, 10),
        ("now.", 10, 11),
    ]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("hello comma world period", "Hello, world."),
        ("Hello comma world period", "Hello, world."),
        ("hello comma world", "Hello, world"),
        ("thanks for the report period new line bye period", "Thanks for the report.\nBye."),
        ("she had a heavy period", "She had a heavy period"),
        ("She had a heavy period.", "She had a heavy period."),
        ("treated for colon inflammation", "Treated for colon inflammation"),
        ("We met during lunch period", "We met during lunch period"),
        ("Use comma delimiters.", "Use comma delimiters."),
        ("meet on tuesday no wait wednesday", "Meet on Wednesday"),
        ("max underscore retries", "max_retries"),
        ("readme dot txt", "readme.txt"),
        ("Go. Stop. Scratch that.", "Go."),
        ("", ""),
    ],
)
def test_typed_lines_are_written_as_if_spoken(line, expected):
    assert write(line, TextRules()) == expected


def test_only_dictation_keeps_context_and_favours_its_commands():
    options = Options(language="en-GB", vocabulary=("Zoë",))
    assert listening_for(options, "written", TextRules()) == options
    dictating = listening_for(options, "dictation", TextRules())
    assert dictating.keep_context and dictating.vocabulary == ("Zoë",)
    assert {"comma", "question mark", "scratch that"} <= set(dictating.commands)
    assert not {"commer", "period", "delete that", "press enter"} & set(dictating.commands)
    assert not listening_for(options, "dictation", TextRules(commands=False, spoken_punctuation=False)).commands


@pytest.mark.parametrize(
    ("style", "pieces", "expected"),
    [
        ("written", [" five", " per", "cent", " more"], " 5% more"),
        ("written", [" six", "teen", " cats"], " 16 cats"),
        ("written", [" a", " cat", "alogue"], " a catalogue"),
        ("dictation", [" Take", " the", " um", "brella", " home"], " Take the umbrella home"),
        ("dictation", [" Run", " this", " comma", "nd", " now"], " Run this command now"),
        ("dictation", [" Test", " the", " the", "ory", " now"], " Test the theory now"),
    ],
)
def test_a_late_ending_belongs_to_its_word(style, pieces, expected):
    formatter = Formatter(TextRules(), style)
    partials = [Partial(0, (Token(text, at, at + 1, 1),), "") for at, text in enumerate(pieces)]
    assert typed([out for event in partials for out in formatter.process(event, "en")] + formatter.end()) == expected


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("words", ["", "Hello"])
def test_the_end_finishes_an_utterance_that_was_cut_short(style, words):
    formatter = Formatter(TextRules(), style)
    formatter.process(Partial(0, tokens(words) if words else (), " there"), "en")
    assert [event.text for event in formatter.end() if isinstance(event, Final)] == [words]


def test_the_settings_import_no_stage():
    code = "import sys, parakeet_live.streaming.text; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not re.search(r"numpy|text\.(forms|stages|lexicon)", modules)


PHRASES = """a,the,Dog,ran,period,of,question mark,new,line,new paragraph,comma,um,Uh,oh,this,is,pie,torch,open quote,
close quote,scratch that,no wait,I,mean,Tuesday,Friday,twenty,five,hundred,dollars,dot,com,dash,slash,underscore,x,
all caps,camel case,no space,open paren,alpha,bravo,spell,acti,activities,press enter,3.5,"so,to,day,doctor,PM,gone"""
ENDINGS = ["", "", "", "", ",", ".", "?", " ~", " |", ". |", " | .", " ~ ,"]
SPEECH = st.lists(
    st.tuples(st.sampled_from(PHRASES.replace("\n", "").split(",")), st.sampled_from(ENDINGS)), min_size=1, max_size=30
).map(lambda parts: " ".join(map("".join, parts)))
SETTINGS = st.fixed_dictionaries(
    {
        "language": st.sampled_from(["en", None, "de"]),
        "style": st.sampled_from(["written", "dictation", "dictation"]),
        "cursor": st.sampled_from([None, Cursor("so ", "then")]),
        "fragment": st.booleans(),
        "literal": st.booleans(),
        "replacements": st.just((("pie torch", "PyTorch"), ("gone", ""))),
    }
)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(SPEECH, st.integers(2, 9), SETTINGS)
def test_the_contract_holds_however_the_tokens_are_split(said, step, chosen):
    out = formatted(said, **chosen)
    text = typed(out)
    assert typed(split := formatted(said, step=step, **chosen)) == text
    assert [e for e in split if isinstance(e, Final | Erase)] == [e for e in out if isinstance(e, Final | Erase)]
    assert "".join(text_of(final.tokens) for final in apply_erases(out)) == text
    assert not re.search(r"  |\n | \n| [,?]", text)
    starts = [word.start for final in apply_erases(out) for word in final.words]
    assert starts == sorted(starts)
    assert chosen["style"] == "dictation" or not any(isinstance(event, Erase) for event in out)


@settings(derandomize=True, deadline=None)
@given(st.text(), st.sampled_from(["written", "dictation"]))
def test_any_text_is_accepted_and_none_of_its_letters_is_lost_with_the_rules_off(line, style):
    write(line, TextRules(), style)
    rules = TextRules(False, False, False, False, False)
    assert re.sub(r"\s", "", write(line, rules, "written")) == re.sub(r"\s", "", line)


def test_a_long_dictation_can_be_undone_as_far_as_it_is_remembered():
    formatter = Formatter(TextRules())
    out = formatter.process(Partial(0, tokens("It rains. " * 1000), ""), "en")
    while erased := formatter.undo():
        out += erased
    assert 300 < typed(out).count("rains") < 400
