"""Cuts recognised text into units, the words and marks that the stages work on."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from itertools import accumulate
from typing import Literal

from parakeet_live.streaming.events import Token
from parakeet_live.streaming.words import SENTENCE_ENDS, UNSPACED

STOPS = frozenset((*SENTENCE_ENDS, *",;:，、"))
LIST_ITEM = "\n-"
_OPENERS = "\"'“„‘«([¿¡"
_MARKS = STOPS | set(_OPENERS + "”’»)]")
_LETTER = r"\w\u0300-\u036f"
# The recogniser may commit "3" before ".5", so they are two units however they arrive.
_UNIT = re.compile(rf"(\s*)((?<=\s)[{re.escape(_OPENERS)}]|[^{_LETTER}\s]?[{_LETTER}][{_LETTER}'’-]*|\S)")

Kind = Literal[
    "word",  # as the model wrote it
    "exact",  # a word that a rule wrote
    "name",  # a word whose case is settled, even at the start of a sentence
    "mark",  # the model's punctuation
    "spoken",  # the speaker's punctuation
    "symbol",  # a quote, a bracket, a slash or the like
    "undo",  # takes back the last phrase
    "retract",  # takes back the last word
]


class Pause(IntEnum):
    NONE = 0
    SHORT = 1  # about half a second
    LONG = 2  # enough to end an utterance


@dataclass(frozen=True)
class Unit:
    text: str
    start: float = 0.0
    end: float = 0.0
    confidence: float = 1.0
    kind: Kind = "word"
    space_before: bool = True
    space_after: bool = True  # False joins the next unit to this one
    pause: Pause = Pause.NONE  # since the word before
    recase: bool = False  # a word before it was left out, so the model's choice of a capital no longer holds
    submit: bool = False  # as in `Token`

    @cached_property
    def key(self) -> str:
        """What tables match it by."""
        return unicodedata.normalize("NFC", self.text).lower().replace("’", "'")

    @property
    def is_word(self) -> bool:
        return self.kind in ("word", "exact", "name")

    @property
    def is_stop(self) -> bool:
        return not self.is_word and self.kind != "symbol" and self.text in STOPS

    @property
    def ends_sentence(self) -> bool:
        return self.kind in ("mark", "spoken") and self.text.endswith((*SENTENCE_ENDS, "\n", LIST_ITEM))

    def completes(self, word: "Unit") -> bool:
        """Whether it is an ending that came after the word, as "cent" may after "per"."""
        joined = self.kind == word.kind == "word" and not self.space_before and word.text[-1:].isalnum()
        return joined and self.text[:1].isalpha() and not UNSPACED.match(self.text)

    def token(self, text: str) -> Token:
        return Token(text, self.start, self.end, self.confidence, self.submit)


EDGE = Unit("", kind="mark", pause=Pause.LONG)  # lies before the first unit and after the last


def merged(units: Sequence[Unit], text: str, kind: Kind = "exact") -> Unit:
    """One unit that is written where `units` were heard."""
    return replace(units[0], text=text, kind=kind, end=units[-1].end, confidence=min(u.confidence for u in units))


def cut(tokens: Sequence[Token]) -> Iterator[Unit]:
    ends = list(accumulate(len(token.text) for token in tokens))
    for found in _UNIT.finditer("".join(token.text for token in tokens)):
        space, text = found.groups()
        heard = tokens[bisect_right(ends, found.start(2)) : bisect_right(ends, found.end(2) - 1) + 1]
        confidence = min(token.confidence for token in heard)
        yield Unit(text, heard[0].start, heard[-1].end, confidence, "mark" if text in _MARKS else "word", bool(space))


def cut_text(text: str) -> list[Unit]:
    return list(cut([Token(text, 0.0, 0.0, 1.0)]))


def phrase_keys(phrase: str) -> tuple[str, ...]:
    """The keys of the units that match a spoken phrase. Marks at its ends do not count."""
    return tuple(unit.key for unit in cut_text(" " + phrase.strip("".join(_MARKS) + " ")))
