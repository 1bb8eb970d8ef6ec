import pytest

from tests.text.speaking import written


@pytest.mark.parametrize(
    ("language", "said", "expected"),
    [
        ("en", "Um, so, uh, I think, um.", "So, I think."),
        ("en", "Fine. Um, maybe I uh, will.", "Fine. Maybe I will."),
        ("en", "Hmm.", ""),
        ("en", "Good. Uh. | Next.", "Good. Next."),
        ("de", "Äh, er kommt um acht Uhr.", "Er kommt um 8 Uhr."),
        ("pt", "Um livro, um amigo.", "Um livro, um amigo."),
        (None, "Um, I sent the, um, report.", "I sent the report."),
        (None, "I want to um talk about the um reports.", "I want to talk about the reports."),
        (None, "Um, so the meeting is off.", "So the meeting is off."),
        (None, "We are late. Um, lunch first.", "We are late. Lunch first."),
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


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("I I think the the plan is, is good.", "I think the plan is, is good."),
        ("Take the, the, the red one.", "Take the red one."),
        ("It is on the on the left side.", "It is on the left side."),
        ("I think I think we need to we need to go.", "I think we need to go."),
        ("They were um were fine.", "They were fine."),
        ("The acti activities were fun.", "The activities were fun."),
        ("Acti activities were fun.", "Activities were fun."),
        ("The str street was wed- wedged in.", "The street was wedged in."),
        ("I want to | to go.", "I want to go."),
        ("Let's meet on Tuesday, no wait, Wednesday.", "Let's meet on Wednesday."),
        ("Let's meet on Tuesday. No wait. Wednesday at the office.", "Let's meet on Wednesday at the office."),
        ("Let's meet on Tuesday no wait on Wednesday at noon.", "Let's meet on Wednesday at noon."),
        ("Let's meet on Tuesday | . No, wait | , Wednesday | .", "Let's meet on Wednesday."),
        ("Tuesday, no wait, Wednesday", "Wednesday"),
        ("fifteen, I mean fifty", "50"),
        ("Order fifteen boxes. I mean fifty boxes for the shop.", "Order 50 boxes for the shop."),
        ("It costs fifteen dollars, sorry, fifty dollars.", "It costs $50."),
        ("It costs fifteen. I mean fifty dollars.", "It costs $50."),
        ("Send it to John. Sorry, to Mary.", "Send it to Mary."),
        ("Ask John, I mean Mary, by Friday.", "Ask Mary, by Friday."),
        ("Ask John Smith, no wait, Mary Jones.", "Ask Mary Jones."),
        ("Come at three PM, actually four PM.", "Come at 4 PM."),
        ("Come at three, no wait, four thirty PM.", "Come at 4:30 PM."),
        ("It is due on March third, no wait, March fourth.", "It is due on March 4th."),
        ("It is due on March third, I mean the fourth.", "It is due on March 3rd, I mean the fourth."),
        ("It costs fifteen dollars, I mean fifty.", "It costs $50."),
        ("It grew ten percent, no wait, twenty.", "It grew 20%."),
        ("Come on Tuesday, scratch that, Wednesday.", "Come on Wednesday."),
        ("To John, sorry, to Mary.", "To Mary."),
        ("Paint it red, no, blue.", "Paint it blue."),
        ("Take the big one, I mean the small one.", "Take the small one."),
        ("Send it to the office, no wait, to my home.", "Send it to my home."),
        ("Come on Monday, no, Tuesday, no wait, Friday.", "Come on Friday."),
        ("Come on Monday, um, no wait, uh, Friday.", "Come on Friday."),
        ("Book two, actually make that three rooms.", "Book three rooms."),
    ],
)
def test_stutters_and_mistakes_go(said, expected):
    assert written(said) == expected


@pytest.mark.parametrize(
    "said",
    [
        "He had had enough, and that that was very very good.",
        "What it is is a log in in the morning.",
        "If you do it it works, again and again and again.",
        "That is what I look for, for example.",
        "No no no, thank you thank you.",
        "I know, I know.",
        "The car carpet and the ski skills test testing.",
        "Her heritage is in India.",
        "I love Paris. I mean, Rome is fine too.",
        "I have two kids. I mean, three is a lot.",
        "Is it Tuesday? No, Wednesday.",
        "I asked John. Sorry, Mary, I forgot.",
        "There is no wait on Tuesday.",
        "It was good. No wait, it gets better.",
        "You know what I mean. Tuesday is fine.",
        "We open on Monday. Actually, Tuesday is our busiest day.",
        "We were shut on Monday. No Tuesday deliveries came either.",
        "I have one. No one else does.",
        "It happened today. Sorry, tomorrow I will call.",
        "Turn left. No right turn is allowed.",
        "We sold 40. Actually, 50 people asked for one.",
    ],
)
def test_what_only_looks_like_a_slip_stays(said):
    assert written(said) == said


def test_repeated_digits_and_letters_stay():
    assert written("The code is seven seven seven two two.") == "The code is 77722."
    assert written("It is spelled H A W A I I.") == "It is spelled HAWAII."


@pytest.mark.parametrize(
    ("language", "said", "expected"),
    [
        ("de", "Ich ich komme am Montag, nein warte, am Dienstag.", "Ich komme am Dienstag."),
        ("de", "Die Frau, die die Zeitung liest.", "Die Frau, die die Zeitung liest."),
        ("fr", "Nous nous voyons lundi, non attends, mardi.", "Nous nous voyons mardi."),
        (None, "Więc to to jest.", "Więc to to jest."),
    ],
)
def test_other_languages_have_their_own_slips(language, said, expected):
    assert written(said, language) == expected


def test_each_rule_can_be_turned_off():
    said = "Um, the the twenty one, no wait, twenty two, question mark? Scratch that."
    rules = ("spoken_punctuation", "remove_fillers", "corrections", "commands", "written_forms")
    assert written(said, **dict.fromkeys(rules, False)) == said
