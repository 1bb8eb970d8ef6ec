"""Makes events of edits to the text, and applies `Erase` events to finals."""

from collections import deque
from collections.abc import Iterable, Sequence

from parakeet_live.streaming.events import Erase, Event, Final, Partial, Token
from parakeet_live.streaming.text.writer import UNDO_TOKENS, Edit
from parakeet_live.streaming.words import final


class Utterances:
    """Only a finished utterance can be erased, so an edit may end the open one early. The numbers are its own."""

    def __init__(self) -> None:
        self.number = 0  # of the open utterance
        self.start: float | None = None
        self.live = False  # whether tokens go out in partials, and not only in finals
        self._tokens: list[Token] = []  # of the open utterance
        self._length = 0  # of its text
        self._sent = 0  # how many of them have been in a partial
        self._before: deque[Erase] = deque(maxlen=2 * UNDO_TOKENS)  # for each token, what would take it back
        self._after_last: Erase | None = None
        self._early: tuple[Token, ...] = ()  # committed at a final, though the pipeline still holds their words
        self._events: list[Event] = []

    def take(self) -> list[Event]:
        events, self._events = self._events, []
        return events

    def apply(self, edit: Edit) -> None:
        """Tokens that were committed early stand if the edit agrees with them."""
        same = self._agreed(edit)
        if edit.erased or same < len(edit.tokens):
            self._erase(len(self._early) - same + edit.erased)
            self._early = ()
        self._early = self._early[same:]
        for token in edit.tokens[same:]:
            self._add(token)

    def settle(self, edit: Edit, early: bool = False) -> None:
        """Applies an edit after which nothing is held. An `early` one may yet be overruled by the next words."""
        self.apply(edit)
        self._erase(len(self._early))
        self._early = edit.tokens if early else ()

    def draft(self, edit: Edit) -> str:
        return "".join(token.text for token in edit.tokens[self._agreed(edit) :])

    def partial(self, draft: str, paused: bool) -> None:
        self._events.append(Partial(self.number, tuple(self._tokens[self._sent :]), draft, paused))
        self._sent = len(self._tokens)

    def finish(self, end: float | None = None) -> None:
        """With no `end`, only an utterance that has text is finished, at its last token."""
        tokens = self._tokens
        if end is None:
            if not tokens:
                return
            end = tokens[-1].end
        if self.live and self._sent < len(tokens):
            self.partial("", paused=True)
        start = min([end if self.start is None else self.start, *(token.start for token in tokens[:1])])
        self._events.append(final(self.number, tokens, start, end))
        self.number, self.start, self._tokens, self._length, self._sent = self.number + 1, None, [], 0, 0

    def _agreed(self, edit: Edit) -> int:
        pairs = zip(() if edit.erased else self._early, edit.tokens, strict=False)
        agreed = [one.text == other.text for one, other in pairs]
        return [*agreed, False].index(False)

    def _add(self, token: Token) -> None:
        self._before.append(self._after_last or Erase(self.number, 0))
        self._length += len(token.text if self._length else token.text.lstrip(" "))
        self._after_last = Erase(self.number, self._length)
        self._tokens += [token] if token.text else []

    def _erase(self, count: int) -> None:
        if count:
            self.finish()
            self._after_last = [self._before.pop() for _ in range(count)][-1]
            self._events.append(self._after_last)


def apply_erases(events: Iterable[Event]) -> list[Final]:
    """The finals that still have text after every `Erase`. One that begins with a mark or an ending joins the last."""
    finals: list[Final] = []
    for event in events:
        if isinstance(event, Final) and (event.text or event.tokens):
            finals.append(event)
        elif isinstance(event, Erase):
            while finals and finals[-1].utterance > event.utterance:
                finals.pop()
            if finals and finals[-1].utterance == event.utterance:
                finals[-1:] = _shortened(finals[-1], event.keep)
    runs: list[list[Final]] = []
    for one in finals:
        if not (runs and one.tokens) or one.tokens[0].text.startswith(" "):
            runs.append([])
        runs[-1].append(one)
    return [run[0] if len(run) == 1 else _joined(run) for run in runs]


def _joined(run: Sequence[Final]) -> Final:
    return final(run[0].utterance, [token for one in run for token in one.tokens], run[0].start, run[-1].end)


def _shortened(whole: Final, keep: int) -> list[Final]:
    tokens = list(whole.tokens)
    length = len("".join(token.text for token in tokens).lstrip(" "))
    while tokens and length > keep:
        length -= len(tokens.pop().text)
    if len(tokens) == len(whole.tokens):
        return [whole]
    return [final(whole.utterance, tokens, whole.start, tokens[-1].end)] if tokens else []
