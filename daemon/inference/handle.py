"""A recognition job as the event loop sees it. Its other end is a `Slot` on the model's thread."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from typing import Self

import numpy as np

from parakeet_live.daemon.inference.scheduler import Finished, Kind, Report, Slot
from parakeet_live.daemon.limits import MAX_UNREAD_EVENTS
from parakeet_live.models.errors import UserError
from parakeet_live.models.spec import RATE, Floats
from parakeet_live.streaming.events import Event, Final, Notice, SpeechStarted
from parakeet_live.streaming.options import Options

WAITING_SAMPLES = 8 * RATE  # a sender is held back while this much has not been handed to its job
QUIET_BATCH_SAMPLES = RATE // 8  # between utterances the model's thread is woken only for this much
REST_S = 0.18


def effective_language(options: Options, spoken: tuple[str, ...]) -> str | None:
    """The one that was asked for, or else the model's only one."""
    return options.language or (spoken[0] if len(spoken) == 1 else None)


class Stream:
    """Audio in, events out, on the event loop. Close it when done, or use it in a `with` block."""

    stalled = False  # only a remote one can be

    def __init__(
        self, kind: Kind, options: Options, spoken: tuple[str, ...], tell: Callable[[Callable[[], None]], None]
    ) -> None:
        loop = asyncio.get_running_loop()
        self.slot = Slot(kind, lambda report: loop.call_soon_threadsafe(self._receive, report))
        self._tell_now = tell  # runs a function on the model's thread
        self._untold: list[Callable[[], None]] | None = []  # until `start`
        self._options, self._spoken = options, spoken
        self._batch: list[Floats] = []
        self._batched = self._sent = self._taken = 0
        self._batch_samples = QUIET_BATCH_SAMPLES
        self._rested = asyncio.Event()
        self._job_backlog_s = 0.0
        self.speaking = self._ending = self._closed = False
        self._events: asyncio.Queue[Event | Finished | Exception | None] = asyncio.Queue()
        self._unanswered = 0
        self._idle = True
        self._progress = asyncio.Event()

    @property
    def backlog_s(self) -> float:
        """Audio that has been given and not yet heard."""
        return (self._sent - self._taken) / RATE + self._job_backlog_s

    @property
    def language(self) -> str | None:
        return effective_language(self._options, self._spoken)

    @property
    def options(self) -> Options:
        return self._options

    @options.setter
    def options(self, options: Options) -> None:
        """Latency takes effect at once and the rest at the next utterance. They must have passed `Worker.check`."""
        self._options = options
        self.tell(lambda: self.slot.configure(options))

    def tell(self, call: Callable[[], None]) -> None:
        """Runs a function on the model's thread, in order with the audio."""
        if self._untold is None:
            self._tell_now(call)
        else:
            self._untold.append(call)

    def start(self) -> None:
        """Until this the model is told nothing, so a stream that is waiting its turn costs only its audio."""
        untold, self._untold = self._untold or [], None
        for call in untold:
            self._tell_now(call)

    async def progress(self) -> AsyncIterator[float]:
        """The seconds of audio that have been heard, whenever they grow."""
        told_s = 0.0
        while not self._closed:
            if (heard_s := self._taken / RATE - self._job_backlog_s) > told_s:
                yield (told_s := heard_s)
            else:
                self._progress.clear()
                await self._progress.wait()

    def put(self, samples: Floats) -> None:
        """Adds audio and never waits. The caller watches `backlog_s`."""
        self._batch.append(samples)
        self._batched += len(samples)
        if self.speaking or self._batched >= self._batch_samples:
            self._send()

    async def push(self, samples: Floats) -> None:
        """Adds audio, waiting while the model is far behind. Another task must be reading the events."""
        if self._events.qsize() > MAX_UNREAD_EVENTS:
            raise UserError(f"more than {MAX_UNREAD_EVENTS} events are unread; read them while sending")
        for at in range(0, len(samples), RATE):
            self.put(samples[at : at + RATE])
            await self._until(lambda: self._sent - self._taken < WAITING_SAMPLES)

    async def rest(self) -> None:
        """For a caller that had to wait for audio: sleeps between utterances, so that the next messages come at once.

        Waking for each 20 ms of silence costs more than hearing it. Speech ends the sleep.
        """
        if self.speaking or self.backlog_s > REST_S:
            return
        self._send()
        self._batch_samples = round(2 * REST_S * RATE)
        self._rested.clear()
        alarm = asyncio.get_running_loop().call_later(REST_S, self._rested.set)
        await self._rested.wait()
        alarm.cancel()

    def hurry(self) -> None:
        """`end` is about to come, and its words should not have to queue behind a draft."""
        self.tell(self.slot.hurry)

    def hold(self, held: bool) -> None:
        """A talk key that is down is evidence of speech."""
        self.tell(lambda: self.slot.hold(held))

    def finish(self) -> None:
        """Ends the open utterance with the audio given so far. More may follow."""
        self._send()
        self._unanswered += 1
        self.tell(self.slot.finish)

    def cancel(self) -> None:
        """Drops unheard audio and the draft. An open utterance ends with its committed text."""
        self._batch, self._batched = [], 0
        self._unanswered += 1
        self.tell(self.slot.cancel)

    def end(self) -> None:
        """Like `finish`, but no audio follows, and iteration stops after the last event."""
        self.finish()
        self._ending = True

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self.tell(self.slot.close)
            self._events.put_nowait(None)
            self._progress.set()

    async def answered(self) -> None:
        """Waits until each `finish` and `cancel` so far has had its events."""
        await self._until(lambda: not self._unanswered)

    async def feed(self, samples: Floats, end: bool = False) -> list[Event]:
        """For a caller with one task: adds audio, perhaps finishes the utterance, and returns what that gave."""
        await self.push(samples)
        if end:
            self.finish()
        await self._until(lambda: self._idle and self._taken == self._sent and not self._unanswered)
        events = []
        for _ in range(self._events.qsize()):
            if not isinstance(event := await anext(self, Finished()), Finished):
                events.append(event)
        return events

    async def transcribe(self, blocks: Iterable[Floats]) -> AsyncIterator[Final | Notice]:
        """A whole recording. `blocks` is read on another thread, no faster than the model takes it."""
        source = iter(blocks)
        while (block := await asyncio.to_thread(next, source, None)) is not None:
            await self.push(block)
            for _ in range(self._events.qsize()):
                if isinstance(event := await anext(self, None), Final | Notice):
                    yield event
        self.end()
        async for event in self:
            if isinstance(event, Final | Notice):
                yield event

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Event | Finished:
        event = await self._events.get()
        if event is None:
            self._events.put_nowait(None)
            raise StopAsyncIteration
        if isinstance(event, Exception):
            raise event
        return event

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _receive(self, report: Report) -> None:
        self._taken, self._job_backlog_s, self._idle = report.taken, report.backlog_s, report.idle
        self._progress.set()
        for event in report.events:
            if isinstance(event, Finished):
                self._unanswered -= 1
                if self._ending and not self._unanswered:
                    self.close()
                    return
            elif isinstance(event, SpeechStarted | Final):
                self.speaking = isinstance(event, SpeechStarted)
            self._events.put_nowait(event)
            if isinstance(event, Exception):
                self.close()
        if self.speaking:
            self._send()
            self._rested.set()

    def _send(self) -> None:
        if self._batch and not self._closed:
            samples = np.concatenate(self._batch)
            self._sent += len(samples)
            self.tell(lambda: self.slot.add(samples))
        self._batch, self._batched = [], 0

    async def _until(self, condition: Callable[[], bool]) -> None:
        while not (condition() or self._closed):
            self._progress.clear()
            await self._progress.wait()
