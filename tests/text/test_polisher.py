import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from parakeet_live.models.errors import UserError
from parakeet_live.streaming.events import Final, Notice, Partial, Token
from parakeet_live.streaming.text import Polisher, TextRules


def tokens(text):
    """As the recogniser commits them: words, and marks on their own."""
    pieces = re.findall(r" \S*[^\s.,?!]|[.,?!]", " " + text)
    return tuple(Token(piece, index, index + 1, 0.9) for index, piece in enumerate(pieces))


def events(said, language="en", step=1, **rules):
    """`|` in what is said ends an utterance."""
    polisher, out = Polisher(TextRules(**rules)), []
    for number, text in enumerate(said.split(" | ")):
        heard = tokens(text)
        for start in range(0, len(heard), step):
            draft = "".join(token.text for token in heard[start + step :])
            out += polisher.process(Partial(number, heard[start : start + step], draft), language)
        out += polisher.process(Final(number, text, ()), language)
    return out


def committed(out):
    return "".join(token.text for event in out if isinstance(event, Partial) for token in event.tokens)


def written(said, *arguments, **rules):
    return committed(events(said, *arguments, **rules)).removeprefix(" ")


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("Ready, question mark?", "Ready?"),
        ("Ready? Question mark.", "Ready?"),
        ("Ready. Question mark. yes, comma, sure.", "Ready? Yes, sure."),
        ("Stop exclamation mark. Now, period.", "Stop! Now."),
        ("I saw the dog, period. It ran", "I saw the dog. It ran"),
        ("Hi, comma, I saw the dog period. It had colon pain", "Hi, I saw the dog. It had colon pain"),
        ("Close the door, period new line Thanks", "Close the door.\nThanks"),
        ("Done. New line. next one", "Done.\nNext one"),
        ("Dear Sam, comma, new paragraph, thanks.", "Dear Sam,\n\nThanks."),
        ("One, new line, two", "One\nTwo"),
        ("Note, colon, this, semicolon, that", "Note: this; that"),
        ("He said, open quote, no, close quote.", "He said “no”."),
        ("It works open parenthesis mostly close parenthesis. Try it.", "It works (mostly). Try it."),
        ("Open it. | Close it.", "Open it. Close it."),
        ("Open it. | New line. | Close it.", "Open it.\nClose it."),
        ("Ready? | Question mark.", "Ready?"),
        ("first | comma, second", "First, second"),
        ("I came, semi colon, you left.", "I came; you left."),
        ("Hi, comma. How are you? Thanks, comma. Mark.", "Hi, how are you? Thanks, Mark."),
        ("Send it, open parenthesis. If you can, close parenthesis by Friday.", "Send it (if you can) by Friday."),
        ("Done. Open parenthesis. If not, ask.", "Done. (If not, ask."),
        ("Yes, comma. I'm here.", "Yes, I'm here."),
        ("At 10 a.m., comma, in the U.S. question mark. At 2 p.m. period.", "At 10 a.m., in the U.S.? At 2 p.m."),
        ("Can you do this question mark", "Can you do this?"),
        ("I like that comma but not the rest", "I like that, but not the rest"),
        ("Send the report, new line thanks", "Send the report\nThanks"),
        ("Ask her, comma, is it done?", "Ask her, is it done?"),
    ],
)
def test_spoken_marks_absorb_the_models_own(said, expected):
    assert written(said) == expected


@pytest.mark.parametrize(
    "said",
    [
        "She had a heavy period.",
        "What is the refund period?",
        "We met during lunch period.",
        "The tumour is in the left colon.",
        "He was treated for colon inflammation.",
        "Use comma delimiters.",
        "In general, comma separated files are fine.",
        "I love their autumn new line.",
        "Her last heavy period and cramps were in May.",
        "It lasted a period of time.",
        "Period costumes are back.",
        "We are in the trial period.",
        "It dates from the Victorian period.",
        "Sales fell over a 30-day period.",
        "It is from his late period.",
        "She missed her period.",
        "There is a question mark over it.",
        "They launched a new line of shoes.",
        "The car came to a full stop.",
        "Use comma separated values.",
        "He has colon cancer.",
        "Try the Oxford comma.",
        "Our exciting new line is here.",
        "It is 3.5 km, e.g. to St. John's, isn't it?",
        'She said "no," and left... (twice).',
        "iPhones sell.",
        "We have a two week cooling off period.",
        "He scored in second period.",
        "This new line looks great.",
        "Apple announced three new line items.",
        "The car made a complete full stop at the light.",
        "The sigmoid colon was normal.",
        "Her colon looks healthy.",
        "That comma is wrong, and there is a missing question mark.",
        "Uh oh the build is broken.",
        "Uh huh.",
        'He said, "Uh, no," and wrote "comma".',
        "Train an HMM at UH.",
    ],
)
def test_ordinary_sentences_are_untouched(said):
    assert written(said) == said


@pytest.mark.parametrize(
    ("language", "said", "expected"),
    [
        ("de", "Bereit, Fragezeichen. Das ist der Punkt.", "Bereit? Das ist der Punkt."),
        ("de-AT", "Ich komme, Punkt. Neue Zeile. Bis dann", "Ich komme.\nBis dann"),
        ("de", "Wir treffen uns Punkt acht.", "Wir treffen uns Punkt acht."),
        ("fr", "Prêt, point d’interrogation ? Oui", "Prêt? Oui"),
        ("es", "Hola, nueva línea. Está en coma.", "Hola\nEstá en coma."),
        ("it", "Il primo comma dice", "Il primo comma dice"),
        (None, "Il primo comma dice", "Il primo comma dice"),
        (None, "Det var en svår period i livet. Bra period.", "Det var en svår period i livet. Bra period."),
        (None, "Tiene cáncer de colon. | Thanks José comma, bye", "Tiene cáncer de colon. Thanks José, bye"),
        (None, "The café is shut, period", "The café is shut."),
        (None, "We met at the café, period", "We met at the café."),
        (None, "Ich komme später, new line, bis dann", "Ich komme später\nBis dann"),
    ],
)
def test_each_language_has_its_own_commands(language, said, expected):
    assert written(said, language) == expected


@pytest.mark.parametrize(
    ("language", "said", "expected"),
    [
        ("en", "Um, so, uh, I think, um.", "So, I think."),
        ("en", "Fine. Um, maybe I uh, will.", "Fine. Maybe I will."),
        ("en", "Hmm.", ""),
        ("en", "Good. Uh. | Next.", "Good. Next."),
        ("de", "Äh, er kommt um acht Uhr.", "Er kommt um acht Uhr."),
        ("pt", "Um livro, um amigo.", "Um livro, um amigo."),
        (None, "Um, I sent the, um, report.", "I sent the report."),
        (None, "I want to um talk about the um reports.", "I want to talk about the reports."),
        (None, "Um sounds good.", "Sounds good."),
        (None, "I want to, um, talk. It is, uh, fine.", "I want to talk. It is fine."),
        (None, "Deixa um like no post.", "Deixa um like no post."),
        (None, "Es geht um The Office.", "Es geht um The Office."),
        (None, "The Witcher tem um final bom.", "The Witcher tem um final bom."),
        (None, "State of the art wäre um acht.", "State of the art wäre um acht."),
        (None, "I agree with you. | Wir essen um acht.", "I agree with you. Wir essen um acht."),
        (None, "Um, dois, três.", "Um, dois, três."),
        (None, "The Office läuft um acht, dreh dich um.", "The Office läuft um acht, dreh dich um."),
        (None, "Uh, er kommt um acht.", "Er kommt um acht."),
    ],
)
def test_fillers_go_by_language(language, said, expected):
    assert written(said, language) == expected


def test_each_rule_can_be_turned_off():
    said = "Um, ready, question mark?"
    assert written(said, spoken_punctuation=False, remove_fillers=False) == said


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


def test_a_lower_case_model_gets_sentence_case():
    said = "i think i'm late full stop how are you question mark | it was a period of rest"
    assert written(said) == "I think I'm late. How are you? It was a period of rest"
    assert written("got it question mark it is good") == "Got it? It is good"
    assert written("hon och i morgon", "sv") == "Hon och i morgon"


@pytest.mark.parametrize(
    ("said", "expected"),
    [("Big red.", "big red"), ("I agree.", "I agree"), ("NASA won?", "NASA won?"), ("Done, period.", "done.")],
)
def test_fragment_mode_makes_no_sentence(said, expected):
    assert written(said, fragment=True) == expected


def test_only_a_possible_phrase_is_held_back_and_a_pause_lets_it_go():
    polisher = Polisher(TextRules())
    [first] = polisher.process(Partial(0, tokens("One good question"), " mark"), "en")
    assert (committed([first]), first.draft) == (" One good", "?")
    assert committed(polisher.process(Partial(0, (), "", paused=True), "en")) == " question"


def test_rules_see_whole_words_though_the_model_commits_parts_of_them():
    parts = [" St", "art", " art", "s", " ", "3", ".", "5", " fo", "x", ",", " que", "stion", " m", "ark", "."]
    polisher = Polisher(TextRules(replacements=(("art", "Kunst"), ("fox", "cat"))))
    heard = tuple(Token(text, index, index + 1, 0.9) for index, text in enumerate(parts))
    [partial] = polisher.process(Partial(0, heard, ""), "en")
    assert [(token.text, token.end) for token in partial.tokens] == [
        (" Start", 2),
        (" arts", 4),
        (" 3.5", 8),
        (" cat", 10),
        ("?", 15),
    ]


def test_new_rules_apply_at_once_and_notices_pass():
    polisher = Polisher(TextRules())
    polisher.process(Partial(0, tokens("Red"), ""), "en")
    polisher.rules = TextRules(replacements=(("red", "blue"),))
    assert committed(polisher.process(Partial(0, tokens("red"), ""), "en")) == " blue"
    assert polisher.process(Notice("a", "b"), "en") == [Notice("a", "b")]


def test_a_finals_words_keep_their_times():
    final = events("Use pie torch, comma, new line now.", replacements=(("pie torch", "PyTorch"),))[-1]
    assert [(word.text, word.start, word.end) for word in final.words] == [
        ("Use", 0, 1),
        ("PyTorch,", 1, 3),
        ("Now.", 8, 9),
    ]


WORDS = "a the Dog ran period of question mark new line paragraph comma um Uh oh this is pie torch open close quote"
SPEECH = st.lists(
    st.tuples(st.sampled_from(WORDS.split()), st.sampled_from(["", "", ",", ".", "?", ". |"])), min_size=1
)


@given(SPEECH, st.integers(2, 9), st.booleans(), st.sampled_from(["en", None]))
def test_the_text_is_well_formed_however_it_is_committed(speech, step, fragment, language):
    said = " ".join(map("".join, speech)).removesuffix(" |")
    rules = {"language": language, "fragment": fragment, "replacements": (("pie torch", "PyTorch"),)}
    out = events(said, **rules)
    text = committed(out)
    assert committed(events(said, step=step, **rules)) == text
    assert not re.search(r"[,.?]{2}|  | [,.?]|\n | \n", text)
    for final in (event for event in out if isinstance(event, Final)):
        assert final.text == committed(event for event in out if event.utterance == final.utterance).strip(" ")
        assert [word.text for word in final.words] == final.text.split()
