"""Joins what is spelled in the NATO alphabet or after "spell". Plain runs of letters are written forms."""

from parakeet_live.streaming.text.stages.stage import Stage, Step
from parakeet_live.streaming.text.units import Unit, merged

MIN_CODE_WORDS = 3  # fewer may be meant: "Hotel India", "Mike, Oscar"
MAX_UNITS = 80


class Spelling(Stage):
    def step(self) -> Step:
        first, lexicon = self.held[0], self.grammar.lexicon
        asked = first.key in lexicon.spell and (not self.back(1).is_word or self.grammar.rules.literal)
        if not (self.grammar.rules.spoken_punctuation and (asked or first.key in lexicon.alphabet)):
            return self.keep()
        at, end = int(asked), 0
        said: list[Unit] = []
        while at < MAX_UNITS and self._character(self.ahead(at), asked):
            said.append(self.held[at])
            end = at + 1
            at = end + (self.ahead(end).text == ",")
        code_words = sum(unit.key in lexicon.alphabet for unit in said)
        listed = end > len(said) and self.ahead(at).key in lexicon.conjunctions  # "Mike, Oscar, Victor and Sam"
        if len(said) < 2 or not (asked or (code_words >= 2 and len(said) >= MIN_CODE_WORDS and not listed)):
            return self.keep()
        text = "".join(self._character(unit, asked) for unit in said)
        return [merged(self.held[:end], text if self.grammar.rules.literal else text.upper())], end

    def _character(self, unit: Unit, asked: bool) -> str:
        lexicon = self.grammar.lexicon
        if unit.kind != "word":
            return ""
        plain = unit.key.isdigit() or (asked and len(unit.key) == 1)
        return unit.key if plain else lexicon.alphabet.get(unit.key) or lexicon.digits.get(unit.key, "")
