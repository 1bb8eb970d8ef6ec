"""Writes the user's replacements, and the lexicon's."""

from dataclasses import replace

from parakeet_live.streaming.text.rules import JOIN
from parakeet_live.streaming.text.stages.stage import Stage, Step
from parakeet_live.streaming.text.units import STOPS, merged


class Replacements(Stage):
    def step(self) -> Step:
        found = self.grammar.replacements.find(self.ahead, suffix="'s") or self.grammar.idioms.find(self.soon)
        if not found or not found[0] or not self.is_whole(found[1]):
            return self.keep()
        written, end = found
        heard = self.held[:end]
        text = written.removeprefix(JOIN).removesuffix(JOIN)
        if heard[-1].key.endswith("'s") and tuple(unit.key for unit in heard) not in self.grammar.replacements.values:
            text += heard[-1].text[-2:]
        if written in STOPS or written.isspace():
            return [merged(heard, text, "spoken")], end
        unit = merged(heard, text, "exact" if any(map(str.isalnum, text)) or JOIN not in written else "symbol")
        return [replace(unit, space_before=not written.startswith(JOIN), space_after=not written.endswith(JOIN))], end
