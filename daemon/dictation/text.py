"""Between the recogniser's events and the subscribers: utterance numbers, text rules and the history."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from parakeet_live.daemon.storage.history import History
from parakeet_live.models.errors import UserError
from parakeet_live.streaming.events import Event, Final, Notice, Partial
from parakeet_live.streaming.text import Polisher, TextRules


class TextStage:
    """With no rules the text is verbatim, and stays out of the history."""

    def __init__(self, rules: TextRules | None, history: History, warn: Callable[[str, str], None]) -> None:
        self.gave_text = False
        self.unfinished: Final | None = None  # how the open utterance would end if it ended now
        self._polisher = Polisher(rules) if rules else None
        self._history = history if rules else None
        self._warn, self._first, self._discarded = warn, 0, False

    def begin(self, keep: int, first_utterance: int) -> None:
        self._first = first_utterance
        if self._history:
            self._history.begin(keep)

    def configure(self, rules: TextRules) -> None:
        if self._polisher:
            self._polisher.rules = rules

    def discard(self, erase: bool) -> None:
        self._discarded = True
        if erase and self._history:
            self._history.erase()

    def process(self, event: Event, language: str | None) -> Iterator[Event]:
        if not isinstance(event, Notice):
            event = replace(event, utterance=self._first + event.utterance)
        if isinstance(event, Partial) and event.tokens:
            self._store("", "".join(token.text for token in event.tokens))
        for result in self._polisher.process(event, language) if self._polisher else [event]:
            if isinstance(result, Partial):
                text, earlier = "".join(t.text for t in result.tokens), self.unfinished.text if self.unfinished else ""
                self.unfinished = Final(result.utterance, (earlier + text).lstrip(" "), ())
                self.gave_text |= bool(text.strip(" "))
                self._store(text, "")
            elif isinstance(result, Final):
                self.unfinished = None
            yield result

    def _store(self, text: str, unaltered: str) -> None:
        try:
            if self._history and not self._discarded:
                self._history.add(text, unaltered)
        except UserError as error:
            self._warn("history_failed", str(error))
