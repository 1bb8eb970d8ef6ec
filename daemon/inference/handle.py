"""A recognition job as the event loop sees it. Its other end is a `Slot` on the model's thread."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from functools import partial
from typing import Self

import numpy as np

from parakeet_live.daemon.audio import n_samples
from parakeet_live.daemon.inference.backend import ModelInfo
from parakeet_live.daemon.inference.scheduler import Kind, Report, Slot
from parakeet_live.daemon.limits import MAX_UNREAD_EVENTS
from parakeet_live.daemon.system.loops import post
from parakeet_live.models.errors import UserError
from parakeet_live.models.spec import RATE, Floats
from parakeet_live.streaming.events import Event, Final, SpeechStarted
from parakeet_live.streaming.options import Options

WAITING_SAMPLES = 8 * RATE  # a sender is held back while this much has not been handed to its job
QUIET_BATCH_SAMPLES = RATE // 8  # between utterances the model's thread is woken only for this much
REST_S = 0.18


class JobHandle:
    """Audio in, events out, on the event loop. Close it when done, or use it in a `with` block."""

    stalled = False  # only the link to another daemon can be

    def __init__(self, kind: Kind, options: Options, model: ModelInfo, tell: Callable[[Callable[[], None]], None]):
        self.slot = Slot(kind, partial(post, asyncio.get_running_loop(), self._receive))
        self._tell_now = tell  # runs a function on the model's thread
        self._untold: list[Callable[[], None]] | None = []  # until `start`
        self.options, self._model = options, model
        self._batch: list[Floats] = []
        self._batched = self._sent = self._taken = 0
        self._batch_samples = QUIET_BATCH_SAMPLES
        self._rested = asyncio.Event()
        self._job_backlog_s = 0.0
        self.speaking = self._closed = False
        self._events: asyncio.Queue[Event | Exception | None] = asyncio.Queue()
        self.drained = asyncio.Event()  # the reader has dealt with every event so far
        self._progress = asyncio.Event()

    @property
    def backlog_s(self) -> float:
        """Audio that has been given and not yet recognised."""
        return (self._sent - self._taken) / RATE + self._job_backlog_s

    @property
    def language(self) -> str | None:
        return self._model.language(self.options)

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

    async def opened(self) -> None:
        """Starts, and raises if the job is refused."""
        self.start()
        try:
            await self._next_report()
        except asyncio.CancelledError:
            self.close()
            raise
        if self._closed:
            await anext(self)

    async def progress(self) -> AsyncIterator[float]:
        """The seconds of audio that have been recognised, whenever they grow."""
        told_s = 0.0
        while not self._closed:
            if (done_s := self._taken / RATE - self._job_backlog_s) > told_s:
                yield (told_s := done_s)
            else:
                await self._next_report()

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
            while self._sent - self._taken >= WAITING_SAMPLES and not self._closed:
                await self._next_report()

    async def rest(self) -> None:
        """For a caller that had to wait for audio: sleeps between utterances, so that the next messages come at once.

        Waking for each 20 ms of silence costs more than recognising it. Speech ends the sleep.
        """
        if self.speaking or self.backlog_s > REST_S:
            return
        self._send()
        self._batch_samples = round(2 * REST_S * RATE)
        self._rested.clear()
        alarm = asyncio.get_running_loop().call_later(REST_S, self._rested.set)
        await self._rested.wait()
        alarm.cancel()

    def configure(self, options: Options) -> None:
        """Latency takes effect at once and the rest at the next utterance. They must have passed `Worker.check`."""
        self.options = options
        self.tell(partial(self.slot.set, "options", options))

    def hurry(self) -> None:
        """`end` is about to come, and its words should not have to queue behind a draft."""
        self.tell(partial(self.slot.set, "hurried", True))

    def hold(self, held: bool) -> None:
        """A talk key that is down is evidence of speech."""
        self.tell(partial(self.slot.set, "held", held))

    def finish(self) -> asyncio.Event:
        """Ends the open utterance with the audio so far; more may follow. The result is set after its last event."""
        self._send()
        self.tell(partial(self.slot.finish, (answered := asyncio.Event()).set))
        return answered

    def cancel(self) -> asyncio.Event:
        """Like `finish`, but drops pending audio and the draft. An open utterance ends with its committed text."""
        self._batch, self._batched = [], 0
        self.tell(partial(self.slot.cancel, (answered := asyncio.Event()).set))
        return answered

    def end(self) -> None:
        """Like `finish`, but no audio follows, and iteration stops after the last event."""
        self._send()
        self.tell(partial(self.slot.finish, self.close))

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self.tell(self.slot.close)
            self._events.put_nowait(None)
            self._progress.set()

    async def transcribe(self, blocks: Iterable[Floats | int]) -> AsyncIterator[Event]:
        """A whole recording, as `read_track` gives it. It is read on another thread, as fast as the model takes it."""
        source = iter(blocks)
        while (block := await asyncio.to_thread(next, source, None)) is not None:
            if isinstance(block, int):
                self._send()
                self._add(block)
            else:
                await self.push(block)
            for _ in range(self._events.qsize()):
                if event := await anext(self, None):
                    yield event
        self.end()
        async for event in self:
            yield event

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Event:
        if self._events.empty():
            self.drained.set()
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
        self._taken, self._job_backlog_s = report.taken, report.backlog_s
        self._progress.set()
        for event in report.events:
            self.drained.clear()
            if isinstance(event, SpeechStarted | Final):
                self.speaking = isinstance(event, SpeechStarted)
            self._events.put_nowait(event)
            if isinstance(event, Exception):
                self.close()
        for answer in report.answers:
            answer()
        if self.speaking:
            self._send()
            self._rested.set()

    def _send(self) -> None:
        if self._batch and not self._closed:
            self._add(np.concatenate(self._batch))
        self._batch, self._batched = [], 0

    def _add(self, samples: Floats | int) -> None:
        self._sent += n_samples(samples)
        self.tell(partial(self.slot.add, samples))

    async def _next_report(self) -> None:
        self._progress.clear()
        await self._progress.wait()
