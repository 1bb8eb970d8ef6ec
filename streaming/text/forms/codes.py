"""Phone numbers, codes said digit by digit, spelled letters and product names."""

from collections.abc import Iterable
from itertools import pairwise

from parakeet_live.streaming.text.forms import amounts, english, times
from parakeet_live.streaming.text.forms.english import DIGITS, SCALES, VALUES
from parakeet_live.streaming.text.forms.reader import BREATHS, Form, Reader, words

_REPEATS = {"double": 2, "triple": 3, "treble": 3}
_PHONE_CUES = words("phone call dial reach text mobile cell fax telephone ring")
_CODE_CUES = words("code pin zip postcode passcode password id account card order reference tracking serial invoice")
_CUES = _PHONE_CUES | _CODE_CUES | words("number number's extension")
_SPELLING_CUES = words("spell spelled spelt spelling spells")
_STREETS = words("street avenue road drive lane boulevard way court")
_AFTER_I = words("think am was have had will would can could do did don't mean guess want need take know said just")
_FOREIGN_LETTERS = words("a e i o u y w z v k s")  # each is a word in one of the model's languages
NAMES = {"gpt": "GPT-", "chatgpt": "ChatGPT-", "covid": "COVID-", "utf": "UTF-", "sha": "SHA-", "mp": "MP", "ec": "EC"}
NAMES |= {"g p t": "GPT-", "gp t": "GPT-", "v": "v", "ipv": "IPv", "html": "HTML"}


def chunk(reader: Reader, at: int) -> tuple[str, int] | None:
    """The digits of one step of a code: "oh", "double five", "forty two", "eight hundred" or "555"."""
    word = reader[at]
    if word in _REPEATS:
        return (DIGITS[reader[at + 1]] * _REPEATS[word], at + 2) if reader[at + 1] in DIGITS else None
    if word.isascii() and word.isdigit():
        return word, at + 1
    number = english.below_100(reader, at)
    found = (str(number.value), number.end) if number else (DIGITS[word], at + 1) if word in DIGITS else None
    if found and reader[found[1]] in SCALES:
        zeros = str(SCALES[reader[found[1]]])[1:]
        ends = len(zeros) < 4 and reader[found[1] + 1] not in ("and", *SCALES)
        return (found[0] + zeros, found[1] + 1) if ends else None
    return found


def _group(reader: Reader, at: int) -> tuple[list[str], int]:
    chunks: list[str] = []
    while found := chunk(reader, at):
        if chunks and len(found[0]) > 1 and reader[found[1]] in english.COUNTED:
            break
        chunks.append(found[0])
        at = found[1]
    return chunks, at


def _is_count(digits: Iterable[str]) -> bool:
    """Counting up or down, or one number said again and again."""
    return {int(after) - int(digit) for digit, after in pairwise(digits)} in ({1}, {0}, {-1})


def digit_code(reader: Reader) -> Form | None:
    first = reader.first
    if not (first in VALUES or first in DIGITS or first in _REPEATS or first == "plus" or first.isdigit()):
        return None
    plus = int(first == "plus")
    chunks, end = _group(reader, plus)
    if not chunks or ((number := english.cardinal(reader, plus)) and number.end >= end and end > plus + 1):
        return None
    cued, groups = reader.recent(_CUES, 5), ["".join(chunks)]
    singly = cued and len(chunks) == 1  # "four, eight, two, one"
    while reader[end] in BREATHS and (singly or len(groups[-1]) > 1):
        more, after = _group(reader, end + 1)
        if not more or (len(more) == 1 and len(more[0]) < 3 and not (singly and reader[end] == ",")):
            break
        if len("".join(groups)) >= 10 and not reader.recent(_CODE_CUES) and groups[0][0] != "0" and not plus:
            break
        chunks, end = chunks + more, after
        groups.append("".join(more))
    said = [reader[at] for at in range(plus, end) if reader[at] not in BREATHS]
    digits = "".join(groups)
    if len(said) < 2 or all(word.isdigit() for word in said) or (plus and len(digits) < 8):
        return None
    if reader[end] in ("point", "dot") and reader[end + 1] in VALUES:
        return amounts.dotted(reader, digits, end) if len(groups) == 1 and len(digits) == 3 else None
    if not _is_code(reader, said, chunks, len(groups), end):
        return None
    return Form("+" * plus + _laid_out(reader, groups, bool(plus)), end)


def _is_code(reader: Reader, said: list[str], chunks: list[str], groups: int, end: int) -> bool:
    """Tells a code from a count, a list or a rough amount such as "two three days"."""
    digits = "".join(chunks)
    if not any(word in VALUES for word in said) and said[0] not in _REPEATS:
        return False
    by_digit = all(word in DIGITS or word in _REPEATS or word.isdigit() for word in said)
    if len(digits) < 7 and (reader[end] in english.COUNTED or (not by_digit and english.counts(reader, end))):
        return False
    if reader.recent(_CUES - _PHONE_CUES, 3) and len(digits) > 2 and reader.previous != "order":
        return by_digit or groups == 1 or len(digits) >= 7
    if amounts.labelled(reader) and groups == 1:
        return not _is_count(chunks) or len(set(chunks)) == 1
    if reader.recent(_CUES, 5) and (len(digits) >= 7 or (by_digit and groups == 1 and len(digits) > 2)):
        return True
    if groups == 1 and len(digits) <= 5 and _before_street(reader, end):
        return True
    if not by_digit:
        return len(digits) in (10, 11) and sum(len(chunk) == 1 for chunk in chunks) >= 3 and not _is_count(digits[:4])
    if _is_count(digits) and said[0] not in _REPEATS:
        return False
    return len(digits) >= (7 if groups > 1 else 4 if said[0] == "oh" else 3)


def _before_street(reader: Reader, at: int) -> bool:
    for index in range(at, at + 3):
        if reader.ends_clause(index) or reader[index] in english.FUNCTION_WORDS:
            return False
        if index > at and reader[index] in _STREETS:
            return True
    return False


def _laid_out(reader: Reader, groups: list[str], international: bool) -> str:
    """North American phone numbers get their hyphens, and others keep the speaker's groups."""
    digits = "".join(groups)
    if reader.recent(_CODE_CUES, 5) and not reader.recent(("area",), 3):
        return " ".join(groups) if len(digits) == 16 and len(groups) == 4 else digits
    country, local = digits[:-10], digits[-10:]
    if len(local) == 10 and local[0] > "1" and country in (("1",) if international else ("", "1")):
        return "-".join(filter(None, (country, local[:3], local[3:6], local[6:])))
    if list(map(len, groups)) == [3, 2, 4]:  # a social security number
        return "-".join(groups)
    if len(digits) == 7 and digits[0] > "1" and reader.recent(_CUES, 5):
        return f"{digits[:3]}-{digits[3:]}"
    return " ".join(groups) if len(digits) > 8 and min(map(len, groups)) > 1 else digits


def pair(reader: Reader) -> Form | None:
    """Hundreds said without "hundred". They could be a price, a time or a score too, so most stay as words."""
    if reader.first not in VALUES or english.is_number(reader.previous):
        return None
    lead = english.below_100(reader, 0)
    rest = english.two_digits(reader, lead.end) if lead and lead.value and not reader[lead.end].isdigit() else None
    if lead is None or rest is None:
        return None
    text, after = f"{lead.value}{rest.value:02}", reader[rest.end]
    if after in ("over", "dot") and reader[rest.end + 1] in VALUES:  # blood pressure, or an IP address
        return amounts.dotted(reader, text, rest.end)
    if reader.previous in ("over", "by") and english.is_number(reader.back(2)):
        return Form(text, rest.end)
    if text + after in ("720p", "1080p", "1440p", "401k"):
        return Form(text + after, rest.end + 1)
    rough = lead.value >= 10 and 0 < rest.value - lead.value <= 10  # "thirty forty"
    return None if rough or after in VALUES or english.counts(reader, rest.end) else reader.unchanged(rest.end)


def _is_letter(word: str) -> bool:
    return len(word) == 1 and word.isascii() and word.isalpha()


def letters(reader: Reader) -> Form | None:
    """Letters, with any digits among them. "I" is too common to wait on, so the letters after it join it."""
    lead = reader.units[0]
    acronym = 1 < len(lead) < 4 and lead.isupper() and lead.isalpha() and lead != "OK"
    if not (_is_letter(lead) or acronym or reader.first in VALUES) or reader.first == "i":
        return None
    if lead in words("e o u y") and not (reader.language or reader.recent(english.SIGNS)):
        return None
    if reader.previous in ("at", "until", "till") and (time := times.time(reader)) and ":" in time.text:
        return None
    cued = reader.recent(_SPELLING_CUES, 4)
    parts: list[tuple[str, int]] = [(lead, 1)] if acronym else []
    at, upper = len(parts), None
    while True:
        word = reader.raw(at)
        if _is_letter(word) and upper in (None, word.isupper() or (cued and upper)):
            at, upper = at + 1, word.isupper() or upper is True
            parts.append((word.upper(), at))
        elif word == "double" and parts and _is_letter(reader.raw(at + 1)):
            at += 2
            parts.append((reader.raw(at - 1).upper() * 2, at))
        elif reader[at] not in ("oh", "o") and (found := chunk(reader, at)) and not (upper is None and parts[1:]):
            parts.append(found)
            at = found[1]
        elif word == "," and cued and parts and _is_letter(reader.raw(at + 1)):
            at += 1
        else:
            break
    while parts and _is_word(reader, parts):
        parts.pop()
    if not parts:
        return None
    joins = reader.before[-1:] in (["I"], ("I",)) and lead.isupper() and _is_letter(lead) and lead != "A"
    text = "".join(part for part, _ in parts)
    if len(parts) + joins < 2 or not _is_spelled(reader, text, acronym):
        return None
    return Form(text, parts[-1][1], joins)


def _is_word(reader: Reader, parts: list[tuple[str, int]]) -> bool:
    """Whether a run's last part belongs to the sentence: "plan B I think", "vitamin D two times"."""
    last, end = parts[-1]
    if last.isdigit():
        counted = reader[end] in english.COUNTED or reader[end] in ("times", "of", "days", "weeks", "months", "years")
        return (counted and len(parts) < 4) or reader[end] in ("point", "dot")
    if last == "I" and len(parts) == 2 and (parts[0][0] not in "AUC" or reader.previous in ("vitamin", "plan")):
        return reader[end] in _AFTER_I or parts[0][0].isdigit()
    if last == "I" and parts[-2:-1] and parts[-2][0].isdigit():
        return not reader.ends_clause(end)
    return reader.raw(end - 1) == "a" and len(parts) < 4 and not reader.ends_clause(end)


def _is_spelled(reader: Reader, text: str, acronym: bool) -> bool:
    lead, alphabetic = reader.units[0], [letter for letter in text.lower() if letter.isalpha()]
    if acronym:  # "BX seven Q two"
        return any(digit.isdigit() and after.isalpha() for digit, after in pairwise(text))
    if not alphabetic or (len(set(text)) == 1 and len(text) < 3):
        return False
    if len(alphabetic) == 1 and len(text) > 1:
        if text[0].isdigit():  # "4K", "3D"
            return alphabetic[0] not in ("io" if amounts.labelled(reader) else "aio") and (
                reader.raw(1).isupper() or reader.raw(2).isupper() or text[-1] in "KDG"
            )
        if not reader.language and reader[1].isdigit():
            return False
        return lead in ("q", "b") or (lead.isupper() and lead not in "AO")
    if lead == "a" and len(text) > 3 and not reader.recent(_SPELLING_CUES, 4):  # "a p d f"
        return False
    if set(alphabetic) <= {"a", "i", "o"} and text != "AI":
        return False
    spelled_in_capitals = lead.isupper() and reader.raw(1) != reader[1]
    return spelled_in_capitals or not set(alphabetic) <= _FOREIGN_LETTERS or english.is_english(reader, 0)


def product(reader: Reader) -> Form | None:
    """A name that is joined to its number: "GPT-4", "COVID-19"."""
    name = reader.phrase(0, NAMES) if reader.first in NAMES or reader.first in ("g", "gp") else None
    number = name and reader[name[1]] in VALUES and amounts.numeral(reader, name[1])
    if not name or not number or reader[number[1]] in (*english.COUNTED, "times", "years", "weeks", "months", "days"):
        return None
    text, end = number
    if reader[end] == "o":
        text, end = text + "o", end + 1
    return Form(name[0] + text, end)
