import pytest

from parakeet_live.models.errors import UserError
from parakeet_live.streaming.text import TextRules
from tests.text.speaking import written


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("Start the ART, art's smart.", "Start the Kunst, Kunst's smart."),
        ("Die Straße e Café", "Die Straße E! Café"),
        ("Use pie torch, not pie.", "Use PyTorch, not pie."),
        ("Pie, torch", "Pie, torch"),
        ("Pie torch lightning wins", "Lightning wins"),
        ("Gonna go. My mail", "Going to go. sam@example.org"),
        ("Thanks. Sign off.", "Thanks. Regards,\nSam"),
        ("Smiley face.", "Smile!"),
        ("It is, you know, fine.", "It is fine."),
        ("Ask ÉLODIE", "Ask Elo"),
    ],
)
def test_replacements_match_whole_words_in_any_case(said, expected):
    rules = {"art": "Kunst", "e": "E!", "pie torch": "PyTorch", "Pie Torch lightning": "Lightning", "you know": ""}
    rules |= {"gonna": "going to", "my mail": "sam@example.org", "sign off.": "Regards,\nSam", "e\u0301lodie": "Elo"}
    rules["smiley face"] = "Smile!"
    assert written(said, replacements=tuple(rules.items())) == expected


def test_replacements_that_sound_the_same_are_refused():
    with pytest.raises(UserError, match="'Art' and 'art' sound the same"):
        TextRules(replacements=(("Art", "a"), ("art", "b")))


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("Open main dot rust now.", "Open main.rs now."),
        ("Read self, arrow, name.", "Read self->name."),
        ("Ask at mention sam.", "Ask @sam."),
        ("Use node, not node.js here.", "Use Node, not node.js here."),
        ("My two cents are worth twenty cents.", "My view are worth 20 cents."),
        ("Yes tiny pause no.", "Yes, no."),
    ],
)
def test_a_replacement_can_join_its_neighbours_and_comes_before_other_rules(said, expected):
    rules = {"dot rust": "{join}.rs", "arrow": "{join}->{join}", "at mention": "@{join}", "node": "Node"}
    rules |= {"two cents": "view", "tiny pause": ","}
    assert written(said, replacements=tuple(rules.items())) == expected
