"""Words, commits and the vocabulary, on tokens written out by hand."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from parakeet_live.models.spec import Spec
from parakeet_live.streaming.audio.gate import GatedAudio
from parakeet_live.streaming.audio.timeline import Timeline
from parakeet_live.streaming.hypothesis.credibility import credible, without_invented_ending
from parakeet_live.streaming.live.commit import Committer
from parakeet_live.streaming.search.vocabulary import Vocabulary
from parakeet_live.streaming.words import Piece, into_words, token_texts


def guess(text, confidence=1.0, shift=0):
    """Tokens are separated by bars, and lie four frames apart."""
    return into_words(Piece(t, 4 * i + shift, 4 * i + shift + 2, confidence) for i, t in enumerate(text.split("|")))


def text_of(words):
    return "".join(word.text for word in words)


def test_control_tokens_vanish_and_leave_their_word_and_its_spacing():
    texts = token_texts(Spec(["▁это", "▁", "<unk>", "лка", "<|en|>", "<en-US>", "7"], 80, 8, 1, 1, 9))
    assert text_of(guess("|".join(texts))) == " это лка7"


@pytest.mark.parametrize(
    ("tokens", "expected"),
    [
        (" don|'|t| go| ,| ok", [" don't", " go", ",", " ok"]),
        (' "|well|-|known|"', [' "well-known', '"']),
        ("今日|は|。", [" 今日", "は", "。"]),
    ],
)
def test_tokens_group_into_words_and_marks(tokens, expected):
    assert [word.text for word in guess(tokens)] == expected


def test_a_word_needs_two_passes_and_some_age_and_a_mark_goes_with_the_next_word():
    committer = Committer(0.08)
    assert committer.revise(guess(" one| two"), 8, 0) == []
    assert text_of(committer.revise(guess(" one| two|.", shift=1), 10, 0)) == " one"
    assert committer.show() == " two."
    assert text_of(committer.pause(long=False)) == " two"
    assert text_of(committer.revise(guess(" one| two|,| three| four"), 40, 30)) == ", three"


def test_a_doubtful_word_waits_until_it_settles_or_the_utterance_ends():
    committer, doubtful = Committer(0.08), guess(" one| two| three", 0.3)
    assert committer.revise(doubtful, 16, 0) == committer.revise(doubtful, 20, 0) == committer.pause(long=False) == []
    assert text_of(committer.revise(doubtful, 21, 5)) == " one"
    assert committer.pause(long=True) == [] and committer.has_open_words
    assert text_of(committer.end()) == " two three"


def test_a_pause_commits_nothing_while_one_word_is_doubtful():
    committer = Committer(0.08)
    committer.revise(guess(" Dom") + guess(" monigo", 0.5, shift=4), 10, 0)
    assert committer.pause(long=False) == []
    committer.revise(guess(" Delmonico|."), 14, 0)
    assert text_of(committer.pause(long=False)) == " Delmonico" and not committer.has_open_words


@pytest.mark.parametrize(("now", "left"), [(" the| colour| red", " red"), (" the| color| colour", " colour")])
def test_a_committed_word_that_moves_and_changes_its_spelling_is_not_doubled(now, left):
    committer = Committer(0.08)
    committer.revise(guess(" the| color"), 10, 0)
    assert text_of(committer.pause(long=False)) == " the color"
    committer.revise(guess(now, shift=3), 20, 0)
    assert text_of(committer.end()) == left


@pytest.mark.parametrize("seed", range(30))
def test_no_word_is_lost_or_doubled_when_times_shift_between_passes(seed):
    rng, committer, committed = random.Random(seed), Committer(0.08), []
    said = [rng.choice([" the", " no", " very", " cat", " sat"]) for _ in range(40)]
    for count in range(1, len(said) + 1):
        words = guess("|".join(said[:count]), shift=rng.randint(0, 1))
        committed += committer.revise(words, 4 * count + 2, max(4 * count - 25, 0))
    assert text_of(committed + committer.end()) == "".join(said)


@pytest.mark.parametrize(
    ("now", "left"),
    [(" Sam|dot| Jones", "dot Jones"), (" Samuel| Jones", " Jones"), (" S| am| Jones", " Jones")],
)
def test_a_committed_word_that_grows_or_splits_is_written_once(now, left):
    committer = Committer(0.08)
    committer.revise(guess(" write| to| Sam"), 12, 0)
    committer.pause(long=False)
    committer.revise(guess(" write| to|" + now, shift=1), 30, 0)
    assert text_of(committer.end()) == left


@given(
    st.lists(st.sampled_from(["zero", "one", "two", "testing", "a"]), min_size=1, max_size=4),
    st.integers(2, 14),
    st.integers(3, 6),
    st.randoms(),
)
def test_periodic_speech_is_committed_as_often_as_it_was_said(phrase, times, pace, rng):
    said = ["it", "is", *phrase * times, "thanks"]
    committer, committed = Committer(0.08), []
    for count in range(1, len(said) + 1):
        starts = [pace * index + rng.randint(0, 1) for index in range(count)]
        pieces = [Piece(" " + word, start, start + 2, 1.0) for word, start in zip(said, starts, strict=False)]
        committed += committer.revise(into_words(pieces[-24:]), pace * count + 2, max(pace * count - 25, 0))
        committed += committer.pause(long=False) if rng.random() < 0.3 else []
    assert text_of(committed + committer.end()).split() == said


def timeline_of(probabilities):
    """Of one probability of speech for each 32 ms, and half a second of silence."""
    timeline, count = Timeline(1280), len(probabilities)
    timeline.add(GatedAudio(np.zeros(512 * count), 512 * count, tuple(probabilities)), 512 * count)
    timeline.add(GatedAudio(np.zeros(512 * 16), 0, (0.0,) * 16), 512 * (count + 16))
    return timeline


@pytest.mark.parametrize(
    ("tokens", "confidence", "probability", "is_kept"),
    [
        (" Two|.", 0.6, 0.95, False),  # a sneeze
        (" Two|.", 0.4, 0.999, True),
        (" Stop| this|.", 0.4, 0.3, False),  # music
        (" So| it's", 0.48, 0.92, False),
        (" Stop| this|.", 0.98, 0.1, True),
        (" Lobster| à| la| Newberg", 0.5, 0.7, True),
    ],
)
def test_words_need_the_confidence_that_the_detector_lacks(tokens, confidence, probability, is_kept):
    words = guess(tokens, confidence)
    assert text_of(credible(words, timeline_of([probability] * 40))[0]) == text_of(words) * is_kept


def test_a_sure_phrase_does_not_vouch_for_a_sound_after_it():
    sure, sneeze = guess(" Hello| there|."), guess(" Two", 0.5, shift=24)
    judged = credible(sure + sneeze, timeline_of([1.0] * 20 + [0.0] * 35 + [0.9] * 15))
    assert list(map(text_of, judged)) == [" Hello there.", " Two"]


@pytest.mark.parametrize(
    ("confidence", "windows", "ending"), [(0.2, 25, ""), (0.9, 25, " der Schule."), (0.2, 45, " der Schule.")]
)
def test_a_doubtful_ending_with_no_sound_left_for_it_is_dropped(confidence, windows, ending):
    words = guess(" sich| auf") + guess(" der| Schule|.", confidence, shift=8)
    assert text_of(without_invented_ending(words, timeline_of([1.0] * windows))) == " sich auf" + ending


def test_a_bonus_is_kept_only_for_a_whole_entry():
    texts = [" Kat", "elynn", "ie", " and", "s"]
    vocabulary = Vocabulary(["katelynn"], texts)

    def bonus(*tokens):
        match, total = vocabulary.root, 0
        for token in tokens:
            match, change = vocabulary.step(match, texts.index(token))
            total += change
        return total - vocabulary.unearned(match)

    assert bonus(" Kat", "elynn", " and") == bonus(" Kat", "elynn") > 0
    assert bonus(" Kat", "ie") == bonus(" Kat") == bonus(" Kat", "elynn", "s") == pytest.approx(0)


def test_entries_are_written_as_the_user_wrote_them():
    vocabulary = Vocabulary(["useEffect", "snake_case", "New York", "kubectl", "C++"], [" a"])
    respelt = vocabulary.respell(guess(" Kubectl| use| effect|,| snake| case| new| york| see| new"))
    assert text_of(respelt) == " Kubectl useEffect, snake_case New York see new"
    assert [word.text for word in respelt if word.tentative] == [" new"]
    assert text_of(vocabulary.respell(guess(" vitamin| C"))) == " vitamin C"


def test_a_large_vocabulary_grows_only_where_it_is_walked():
    rng = random.Random(0)
    entries = ["".join(rng.choices("abcdefghij", k=200)) for _ in range(2000)]
    vocabulary = Vocabulary(entries, [" a", "b"])
    vocabulary.favoured(vocabulary.root)
    assert vocabulary.root.after(" " + entries[7]).written == entries[7]

    def grown(match):
        return 1 + sum(map(grown, vars(match).get("following", {}).values()))

    assert grown(vocabulary.root) < 300
