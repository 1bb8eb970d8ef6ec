"""Labels, tokens, cuts and the dev set."""

from dataclasses import replace
from pathlib import Path

import pytest
import sentencepiece
from hypothesis import given
from hypothesis import strategies as st

from parakeet_live.daemon.evaluation.manifest import Clip
from parakeet_live.daemon.training import labels
from parakeet_live.daemon.training.cutting import cut
from parakeet_live.daemon.training.examples import Example, Reading, hold_back, make_examples
from parakeet_live.daemon.training.recipes import MAX_CLIP_S
from parakeet_live.daemon.training.spelling import Speller, UnwritableError
from parakeet_live.models.spec import Spec
from parakeet_live.streaming.events import Span

LETTERS = Spec(["<unk>", "▁", *"abcdefghijklmnopqrstuvwxyz'"], 80, 8, 1, 1, 9, ctc=True)
MANUAL = Path(__file__).parents[2] / "LICENSE"


@pytest.mark.parametrize(
    ("label", "reading", "wanted"),
    [
        ("yes that is right", "Yes, that is right.", "Yes, that is right."),
        ("YES THAT IS RIGHT", "Yes, that is write?", "Yes, that is right?"),
        ("well i met mandy", "Well, eye met Monty.", "Well, I met Mandy."),
        ("he asked us", "He Alaska us.", "He asked us."),
        ("keep in touch see you", "Keeping touch. See you.", "Keep in touch. See you."),
        ("all of you will be there", "All of you. Try will be there.", "All of you. Will be there."),
        ("ask doctor lee for fifteen percent", "Ask Dr. Lee for 15%.", "Ask Dr. Lee for 15%."),
        ("pay fifteen dollars", "Pay $50.", "Pay fifteen dollars."),
        ("a wake up call", "A wake-up call.", "A wake-up call."),
        ("dónde está", "¿Dónde esta?", "¿Dónde está?"),
        ("We use McAfee here", "We use macafee, here.", "We use McAfee, here."),
        ("no, we use it", "No we, use it.", "No, we use it"),
        ("No, we use it!", "no. We use it.", "No, we use it!"),
        ("so it goes", "so it goes", "so it goes"),
        ("so it goes", "", "so it goes"),
    ],
)
def test_a_label_takes_only_what_it_lacks_from_the_base_model(label, reading, wanted):
    cases = labels.usual_cases(["Then I asked."])
    assert labels.restyled(label, labels.Manner.of(label), reading, cases, "") == wanted


WORDS = st.lists(st.sampled_from(["we", "Go", "home,", "now.", "it's", "Ann?", "—"]), max_size=8).map(" ".join)


@given(WORDS, WORDS)
def test_restyling_changes_no_word(label, reading):
    assert labels.key(labels.restyled(label, labels.Manner.of(label), reading, {}, "")) == labels.key(label)


@pytest.mark.parametrize(("kind", "share"), [("bpe", 1), ("unigram", 0.95)])
def test_words_are_spelt_as_the_models_tokenizer_spells_them(kind, share, tmp_path):
    sentencepiece.SentencePieceTrainer.train(
        input=MANUAL, model_prefix=tmp_path / kind, model_type=kind, vocab_size=400, character_coverage=1, minloglevel=2
    )
    tokenizer = sentencepiece.SentencePieceProcessor(str(tmp_path / f"{kind}.model"))
    speller = Speller(replace(LETTERS, pieces=[tokenizer.id_to_piece(token) for token in range(400)]))
    words = MANUAL.read_text().split()
    assert [tokenizer.decode(speller.tokens(word)) for word in words] == words
    assert sum(speller.tokens(word) == tokenizer.encode(word) for word in words) >= share * len(words)


def test_capitals_and_marks_that_a_model_lacks_are_dropped_but_no_digit_is():
    speller = Speller(LETTERS)
    assert speller.tokens("It’s well-known, Ann!") == speller.tokens("it's well known ann")
    with pytest.raises(UnwritableError, match="7"):
        speller.tokens("room 7")


def timed(words, pause_after=lambda index: 0.05):
    tokens, time = [], 0.0
    for index, word in enumerate(words):
        tokens.append(Span(word, time, time + 0.3, 1.0))
        time += 0.3 + pause_after(index)
    return tokens


@given(st.integers(1, 300), st.randoms(use_true_random=True))
def test_each_cut_clip_is_short_and_holds_the_audio_of_its_own_words(count, random):
    said = [f"w{index}" for index in range(count)]
    truth = timed(said, lambda _: random.choice([0, 0, 0.05, 0.3, 2]))
    heard = [replace(word, text="x") if index % 7 == 3 else word for index, word in enumerate(truth) if index % 11 != 5]
    parts = list(cut(said, heard, (0, truth[-1].end)))
    assert " ".join(part.said for part in parts).split() == said
    for part in parts:
        inside = [word.text for word in truth if part.start <= (word.start + word.end) / 2 <= part.end]
        assert part.whole and part.said.split() == inside
        assert part.end - part.start <= MAX_CLIP_S or len(inside) < 16


@pytest.mark.parametrize("lacking", ["transcript", "audio"])
def test_a_stretch_that_one_side_lacks_is_cut_out(lacking):
    words = [f"w{index}" for index in range(150)]
    shorter = words[:60] + words[80:]
    said, heard = (shorter, timed(words)) if lacking == "transcript" else (words, timed(shorter))
    parts = list(cut(said, heard, (0, heard[-1].end)))
    assert [(part.said or part.heard).split() for part in parts if not part.whole] == [words[60:80]]
    assert all(part.said == part.heard for part in parts if part.whole)


@pytest.mark.parametrize(
    ("text", "heard", "seconds", "speech", "reason"),
    [
        ("i need to find that book", "I leave the two friends at the book.", 3, True, None),
        ("[noise] hello <unk>", "Hello.", 2, True, None),
        ("", "", 2, False, None),
        ("hello there", "", 2, True, None),
        ("hello there", "", 2, False, "no speech was heard"),
        ("the meeting is on monday", "Buy six eggs.", 3, True, "nothing like"),
        ("", "Buy six eggs.", 3, True, "nothing like"),
        ("hello " * 30, "", 2, True, "too long for 2.0 s"),
        ("room 7", "room seven", 2, True, "no token for '7'"),
        ("hello there", "", 17, True, "it lasts 17 s"),
        ("a", "a", 0.02, True, "too short"),
    ],
)
def test_rows_that_cannot_be_trained_on_are_named(text, heard, seconds, speech, reason):
    row, reading, named = (
        Clip("a.wav", Path("a.wav"), text),
        Reading(timed(heard.split()), (0, seconds), speech, None),
        {},
    )
    examples = make_examples(LETTERS, [row], [reading], named.__setitem__)
    assert (len(examples), list(named)) == ((0, ["a.wav"]) if reason else (1, []))
    assert not reason or reason in named["a.wav"]


def test_the_dev_set_has_other_speakers_or_else_other_sentences():
    def examples(speakers):
        clips = (Clip("", Path(), f"sentence {i // 2}", f"Speaker {i % speakers}") for i in range(200))
        return [Example(clip, (0, 3), [1]) for clip in clips]

    for speakers, by_speaker, field in ((20, True, "speaker"), (2, False, "text"), (1, False, "text")):
        dev, found = hold_back(rows := examples(speakers))
        assert (len(dev), found) == (20, by_speaker)
        sides = [{getattr(row.clip, field) for i, row in enumerate(rows) if (i in dev) == side} for side in (0, 1)]
        assert sides[0].isdisjoint(sides[1])
