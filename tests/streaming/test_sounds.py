"""Entries that are matched by sound. A word's confidence follows a slash, and is otherwise 0.99."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parakeet_live.streaming.search.vocabulary import Vocabulary
from parakeet_live.streaming.words import Piece, into_words

TAUGHT = [("Shivon", "Siobhán"), ("traffic", "Traefik"), ("cube control", "kubectl"), ("engine X", "nginx")]
TAUGHT += [("Neve", "Niamh"), ("UV", "uv"), ("Kitlin", "Caitlin"), ("Steven", "Stephen"), ("Ксюня", "Ксения")]
LISTED = ["Supabase", "Priyanka", "Joaquín", "GPT-4", "metoprolol", "Kaitlyn", "scratch that", "Dagster"]
VOCABULARY = Vocabulary(LISTED, [" the", " is", " and"], TAUGHT, ["en", "de", "ru"])


def words_of(heard):
    parts = [part.partition("/") for part in heard.split()]
    return into_words(Piece(f" {text}", at, at + 1, float(sure or 0.99)) for at, (text, _, sure) in enumerate(parts))


def text_of(words):
    return "".join(word.text for word in words).strip()


@pytest.mark.parametrize(
    ("heard", "expected"),
    [
        ("Ask Shivon , please", "Ask Siobhán, please"),
        ("Shivawn/0.6 is here", "Siobhán is here"),
        ("to Chivonne's/0.5 desk", "to Siobhán's desk"),
        ("ask Shiv/0.5 on/0.6 about it", "ask Siobhán about it"),
        ("run cube control and Kube/0.6 control", "run kubectl and kubectl"),
        ("Engine X failed", "nginx failed"),
        ("install UV first", "install uv first"),
        ("with Neave/0.7 and Steven", "with Niamh and Stephen"),
        ("we run Traffic now", "we run Traefik now"),
        ("we run traffic/0.5 now", "we run Traefik now"),
        ("to Superbase/0.7 with Joaquin", "to Supabase with Joaquín"),
        ("Metaprolol/0.6 helps , and Metoprolol too", "Metoprolol helps, and metoprolol too"),
        ("я не знаю Ксюния/0.6 и его", "я не знаю Ксения и его"),
    ],
)
def test_one_lesson_covers_other_spellings(heard, expected):
    assert text_of(VOCABULARY.respell(words_of(heard))) == expected


@pytest.mark.parametrize(
    "heard",
    [
        "The traffic was bad",
        "The traffic/0.8 was bad",
        "Fine . Traffic was bad",
        "I never/0.6 had a knife/0.6",
        "with Kathleen and Shannon/0.8 and Kaitlyn/0.4",
        "a cube , control it",
        "the engine exploded",
        "try GPT-5/0.5 on both Dagsters/0.6",
        "scratch/0.5 at/0.5 the door",
        "wir sind mit den Schiffen/0.6 auf der Elbe",
    ],
)
def test_other_words_stay(heard):
    assert VOCABULARY.respell(words := words_of(heard)) == words


def test_the_start_of_a_name_waits_for_its_end():
    assert [word.tentative for word in VOCABULARY.respell(words_of("run cube"))] == [False, True]


def test_a_long_list_asks_for_a_closer_sound():
    def respelt(count):
        entries = ["Priyanka", *(f"Zzz{number}" for number in range(count))]
        return text_of(Vocabulary(entries, []).respell(words_of("ask Preanca/0.7")))

    assert (respelt(10), respelt(9999)) == ("ask Priyanka", "ask Preanca")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from(["Shivon", "cube", "control/0.3", "X", "engine", ".", "'s", "雪", "4", "é/0.1"])))
def test_the_words_keep_their_order_and_their_time(parts):
    result = VOCABULARY.respell(words := words_of(" ".join(parts)))
    assert [at for word in result for at in range(word.start, word.end)] == [
        at for word in words for at in range(word.start, word.end)
    ]


def test_a_command_is_favoured_a_little_but_neither_respelt_nor_waited_for():
    vocabulary = Vocabulary(["Newlands"], [], commands=["new line", "exclamation mark"])
    assert vocabulary.respell(words := words_of("Exclamation/0.3 Mark/0.3 new lime/0.3 new")) == words
    assert 0 < vocabulary.root.after(" exclamation mark").bonus < vocabulary.root.after(" newlands").bonus
