"""English commands and word classes."""

from parakeet_live.streaming.text.lexicon.common_english import COMMON
from parakeet_live.streaming.text.lexicon.schema import Case, Cue, Lexicon, Name, named, words
from parakeet_live.streaming.text.units import LIST_ITEM

_LIKE_COMMA = [
    start + end for start in words("com comm kom komm cam camm kam kamm carm karm calm") for end in ("a", "er")
]
_MARKS = {
    **dict.fromkeys(_LIKE_COMMA, Name(",", 3, misheard=True)),
    "comma": Name(",", 1),
    "commer": Name(",", 1, misheard=True),
    "comer": Name(",", 2, misheard=True),
    "period": Name(".", 2),
    "full stop": Name(".", 1),
    "question mark": Name("?", 1),
    **named("exclamation mark, exclamation point", Name("!")),
    "colon": Name(":", 2),
    **named("semicolon, semi colon", Name(";")),
    **named("new line, newline", Name("\n", 1)),
    "new lane": Name("\n", 3, misheard=True),
    "new paragraph": Name("\n\n"),
    **named("bullet point, new bullet, next bullet, new bullet point, next bullet point", Name(LIST_ITEM, 1)),
}
_SYMBOLS = {
    "open quote": Name(" “", in_code=' "'),
    **named("close quote, closed quote", Name("” ", in_code='" ')),
    "open single quote": Name(" ‘", in_code=" '"),
    "close single quote": Name("’ ", in_code="' "),
    **named("open parenthesis, open parentheses", Name(" (", in_code="(")),
    "open paren": Name("("),
    **named("close parenthesis, close parentheses, closed parenthesis, close paren", Name(") ")),
    **named("open bracket, open square bracket", Name("[")),
    **named("close bracket, closed bracket, close square bracket", Name("] ")),
    **named("open brace, open curly brace", Name(" {")),
    **named("close brace, close curly brace", Name("} ")),
    "open angle bracket": Name("<"),
    "close angle bracket": Name("> "),
    "open backtick": Name(" `"),
    "close backtick": Name("` "),
    "dot": Name(".", 2),
    "dash": Name("-", 2),
    **named("dash dash, double dash", Name(" --")),
    "hyphen": Name("-", 1),
    "em dash": Name("—", 1),
    **named("slash, forward slash", Name("/", 1)),
    **named("backslash, back slash", Name("\\", 1)),
    "underscore": Name("_", 1),
    "at sign": Name("@", 1),
    "hash sign": Name(" #", 1),
    "dollar sign": Name(" $", 2),
    "percent sign": Name("% ", 2),
    "equals sign": Name("=", 1),
    "equals": Name(" = ", 3),
    "plus sign": Name("+", 2),
    "asterisk": Name(" *", 2),
    "ampersand": Name(" & ", 1),
    "double ampersand": Name(" && "),
    **named("pipe sign, vertical bar", Name(" | ", 2)),
    "pipe": Name(" | ", 3),
    "greater than sign": Name(" > ", 1),
    "less than sign": Name(" < ", 1),
    "tilde": Name(" ~", 1),
    "no space": Name("", 1),
    "space bar": Name(" ", 2),
}
_CASES: dict[str, Case] = {
    "camel case": "camel",
    "camelcase": "camel",
    "pascal case": "pascal",
    "snake case": "snake",
    "kebab case": "kebab",
    "constant case": "constant",
    "all caps": "upper",
    "capital letter": "capital",
}
MISHEARD_CASES: dict[str, Case] = {"all cap's": "upper", "doll caps": "upper"}
_CORRECTIONS: dict[str, Cue] = {
    "no wait": "strong",
    "wait no": "strong",
    "scratch that": "strong",
    "no sorry": "strong",
    "no i mean": "strong",
    "sorry i mean": "strong",
    "sorry i meant": "strong",
    "no actually": "weak",
    "actually no": "weak",
    "actually make that": "weak",
    "no make that": "weak",
    "make that": "weak",
    "i mean": "weak",
    "i meant": "weak",
    "or rather": "weak",
    "correction": "faint",
    "sorry": "faint",
    "actually": "faint",
    "no": "faint",
}
_ALPHABET = words("""
    alfa alpha bravo charlie delta echo foxtrot golf hotel india juliet juliett kilo lima mike november oscar papa
    quebec romeo sierra tango uniform victor whiskey whisky x-ray xray yankee zulu""")
_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_NUMBERS = {word: str(value) for value, word in enumerate((*_DIGITS, "ten", "eleven", "twelve"))}

_ARTICLES = words("a an the my your his its our their another each every any whose")
_PREPOSITIONS = words("to of for with from at into in on by about as than during between without")
_CONJUNCTIONS = words("and or but nor")
_SUBJECTS = words("i we you he she it they i'm i'll i've i'd we're we'll we've you're it's that's they're he's she's")
_AUXILIARIES = words("""
    am is are was were be been has have had do does did will would can could should shall may might must isn't aren't
    wasn't don't doesn't didn't won't can't couldn't wouldn't shouldn't""")
_OTHER_GRAMMAR = words("""
    this that these those there here me him her us them what which who how why when where whether if so because
    while then not no all some both up down out off over under through across around before after past away back too
    also just never only very again now let's please thanks yes there's""")

_CLOSINGS = (
    "regards, best, best regards, kind regards, warm regards, best wishes, all the best, sincerely, yours sincerely, "
    "yours faithfully, yours truly"
)
ENGLISH = Lexicon(
    marks=_MARKS,
    symbols=_SYMBOLS,
    cases=_CASES | MISHEARD_CASES,
    undo={
        "scratch that": Name(""),
        **named("scratched that, scratch this, strike that, delete that, undo that, erase that", Name("", 1)),
        **named("scratch back, scratch backed, scratched back, scratched backed", Name("", 1, misheard=True)),
    },
    keys=named("press enter, press return", Name("\n")) | {"send it": Name("\n", 1)},
    orders={"go to sleep": "sleep", "wake up": "wake", "wake up wake up": "wake", "stop listening": "stop"},
    replacements={
        "and slash or": "and/or",
        "dot pie": "{join}.py",
        **named("read me dot md, readme dot md, read me dot m d", "README.md"),
    },
    alphabet={word: word[0] for word in _ALPHABET},
    digits=_NUMBERS,
    greetings=words("hi hello dear hey"),
    closings=frozenset(named(_CLOSINGS, None)),
    spell=words("spell"),
    within_names=words("by of all up out off down back"),
    fillers=words("um erm"),
    not_fillers=frozenset(("uh oh", "uh huh")),
    never_doubled=words("""
        the a an my your our their i we he she they i'm i'll i've we're it's and but if because or"""),
    seldom_doubled=words("to of for with from at when just"),
    corrections=_CORRECTIONS,
    alternatives=(
        words("monday tuesday wednesday thursday friday saturday sunday today tomorrow tonight yesterday"),
        words("january february march april may june july august september october november december"),
        words("morning afternoon evening night noon midnight"),
        words("seconds minutes hours days weeks months years"),
        words("day week month year"),
        words("first second third fourth fifth sixth seventh eighth ninth tenth last next"),
        words("red orange yellow green blue purple pink brown black white grey gray"),
        words("left right"),
        words("north south east west"),
    ),
    articles=_ARTICLES,
    prepositions=_PREPOSITIONS,
    conjunctions=_CONJUNCTIONS,
    subjects=_SUBJECTS,
    auxiliaries=_AUXILIARIES,
    openers=_SUBJECTS | _CONJUNCTIONS | words("so if because the how what please thanks"),
    function_words=_ARTICLES | _PREPOSITIONS | _CONJUNCTIONS | _SUBJECTS | _AUXILIARIES | _OTHER_GRAMMAR,
    common=COMMON | set(_DIGITS),
    common_endings=("tion", "sion", "ment", "ness", "ity", "ous", "able", "ible", "ful", "ally", "ately", "ntly"),
    inflections=("s", "es", "ed", "d", "ing", "ly", "er", "est", "'s"),
)
ALSO_NAMES = words("will may")
SHELL_COMMANDS = words("cd ls cat rm cp mv mkdir add vim nano code open find grep python bash sudo chmod")

# With no language set, these tell English from the languages in which "um", "comma" or "period" is an everyday word.
SIGNS_OF_ENGLISH = words("""
    the and you your that that's this there they we i i'm i'll i've it it's is are were have what how can could would
    should let's with of my yes yeah well maybe think just please actually to but not be he she about from good need
    want know going thanks if or""")
SIGNS_OF_OTHERS = words("en det den denna och av som je u za taj ovaj il di del dal della che de que una un du les des")
