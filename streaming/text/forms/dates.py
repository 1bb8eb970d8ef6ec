"""English years, decades, dates, months and weekdays."""

from parakeet_live.streaming.text.forms import english
from parakeet_live.streaming.text.forms.cardinals import Number
from parakeet_live.streaming.text.forms.english import ORDINALS, VALUES
from parakeet_live.streaming.text.forms.reader import BREATHS, Form, Reader, words

MONTHS = words("january february march april may june july august september october november december")
WEEKDAYS = words("monday tuesday wednesday thursday friday saturday sunday")
_ALSO_WORDS = words("march may august")
_ALSO_FOREIGN = words("april august september november december")
_BEFORE_DAY = WEEKDAYS | words("on by until till from since before after due dated for through")
_BEFORE_MONTH = words("in since until till during early late mid last next from by before after for through")
_VERBS_AFTER = words("be have not well also never still seem")  # "the last may be"
_BEFORE_YEAR = MONTHS | words("in since year until circa")
_LINKS = words(", and or to through")
_DECADES = {name[:-1] + "ies": value for name, value in VALUES.items() if name.endswith("ty")} | {"hundreds": 0}


def _year(reader: Reader, at: int, expected: bool) -> Number | None:
    """A year said in two halves. Unless one is expected, "fifteen twenty" and a count are separate numbers."""
    century = VALUES.get(reader[at], 0)
    if not 10 <= century <= 20:
        return None
    breath = expected and century >= 19 and reader[at + 1] in BREATHS
    rest = english.two_digits(reader, at + 1 + breath)
    if rest is None or reader[rest.end] in english.SCALES:
        return None
    number = Number(century * 100 + rest.value, rest.end)
    if 2011 <= number.value < 2030 and number.value != 2025 and not breath and not english.is_number(reader.previous):
        counted = reader[rest.end] in ("percent", "dollars", "years", "minutes", "people")  # not "2024 results"
    else:
        counted = reader.previous not in english.DETERMINERS and english.counts(reader, rest.end)
        counted &= breath or rest.value - century in (1, 5, 10) or reader[rest.end] in english.COUNTED
    if counted or (breath and number.value >= 2030):
        return None
    if expected:
        return number
    if reader.recent(english.PRICE_CUES, 3) or (reader[rest.end] == "a" and reader[rest.end + 1] in ("month", "year")):
        return None
    in_list = english.is_number(reader.previous) or reader[rest.end] in VALUES
    return None if in_list or century < 13 or (century < 19 and 0 <= rest.value - century <= 5) else number


def year(reader: Reader) -> Form | None:
    if reader.first in _DECADES and reader.first != "hundreds" and reader.previous in ("the", "early", "mid", "late"):
        return Form(f"{_DECADES[reader.first]}s", 1)
    if reader.first not in VALUES:
        return None
    if 10 <= VALUES[reader.first] <= 20 and reader[1] in _DECADES:
        return Form(f"{VALUES[reader.first]}{_DECADES[reader[1]]:02}s", 2)
    if reader.first == "two" and reader[1] == "thousands" and reader.previous in ("the", "early", "mid", "late"):
        return Form("2000s", 2)
    number = _year(reader, 0, reader.previous in _BEFORE_YEAR or (reader.previous == "," and reader.recent(MONTHS, 4)))
    return number and Form(str(number.value), number.end)


def _any_year(reader: Reader, at: int) -> Number | None:
    number = english.cardinal(reader, at)
    if number and 1900 <= number.value < 2100 and not english.counts(reader, number.end):
        return number
    return _year(reader, at, expected=True) if VALUES.get(reader[at], 0) > 12 else None


def _day(reader: Reader, at: int) -> tuple[str, int] | None:
    """The day after a month, with the year if no mark parts them."""
    the = reader[at] == "the"
    if (day := english.ordinal(reader, at + the)) and day.value <= 31:
        if day.value < 3 and reader[day.end] in ("time", "thing", "half", "quarter", "week", "one", "of"):
            return None
        text = "the " * the + english.nth(day.value)
    elif (day := english.below_100(reader, at)) and 0 < day.value <= 31 and not english.counts(reader, day.end):
        dated = reader.previous in _BEFORE_DAY or reader.ends_clause(day.end) or reader[day.end] == "at"
        if not _any_year(reader, day.end) and (_any_year(reader, at) or not dated):
            return None
        text = str(day.value)
    else:
        return None
    number = _any_year(reader, day.end)
    return (f"{text}, {number.value}", number.end) if number else (text, day.end)


def month_first(reader: Reader) -> Form | None:
    month = reader.first
    if month.removesuffix("'s").removesuffix("s") in WEEKDAYS:
        return Form(month.capitalize(), 1) if reader.units[0].islower() else None
    if month not in MONTHS:
        return None
    day, named = _day(reader, 1), reader.units[0].istitle() and reader.previous not in ("", ".", "?", "!")
    if month in _ALSO_WORDS and not named and not _is_month(reader, day):
        return None
    if day and (not reader[1].isdigit() or english.is_english(reader, day[1])):
        return Form(f"{month.capitalize()} {day[0]}", day[1])
    foreign = month in _ALSO_FOREIGN and reader[1] not in VALUES and not english.is_english(reader, 1)
    return Form(month.capitalize(), 1) if reader.units[0].islower() and not foreign else None


def _is_month(reader: Reader, day: tuple[str, int] | None) -> bool:
    """Not in "we may first march twenty miles"."""
    previous = reader.previous
    if previous in ("i", "we", "you", "they", "he", "she", "it") or reader[1] in _VERBS_AFTER:
        return False
    if day:
        verbal = reader[1] in ("first", "second", "the") and not reader.ends_clause(day[1]) and reader[day[1]] != "at"
        return previous in _BEFORE_DAY or not verbal or "," in day[0]
    if _any_year(reader, 1) or (previous in ("and", "or", "to", ",") and reader.back(2) in MONTHS):
        return True
    if previous == "of":
        return reader.back(2) in ORDINALS or reader.back(2) in ("end", "start", "beginning", "middle", "month", "week")
    return previous in _BEFORE_MONTH and reader.back(2) not in english.DETERMINERS - {"this"}


def day_first(reader: Reader) -> Form | None:
    """The day in "the third of March" and "five June", and each day of "the first and second of May"."""
    if reader.first not in VALUES and reader.first not in ORDINALS:
        return None
    if reader[1] in MONTHS - _ALSO_WORDS and 0 < VALUES.get(reader.first, 0) < 10 and reader.previous != "the":
        return Form(f"{VALUES[reader.first]} {reader[1].capitalize()}", 2)
    day = english.ordinal(reader, 0)
    if day is None or day.value > 31:
        return None
    text, last = english.nth(day.value), day
    if reader[day.end] == "of" and reader[day.end + 1] in MONTHS:
        return Form(f"{text} of {reader[day.end + 1].capitalize()}", day.end + 2)
    while reader.previous and reader[last.end] in _LINKS and (other := english.ordinal(reader, last.end + 1)):
        last = other
    if reader.previous == "the":
        lead = reader.back(2)
        dated = lead in WEEKDAYS or (lead in ("on", "by", "until") and reader.ends_clause(last.end))
        dated = dated or reader[day.end] in MONTHS - _ALSO_WORDS
    else:
        dated = reader.previous in _LINKS and reader.back(2) in ORDINALS and reader.recent(MONTHS, 5)
    return Form(text, day.end) if dated or (reader[last.end] == "of" and reader[last.end + 1] in MONTHS) else None
