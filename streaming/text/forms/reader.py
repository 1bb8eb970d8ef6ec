"""What a rule reads, and what it returns."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from unicodedata import normalize

BREATHS = (",", ".")  # what the model may write where a speaker draws breath
MAX_UNITS = 64  # no rule sees further, so that no word is held without end


@dataclass(frozen=True)
class Form:
    text: str
    length: int  # how many units it replaces
    joins: bool = False  # no space parts it from the word before


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


@lru_cache(maxsize=4096)
def _key(unit: str) -> str:
    return normalize("NFC", unit).lower().replace("’", "'")


class Reader:
    """Gives units in lower case. Rules look ahead only through it, so it knows when an answer waits on more speech."""

    def __init__(self, units: Sequence[str], before: Sequence[str], language: str | None) -> None:
        self.units, self.before, self.language = units, before, language
        self.ran_out = False
        self.first = self[0]
        self.previous = self.back(1)

    def raw(self, at: int) -> str:
        """A unit as the model wrote it, or "" past the end."""
        if at >= MAX_UNITS:
            return ""
        if at < len(self.units):
            return self.units[at]
        self.ran_out = True
        return ""

    def __getitem__(self, at: int) -> str:
        return _key(self.raw(at))

    def back(self, count: int) -> str:
        return _key(self.before[-count]) if count <= len(self.before) else ""

    def recent(self, cues: Container[str], count: int = 8) -> bool:
        return any(_key(unit) in cues for unit in self.before[-count:])

    def ends_clause(self, at: int) -> bool:
        return not self[at][:1].isalnum()

    def phrase(self, at: int, table: Mapping[str, str]) -> tuple[str, int] | None:
        """The value of the longest phrase of the table that begins here, and its end."""
        found, said = None, self[at]
        while True:
            at += 1
            if said in table:
                found = table[said], at
            if not any(phrase.startswith(said + " ") for phrase in table):
                return found
            said += " " + self[at]

    def unchanged(self, end: int) -> Form:
        """Keeps words together as they are, so that no rule takes the later ones alone."""
        return Form(" ".join(self.units[:end]), end)
