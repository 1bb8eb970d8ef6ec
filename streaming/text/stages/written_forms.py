"""Writes numbers, dates, addresses and titles as `forms` finds them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from parakeet_live.streaming.text import forms
from parakeet_live.streaming.text.stages.stage import Stage, Step
from parakeet_live.streaming.text.units import Unit, merged

CONTEXT_WORDS = 8
_OPAQUE = "\ufffc"  # stands for what an earlier stage wrote, which no form may change


class WrittenForms(Stage):
    _ends_with_dot = False

    def step(self) -> Step:
        first = self.held[0]
        if self._ends_with_dot and first.text == ".":  # "p.m." needs no second one
            self._ends_with_dot = False
            return (), 1
        step = self.keep()
        if self.grammar.rules.written_forms and first.kind == "word" and not _continues(self.back(1), first):
            texts, ends = _whole_words(self.held)
            form, may_change = forms.find(texts, _whole_words(self.before)[0][-CONTEXT_WORDS:], self.grammar.language)
            if may_change:
                self.ahead(len(self.held))
            if form:
                heard = self.held[: ends[form.length - 1]]
                unchanged = not form.joins and form.text == " ".join(texts[: form.length])
                step = heard if unchanged else list(_timed(form, heard)), len(heard)
        self._ends_with_dot = step[0][-1].kind == "exact" and step[0][-1].text.endswith(".")
        return step


def _continues(previous: Unit, unit: Unit) -> bool:
    return previous.kind == unit.kind == "word" and not unit.space_before


def _whole_words(units: Sequence[Unit]) -> tuple[list[str], list[int]]:
    """Each word or mark, with "3" and ".5" as one, and where it ends among the units."""
    texts: list[str] = []
    ends: list[int] = []
    for at, unit in enumerate(units):
        if at and _continues(units[at - 1], unit):
            texts[-1], ends[-1] = texts[-1] + unit.text, at + 1
        else:
            texts.append(unit.text if unit.kind in ("word", "mark") else _OPAQUE)
            ends.append(at + 1)
    return texts, ends


def _timed(form: forms.Form, heard: Sequence[Unit]) -> Iterator[Unit]:
    """A word that the form leaves as it is keeps its own time. The others share what lies between."""
    words, at = form.text.split(" "), 0
    for index, word in enumerate(words):
        later = len(words) - index - 1
        end = max(len(heard) - later, at + 1)
        if later and heard[at].key == word.lower():
            end = at + 1
        unit = merged(heard[at:end], word)
        yield replace(unit, space_before=bool(index) or (unit.space_before and not form.joins))
        at = min(end, len(heard) - 1)
