"""What every stage shares: it holds a unit for just as long as its rule looks past the units that have come."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile

from parakeet_live.streaming.text.lexicon.english import SIGNS_OF_ENGLISH, SIGNS_OF_OTHERS
from parakeet_live.streaming.text.phrases import Grammar
from parakeet_live.streaming.text.units import EDGE, Pause, Unit, merged

CONTEXT_UNITS = 24
Step = tuple[Sequence[Unit], int]  # what to pass on, and how many held units that used


class Undecided(Exception):
    """A rule has looked at a unit that is still to be spoken."""


class Stage(ABC):
    """Every attribute is immutable, so a shallow copy can try out a draft."""

    grammar: Grammar
    held: tuple[Unit, ...] = ()
    before: tuple[Unit, ...] = ()  # the latest that were used, as they came
    _silence = Pause.NONE  # after the held units
    _left_out: Unit | None = None  # since the last word that was passed on

    @abstractmethod
    def step(self) -> Step:
        """Decides about the first held unit. It is tried again after `Undecided`, so it must change its state last."""

    def run(self, units: Iterable[Unit], grammar: Grammar, silence: Pause = Pause.NONE) -> list[Unit]:
        """`silence` follows the units. After a long one nothing stays held."""
        self.grammar, self._silence = grammar, Pause.NONE
        passed: list[Unit] = []
        for unit in units:
            self._hold(unit)
            self._drain(passed)
        if silence:
            self._silence = silence
            self._drain(passed)
        return passed

    def ahead(self, at: int) -> Unit:
        if at < len(self.held):
            return self.held[at]
        if self._silence == Pause.LONG:
            return EDGE
        raise Undecided

    def soon(self, at: int) -> Unit:
        """Like `ahead`, but a pause does not keep the rule waiting."""
        return EDGE if at >= len(self.held) and self._silence else self.ahead(at)

    def back(self, count: int) -> Unit:
        return self.before[-count] if count <= len(self.before) else EDGE

    def keep(self) -> Step:
        return self.held[:1], 1

    def is_whole(self, end: int) -> bool:
        """Whether the word before `end` is complete, unlike "node" in "node.js"."""
        return (unit := self.soon(end)).space_before or not unit.is_word

    def english_signs(self, more: Sequence[Unit] = ()) -> int:
        """1 if this sentence, with `more` of it, seems English, -1 if it seems not to be, and 0 in doubt."""
        if self.grammar.language:
            return 1 if self.grammar.language == "en" else -1
        sentence = list(takewhile(lambda unit: not unit.ends_sentence, reversed(self.before)))
        first = sentence[-1] if sentence else None
        return sum({_english_sign(unit, unit is first) for unit in (*sentence, *more)})

    def _hold(self, unit: Unit) -> None:
        """The model may lengthen a word later. The ending completes it if it is still held, or was left out."""
        if self.held and unit.completes(self.held[-1]):
            self.held = (*self.held[:-1], _completed(self.held[-1], unit))
        elif not self.held and self._left_out and unit.completes(self.back(1)):
            self.held, self.before = (_completed(self.back(1), unit),), self.before[:-1]
        else:
            self.held += (unit,)

    def _drain(self, passed: list[Unit]) -> None:
        with suppress(Undecided):
            while self.held:
                units, count = self.step()
                used, self.held = self.held[:count], self.held[count:]
                self.before = (*self.before, *used)[-CONTEXT_UNITS:]
                passed += map(self._after_gap, units)
                if not any(unit.is_word for unit in units) and (lost := [unit for unit in used if unit.is_word]):
                    self._left_out = max(self._left_out or lost[0], lost[0], key=lambda unit: unit.pause)

    def _after_gap(self, unit: Unit) -> Unit:
        if not (self._left_out and unit.is_word):
            return unit
        pause, self._left_out = max(unit.pause, self._left_out.pause), None
        return replace(unit, recase=True, pause=pause)


def _completed(word: Unit, ending: Unit) -> Unit:
    return merged((word, ending), word.text + ending.text, "word")


def _english_sign(unit: Unit, first: bool) -> int:
    """A capital may belong to a name or a title, as in "Thanks, José" and "Es geht um The Office"."""
    if unit.key.partition("'")[0] == "i":
        return unit.text != "i"
    if unit.key in SIGNS_OF_OTHERS or ((first or unit.text.islower()) and unit.is_word and not unit.key.isascii()):
        return -1
    return unit.key in SIGNS_OF_ENGLISH and unit.text.islower()
