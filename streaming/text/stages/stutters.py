"""Leaves out the second "the" of "the the", and the "acti" of "acti activities"."""

import re

from parakeet_live.streaming.text.stages.stage import Stage, Step
from parakeet_live.streaming.text.units import Unit

MAX_REPEATED_WORDS = 3
DOUBTFUL = 0.5  # the model is less sure than this of most broken words
_BROKEN = re.compile(r"[^\W\d]+-|[b-df-hj-np-tv-xz]{2,3}|[a-z]{3,}[ijquv]")  # endings that English words seldom have


class Stutters(Stage):
    _passed: tuple[Unit, ...] = ()

    def step(self) -> Step:
        applies = self.grammar.rules.corrections and (self.grammar.language or self.english_signs(self.held[:1]) >= 0)
        if applies and (end := self._repeat_end() or self._false_start_end()):
            return (), end
        self._passed = (*self._passed[-MAX_REPEATED_WORDS:], self.held[0])
        return self.keep()

    def _repeat_end(self) -> int:
        """The first saying is committed already, so it is the second that goes, with any comma before it."""
        comma = int(self.held[0].text == ",")
        for length in range(1, min(MAX_REPEATED_WORDS, len(self._passed)) + 1):
            said = self._passed[-length:]
            if self._is_unfinished(said, bool(comma)) and all(
                unit.key == self.ahead(comma + at).key for at, unit in enumerate(said)
            ):
                return 0 if self._is_spelled(said, comma + length) else comma + length
        return 0

    def _is_unfinished(self, said: tuple[Unit, ...], comma: bool) -> bool:
        """Whether nobody would repeat these words for effect, as they do "very" or "again and"."""
        lexicon, last = self.grammar.lexicon, said[-1].key
        if not all(unit.kind == "word" and unit.space_before for unit in said):
            return False
        if len(said) == 1 and self.held[0].recase:  # a filler came between them
            return last in lexicon.function_words and last != "very"
        if len(said) == 1:
            if last in lexicon.seldom_doubled:  # "to to" is good Polish
                return not comma and bool(self.grammar.language or self.english_signs() > 0)
            return last in lexicon.never_doubled
        if said[0].key in lexicon.subjects and not comma:
            return last not in lexicon.conjunctions
        opens = said[0].key in lexicon.function_words
        return opens and last in lexicon.never_doubled and last not in lexicon.conjunctions

    def _is_spelled(self, said: tuple[Unit, ...], end: int) -> bool:
        if any(len(unit.text) > 1 for unit in said):
            return False
        neighbours = (self.back(len(said) + 1), self.ahead(end))
        return self.ahead(end - 1).text == "A" or any(
            unit.is_word and len(unit.text) == 1 and unit.key != said[0].key for unit in neighbours
        )

    def _false_start_end(self) -> int:
        unit, lexicon = self.held[0], self.grammar.lexicon
        start = unit.key.removesuffix("-")
        if unit.kind != "word" or not (start.isalpha() and unit.space_before) or unit.text.isupper():
            return 0
        if not unit.key.endswith("-"):
            if len(start) < 2 or not lexicon.common or unit.key in lexicon.function_words or unit.key in lexicon.common:
                return 0
            if unit.confidence >= DOUBTFUL and (self.grammar.rules.literal or not _BROKEN.fullmatch(unit.key)):
                return 0
        end = 1 + (self.ahead(1).text == ",")
        whole = self.ahead(end).key
        rest = whole.removeprefix(start)
        return end if whole.startswith(start) and len(rest) > 1 and rest.isalpha() else 0
