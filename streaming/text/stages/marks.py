"""Spoken punctuation, and the commands that are said on their own."""

from dataclasses import replace

from parakeet_live.streaming.text.lexicon.schema import Name
from parakeet_live.streaming.text.stages.stage import Stage, Step
from parakeet_live.streaming.text.units import EDGE, LIST_ITEM, STOPS, Pause, Unit, merged


class Marks(Stage):
    """A name that is also a word needs signs: a break before it, a break after it, a speaker who says their marks."""

    _after_mark = False
    _in_list = False

    def __init__(self, says_marks: bool = False) -> None:
        self._says_marks = says_marks

    def step(self) -> Step:
        found = self.grammar.marks.find(self.ahead)
        if found and self._is_meant(*found):
            name, end = found
            self._after_mark = True
            self._says_marks |= name.text in STOPS
            self._in_list = name.text == LIST_ITEM or (self._in_list and "\n" not in name.text)
            return [merged(self.held[:end], name.text, "spoken")], end
        self._after_mark = False
        return self.keep()

    def _is_meant(self, name: Name, end: int) -> bool:
        lexicon = self.grammar.lexicon
        previous = EDGE if self._after_mark else self.back(1)
        if previous.key in lexicon.articles and previous.text != "A":
            return False
        if not name.doubt:
            return True
        if name.text == LIST_ITEM:
            return self._begins_item(previous, end)
        if not self.is_whole(end) or (not self.grammar.language and end == 1 and self.english_signs() < 0):
            return False
        habit = self._says_marks or self.grammar.rules.literal
        before, after = not previous.is_word, self._is_break(end)
        doubt = name.doubt
        if previous.is_word and (self.back(2).key in lexicon.articles or previous.key in lexicon.prepositions):
            doubt = max(doubt, 2)  # "a missing comma", "with comma delimiters"
        if name.text == ":" and self._is_listed(end):
            doubt += 1
        if name.text in ".:" and self.soon(end).text == "?":
            doubt += 1  # the model heard the name as the end of a question
        if self.held[0].pause and doubt == 1:
            return True
        before |= self.held[0].pause == Pause.LONG and after and self.back(2).key not in lexicon.articles
        if name.misheard and self.held[0].text.istitle() and previous.text == ",":
            doubt -= 1  # the model took it for the name of someone addressed
        return (after or habit) and before + after + habit >= doubt

    def _begins_item(self, previous: Unit, end: int) -> bool:
        """Unlike "the last bullet point" and "Bullet point three is wrong"."""
        lexicon = self.grammar.lexicon
        follows_break = not previous.is_word or bool(self.held[0].pause)
        if self._in_list:
            return follows_break or previous.key not in lexicon.function_words
        verb_at = end + (self.ahead(end).key in lexicon.digits)
        return follows_break and self.ahead(verb_at).key not in lexicon.auxiliaries

    def _is_break(self, at: int) -> bool:
        unit = self.soon(at)
        if not unit.is_word or unit.pause or unit.text.istitle() or unit.key in self.grammar.lexicon.openers:
            return True
        return self.grammar.marks.find(self.soon, at) is not None

    def _is_listed(self, end: int) -> bool:
        """As in "lung, breast, colon" or "the liver, colon and spleen"."""
        if self.back(1).text != ",":
            return False
        following = self.soon(end + (self.soon(end).text == ","))
        return self.back(3).text == "," or following.key in self.grammar.lexicon.conjunctions


class Commands(Stage):
    """Inside a sentence these are text: "you can scratch that off the list"."""

    def step(self) -> Step:
        return self._undo() or self._key() or self.keep()

    def _undo(self) -> Step | None:
        if not (found := self.grammar.undo.find(self.ahead)):
            return None
        name, end = found
        if not (self._follows_break() or (self._follows_phrase() and self._pauses(end))):
            return None
        if self.back(1).text == "," and self.soon(end).text == "," and self._is_correction(self.soon(end + 1)):
            return None
        if name.doubt:
            alone = (self.held[0].pause or not self.before) and self._pauses(end)
        else:
            alone = _is_break(self.soon(end)) or self.grammar.undo.find(self.soon, end) is not None
        return ([merged(self.held[:end], "", "undo")], end) if alone else None

    def _is_correction(self, following: Unit) -> bool:
        """As in "on Tuesday, scratch that, Wednesday", which a later stage mends."""
        return self.grammar.rules.corrections and self.grammar.lexicon.are_alternatives(self.back(2).key, following.key)

    def _key(self) -> Step | None:
        if not (found := self.grammar.keys.find(self.ahead)):
            return None
        name, end = found
        if not (self._is_phrase(end) if name.doubt else self._stands_apart() and self._pauses(end)):
            return None
        return [replace(merged(self.held[:end], name.text, "spoken"), submit=True)], end

    def _stands_apart(self) -> bool:
        """Unlike "Type your name, press enter". A command line may run straight into it."""
        previous = self.back(1)
        if self.grammar.rules.literal and previous.key not in self.grammar.lexicon.function_words:
            return True
        return bool(self.held[0].pause or previous.ends_sentence or not self.before)

    def _is_phrase(self, end: int) -> bool:
        """Unlike "If it is ready, send it" and "Send it ... to Sam", with a pause for thought."""
        previous, pause = self.back(1), self.held[0].pause
        goes_on = previous.text == "," or previous.key in self.grammar.lexicon.function_words
        if self.before and not (pause and (previous.ends_sentence or (pause == Pause.LONG and not goes_on))):
            return False
        return self.ahead(end).text != "?" and self.ahead(end + self.ahead(end).is_stop).pause == Pause.LONG

    def _follows_break(self) -> bool:
        previous = self.back(1)
        return (
            bool(self.held[0].pause or self._left_out)
            or previous.is_stop
            or previous.kind == "spoken"
            or not self.before
        )

    def _follows_phrase(self) -> bool:
        """Whether the word before could not lead to a verb, as "don't" and "cats" do. The model may omit the break."""
        previous, function_words = self.back(1), self.grammar.lexicon.function_words
        return previous.is_word and previous.key not in function_words and not previous.key.endswith(("s", "ly"))

    def _pauses(self, at: int) -> bool:
        return bool(self.soon(at).pause or (self.soon(at).is_stop and self.soon(at + 1).pause))


def _is_break(unit: Unit) -> bool:
    return bool(unit.pause) or unit.kind == "spoken" or (unit.is_stop and unit.text != "?")
