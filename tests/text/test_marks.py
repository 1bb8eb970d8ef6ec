import pytest

from parakeet_live.streaming.events import Partial
from parakeet_live.streaming.text.cursor import Cursor
from tests.text.speaking import formatted, written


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
        ("Hi Maria. New paragraph. It is late. New line. Bye", "Hi Maria,\n\nIt is late.\nBye"),
        ("Done. New line. Best regards. New Line, Tom.", "Done.\nBest regards,\nTom."),
        ("Hi, it broke. New line. Help", "Hi, it broke.\nHelp"),
        ("One, new line, two", "One\nTwo"),
        ("Note, colon, this, semicolon, that", "Note: this; that"),
        ("He said, open quote, no, close quote.", "He said “no”."),
        ("It works open parenthesis mostly close parenthesis. Try it.", "It works (mostly). Try it."),
        ("Open it. | Close it.", "Open it. Close it."),
        ("Open it. | New line. | Close it.", "Open it.\nClose it."),
        ("Ready? | Question mark.", "Ready?"),
        ("Are you ready | . Question mark | .", "Are you ready?"),
        ("Are you ready. | Question mark.", "Are you ready?"),
        ("If you come tomorrow | , comma, bring the keys | .", "If you come tomorrow, bring the keys."),
        ("If you come | comma bring the keys", "If you come, bring the keys"),
        ("Done, new | line, next", "Done\nNext"),
        ("Hello, Commer, how are you? Question Mark.", "Hello, how are you?"),
        ("Hello, Karmer, how are you?", "Hello, how are you?"),
        ("Dear Sam Commer ~ , new paragraph. Thanks", "Dear Sam,\n\nThanks"),
        ("Hi, comma, what is the refund period?", "Hi, what is the refund period?"),
        ("Hi, comma, it was a hard ~ period for us", "Hi, it was a hard period for us"),
        ("Thanks, comma. Will", "Thanks, Will"),
        ("Fix it. Press enter.", "Fix it.\n"),
        ("Fix it | . Press enter | . Next one", "Fix it.\nNext one"),
        ("We need these. Bullet point, milk. Bullet point, eggs.", "We need these.\n- Milk.\n- Eggs."),
        ("Bring, colon, bullet point two pens bullet point a map", "Bring:\n- Two pens\n- A map"),
        ("Notes, new line, bullet point one, next bullet, other. New paragraph. Bye", "Notes\n- One\n- Other.\n\nBye"),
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
        "It can spread to the liver, colon, and spleen.",
        "We screen for lung, breast, colon, prostate and skin cancer.",
        "He is in a coma, and she feels calmer, I think.",
        "Type your name, then press enter.",
        "Type your name. Press enter to go on.",
        "Read the last bullet point again.",
        "Bullet point three is wrong.",
        "We need a new bullet point here.",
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


def test_a_pause_neither_ends_nor_begins_a_sentence():
    assert (
        written("I stopped | to think | . Then I | went on | , slowly | .")
        == "I stopped to think. Then I went on, slowly."
    )


def test_a_lower_case_model_gets_sentence_case():
    said = "i think i'm late full stop how are you question mark ~ it was a period of rest"
    assert written(said) == "I think I'm late. How are you? It was a period of rest"
    assert written("got it question mark it is good") == "Got it? It is good"
    assert written("hon och i morgon", "sv") == "Hon och i morgon"


@pytest.mark.parametrize(("before", "expected"), [("", "- Milk"), ("Buy:\n", "- Milk"), ("Buy:", "\n- Milk")])
def test_a_list_item_begins_its_own_line(before, expected):
    assert written("Bullet point, milk", cursor=Cursor(before)) == expected


@pytest.mark.parametrize(
    ("said", "submits"),
    [
        ("Press enter.", True),
        ("Send it.", True),
        ("See you there. Press enter.", True),
        ("See you there ~ . Send it.", True),
        ("See you soon | send it | . Next", True),
        ("See you there. New line. New paragraph.", False),
        ("Type your name, press enter ~ , and wait.", False),
        ("The draft is good. Send it.", False),
        ("If it is ready ~ , send it.", False),
        ("If it is ready, | send it.", False),
        ("I will | send it.", False),
        ("It is done ~ . Send it ~ to Sam.", False),
        ("It is done ~ . Send it?", False),
    ],
)
def test_only_a_key_that_is_named_alone_submits(said, submits):
    tokens = [token for event in formatted(said) if isinstance(event, Partial) for token in event.tokens]
    assert [token.text for token in tokens if token.submit] == ["\n"] * submits


def test_a_command_line_may_run_straight_into_the_key():
    assert written("Git status press enter", literal=True) == "git status\n"
    assert written("Tell them to press enter", literal=True) == "tell them to press enter"
