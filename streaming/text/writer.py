"""The last step of dictation: spaces, capitals, whose marks stand, and what is taken back."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import takewhile

from parakeet_live.streaming.events import Token
from parakeet_live.streaming.text.cursor import Cursor
from parakeet_live.streaming.text.lexicon.english import ALSO_NAMES
from parakeet_live.streaming.text.phrases import Grammar
from parakeet_live.streaming.text.units import EDGE, LIST_ITEM, STOPS, Pause, Unit
from parakeet_live.streaming.words import SENTENCE_ENDS

UNDO_TOKENS = 2000  # how far back text can be taken
SALUTATION_TOKENS = 5
_PLAIN_WORD = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*(?:\s|$)")
_ABBREVIATION = re.compile(r"\.[^\W\d_]|Dr|Mr|Mrs|Ms|St|Prof|vs")  # the end of "a.m" or "U.S" is a unit of its own
_ENGLISH_I = re.compile(r"i(?:'(?:m|d|ll|ve))?")


@dataclass(frozen=True)
class Edit:
    """Takes back some of the last tokens, and then adds others."""

    erased: int = 0
    tokens: tuple[Token, ...] = ()


@dataclass(frozen=True)
class Entry:
    """One token of the text."""

    unit: Unit
    text: str
    ends_sentence: bool
    starts_phrase: bool


class Writer:
    """Every attribute is immutable, so a shallow copy can try out a draft."""

    _grammar: Grammar
    _entries: tuple[Entry, ...] = ()
    _edit = Edit()
    _marks: tuple[Unit, ...] = ()  # the model's; they wait for the next word, since a spoken mark would replace them
    _punctuated = True  # the model's next marks are not wanted
    _recase = True
    _cased = False  # the model writes capitals

    def __init__(self, cursor: Cursor | None) -> None:
        self._cursor = cursor

    def write(self, units: Iterable[Unit], grammar: Grammar) -> Edit:
        self._grammar, self._edit = grammar, Edit()
        for unit in units:
            if unit.is_word:
                self._word(unit)
            elif unit.kind == "mark":
                self._model_mark(unit)
            elif unit.kind == "spoken":
                self._spoken_mark(unit)
            elif unit.kind == "symbol":
                self._symbol(unit)
            else:
                self._take_back(whole_phrase=unit.kind == "undo")
        return self._edit

    def flush(self, last: bool) -> Edit:
        """Adds the waiting marks to the latest edit. A full stop that the end would leave out goes on waiting."""
        goes_on = self._grammar.rules.fragment or (self._cursor and self._cursor.sentence_goes_on)
        if not (goes_on and [mark.text for mark in self._marks] == ["."] and not self._is_abbreviated):
            self._write_marks()
        if last and self._cursor and self._cursor.needs_space_after and self._entries and self._wants_space():
            self._append(replace(self._last, kind="symbol", space_after=False), " ", self._starts_sentence)
        return self._edit

    @property
    def _last(self) -> Unit:
        return self._entries[-1].unit if self._entries else EDGE

    @property
    def _starts_sentence(self) -> bool:
        if self._entries:
            return self._entries[-1].ends_sentence
        return not self._grammar.rules.fragment and (not self._cursor or self._cursor.starts_sentence)

    @property
    def _starts_line(self) -> bool:
        if self._entries:
            return self._entries[-1].text.endswith("\n")
        return self._cursor is not None and self._cursor.before[-1:] in ("", "\n")

    @property
    def _is_abbreviated(self) -> bool:
        return self._last.kind == "word" and bool(_ABBREVIATION.fullmatch(self._last.text))

    def _wants_space(self) -> bool:
        if not self._entries:
            return not self._cursor or self._cursor.needs_space
        return self._last.space_after and not self._entries[-1].text[-1:].isspace()

    def _word(self, unit: Unit) -> None:
        if unit.kind != "word" and not unit.space_before:
            self._join(unit)
        self._write_marks()
        self._cased |= unit.kind == "word" and unit.text != unit.text.lower()
        space = " " * (unit.space_before and self._wants_space() and not unit.text[:1].isspace())
        self._append(unit, space + self._in_case(unit), unit.text.endswith("\n"))
        # A snippet brings its own marks.
        self._punctuated = "\n" in unit.text or not unit.space_after or (unit.text[-1:] in STOPS - {"."})
        self._recase = unit.text.endswith("\n")

    def _in_case(self, unit: Unit) -> str:
        text, rules, language = unit.text, self._grammar.rules, self._grammar.language
        if _ENGLISH_I.fullmatch(unit.key) and unit.kind == "word" and (text[0] == "I" or self._wants_space()):
            english = language == "en" or not (language or self._cased)
            return "I" + text[1:] if english and not rules.literal else text
        first = _PLAIN_WORD.match(text)
        if not (first and (self._recase or unit.recase)) or unit.kind == "name":
            return text
        if self._starts_sentence and not rules.literal:
            return text[0].title() + text[1:] if first[0].islower() else text
        if unit.kind == "word" and text[1:] == text[1:].lower() and self._last.text != "“" and self._may_lower(unit):
            return text.lower()
        return text

    def _may_lower(self, unit: Unit) -> bool:
        """Whether a capital is only the model's start of a sentence. In doubt it is a name's, and stays."""
        rules, lexicon, key = self._grammar.rules, self._grammar.lexicon, unit.key
        if rules.literal:
            return True
        if self._cursor and self._cursor.has_in_mid_sentence(unit.text):
            return False
        if key in lexicon.function_words:
            return key not in ALSO_NAMES
        if lexicon.capital_nouns:
            return False
        if (rules.fragment and not self._entries) or (self._cursor and self._cursor.has_in_mid_sentence(key)):
            return True
        stems = {key.removesuffix(ending) for ending in ("", *lexicon.inflections)}
        return not stems.isdisjoint(lexicon.common) or key.endswith(lexicon.common_endings)

    def _model_mark(self, unit: Unit) -> None:
        if unit.is_stop and self._grammar.rules.literal and not self._is_abbreviated:
            self._recase |= unit.ends_sentence
        elif not (unit.is_stop and self._punctuated and not self._marks):
            if unit.ends_sentence:
                self._discard(",")
            self._marks += (unit,)

    def _spoken_mark(self, unit: Unit) -> None:
        if unit.text in STOPS:
            keeps_dot = self._is_abbreviated and unit.text != "." and self._marks[:1] and self._marks[0].text == "."
            self._marks = self._marks[: bool(keeps_dot)] + tuple(mark for mark in self._marks if not mark.is_stop)
            if not self._marks and self._last.is_stop and self._last.kind == "mark":
                self._erase(1)
        elif self._is_salutation() and [mark.text for mark in self._marks] in (["."], [","]):
            self._marks = (replace(self._marks[0], text=","),)
        else:  # the model hears the pause before a command, and writes a comma for it
            self._discard(",")
        self._write_marks()
        if unit.text == LIST_ITEM and self._starts_line:
            self._append(unit, unit.text.lstrip("\n"), True)
        elif not (unit.text == "." and self._last.is_word and self._last.text.endswith(".")):
            self._append(unit, unit.text, unit.ends_sentence)
        self._punctuated = self._recase = True

    def _is_salutation(self) -> bool:
        """Whether the line so far opens or closes a letter, as "Hi Maria" and "Best regards" do."""
        line = [*takewhile(lambda entry: "\n" not in entry.text, reversed(self._entries[-SALUTATION_TOKENS - 1 :]))]
        keys, lexicon = [entry.unit.key for entry in reversed(line) if entry.unit.is_word], self._grammar.lexicon
        if not keys or len(line) > SALUTATION_TOKENS or any(entry.ends_sentence for entry in line):
            return False
        named = len(keys) > 1 and all(entry.text.strip()[:1].isupper() for entry in line if entry.unit.is_word)
        return " ".join(keys) in lexicon.closings or (keys[0] in lexicon.greetings and named)

    def _symbol(self, unit: Unit) -> None:
        opens = unit.space_before and not unit.space_after
        closes = unit.space_after and not unit.space_before
        if not (unit.space_before or closes):
            self._join(unit)
        self._discard("," if opens or closes else STOPS)
        self._write_marks()
        space = " " * (unit.space_before and self._wants_space())
        self._append(unit, space + unit.text, self._starts_sentence and unit.text in tuple("\"'“”‘’()"))
        self._punctuated, self._recase = not closes, not unit.space_after

    def _join(self, unit: Unit) -> None:
        """The word before is the start of a name in code, so it should not have had a sentence's capital."""
        self._discard(STOPS)
        if not self._entries or not self._last.is_word or unit.text[:1] not in tuple("_/.@(["):
            return
        entry = self._entries[-1]
        if entry.text.istitle() and (entry.unit.text.islower() or unit.text[0] == "_") and entry.unit.kind != "name":
            self._erase(1)
            self._append(entry.unit, entry.text.lower(), False)

    def _take_back(self, whole_phrase: bool) -> None:
        count = 0
        for entry in reversed(self._entries):
            count += 1
            if entry.starts_phrase or "\n" in entry.text if whole_phrase else entry.unit.is_word:
                break
        self._erase(count)
        self._marks, self._punctuated, self._recase = (), True, True

    def _discard(self, marks: Iterable[str]) -> None:
        self._marks = tuple(mark for mark in self._marks if mark.text not in marks)

    def _write_marks(self) -> None:
        marks, self._marks = self._marks, ()
        for mark in marks:
            ends = mark.text in SENTENCE_ENDS and not self._is_abbreviated if mark.is_stop else self._starts_sentence
            self._append(mark, " " * (mark.space_before and self._wants_space()) + mark.text, ends)

    def _append(self, unit: Unit, text: str, ends_sentence: bool) -> None:
        """A phrase begins with a sentence, after a long pause, or after a short one at a mark."""
        resumes = unit.pause == Pause.LONG or (unit.pause and (self._last.is_stop or self._grammar.rules.literal))
        apart = text[:1] == " " or not self._entries or self._last.text.endswith("\n")
        starts_phrase = apart and bool(text.strip() and (self._starts_sentence or resumes))
        self._entries = (*self._entries[-UNDO_TOKENS:], Entry(unit, text, ends_sentence, starts_phrase))
        self._edit = Edit(self._edit.erased, (*self._edit.tokens, unit.token(text)))

    def _erase(self, count: int) -> None:
        kept = len(self._edit.tokens) - count
        self._edit = Edit(self._edit.erased + max(-kept, 0), self._edit.tokens[: max(kept, 0)])
        self._entries = self._entries[: len(self._entries) - count]
