"""Which of the words that the microphone hears are meant for the dictation."""

import math
from collections.abc import AsyncIterator, Callable, Iterator

from parakeet_live.daemon.dictation.sleep import Sleep
from parakeet_live.daemon.dictation.voices import Voices
from parakeet_live.daemon.inference.backend import LiveHandle
from parakeet_live.streaming.events import Event, Notice

TELL_EVERY_S = 1.0
ABOUT_SPEECH = ("no_words", "faint_speech")


class Attention:
    """`on_order` is called when `sleep` has changed its state, and `on_ignored` while it leaves a voice out.

    Both come after the events that went before have been taken.
    """

    def __init__(self, on_order: Callable[[], None], on_ignored: Callable[[], None]) -> None:
        self.voices, self.sleep = Voices(), Sleep()
        self._on_order, self._on_ignored = on_order, on_ignored
        self._told_s = -math.inf

    async def read(self, handle: LiveHandle) -> AsyncIterator[Event]:
        """A failure is raised after the words that were waiting."""
        failure = None
        try:
            async for heard in handle:
                self.sleep.language = handle.language
                for event in self.process(heard):
                    yield event
        except Exception as error:
            failure = error
        for event in self.end():
            yield event
        if failure:
            raise failure

    def process(self, event: Event) -> Iterator[Event]:
        voices, sleep = self.voices, self.sleep
        if isinstance(event, Notice) and event.code in ABOUT_SPEECH and (sleep.asleep or voices.among_others):
            return
        voices.learning = not sleep.asleep
        yield from self._obeyed(voices.process(event))
        if voices.left_out_s is not None and voices.left_out_s - self._told_s >= TELL_EVERY_S:
            self._told_s = voices.left_out_s
            if not sleep.asleep:
                self._on_ignored()

    def end(self) -> Iterator[Event]:
        yield from self._obeyed(self.voices.end())
        yield from self.sleep.end()

    def _obeyed(self, events: list[Event]) -> Iterator[Event]:
        sleep = self.sleep
        for event in events:
            was_asleep, was_stopped = sleep.asleep, sleep.stopped
            results = sleep.process(event)
            if was_asleep and not sleep.asleep:
                self._on_order()
            yield from results
            if sleep.asleep > was_asleep or sleep.stopped > was_stopped:
                self._on_order()
