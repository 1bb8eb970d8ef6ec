"""Leaves out hesitation sounds, and the phrases that the user replaces with nothing."""

from parakeet_live.streaming.text.lexicon.english import SIGNS_OF_ENGLISH
from parakeet_live.streaming.text.lexicon.schema import FILLERS_EVERYWHERE
from parakeet_live.streaming.text.stages.stage import Stage, Step
from parakeet_live.streaming.text.units import EDGE, Unit


class Fillers(Stage):
    _last: Unit = EDGE  # that was passed on
    _after_filler = False

    def step(self) -> Step:
        unit, lexicon = self.held[0], self.grammar.lexicon
        if unit.is_stop and self._after_filler:  # of its marks, only one that ends a sentence of other words stays
            if not unit.ends_sentence or self._last.ends_sentence or self._last is EDGE:
                return (), 1
        elif unit.text == ",":  # in "the, um, report", both commas go
            links = (lexicon.articles, lexicon.prepositions, lexicon.conjunctions, lexicon.auxiliaries, ("i", "we"))
            if any(self._last.key in words for words in links) and self._filler_end(1):
                return (), 1
        elif end := self._filler_end(0):
            self._after_filler = True
            return (), end
        self._last, self._after_filler = unit, False
        return self.keep()

    def _filler_end(self, at: int) -> int:
        grammar, unit = self.grammar, self.ahead(at)
        if found := grammar.replacements.find(self.ahead, at):
            return found[1] if not found[0] and self.is_whole(found[1]) else 0
        if unit.key not in grammar.fillers or unit.text.isupper() or not unit.space_before:  # "HMM", or in quotes
            return 0
        if grammar.not_fillers.find(self.soon, at):
            return 0
        return at + 1 if grammar.language or unit.key in FILLERS_EVERYWHERE or self._is_english(at + 1) else 0

    def _is_english(self, end: int) -> bool:
        """Whether an "um" stands among English words. A mark after it widens the search for them."""
        if signs := self.english_signs():
            return signs > 0
        set_apart = self.ahead(end).is_stop
        for count in range(2, 6 if set_apart else 3):
            if signs := self.english_signs([self.ahead(end + at) for at in range(count)]):
                return signs > 0
        return set_apart and any(unit.key in SIGNS_OF_ENGLISH for unit in (*self.before[-12:], *self.held[: end + 5]))
