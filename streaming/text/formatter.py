"""Writes a stream's events in a style, holding back only the words that the next one could change."""

from collections.abc import Sequence
from dataclasses import replace

from parakeet_live.streaming.events import Event, Final, Partial, SpeechStarted, Token
from parakeet_live.streaming.text.cursor import Cursor
from parakeet_live.streaming.text.phrases import Grammar, grammar_for
from parakeet_live.streaming.text.pipeline import Pipeline
from parakeet_live.streaming.text.rules import Style, TextRules
from parakeet_live.streaming.text.units import Pause, Unit, cut, cut_text
from parakeet_live.streaming.text.utterances import Utterances, apply_erases
from parakeet_live.streaming.text.writer import Edit


class Formatter:
    """One for each stream or file. It numbers the utterances itself.

    With no `cursor`, the first word has a space before it like any other. `says_marks` is for a speaker who is known
    to speak their punctuation.
    """

    def __init__(
        self,
        rules: TextRules,
        style: Style = "dictation",
        *,
        cursor: Cursor | None = None,
        says_marks: bool = False,
    ) -> None:
        self._rules, self._grammar = rules, grammar_for(rules, None)
        self._language: str | None = None
        self._says_marks = says_marks
        self.restart(style, cursor)
        self._utterances = Utterances()
        self._pause = Pause.NONE  # since the last word
        self._heard_partial = False  # in this utterance
        self._open_s: float | None = None  # how far the recogniser's open utterance has come

    @property
    def rules(self) -> TextRules:
        """They may be replaced at any time."""
        return self._rules

    @rules.setter
    def rules(self, rules: TextRules) -> None:
        self._rules, self._grammar = rules, grammar_for(rules, self._language)

    @property
    def next_utterance(self) -> int:
        """The number of the open utterance, or of the next if none is open. Set it before the first event."""
        return self._utterances.number

    @next_utterance.setter
    def next_utterance(self, number: int) -> None:
        self._utterances.number = number

    def restart(self, style: Style, cursor: Cursor | None) -> None:
        """For text that goes to another place. Call `end` first, for the words that are held."""
        self.style = style
        self._pipeline = Pipeline.dictation(cursor, self._says_marks) if style == "dictation" else Pipeline.written()

    def process(self, event: Event, language: str | None) -> list[Event]:
        utterances = self._utterances
        if not isinstance(event, SpeechStarted | Partial | Final):
            return [event]
        if isinstance(event, SpeechStarted):
            utterances.start = self._open_s = event.time
            return [replace(event, utterance=utterances.number)]
        if language != self._language:
            self._language, self._grammar = language, grammar_for(self._rules, language)
        if isinstance(event, Partial):
            self._partial(event)
        else:
            self._final(event)
        return utterances.take()

    def undo(self) -> list[Event]:
        """Takes back the last phrase, also after `end`. It gives no event if there is nothing to take back."""
        if self.style == "dictation":
            self._utterances.settle(self._pipeline.push((), self._grammar, Pause.LONG))
            self._utterances.settle(self._pipeline.push([Unit("", kind="undo")], self._grammar, Pause.LONG))
        return self._utterances.take()

    def end(self) -> list[Event]:
        """For the end of the stream. What it adds, such as a space before the text that follows, is an utterance."""
        self._utterances.settle(self._pipeline.push((), self._grammar, Pause.LONG, last=True))
        self._utterances.finish(self._open_s)  # a failure may have cut one short
        self._open_s = None
        return self._utterances.take()

    def _partial(self, event: Partial) -> None:
        utterances = self._utterances
        utterances.live = self._heard_partial = True
        self._open_s = event.tokens[-1].end if event.tokens else self._open_s or 0.0
        self._read(event.tokens)
        if self.style == "spoken":
            return utterances.partial(event.draft, event.paused)
        if event.paused:
            self._pause = max(self._pause, Pause.SHORT)
            utterances.apply(self._pipeline.push((), self._grammar, Pause.SHORT))
        trial = self._pipeline.fork().push(cut_text(event.draft), self._grammar, Pause.LONG)
        utterances.partial(utterances.draft(trial), event.paused)

    def _final(self, event: Final) -> None:
        """A final has all the words so far. In dictation the next ones may still overrule those that were held."""
        utterances = self._utterances
        if not self._heard_partial:
            utterances.start = event.start
            self._read(event.tokens)
        utterances.apply(self._pipeline.push((), self._grammar, Pause.SHORT))
        flushed = self._pipeline.fork()
        edit = flushed.push((), self._grammar, Pause.LONG)
        early = self.style == "dictation" and not edit.erased
        if not early:
            self._pipeline = flushed
        utterances.settle(edit, early)
        utterances.finish(event.end)
        self._pause, self._heard_partial, self._open_s = Pause.LONG, False, None

    def _read(self, tokens: Sequence[Token]) -> None:
        """One unit at a time, so that nothing depends on how they were split among events."""
        if self.style == "spoken":
            return self._utterances.apply(Edit(0, tuple(tokens)))
        for unit in cut(tokens):
            unit = replace(unit, pause=self._pause) if self._pause else unit
            self._utterances.apply(self._pipeline.push([unit], self._grammar))
            if unit.is_word:
                self._pause = Pause.NONE


def write(line: str, rules: TextRules, style: Style = "dictation", language: str | None = None) -> str:
    """What would be written if the model had heard `line`."""
    tokens = (Token(" " + line, 0.0, 0.0, 1.0),)
    formatter = Formatter(rules, style, says_marks=_says_marks(line, grammar_for(rules, language)))
    events = formatter.process(Final(0, line, (), tokens=tokens), language) + formatter.end()
    return "".join(token.text for final in apply_erases(events) for token in final.tokens).strip(" ")


def _says_marks(line: str, grammar: Grammar) -> bool:
    """Typed text has no pauses. A line with no marks of its own shows the habit by two names, or one in lower case."""
    units = [*cut_text(" " + line), Unit("", kind="mark")]
    if any(unit.is_stop for unit in units):
        return False
    lexicon, names, bare = grammar.lexicon, 0, 0
    for at in range(1, len(units) - 1):
        found = grammar.marks.find(units.__getitem__, at)
        if found and not found[0].misheard and units[at - 1].key not in lexicon.articles | lexicon.prepositions:
            names += 1
            bare += units[at - 2].key not in lexicon.articles
    return names > 1 or (bare > 0 and line.islower())
