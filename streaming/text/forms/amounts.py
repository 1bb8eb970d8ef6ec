"""English cardinals, ordinals, decimals, fractions, money, percentages and measures."""

import re
from typing import NamedTuple

from parakeet_live.streaming.text.forms import english
from parakeet_live.streaming.text.forms.english import DETERMINERS, DIGITS, LARGE, ORDINALS, SCALES, VALUES
from parakeet_live.streaming.text.forms.reader import BREATHS, Form, Reader, words

CURRENCIES = {"dollar": "$", "dollars": "$", "euro": "€", "euros": "€", "yen": "¥", "rupees": "₹"}
CURRENCIES |= {"pounds sterling": "£", "pound": "", "pounds": ""}  # pounds are a weight too, until pence follow
_CENTS = words("cent cents pence p")
PERCENT = {"percent": "%", "per cent": "%"}
_SYMBOLS = """
    milligram mg, microgram mcg, kilogram kg, milliliter ml, millilitre ml, millimeter mm, millimetre mm, centimeter cm,
    centimetre cm, kilometer km, kilometre km, kilobyte KB, megabyte MB, gigabyte GB, terabyte TB, millisecond ms,
    kilowatt kW, megawatt MW, decibel dB, kilowatt hour kWh"""
SYMBOLS = {
    " ".join(name) + plural: f" {symbol}"
    for *name, symbol in map(str.split, _SYMBOLS.split(","))
    for plural in ("", "s")
} | {
    "hertz": " Hz",
    "kilohertz": " kHz",
    "megahertz": " MHz",
    "gigahertz": " GHz",
    "miles per hour": " mph",
    "kilometers per hour": " km/h",
    "kilometres per hour": " km/h",
    "megabits per second": " Mbps",
    "gigabits per second": " Gbps",
    "degrees celsius": "°C",
    "degrees fahrenheit": "°F",
}
# Even a small number is in digits before these, which keep their names.
MEASURES = words("""
    degrees grams kilos liters litres meters metres ounces inches volts watts amps gigs megs pixels cents pence mg ml
    kg km cm mm kb mb gb tb""")
# And after these.
LABELS = words("""
    page pages chapter section paragraph line row column figure table step phase stage level version room floor gate
    platform terminal apartment suite unit route highway flight episode season volume grade item option question
    exercise slide seat invoice
    sprint issue ticket port number extension size age aged type tier track appendix article error python
    java node windows ios android iphone pixel ubuntu debian fedora llama claude gemini angular playstation""")
_SPANS = words("second minute hour day week month year mile page inch foot bit")  # "a 30-minute call"
_ORDINAL_NOUNS = words("of century floor street avenue birthday anniversary edition percentile place")
_RANKED = words("party time class hand aid grade")  # "twenty third party tools"
_TIMED = words("delay timeout pause clip video ad interval break window timer rule wait")  # "the thirty second delay"
_PARTS = words("quarter quarters third thirds tenth")  # "a quarter of a million dollars"
_FRACTIONS = {"eighths": 8, "sixteenths": 16}  # halves, thirds and quarters are written as words
_IDIOMS = {("fifty", "fifty"), ("eleventh", "hour"), ("ten", "commandments")}
_CLOCK = {("half", "past"), ("quarter", "past"), ("quarter", "to"), ("quarter", "after")}
_BEFORE_VALUE = words("is was to at of about around only by from and equals")
_SIGNS = ("minus", "negative")


class Amount(NamedTuple):
    text: str
    end: int
    whole: int | None  # its value, if it is written as one whole number


def quantity(reader: Reader) -> Form | None:
    first = reader.first
    if not (first in VALUES or first in ("a", "point", "nought", *_SIGNS) or first[:1].isdigit()):
        return None
    if first in _SIGNS:
        return _negative(reader)
    if first == "a" and (reader.previous == "half" or (reader.previous == "of" and reader.back(2) in _PARTS)):
        return None
    amount = _amount(reader, 0)
    if amount is None:
        return None
    if first in VALUES and (first, reader[1]) in _IDIOMS:
        return reader.unchanged(2)
    if amount.whole == 24 and reader[amount.end] == "seven" and reader[amount.end + 1] not in VALUES:
        return Form("24/7", amount.end + 1)
    if measured := _measured(reader, amount):
        return measured
    if amount.end == 1 and first[0].isdigit():
        return None
    if sign := _range_sign(reader, amount):
        return Form(sign + amount.text, amount.end)
    if amount.whole is None:
        return None if (first, amount.end) == ("a", 2) else Form(amount.text, amount.end)
    return _whole(reader, amount.whole, amount.end)


def _negative(reader: Reader) -> Form | None:
    """Not in "ten minus five", "the price minus ten percent" or "tested negative three times"."""
    amount = None if english.is_number(reader.previous) or reader.previous == "or" else _amount(reader, 1)
    if amount is None or reader[1] == "a":
        return None
    form = _measured(reader, amount) or Form(amount.text, amount.end)
    opens = not reader.previous.isalpha() or reader.previous in _BEFORE_VALUE
    return Form(f"-{form.text}", form.length) if opens or reader[amount.end] == "degrees" else None


def _amount(reader: Reader, at: int) -> Amount | None:
    """A whole number, a decimal or a dotted version, with "million" kept as a word."""
    if re.fullmatch(r"[0-9]+\.[0-9]+", reader[at]):
        text, end, whole = reader[at], at + 1, None
    elif number := english.cardinal(reader, at):
        text, end, whole = f"{number.value:,}", number.end, number.value
        scale = LARGE.get(reader[end - 1])
        if scale and number.value < 1000 * scale:
            return Amount(f"{number.value // scale} {reader[end - 1]}", end, None)
    elif reader[at] == "nought":
        text, end, whole = "0", at + 1, None
    elif reader[at] == "point" and _opens_decimal(reader, at):
        text, end, whole = "0", at, None
    else:
        return None
    start = end
    while places := _places(reader, end):
        text, end, whole = f"{text}.{places[0]}", places[1], None
    if end == start and text == "0" and whole is None:
        return None
    if whole and reader[end] == "and" and reader[end + 1] == "a" and reader[end + 2] == "half":
        half = Amount(f"{text}.5", end + 3, None)
        if whole >= 10 or reader[half.end] in LARGE or _measured(reader, half):
            text, end, whole = half
    if whole is None and reader[end] in SCALES:
        text, end = f"{text} {reader[end]}", end + 1
    return Amount(text, end, whole)


def _opens_decimal(reader: Reader, at: int) -> bool:
    """As in "point five milligrams", but not "my point two years ago"."""
    places = None if reader.previous in DETERMINERS or reader[at + 1] not in DIGITS else _places(reader, at)
    if places is None:
        return False
    return len(places[0]) > 1 or _unit(reader, places[1]) or reader.previous in _BEFORE_VALUE


def numeral(reader: Reader, at: int) -> tuple[str, int] | None:
    """The number here in digits, however small, and its end."""
    amount = _amount(reader, at) if reader[at] != "a" else None
    return amount and (amount.text, amount.end)


def dotted(reader: Reader, text: str, end: int) -> Form:
    """Digits that another rule has read, with the places and the unit after them."""
    while places := _places(reader, end):
        text, end = f"{text}.{places[0]}", places[1]
    return _measured(reader, Amount(text, end, None)) or Form(text, end)


def _places(reader: Reader, at: int) -> tuple[str, int] | None:
    """The digits after a "point" here, and their end."""
    if reader[at] == "," and reader[at - 1] != "one":
        at += 1
    if reader[at] not in ("point", "dot"):
        return None
    idiom = (reader.previous, reader.first, at) == ("at", "one", 1)  # "at one point two of them left"
    if idiom and not (reader[2] in DIGITS and (reader[3] in DIGITS or reader[3] in LARGE or _unit(reader, 3))):
        return None
    at += 1 + (reader[at + 1] in BREATHS and reader[at - 1] != "one")
    digits, end = "", at
    if reader[at].isascii() and reader[at].isdigit():
        return reader[at], at + 1
    while reader[end] in DIGITS:
        digits, end = digits + DIGITS[reader[end]], end + 1
    rest = english.two_digits(reader, end) if len(digits) < 2 else None
    if rest and (digits in ("", "0") or "dot" in (reader[at - 1], reader[rest.end])):  # "dot one twenty eight"
        return f"{digits}{rest.value}", rest.end
    if len(digits) == 1 and reader[end] == "hundred" and (number := english.cardinal(reader, at)):
        return str(number.value), number.end
    return (digits, end) if digits else None


def _unit(reader: Reader, at: int) -> bool:
    return reader[at] in MEASURES or any(reader.phrase(at, table) for table in (PERCENT, CURRENCIES, SYMBOLS))


def _measured(reader: Reader, amount: Amount) -> Form | None:
    """An amount with the currency, percent sign or unit that follows it."""
    text, end, _ = amount
    in_digits = reader[end - 1][0].isdigit()
    if sign := reader.phrase(end, PERCENT):
        return Form(text + sign[0], sign[1])
    if reader.raw(end) == "K" and "." in text:
        return Form(f"{text}K", end + 1)
    if currency := reader.phrase(end, CURRENCIES):
        if (in_digits or reader.first == "six") and not english.is_english(reader, currency[1]):
            return None
        return _money(reader, amount, *currency)
    if in_digits or (reader.previous == "point" and reader.back(2) not in DETERMINERS):
        return None
    if symbol := reader.phrase(end, SYMBOLS):
        return Form(text + symbol[0], symbol[1])
    return Form(text, end) if reader[end] in MEASURES and (reader.first != "six" or reader[end] != "cents") else None


def _money(reader: Reader, amount: Amount, sign: str, end: int) -> Form | None:
    at = end + (reader[end] == ",")
    at += reader[at] == "and"
    cents = english.below_100(reader, at) if amount.whole is not None else None
    if cents and reader[cents.end] in _CENTS:
        return Form(f"{sign or '£'}{amount.text}.{cents.value:02}", cents.end + 1)
    if cents and at == end and cents.value >= 10 and not english.counts(reader, cents.end):
        return Form(f"{sign or '£'}{amount.text}.{cents.value}", cents.end)
    return Form(sign + amount.text, end) if sign else None


def _range_sign(reader: Reader, low: Amount) -> str:
    """The currency of "five to ten dollars", which both ends take."""
    link = "and" if reader.previous == "between" else "to"
    high = _amount(reader, low.end + 1) if low.whole and reader[low.end] == link and not labelled(reader) else None
    if high is None or not (low.whole or 0) < float(high.text.split()[0].replace(",", "").partition(".")[0]):
        return ""
    return CURRENCIES.get(reader[high.end], "")


def labelled(reader: Reader) -> bool:
    """After "page", but not "this page"."""
    return reader.previous in LABELS and (reader.back(2) not in DETERMINERS or reader.previous == "number")


def _whole(reader: Reader, value: int, end: int) -> Form | None:
    """A number with no unit: digits from ten up, and below that only where it names or measures something."""
    after = reader[end]
    if reader.first == "a":  # "a hundred and thirty" is a turn of speech, unless a unit follows
        return reader.unchanged(end)
    if after in _FRACTIONS and value < _FRACTIONS[after]:
        return Form(f"{value}/{_FRACTIONS[after]}", end + 1)
    if value <= 12 and (reader.back(2), reader.previous) in _CLOCK:
        return None
    if value < 10:
        return Form(str(value), end) if _small_in_digits(reader, value) else None
    if (reader.first, end) == ("ten", 1) and not english.is_english(reader, end):
        return None
    is_year = (2000 < value < 2100 or reader.previous in ("year", "in", "since")) and 1000 < value < 2100
    text = str(value) if (is_year and not english.counts(reader, end)) or labelled(reader) else f"{value:,}"
    if after in _SPANS and reader.previous in DETERMINERS and not reader.ends_clause(end + 1):
        old = reader[end + 1] == "old"
        return Form(f"{text}-{reader.units[end]}{'-old' * old}", end + 1 + old)
    return Form(text, end)


def _small_in_digits(reader: Reader, value: int) -> bool:
    after = reader[1]
    if labelled(reader) and not english.counts(reader, 1) and after not in VALUES:
        if after == "of" and reader[2] in ("them", "us", "these", "those"):
            return False
        return value != 1 or (reader.previous != "number" and after not in ("of", "by", "another", "can", "could"))
    if after in ("foot", "feet"):  # "5 foot 10"
        return reader[2] in VALUES
    if reader.previous in ("foot", "feet") and reader.back(2) in VALUES:
        return True
    # Both ends of a range match: "5 to 10", "7 out of 10", "10 to 5".
    if reader.previous in ("to", "past", "by") and VALUES.get(reader.back(2), 0) >= 10:
        return after != "of"
    if after in ("to", "or") or (after == "and" and reader.previous == "between"):
        other = _amount(reader, 2)
    else:
        other = _amount(reader, 3) if after == "out" and reader[2] == "of" else None
    if other is None or reader[2] == "a" or (value == 1 and reader.previous in DETERMINERS):
        return False
    return other.whole is None or other.whole >= 10 or _measured(reader, other) is not None


def rank(reader: Reader) -> Form | None:
    """Ordinals from tenth up, but not the fraction "a tenth" or "a twenty second delay"."""
    if reader.first not in VALUES and reader.first not in ORDINALS:
        return None
    number = english.ordinal(reader, 0)
    if number is None or number.value < 10:
        return None
    after, last = reader[number.end], reader[number.end - 1]
    if (reader.first, after) in _IDIOMS or reader.first in ("hundredth", "thousandth"):
        return None
    if reader.previous in ("a", "an", "one") and (last == "second" or after == "of"):
        return None
    if number.end > 1:
        placed = reader.previous in DETERMINERS or after in _ORDINAL_NOUNS or reader.ends_clause(number.end)
        if not placed and (last == "second" or after in _RANKED or english.counts(reader, number.end)):
            return None
        if (last == "second" and after in _TIMED) or (reader.first, after) == ("one", "of"):
            return None
    return Form(english.nth(number.value), number.end)


def compound(reader: Reader) -> Form | None:
    """A number that the model hyphenated to a measure: "thirty-minute", "twenty-five-year-old"."""
    if "-" not in reader.first:
        return None
    parts = reader.first.split("-")
    for size in (2, 1):
        value = VALUES.get("-".join(parts[:size]), 0)
        if value >= 10 and parts[size:] and parts[size] in _SPANS - {"second"}:
            return Form("-".join([str(value), *parts[size:]]), 1)
    return None
