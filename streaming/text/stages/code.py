"""Symbols, brackets and quotes, and the commands that set the case of a name in code."""

import re
from collections.abc import Callable
from dataclasses import replace

from parakeet_live.streaming.text.lexicon.english import SHELL_COMMANDS
from parakeet_live.streaming.text.lexicon.schema import Case, Name
from parakeet_live.streaming.text.stages.stage import Stage, Step
from parakeet_live.streaming.text.units import EDGE, Unit, merged

MAX_NAME_WORDS = 8
_IDENTIFIERS: dict[Case, Callable[[list[str]], str]] = {
    "camel": lambda words: words[0] + "".join(map(str.capitalize, words[1:])),
    "pascal": lambda words: "".join(map(str.capitalize, words)),
    "snake": "_".join,
    "kebab": "-".join,
    "constant": lambda words: "_".join(words).upper(),
}
_LIKE_CODE = re.compile(r".*\d.*|.+[A-Z].*|.*\w[._/]\w.*|[^aeiouyAEIOUY\W]+")
_OPTION = re.compile(r"[a-z]{1,2}|[^aeiou\W\d]{3,4}")  # "-m", "-la", "-xzf"
_PROSE_SYMBOLS = "“”‘’()—&"


class Code(Stage):
    _last: Unit = EDGE  # that was passed on
    _in_name = False  # that unit is a word which a symbol joins to the one before
    _coding = False  # this sentence has had a symbol or a case command
    _case: Case | None = None  # for the next word, and all that is joined to it
    _case_begun = False

    def step(self) -> Step:
        units, count = self._symbol() or self._case_command() or ([self._recased(self.held[0])], 1)
        if units:
            self._in_name = (
                self._coding and units[-1].is_word and not (self._last.space_after and units[-1].space_before)
            )
            self._last = units[-1]
            self._coding &= not self._last.ends_sentence
        return units, count

    @property
    def _is_code(self) -> bool:
        return self._coding or self.grammar.rules.literal

    def _symbol(self) -> Step | None:
        if not (found := self.grammar.symbols.find(self.ahead)):
            return None
        name, end = found
        previous = self.back(1 + (self.back(1).text == ","))
        if self.back(1).key in self.grammar.lexicon.articles and self._last.space_before and self.back(1).text != "A":
            return None
        text = (self._is_code and name.in_code) or name.text
        if name.doubt:
            at = end + (self.ahead(end).text == ",")
            if self._signs(name, previous, at) < name.doubt:
                return None
            text = self._spaced(text, previous, self.ahead(at))
        unit = merged(self.held[:end], text.strip() or text, "symbol")
        self._coding |= unit.text not in _PROSE_SYMBOLS
        spaced = text.strip() != ""
        return [replace(unit, space_before=spaced and text[0] == " ", space_after=spaced and text[-1] == " ")], end

    def _signs(self, name: Name, previous: Unit, at: int) -> int:
        """How many things show that a symbol is meant, with the word after it at `at`."""
        following, literal = self.ahead(at), self.grammar.rules.literal
        if self.grammar.symbols.find(self.ahead, at):  # "dot slash"
            return 2 + literal
        if not self._is_content(following) and not (literal and following.key not in self.grammar.lexicon.articles):
            return 2 * (literal and following.key == "a")
        # A verb's subject or adverb, as in "stores slash prices", does not count as half of a name.
        flanked = self._is_content(previous) and not previous.key.endswith(("s", "ly"))
        like_code = sum(bool(_LIKE_CODE.fullmatch(unit.text)) for unit in (previous, following) if unit.is_word)
        if following.text[:1] in "$€£" or following.text.endswith("%") or (following.key.isdigit() and not flanked):
            like_code = 0  # "slash 200 jobs"
        option = name.text == "-" and len(following.text) == 1 and following.text.isalpha()
        like_code += self._in_name
        signs = flanked + like_code + option + self._coding + 2 * literal
        if signs < name.doubt and following.is_word:  # "slash etc slash hosts"
            chained = self.grammar.symbols.find(self.soon, at + 1)
            signs += 2 * bool(chained and chained[0].doubt in (1, 2))
        return signs

    def _is_content(self, unit: Unit) -> bool:
        return unit.is_word and unit.key not in self.grammar.lexicon.function_words

    def _spaced(self, text: str, previous: Unit, following: Unit) -> str:
        """A dash may begin an option, and a slash or a dot may begin a path."""
        if not self._last.space_after or text not in ("-", "/", "."):
            return text
        is_option = self.held[0].key != "hyphen" and text == "-" and _OPTION.fullmatch(following.key)
        stands_alone = self._last.space_before and (not self._is_content(previous) or previous.key in SHELL_COMMANDS)
        return " " + text if is_option or (stands_alone and self._last.kind != "symbol") else text

    def _case_command(self) -> Step | None:
        lexicon = self.grammar.lexicon
        if not (found := self.grammar.cases.find(self.ahead)) or self.back(1).key in (*lexicon.articles, "in"):
            return None
        case, start = found
        start += self.ahead(start).text == "," and not self.back(1).is_word
        first = self.ahead(start)
        owned = first.key in lexicon.articles and not self.back(1).is_word  # "Kebab case my widget"
        if not (first.is_word and (self._is_content(first) or owned or self._is_code)) or self._is_command(start):
            return None
        if case not in _IDENTIFIERS:
            self._case, self._case_begun = case, False
            return (), start
        end = start + 1
        while end - start < MAX_NAME_WORDS and self._continues_name(end):
            end += 1
        if end - start < 2 and not self._is_code:
            return None
        words = [
            part
            for unit in self.held[start:end]
            for part in re.findall(r"[^\W_]+", lexicon.digits.get(unit.key, unit.key.replace("'", "")))
        ]
        self._coding = True
        return ([merged(self.held[:end], _IDENTIFIERS[case](words), "name")], end) if words else None

    def _continues_name(self, at: int) -> bool:
        unit, lexicon = self.soon(at), self.grammar.lexicon
        if not unit.is_word or unit.pause or self._is_command(at):
            return False
        return self._is_content(unit) or unit.key in lexicon.within_names

    def _is_command(self, at: int) -> bool:
        grammar = self.grammar
        return any(table.find(self.soon, at) for table in (grammar.symbols, grammar.marks, grammar.cases, grammar.keys))

    def _recased(self, unit: Unit) -> Unit:
        if not unit.is_word:
            return unit
        lexicon, text = self.grammar.lexicon, unit.text
        joined = not self._last.space_after and self._last.kind == "symbol"
        if joined and self._is_code and self._last.text not in "\"'“‘":
            is_option = self._last.text in ("-", "--") and self._last.space_before
            text = lexicon.digits.get(unit.key, text.lower() if is_option or text.istitle() else text)
        elif self.grammar.rules.literal and self.grammar.rules.written_forms and unit.key != "one":
            text = lexicon.digits.get(unit.key, text)
        if self._case_begun and not (self._case == "upper" and (joined or not unit.space_before)):
            self._case = None
        if self._case:
            self._case_begun = True
            return replace(unit, text=text.upper() if self._case == "upper" else text.capitalize(), kind="name")
        return unit if text == unit.text else replace(unit, text=text)
