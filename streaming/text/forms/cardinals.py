"""Finds where a whole number ends, in any language. text2num gives its value."""

from collections.abc import Callable, Container
from functools import lru_cache
from itertools import count
from typing import NamedTuple


class Number(NamedTuple):
    value: int
    end: int


@lru_cache(maxsize=16384)
def value_of(said: str, language: str) -> int | None:
    from text_to_num import text2num  # type: ignore[import-untyped]

    try:
        return int(text2num(said, language))
    except ValueError:
        return None


def longest(
    word_at: Callable[[int], str | None], at: int, language: str, link: str, scales: Container[str | None]
) -> Number | None:
    """The longest number that leaves no scale word stranded: "one hundred two hundred" begins with 100, not 102.

    `word_at` gives a unit as text2num spells it, "" for a unit to pass over, or None where no number can go on.
    """
    said: list[str] = []
    found: list[Number] = []
    for index in count(at):
        word = word_at(index)
        if word is None or (not said and word in ("", link)):
            break
        if word:
            said.append(word)
        if word not in ("", link):
            value = value_of(" ".join(said), language)
            if value is None or (found and value <= found[-1].value):
                break
            found.append(Number(value, index + 1))
            if value == 0:
                break
    return next((number for number in reversed(found) if word_at(number.end) not in scales), None)
