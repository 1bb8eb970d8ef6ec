"""Spoken punctuation and hesitation sounds, by language."""

from dataclasses import dataclass, field


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


@dataclass(frozen=True)
class Commands:
    """Names of marks, and the closed word classes that show where a phrase begins."""

    marks: dict[str, str] = field(default_factory=dict)
    doubt: dict[str, int] = field(default_factory=dict)  # for a name that is also a word: the signs that it needs
    articles: frozenset[str] = frozenset()  # no mark follows these: "a comma", "the new line"
    openers: frozenset[str] = frozenset()  # these often begin a clause, and never end a compound noun
    links: frozenset[str] = frozenset()  # no comma follows these, except around a hesitation


COMMANDS = {
    "en": Commands(
        marks={
            "comma": ",",
            "period": ".",
            **dict.fromkeys(("full stop", "full-stop"), "."),
            "question mark": "?",
            "exclamation mark": "!",
            "exclamation point": "!",
            "colon": ":",
            **dict.fromkeys(("semicolon", "semi colon", "semi-colon"), ";"),
            "open quote": "“",
            **dict.fromkeys(("close quote", "closed quote"), "”"),
            **dict.fromkeys(("open parenthesis", "open parentheses"), "("),
            **dict.fromkeys(("close parenthesis", "close parentheses", "closed parenthesis"), ")"),
            "new line": "\n",
            "newline": "\n",
            "new paragraph": "\n\n",
        },
        articles=_set("a an the my your his its our their another each every any whose"),
        doubt={"period": 2, "colon": 2}
        | dict.fromkeys(("comma", "full stop", "full-stop", "question mark", "new line", "newline"), 1),
        openers=_set("and but or so if because i i'm we you he she it it's they the how what please thanks"),
        links=_set("to of for with from at into and or but is are was were should could would will can i we"),
    ),
    "de": Commands(
        marks={
            "komma": ",",
            "punkt": ".",
            "fragezeichen": "?",
            "ausrufezeichen": "!",
            "doppelpunkt": ":",
            "semikolon": ";",
            "neue zeile": "\n",
            "neuer absatz": "\n\n",
        },
        articles=_set("der die das den dem ein eine einen einem kein keine keinen mein dein jede jeder jedes zum"),
        doubt={"punkt": 2, "komma": 1, "neue zeile": 1},
        openers=_set("und aber oder dass weil wenn ob ich wir du er sie es"),
    ),
    "fr": Commands(
        marks={
            "virgule": ",",
            "point final": ".",
            "point d'interrogation": "?",
            "point d'exclamation": "!",
            "point-virgule": ";",
            "nouvelle ligne": "\n",
            "nouveau paragraphe": "\n\n",
        },
        articles=_set("le la un une du au ce cette mon ma son sa notre votre leur chaque"),
        doubt={"virgule": 1, "point final": 1, "nouvelle ligne": 1},
        openers=_set("et mais ou si je nous vous il elle merci"),
    ),
    "es": Commands(
        marks={
            "punto y seguido": ".",
            "punto y coma": ";",
            "signo de interrogación": "?",
            "signo de exclamación": "!",
            "nueva línea": "\n",
            "nuevo párrafo": "\n\n",
        },
        articles=_set("el la un una del al este esta ese esa mi tu su nuestra cada"),
        doubt={"nueva línea": 1},
    ),
}

# Sounds that are a word in none of the models' languages. "um", "er" and "eh" are words in some.
FILLERS_EVERYWHERE = _set("uh uhh uhm umm hmm hmmm")
FILLERS = {
    "en": _set("um erm"),
    "de": _set("äh ähm öhm"),
    "fr": _set("euh heu"),
    "es": _set("ehm"),
    "it": _set("ehm"),
    "nl": _set("ehm euh"),
    "pl": _set("yyy eee"),
    "ru": _set("ээ эээ эм"),
    "sv": _set("öh öhm"),
}
NOT_FILLERS = ("uh oh", "uh huh")
# Common in English, and unlikely beside a German or Portuguese "um". With no language set, they give English away.
ENGLISH = _set(
    "the and you your that that's this there they we i i'm i'll i've it it's is are were have what how can could would "
    "should let's with of my yes yeah well maybe think just please actually to but not be he she about "
    "from good need want know going thanks if or"
)
# Names of marks that are words in Swedish, Croatian, Italian, Spanish or French, and common words of those languages.
NOT_ONLY_ENGLISH = _set("period comma colon")
NOT_ENGLISH = _set("en det den denna och av som je u za taj ovaj il di del dal della che de que una un du les des")
