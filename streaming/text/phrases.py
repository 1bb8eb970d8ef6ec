"""Tables of spoken phrases, made from the lexicon and the user's rules."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Generic, TypeVar

from parakeet_live.streaming.options import Options
from parakeet_live.streaming.text.lexicon import base_language, lexicon_for
from parakeet_live.streaming.text.lexicon.schema import FILLERS_EVERYWHERE
from parakeet_live.streaming.text.rules import Style, TextRules
from parakeet_live.streaming.text.units import LIST_ITEM, Unit, phrase_keys

T = TypeVar("T")


class Phrases(Generic[T]):
    def __init__(self, table: Mapping[str, T]) -> None:
        self.values = {phrase_keys(phrase): value for phrase, value in table.items()}
        self._beginnings = {keys[:length] for keys in self.values for length in range(1, len(keys))}

    def find(self, ahead: Callable[[int], Unit], at: int = 0, suffix: str = "") -> tuple[T, int] | None:
        """The value of the longest phrase that begins at `at`, and its end. Its last word may have a `suffix`."""
        found = None
        keys: tuple[str, ...] = ()
        while (unit := ahead(at)).kind in ("word", "mark") and (keys or unit.space_before):
            at += 1
            for key in (unit.key.removesuffix(suffix), unit.key):
                if (*keys, key) in self.values:
                    found = self.values[*keys, key], at
            if (keys := (*keys, unit.key)) not in self._beginnings:
                break
        return found


def _names(table: Mapping[str, T], enabled: bool) -> Phrases[T]:
    """The model may put a hyphen in a name."""
    return Phrases({form: table[name] for name in table for form in (name, name.replace(" ", "-")) if enabled})


class Grammar:
    """All that the stages know about one language under one set of rules."""

    def __init__(self, rules: TextRules, language: str | None) -> None:
        self.rules, self.language = rules, base_language(language)
        self.lexicon = lexicon = lexicon_for(language)
        self.marks = _names(lexicon.marks, rules.spoken_punctuation)
        self.symbols = _names(lexicon.symbols, rules.spoken_punctuation)
        self.cases = _names(lexicon.cases, rules.spoken_punctuation)
        self.undo = _names(lexicon.undo, rules.commands)
        self.keys = _names(lexicon.keys, rules.commands)
        self.fillers = FILLERS_EVERYWHERE | lexicon.fillers if rules.remove_fillers else frozenset()
        self.not_fillers = Phrases(dict.fromkeys(lexicon.not_fillers))
        self.replacements = Phrases(dict(rules.replacements))
        self.idioms = Phrases(lexicon.replacements if rules.spoken_punctuation else {})


grammar_for = lru_cache(maxsize=8)(Grammar)


def listening_for(options: Options, style: Style, rules: TextRules) -> Options:
    """The options for live speech that will be written in a style.

    The decoder favours the names of marks that are seldom everyday words, and only the main way to take text back.
    """
    if style != "dictation":
        return options
    lexicon = lexicon_for(options.language)
    marks = [name for name, mark in lexicon.marks.items() if mark.doubt < 2 and mark.text != LIST_ITEM]
    marks = [name for name in marks if rules.spoken_punctuation and not lexicon.marks[name].misheard]
    undo = [name for name, command in lexicon.undo.items() if rules.commands and not command.doubt]
    return replace(options, keep_context=True, commands=(*marks, *undo[:1]))
