"""Between the recogniser's events and the subscribers: the style and the history."""

from collections.abc import AsyncIterable, AsyncIterator, Callable

from parakeet_live.daemon.dictation.targets import Targets
from parakeet_live.daemon.inference.styled import styled
from parakeet_live.daemon.storage.history import History
from parakeet_live.models.errors import UserError
from parakeet_live.streaming.events import Erase, Event, Partial
from parakeet_live.streaming.text.running import RunningText


class TextStage:
    def __init__(self, targets: Targets, history: History | None, warn: Callable[[str, str], None]) -> None:
        self.gave_text = False
        self._targets, self._formatter, self._history, self._warn = targets, targets.formatter, history, warn
        self._text, self._discarded = RunningText(), False

    def begin(self, keep: int, first_utterance: int) -> None:
        self._formatter.next_utterance = first_utterance
        if self._history:
            self._history.begin(keep)

    def discard(self, erase: bool) -> None:
        self._discarded = True
        if erase and self._history:
            self._history.erase()

    async def read(
        self, events: AsyncIterable[Event], language: Callable[[], str | None], on_heard: Callable[[Event], None]
    ) -> AsyncIterator[Event]:
        """Each event is in the history before it is given out."""

        async def heard() -> AsyncIterator[Event]:
            async for event in events:
                on_heard(event)
                if isinstance(event, Partial):
                    self._store(History.add, "", "".join(token.text for token in event.tokens))
                yield event

        async for event in styled(heard(), self._targets, language):
            yield self._kept(event)

    def undo(self) -> list[Event]:
        return [] if self._discarded else list(map(self._kept, self._formatter.undo()))

    def keep_audio(self, pcm: bytearray | None) -> None:
        if pcm:
            self._store(History.keep_audio, pcm)

    def _kept(self, event: Event) -> Event:
        if isinstance(event, Partial) and (text := "".join(token.text for token in event.tokens)):
            self.gave_text |= bool(text.strip(" "))
            self._text.add(event.utterance, text)
            self._store(History.add, text)
        elif isinstance(event, Erase):
            self._store(History.take_back, self._text.erase(event.utterance, event.keep))
        return event

    def _store(self, change: Callable[..., None], *arguments: object) -> None:
        try:
            if self._history and not self._discarded:
                change(self._history, *arguments)
        except UserError as error:
            self._warn("history_failed", str(error))
