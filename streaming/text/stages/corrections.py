"""Turns "Tuesday, no wait, Wednesday" into "Wednesday".

Nothing is held for it. Once the repair has been said, the mistake, the cue and the repair are taken back, and the
repair is written again.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from parakeet_live.streaming.text.lexicon.schema import Cue
from parakeet_live.streaming.text.stages.stage import CONTEXT_UNITS, Stage, Step
from parakeet_live.streaming.text.units import Unit

MAX_WORDS = 5  # in a mistake or its repair
MAX_CUE_WORDS = 3
_AMOUNT = re.compile(r"([$€£]?)[\d.,]+(%?)")


class Corrections(Stage):
    _written: tuple[Unit, ...] = ()

    def step(self) -> Step:
        unit = self.held[0]
        written = (*self._written[-CONTEXT_UNITS:], unit)
        if unit.is_word and self.grammar.rules.corrections and (found := self._find(written)):
            mistake, repair = found
            first = replace(_with_unit(written[repair], written[mistake]), recase=True, pause=written[mistake].pause)
            again = (replace(first, space_before=written[mistake].space_before), *written[repair + 1 :])
            self._written = written[:mistake] + again
            return [*(replace(unit, kind="retract") for each in written[mistake:-1] if each.is_word), *again], 1
        self._written = () if unit.kind == "undo" or "\n" in unit.text else written
        return self.keep()

    def _find(self, written: Sequence[Unit]) -> tuple[int, int] | None:
        """Where the mistake and its repair begin, if the last word completes a repair."""
        for cue, start, end in self._cues(written):
            old = _last_clause(written, start)
            new = [at for at in range(end, len(written)) if written[at].is_word]
            if not all(unit.is_word for unit in written[new[0] :]):
                continue
            count = self._mistake_length(cue, [written[at] for at in old], [written[at] for at in new])
            if not count or (cue != "strong" and count < len(old) and self._goes_on_alone(cue, len(new))):
                continue
            if len(new) == 1 and self._is_name(written[-1]) and self._is_name(self.soon(1)):  # a whole name for another
                while count + 1 < len(old) and self._is_name(written[old[-count - 1]]):
                    count += 1
            return old[-count], new[0]
        return None

    def _goes_on_alone(self, cue: Cue, length: int) -> bool:
        """Whether the repair rather begins a sentence of its own: "I love Paris. I mean, Rome is fine too"."""
        following, lexicon = self.soon(1), self.grammar.lexicon
        if following.key in lexicon.auxiliaries or following.key in lexicon.subjects:
            return True
        return cue == "faint" and length == 1 and following.is_word and following.key not in lexicon.prepositions

    def _is_name(self, unit: Unit) -> bool:
        lexicon = self.grammar.lexicon
        classes = (lexicon.function_words, lexicon.common, *lexicon.alternatives)
        return unit.text.istitle() and not any(unit.key in words for words in classes)

    def _cues(self, written: Sequence[Unit]) -> Iterator[tuple[Cue, int, int]]:
        """Each cue shortly before the last word, with its start and end. The longest comes first."""
        places = [at for at, unit in enumerate(written) if unit.is_word]
        keys = [written[at].key for at in places]
        for end in range(len(keys) - 1, max(len(keys) - MAX_WORDS - 1, 1), -1):
            for start in range(max(end - MAX_CUE_WORDS, 1), end):
                if cue := self.grammar.lexicon.corrections.get(" ".join(keys[start:end])):
                    set_apart = places[start - 1] + 1 < places[start] or places[end - 1] + 1 < places[end]
                    if cue != "faint" or set_apart:
                        yield cue, places[start], places[end - 1] + 1

    def _mistake_length(self, cue: Cue, old: list[Unit], new: list[Unit]) -> int:
        """How many of the last `old` words the `new` ones replace: none unless they run in parallel."""
        lexicon = self.grammar.lexicon
        if len(new) <= len(old):
            pairs = list(zip(old[-len(new) :], new, strict=True))
            changed = [at for at, (one, other) in enumerate(pairs) if one.key != other.key]
            # A lone name may be someone addressed, or a capital that only begins the sentence.
            names = not lexicon.capital_nouns and (0 not in changed or (len(new) < len(old) and cue != "faint"))
            if changed and all(self._are_alternatives(*pairs[at], names) for at in changed):
                return len(new)
            if cue != "faint" and changed == [1] and len(new) > 2 and new[0].key not in lexicon.subjects:
                return len(new)  # "the big one, I mean the small one"
        if cue == "strong" and len(new) == 2:  # the speaker begins the phrase again
            again = new[0].key in lexicon.prepositions or new[0].key in lexicon.articles
            for count in range(2, min(len(old), MAX_WORDS) + 1):
                if old[-count].key == new[0].key and (again or old[1 - count].key == new[1].key):
                    return count
        return 0

    def _are_alternatives(self, one: Unit, other: Unit, names: bool) -> bool:
        alike = self.grammar.lexicon.are_alternatives(one.key, other.key)
        return alike or (names and self._is_name(one) and self._is_name(other))


def _with_unit(repair: Unit, mistake: Unit) -> Unit:
    """A bare number keeps the sign of the one that it corrects: "$15, I mean 50"."""
    old = _AMOUNT.fullmatch(mistake.text)
    is_bare = not repair.text.strip("0123456789.,")
    return replace(repair, text=old[1] + repair.text + old[2]) if old and is_bare else repair


def _last_clause(written: Sequence[Unit], end: int) -> list[int]:
    """The places of the words that run up to `end`, or up to the marks there. A question is not corrected."""
    while end and not written[end - 1].is_word and written[end - 1].text != "?":
        end -= 1
    start = end
    while start and written[start - 1].is_word:
        start -= 1
    return list(range(start, end))
