import pytest

from parakeet_live.streaming.text.cursor import Cursor
from tests.text.speaking import formatted, typed, written


@pytest.mark.parametrize(
    ("line", "said", "expected"),
    [
        ("|", "hello.", "Hello."),
        ("Done.|", "next one.", "Done. Next one."),
        ("Done. |", "Next one.", "Done. Next one."),
        ("Done and\n|", "next one.", "Done and\nNext one."),
        ("call (|)", "Me later", "call (me later)"),
        ("// |", "fix this", "// Fix this"),
        ('He said "|"', "hello", 'He said "Hello"'),
        ('He said "no"|', "And left.", 'He said "no" and left.'),
        ("and then|", "We left.", "and then we left."),
        ("and then|", "Walked home.", "and then walked home."),
        ("and then|", "I left.", "and then I left."),
        ("and then|", "NASA won.", "and then NASA won."),
        ("and then|", "Sarah left.", "and then Sarah left."),
        ("and then|", "Will left.", "and then Will left."),
        ("ask Green and|", "Green knows.", "ask Green and Green knows."),
        ("one zebra, two|", "Zebra herds", "one zebra, two zebra herds"),
        ("a |house", "Big red.", "a big red house"),
        ("a |house", "Big | red | .", "a big red house"),
        ("a | house", "Big red.", "a big red house"),
        ("It is|.", "Fine.", "It is fine."),
        ("|Next one.", "First one.", "First one. Next one."),
        ("so |and more", "We left. | They came.", "so we left. They came and more"),
        ("Hello|", "Comma, how are you?", "Hello, how are you?"),
        ("and then|", "We left. Scratch that. They left.", "and then they left."),
        ("a |house", "Um.", "a house"),
    ],
)
def test_text_fits_the_cursor(line, said, expected):
    before, after = line.split("|")
    assert before + typed(formatted(said, cursor=Cursor(before, after))) + after == expected


@pytest.mark.parametrize("language", ["de", None])
def test_a_german_noun_keeps_its_capital(language):
    assert written("Häuser sind teuer.", language, cursor=Cursor("und die ")) == "Häuser sind teuer."


def test_a_german_article_loses_its_capital():
    assert written("Die Häuser.", "de", cursor=Cursor("und ")) == "die Häuser."


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("Big red.", "big red"),
        ("I agree.", "I agree"),
        ("NASA won?", "NASA won?"),
        ("Done, period.", "done."),
        ("Go | . Now | .", "go. Now"),
    ],
)
def test_fragment_mode_makes_no_sentence(said, expected):
    assert written(said, fragment=True) == expected
