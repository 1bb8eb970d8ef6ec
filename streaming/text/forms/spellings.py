"""Titles, and words that the model writes apart."""

from parakeet_live.streaming.text.forms import english
from parakeet_live.streaming.text.forms.dates import MONTHS, WEEKDAYS
from parakeet_live.streaming.text.forms.english import DETERMINERS, FUNCTION_WORDS
from parakeet_live.streaming.text.forms.reader import Form, Reader, words

TITLES = {"doctor": "Dr.", "professor": "Professor", "mister": "Mr.", "missus": "Mrs.", "misses": "Mrs.", "miz": "Ms."}
_ALWAYS_TITLES = words("mister missus")
_BEFORE_MRS = words("and to with from for by of is ask tell call dear hi hello thanks")
_NOT_NAMES = FUNCTION_WORDS | WEEKDAYS | (MONTHS - {"may"})
# A second half, with the first halves that it joins. It joins backwards, since "to" is too common to wait on.
ENDINGS = {
    "day": words("to"),
    "morrow": words("to"),
    "night": words("to"),
    "self": words("my your him her it"),
    "selves": words("our your them"),
    "thing": words("any every some"),
    "body": words("any every some"),
    "where": words("any every some else"),
}
_KEPT_APART = words("care school shift shifts mode time trading light club clubs vision of type part parts weight")
_OPPOSITES = words("day night morning dawn noon dusk evening switch switched change turn turns turned")
PREFIXES = words("self multi non semi anti")
_BEFORE_SELF = words("true former own inner whole best future past younger older of one's")
HYPHENATED = {"fine": words("tune tunes tuned tuning"), "e": words("mail mails commerce"), "wi": words("fi")}


def title(reader: Reader) -> Form | None:
    """A title before a name. Only a capital tells "doctor Cohn" from "doctor said"."""
    word = reader.first
    if word not in TITLES or (reader.previous in DETERMINERS - {"that", "her"} and word not in _ALWAYS_TITLES):
        return None
    name = reader.raw(1)
    if not name[:1].isalpha() or reader[1] in _NOT_NAMES:
        return None
    if word in _ALWAYS_TITLES and name.islower():
        return Form(f"{TITLES[word]} {name.capitalize()}", 2)
    verb = word == "misses" and reader.previous.isalpha() and reader.previous not in _BEFORE_MRS
    if verb or not name[0].isupper() or name.isupper():
        return None
    return Form(TITLES[word], 1)


def closed(reader: Reader) -> Form | None:
    """As in "to day" and "my self", but not "day to day" or "my self esteem"."""
    word, _, ending = reader.first.partition("'")
    if word in ("to-day", "to-morrow", "to-night"):
        return Form(reader.units[0].replace("-", ""), 1)
    if reader.previous not in ENDINGS.get(word, ()):
        return None
    if word in ("day", "night") and (reader.recent(_OPPOSITES, 2) or reader.back(3) == "from"):
        return None
    if word != "morrow" and not ending and (reader[1] in _KEPT_APART or reader[1] in english.VALUES):
        return None
    if word == "self" and reader[1] not in FUNCTION_WORDS and not reader.ends_clause(1):
        return None
    return Form(reader.first, 1, joins=True)


def hyphenated(reader: Reader) -> Form | None:
    word = reader.first
    if word in HYPHENATED:
        joined = reader[1] in HYPHENATED[word] and (reader[1] != "tune" or reader.previous not in DETERMINERS)
    elif word in PREFIXES and reader.previous not in _BEFORE_SELF:
        if word in ("non", "semi", "anti", "multi") and not (reader.language or reader.recent(english.SIGNS)):
            return None
        joined = reader[1].isalpha() and reader[1] not in FUNCTION_WORDS and reader[1] not in ("dot", "colon", "comma")
    else:
        return None
    return Form(f"{reader.units[0]}-{reader.units[1]}", 2) if joined else None
