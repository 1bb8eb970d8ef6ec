"""Joins the events of several connections, each of which is sent some audio again, into one stream's. No I/O."""

from dataclasses import replace

from parakeet_live.streaming.events import Event, Final, Partial, Span, SpeechStarted, Token
from parakeet_live.streaming.words import UNSPACED, final

JITTER_S = 0.17  # how far a word's start may move between two passes


class Seam:
    """Words that were committed before a reconnection are dropped when they come again, and the utterance goes on."""

    def __init__(self) -> None:
        self.closed_s = 0.0  # where the last finished utterance ended
        self._offset_s = 0.0
        self._number = 0
        self._began_s: float | None = None
        self._tokens: list[Token] = []
        self._word: Span | None = None  # the last one committed
        self._marked = False  # a mark has followed it
        self._repeating = self._joining = False

    def resume(self, offset_s: float) -> None:
        """The events that follow are of audio that starts at `offset_s`."""
        self._offset_s = offset_s
        self._repeating = self._joining = self._word is not None

    def join(self, event: Event) -> list[Event]:
        match event:
            case SpeechStarted() if self._began_s is None:
                self._began_s = event.time + self._offset_s
                return [SpeechStarted(self._number, self._began_s)]
            case SpeechStarted():
                return []
            case Partial():
                tokens = tuple(token for unit in _units(self._moved(event.tokens)) for token in self._fresh(unit))
                self._tokens += tokens
                return [Partial(self._number, tokens, "" if self._repeating else event.draft, event.paused)]
            case Final():
                return self.close(event.end + self._offset_s)
        return [event]

    def close(self, end_s: float = 0.0) -> list[Event]:
        """Ends the open utterance, if there is one, with its committed text."""
        if self._began_s is None:
            return []
        self.closed_s = max(self.closed_s, self._began_s, end_s, *(token.end for token in self._tokens[-1:]))
        closing = final(self._number, self._tokens, self._began_s, self.closed_s)
        self._number, self._began_s, self._tokens = self._number + 1, None, []
        return [closing]

    def _moved(self, tokens: tuple[Token, ...]) -> tuple[Token, ...]:
        return tuple(replace(t, start=t.start + self._offset_s, end=t.end + self._offset_s) for t in tokens)

    def _fresh(self, unit: list[Token]) -> list[Token]:
        word, last = _word(unit), self._word
        if not any(map(str.isalnum, word.text)):
            if self._joining and (self._repeating or self._marked or not self._tokens):
                return []
            self._marked = True
            return unit
        if self._repeating and last:
            if word.text.casefold() == last.text.casefold() and abs(word.start - last.start) <= JITTER_S:
                self._repeating = False
                return []
            if word.start < (last.start + last.end) / 2:
                return []
        self._word, self._marked, self._repeating, self._joining = word, False, False, False
        return unit


def _units(tokens: tuple[Token, ...]) -> list[list[Token]]:
    units: list[list[Token]] = []
    for token in tokens:
        first = token.text[:1]
        if not units or first == " " or UNSPACED.match(first) or not first.isalnum():
            units.append([])
        units[-1].append(token)
    return units


def _word(unit: list[Token]) -> Span:
    text = "".join(token.text for token in unit).strip(" ")
    return Span(text, unit[0].start, unit[-1].end, min(token.confidence for token in unit))
