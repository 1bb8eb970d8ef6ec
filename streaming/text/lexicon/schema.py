"""What the stages need to know about a language. Every table may be empty."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeVar

T = TypeVar("T")
Words = frozenset[str]
Case = Literal["camel", "pascal", "snake", "kebab", "constant", "upper", "capital"]
Order = Literal["sleep", "wake", "stop"]
Cue = Literal["strong", "weak", "faint"]

FILLERS_EVERYWHERE = frozenset(("uh", "uhh", "uhm", "umm", "hmm", "hmmm"))  # "um", "er" and "eh" are words somewhere


def words(text: str) -> Words:
    return frozenset(text.split())


def named(names: str, value: T) -> dict[str, T]:
    """The same value for each of several phrases, which commas separate."""
    return dict.fromkeys(names.split(", "), value)


@dataclass(frozen=True)
class Name:
    """What a spoken name stands for. A symbol's text has a space on each side where it does not join."""

    text: str
    doubt: int = 0  # how many signs must show that it is not meant as a word
    in_code: str = ""  # its text among code, if that differs
    misheard: bool = False  # nobody says it on purpose


@dataclass(frozen=True, eq=False)
class Lexicon:
    marks: Mapping[str, Name] = field(default_factory=dict)
    symbols: Mapping[str, Name] = field(default_factory=dict)
    cases: Mapping[str, Case] = field(default_factory=dict)
    undo: Mapping[str, Name] = field(default_factory=dict)  # one with any doubt needs a pause on both sides
    keys: Mapping[str, Name] = field(default_factory=dict)  # one with any doubt must be a phrase by itself
    orders: Mapping[str, Order] = field(default_factory=dict)  # to the microphone; the English ones always work too
    replacements: Mapping[str, str] = field(default_factory=dict)
    alphabet: Mapping[str, str] = field(default_factory=dict)
    digits: Mapping[str, str] = field(default_factory=dict)
    greetings: Words = frozenset()  # a short line that begins with one takes a comma
    closings: Words = frozenset()  # so does a line that is one of these phrases
    spell: Words = frozenset()
    within_names: Words = frozenset()  # function words that do not end a name in code: "get user by id"

    fillers: Words = frozenset()
    not_fillers: Words = frozenset()  # phrases that begin with a filler
    never_doubled: Words = frozenset()
    seldom_doubled: Words = frozenset()  # unless a comma parts them: "what I look for, for example"
    corrections: Mapping[str, Cue] = field(default_factory=dict)
    alternatives: tuple[Words, ...] = ()  # sets of words that a speaker may correct to one another

    articles: Words = frozenset()  # a name after one of these is a word
    prepositions: Words = frozenset()
    conjunctions: Words = frozenset()
    subjects: Words = frozenset()
    auxiliaries: Words = frozenset()
    openers: Words = frozenset()  # these often begin a clause, and never end a compound noun
    function_words: Words = frozenset()  # the classes above, and the other words of grammar
    common: Words = frozenset()  # other words that are not names
    common_endings: tuple[str, ...] = ()
    inflections: tuple[str, ...] = ()
    capital_nouns: bool = False

    def are_alternatives(self, one: str, other: str) -> bool:
        """Whether two words are of a kind, such as two numbers or two days."""
        if all(word in self.digits or word.lstrip("$€£-")[:1].isdigit() for word in (one, other)):
            return True
        return any(one in words and other in words for words in self.alternatives)
