"""English times of day."""

import re

from parakeet_live.streaming.text.forms import english
from parakeet_live.streaming.text.forms.dates import WEEKDAYS
from parakeet_live.streaming.text.forms.reader import BREATHS, Form, Reader, words

_HALVES = {spelling.format(half): f"{half.upper()}M" for half in "ap" for spelling in ("{}m", "{} m", "{} . m")}
_HALVES |= {"a.m": "", "p.m": "", "a.m.": "", "p.m.": ""}  # these stay as the model wrote them
_DAYS = WEEKDAYS | words("today tomorrow tonight yesterday")
_BEFORE = _DAYS | words("at until till til")
_MAYBE_BEFORE = words("by around about from to before after between for and or is it's say since")
_AFTER = _DAYS | words("sharp eastern central pacific utc gmt est pst cet")
_PARTS = {f"{lead} {part}": "" for lead in ("in the", "this") for part in ("morning", "afternoon", "evening")}
_PARTS |= {"at night": ""} | {f"{lead} {day}": "" for lead in ("on", "next", "this") for day in WEEKDAYS}


def _half(reader: Reader, at: int) -> tuple[str, int] | None:
    """AM or PM, but not the verb in "which one am I"."""
    half = reader.phrase(at, _HALVES)
    if half is None or (reader.raw(at) == "am" and reader[at + 1] == "i" and reader.previous not in _BEFORE):
        return None
    if reader.raw(at) == "am" and reader.first.isdigit() and not english.is_english(reader, at + 1):
        return None
    return half[0] or reader.units[at], half[1]


def _placed(reader: Reader, at: int) -> bool:
    return reader[at] in _AFTER or reader.phrase(at, _PARTS) is not None


def time(reader: Reader) -> Form | None:
    if reader.first[:1].isdigit() and re.fullmatch(r"(1[0-2]|[1-9])\.[0-5][0-9]", reader.first):
        return Form(reader.first.replace(".", ":"), 1) if reader.raw(1) in ("AM", "PM") else None
    if reader.first not in english.VALUES and not reader.first.isdigit():
        return None
    hour = english.below_100(reader, 0)
    if hour is None or not 0 < hour.value < 24:
        return None
    return _with_minutes(reader, *hour) or (_on_the_hour(reader, hour.value) if hour.value <= 12 else None)


def _with_minutes(reader: Reader, hour: int, at: int) -> Form | None:
    breath = reader[at] in BREATHS and reader.previous in _BEFORE
    minutes = english.two_digits(reader, at + breath)
    if minutes is None or minutes.value > 59:
        return None
    text, end = f"{hour}:{minutes.value:02}", minutes.end
    if hour <= 12 and not (breath and minutes.value <= 12) and (half := _half(reader, end)):
        return Form(f"{text} {half[0]}", half[1])
    if breath or english.counts(reader, end) or reader[end] in (*english.VALUES, "over"):
        return None
    if reader.first.isdigit() and not english.is_english(reader, end):
        return None
    if hour > 12:
        return Form(text, end) if reader.previous == "at" else None
    usual = (minutes.value in (30, 45) or (minutes.value == 15 and hour != 10)) and reader.previous != "in"
    maybe = reader.previous in _MAYBE_BEFORE and minutes.value % 5 == 0
    priced = reader.recent(english.PRICE_CUES, 4) and reader.previous not in _BEFORE
    if not priced and (reader.previous in _BEFORE or usual or maybe or _placed(reader, end)):
        return Form(text, end)
    return None


def _on_the_hour(reader: Reader, hour: int) -> Form | None:
    if (not reader.first.isdigit() or reader[1] in ("a", "p")) and (half := _half(reader, 1)):
        return Form(f"{hour} {half[0]}", half[1])
    if reader.first.isdigit():
        return None
    if reader[1] == "o'clock":
        return Form(str(hour), 1)
    if reader[1] in ("to", "or", "and", "until") and (other := english.below_100(reader, 2)):  # "6 or 7 PM"
        minutes = english.two_digits(reader, other.end)
        if _half(reader, (minutes or other).end):
            return Form(str(hour), 1)
    if reader.previous in ("at", "until", "till", "by", "around") and _placed(reader, 1):
        return Form(str(hour), 1)
    closes = reader.previous in ("at", "until", "till") and hour > 1 and reader.ends_clause(1)
    return Form(str(hour), 1) if closes and reader.back(2) not in ("look", "looked", "looking") else None
