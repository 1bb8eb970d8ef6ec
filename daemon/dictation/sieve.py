"""Takes words out of the recogniser's events, before the text rules, the history or a subscriber can see them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

from parakeet_live.streaming.events import Event, Final, Partial, SpeechStarted, Token
from parakeet_live.streaming.text.units import STOPS, Pause
from parakeet_live.streaming.words import SENTENCE_ENDS, UNSPACED, final

SHORT_PAUSE_S, LONG_PAUSE_S = 0.6, 1.5  # between the times of two words
SENTENCE_PAUSE_S = 0.35  # is a short one too, since the model times a sentence's first word early


@dataclass
class Heard:
    """A word, with the endings and marks that have followed it."""

    tokens: list[Token]
    pause: Pause  # before it
    end: float  # a mark may be timed long after its word

    @property
    def start(self) -> float:
        return self.tokens[0].start

    @property
    def text(self) -> str:
        return "".join(token.text for token in self.tokens).strip()


class Sieve(ABC):
    """A subclass keeps or drops each word that is `_waiting`. What is left reads as if the rest had not been said."""

    def __init__(self) -> None:
        self._waiting: list[Heard] = []
        self._pause = Pause.LONG  # since the last word
        self._heard_s = 0.0  # when that ended
        self._closed = False  # it ended a sentence
        self._dropping = False  # it was dropped, and so are its marks
        self._mark: Token | None = None  # a comma that a dropped word may yet make a full stop, or that full stop
        self._last = ""  # the last token that was passed on
        self._number = 0
        self._start: float | None = None  # of the open utterance
        self._tokens: list[Token] = []
        self._sent = 0
        self._events: list[Event] = []

    @abstractmethod
    def _judge(self, pause: Pause) -> None:
        """Decides on as many waiting words as it can. `pause` follows them, and a long one must leave none."""

    @abstractmethod
    def _draft(self, draft: str) -> str:
        """What may be shown of a draft, which begins with the waiting words."""

    @property
    def _deaf(self) -> bool:
        """Whether even the fact that someone speaks is kept back."""
        return False

    def process(self, event: Event) -> list[Event]:
        if isinstance(event, SpeechStarted):
            if not self._deaf:
                self._begin(event.time)
        elif isinstance(event, Partial):
            for token in event.tokens:
                self._hear(token)
            if event.paused:
                self._pause = max(self._pause, Pause.SHORT)
                self._judge(Pause.SHORT)
            self._report(event)
        elif isinstance(event, Final):
            self._pause = Pause.LONG
            self._judge(Pause.LONG)
            self._finish(event.end)
        else:
            self._events.append(event)
        events, self._events = self._events, []
        return events

    def end(self) -> list[Event]:
        self._judge(Pause.LONG)
        if self._mark and not self._deaf:
            self._pass(replace(self._mark, text=".") if self._dropping else self._mark)
        self._finish(self._tokens[-1].end if self._tokens else self._start or 0.0)
        events, self._events = self._events, []
        return events

    def _keep(self, count: int) -> None:
        for word in self._take(count):
            first, *rest = word.tokens
            if self._mark:
                self._pass(self._mark)
            if self._dropping and self._last.endswith(SENTENCE_ENDS) and word.text.islower():
                first = replace(first, text=first.text[:2].upper() + first.text[2:])
            self._dropping = False
            self._pass(first)
            for token in rest:
                self._follow(token)

    def _drop(self, count: int) -> None:
        for word in self._take(count):
            self._dropping = True
            for token in word.tokens[1:]:
                self._follow(token)

    def _take(self, count: int) -> list[Heard]:
        taken, self._waiting = self._waiting[:count], self._waiting[count:]
        return taken

    def _hear(self, token: Token) -> None:
        closed, self._closed = self._closed, token.text in SENTENCE_ENDS
        if token.text.startswith(" ") or UNSPACED.match(token.text):
            gap_s, short_s = token.start - self._heard_s, SENTENCE_PAUSE_S if closed else SHORT_PAUSE_S
            pause = max(self._pause, Pause((gap_s >= short_s) + (gap_s >= LONG_PAUSE_S)))
            self._waiting.append(Heard([token], pause, token.end))
            self._pause, self._heard_s = Pause.NONE, token.end
            return self._judge(Pause.NONE)
        if token.text[-1:].isalnum():
            self._heard_s = token.end
        if self._waiting:
            self._waiting[-1].tokens.append(token)
            self._waiting[-1].end = self._heard_s
        else:
            self._follow(token)

    def _follow(self, token: Token) -> None:
        """An ending or a mark shares its word's fate, but the end of a dropped sentence closes one that was kept."""
        if not self._dropping:
            if self._mark:
                self._pass(self._mark)
            if token.text == ",":
                self._mark = token
            else:
                self._pass(token)
        elif token.text in SENTENCE_ENDS and self._last and self._last[-1] not in STOPS:
            self._mark = replace(token, text=".")

    def _pass(self, token: Token) -> None:
        self._begin(token.start)
        self._tokens.append(token)
        self._last, self._mark = token.text, None

    def _begin(self, time: float) -> None:
        if self._start is None:
            self._start = time
            self._events.append(SpeechStarted(self._number, time))

    def _report(self, heard: Partial) -> None:
        waiting = "".join(token.text for word in self._waiting for token in word.tokens)
        draft = waiting + heard.draft
        if self._dropping:
            draft = "".join(draft.partition(" ")[1:])
        if draft := self._draft(draft):
            self._begin(self._heard_s)
        if self._start is not None:
            mark = self._mark.text if self._mark and (draft or not self._dropping) else ""
            self._send(mark + draft, heard.paused)

    def _send(self, draft: str, paused: bool) -> None:
        self._events.append(Partial(self._number, tuple(self._tokens[self._sent :]), draft, paused))
        self._sent = len(self._tokens)

    def _finish(self, time: float) -> None:
        if self._start is None:
            return
        if self._sent < len(self._tokens):
            self._send("", paused=True)
        self._events.append(final(self._number, self._tokens, self._start, max(time, self._start)))
        self._number, self._start, self._tokens, self._sent = self._number + 1, None, [], 0
