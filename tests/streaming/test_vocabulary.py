from types import SimpleNamespace

import numpy as np
import pytest

from parakeet_live.models.network import complete
from parakeet_live.streaming.audio.features import whole_features
from parakeet_live.streaming.audio.timeline import Timeline
from parakeet_live.streaming.hypothesis.recent import Hypothesis
from parakeet_live.streaming.options import Options
from parakeet_live.streaming.search.decoding import emissions
from parakeet_live.streaming.search.tasks import run_together
from parakeet_live.streaming.search.vocabulary import Vocabulary
from parakeet_live.streaming.words import Piece, into_words

COMMONEST = [" the", " is", " it", " us", " we", " if", " and", " in"]
TEXTS = [*COMMONEST, " use", " will", " who", *"abcdefghijklm"]  # the first third counts as the commonest
ENTRIES = ["IT", "US", "WHO", "Will", "Swift", "isOpen", "logIn", "The Office"]
ENTRIES += ["GitHub", "useEffect", "Kubernetes", "gRPC", "Niamh"]


def respelt(tokens, confidence=0.99):
    words = into_words(Piece(text, at, at + 1, confidence) for at, text in enumerate(tokens.split("|")))
    return "".join(word.text for word in Vocabulary(ENTRIES, TEXTS).respell(words)).strip()


@pytest.mark.parametrize(
    "tokens",
    [
        " t|ell| us| if| it| is| op|en| and| we| will| come",
        " It| is| a| sw|ift| re|ply|.| Who| will| log| in|?",
        " in| the| off|ice",
        " in| the| US| with| Will",
    ],
)
def test_everyday_words_are_not_rewritten(tokens):
    assert respelt(tokens) == tokens.replace("|", "").strip()


@pytest.mark.parametrize(
    ("tokens", "expected"),
    [
        (" on| g|ith|ub", "on GitHub"),
        (" on| G|it| H|ub", "on GitHub"),
        (" call| use| eff|ect", "call useEffect"),
        (" k|ub|ern|et|es| and| G|R|P|C", "Kubernetes and gRPC"),
        (" the| Is| Op|en| flag", "the isOpen flag"),
    ],
)
def test_names_get_the_users_spelling(tokens, expected):
    assert respelt(tokens) == expected


def test_a_word_that_the_model_doubts_is_the_entry_unless_it_is_very_common():
    assert respelt(" ni|am|h| will| t|ell| us", confidence=0.4) == "Niamh will tell us"


@pytest.mark.parametrize("name", ["mlx-tdt-ctc", "mlx-unified"])
def test_entries_that_are_never_finished_change_nothing(tiny, speech, name):
    resources = tiny(name)._resources
    network = resources.network
    frames = network.encode(whole_features(network.spec, speech["fox"].samples))

    def text(*entries):
        decoder = resources.decoder(Options(vocabulary=entries), live=True)
        (path,) = complete(run_together(network, [decoder.search(frames, decoder.start())]))
        return "".join(resources.texts[emission.token] for emission in emissions(path.steps()))

    unspeakable = [f"{start}☃" for start in resources.texts if start.startswith(" ") and start.strip()]
    assert text(*unspeakable) == text() != ""


@pytest.mark.parametrize(("last", "waits"), [(" Yo", True), (" York", False), (" Yard", False)])
def test_an_entrys_first_word_waits_while_the_next_may_grow_into_the_rest(last, waits):
    words = into_words([Piece(" New", 0, 1, 0.99), Piece(last, 2, 3, 0.99)])
    assert Vocabulary(["New York"], TEXTS).respell(words)[0].tentative == waits


def test_the_second_half_of_a_respelt_name_is_not_retried_as_wordless_speech():
    pieces = [Piece(" Cube", 0, 2, 0.6), Piece(" control", 4, 5, 0.9), Piece(" is", 10, 12, 1.0)]
    decoder = SimpleNamespace(vocabulary=Vocabulary([], TEXTS, [("cube control", "kubectl")]))
    timeline = Timeline(1280, cuts=[(0, 0)], probabilities=np.ones(30))
    hypothesis = Hypothesis(SimpleNamespace(words=lambda emissions: into_words(pieces)), decoder, timeline)
    assert list(hypothesis.retry(lambda *span: pytest.fail(f"frames {span} were retried"), 0, 12, paused=True)) == []
    assert [word.text for word in hypothesis.words()] == [" kubectl", " is"]
