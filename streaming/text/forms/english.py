"""English number words, and the neighbours that show what a number is."""

import re

from parakeet_live.streaming.text.forms.cardinals import Number, longest, value_of
from parakeet_live.streaming.text.forms.reader import BREATHS, Reader, words

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_NAMES = dict(enumerate(f"{_SMALL} seventeen eighteen nineteen".split()))
_NAMES |= {20: "twenty", 30: "thirty", 40: "forty", 50: "fifty", 60: "sixty", 70: "seventy", 80: "eighty", 90: "ninety"}
_NAMES |= {tens + one: f"{_NAMES[tens]}-{_NAMES[one]}" for tens in range(20, 100, 10) for one in range(1, 10)}
VALUES = {name: value for value, name in _NAMES.items()}
DIGITS = {_NAMES[digit]: str(digit) for digit in range(10)} | {"oh": "0", "o": "0", "nought": "0"}
LARGE = {"million": 10**6, "billion": 10**9, "trillion": 10**12}
SCALES = {"hundred": 100, "thousand": 1000} | LARGE
_ENDINGS = {"one": "first", "two": "second", "three": "third", "five": "fifth", "eight": "eighth", "nine": "ninth"}
_ENDINGS |= {"twelve": "twelfth"}


def _ordinal_name(name: str) -> str:
    tens, hyphen, last = name.rpartition("-")
    return tens + hyphen + _ENDINGS.get(last, last[:-1] + "ieth" if last.endswith("y") else last + "th")


ORDINALS = {_ordinal_name(name): name for name in [*VALUES, "hundred", "thousand"] if name != "zero"}

DETERMINERS = words("a an the this that my your his her its our their each every another any some no which whose")
FUNCTION_WORDS = DETERMINERS | words("""
    i you he she it we they me him us them these those who what when where why how there here and or but so if because
    as than then of in on at to for from by with about into over after before is are was were be been am has have had
    do does did will would can could should shall may might must not also just now too please i'm i'll i've i'd it's
    that's let's we're we'll you're don't yes okay said says""")
# These are everyday words in another of the model's languages too.
_SHARED = words("a an i in on at to for by is was are am also no so do me he we her had has been will of over as not")
SIGNS = (
    (FUNCTION_WORDS - _SHARED)
    | words("only last next first top around until since page up out get take give need")
    | (VALUES.keys() - {"ten", "six", "zero"})
)
COUNTED = words("""
    percent per dollar dollars euro euros pound pounds bucks cents people men women children feet foot inch degree
    second minute hour day week month year mile page point more""")
PRICE_CUES = words("cost costs price paid pay charge charged spent")
_NOT_PLURAL = words("""
    is was as has does its his this us yes thus plus unless perhaps always sometimes works sounds suits seems looks
    starts ends means says fits feels comes goes gets gives shows needs remains expires diabetes""")


def is_english(reader: Reader, end: int) -> bool:
    """Whether the words around are English. Polish has a "ten" too, and Dutch a "november"."""
    if reader.language or reader.recent(SIGNS) or len({reader.back(count) for count in range(1, 9)} & _SHARED) > 2:
        return True
    return reader[end] in SIGNS or reader[end].removesuffix("s") in COUNTED - {"per", "euro", "dollar"}


def counts(reader: Reader, at: int) -> bool:
    """Whether this word is something counted, so that the number before it is no year, time or code."""
    word = reader[at]
    plural = word.isalpha() and word.endswith("s") and not word.endswith("ss") and word not in _NOT_PLURAL
    return word in COUNTED or word in SCALES or plural


def is_numeral(word: str) -> bool:
    return (
        word[:1].isdigit() and re.fullmatch(r"(0|[1-9][0-9]{0,14}|[1-9][0-9]{0,2}(,[0-9]{3}){1,4})", word) is not None
    )


def is_number(word: str) -> bool:
    return word in VALUES or word in SCALES or is_numeral(word)


def below_100(reader: Reader, at: int) -> Number | None:
    word = reader[at]
    value = int(word) if len(word) < 3 and is_numeral(word) else VALUES.get(word)
    if value is None:
        return None
    if word in VALUES and value >= 20 and value % 10 == 0 and 0 < VALUES.get(reader[at + 1], 0) < 10:
        return Number(value + VALUES[reader[at + 1]], at + 2)
    return Number(value, at + 1)


def two_digits(reader: Reader, at: int) -> Number | None:
    """The second half of a year or a time: "forty five" or "oh five"."""
    if DIGITS.get(reader[at]) == "0":
        return Number(VALUES[reader[at + 1]], at + 2) if 0 < VALUES.get(reader[at + 1], 0) < 10 else None
    if reader[at].startswith("oh-") and reader[at][3:] in DIGITS:
        return Number(int(DIGITS[reader[at][3:]]), at + 1)
    number = below_100(reader, at)
    return number if number and number.value >= 10 else None


def cardinal(reader: Reader, at: int) -> Number | None:
    """A whole number in words, digits or both, read across the breaths inside it."""
    breaths: set[int] = set()

    def word_at(index: int) -> str | None:
        word = reader[index]
        if index in breaths:
            return ""
        if word in VALUES or word in SCALES:
            return word
        if word == "a":
            return "one" if index == at and reader[index + 1] in SCALES else None
        after_scale = index > at and reader[index - 1 - (index - 1 in breaths)] in (*SCALES, "and")
        if word == "and":
            return word if after_scale else None
        if len(word) < 4 and is_numeral(word) and (after_scale or (index == at and reader[index + 1] in SCALES)):
            hundreds, rest = divmod(int(word), 100)
            return " ".join([f"{_NAMES[hundreds]} hundred"] * (hundreds > 0) + [_NAMES[rest]] * (rest > 0)) or None
        return None

    if reader[at] in SCALES:
        return None
    number = longest(word_at, at, "en", "and", SCALES)
    if number is None:
        return Number(int(reader[at].replace(",", "")), at + 1) if is_numeral(reader[at]) else None
    while number.value > 1:
        mark = number.end + (reader[number.end] == "and" and reader[number.end - 1] in SCALES)
        if reader[mark] not in BREATHS:
            break
        breaths.add(mark)
        longer = longest(word_at, at, "en", "and", SCALES)
        if longer is None or longer.end <= mark or not _is_breath(reader, mark, number.value, longer):
            break
        number = longer
    return number


def _is_breath(reader: Reader, mark: int, so_far: int, number: Number) -> bool:
    """Whether a mark lies inside this number, and not between the items of a list or between two sentences."""
    rest = [reader[index] for index in range(mark + 1, number.end)]
    if reader[mark - 1] == "and" or rest[0] in SCALES:
        return True
    if reader[mark - 1] not in SCALES or (number.value >= 2 * so_far and rest[0] != "and"):
        return False
    if reader.previous in ("in", "since") and 2000 < number.value < 3000:
        return False
    money = reader[number.end] in ("dollars", "euros", "pounds")
    if money and (reader.ends_clause(number.end + 1) or (reader[mark] == "," and number.value % 100 >= 10)):
        return True
    if rest[0] == "and":
        return number.value % 100 >= 10 or reader.ends_clause(number.end) or len(rest) > 2
    return any(word in SCALES for word in rest) and (reader[mark] == "," or len(rest) > 2)


def ordinal(reader: Reader, at: int) -> Number | None:
    if reader[at] in ORDINALS:
        name = ORDINALS[reader[at]]
        return Number(VALUES.get(name) or SCALES[name], at + 1)
    number = cardinal(reader, at) if reader[at] in VALUES else None
    if number is None:
        return None
    last = number.end + (reader[number.end] == "and" and reader[number.end - 1] in SCALES)
    if reader[last] not in ORDINALS:
        return None
    value = value_of(" ".join([*(reader[index] for index in range(at, last)), ORDINALS[reader[last]]]), "en")
    return Number(value, last + 1) if value and value > number.value > 0 else None


def nth(value: int) -> str:
    return f"{value}{'th' if value % 100 in (11, 12, 13) else {1: 'st', 2: 'nd', 3: 'rd'}.get(value % 10, 'th')}"
