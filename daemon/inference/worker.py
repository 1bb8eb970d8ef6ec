"""The one thread that loads and runs the model, and its face towards the event loop."""

from __future__ import annotations

import asyncio
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from queue import SimpleQueue
from typing import TYPE_CHECKING, TypeVar

from parakeet_live.daemon.inference.handle import Stream
from parakeet_live.daemon.inference.scheduler import Busy, Finished, Kind, ModelFailed, Scheduler
from parakeet_live.daemon.logs import describe
from parakeet_live.models.errors import UserError
from parakeet_live.streaming.options import Options

if TYPE_CHECKING:
    from parakeet_live.streaming.recognizer import Recognizer

__all__ = ["Busy", "Finished", "Kind", "Model", "ModelFailed", "Stream", "Worker"]

T = TypeVar("T")
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Model:
    name: str
    engine: str
    languages: tuple[str, ...]
    cased: bool


class Worker:
    """Starts loading at once. `await ready()` before anything else."""

    model: Model
    _scheduler: Scheduler

    def __init__(self, load: Callable[[], Recognizer]) -> None:
        self._calls: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._loaded: Future[None] = Future()
        self._loaded.set_running_or_notify_cancel()
        threading.Thread(target=self._run, args=[load], name="model", daemon=True).start()

    async def ready(self) -> None:
        await asyncio.wrap_future(self._loaded)

    def close(self) -> None:
        self._calls.put(None)

    def count(self, kind: Kind) -> int:
        return self._scheduler.count(kind)

    def check(self, options: Options) -> None:
        """Raises UserError if the model cannot honour the options. Blocks until the current pass is over."""
        self._call(lambda: self._scheduler.recognizer.check(options)).result()

    async def open_stream(self, options: Options) -> Stream:
        """Live audio. Raises UserError for options that the model cannot honour, and Busy if there is no room."""
        return await self._open("stream", options)

    async def open_upload(self, options: Options) -> Stream:
        """A whole recording, for `Stream.transcribe`. Raises as `open_stream` does."""
        return await self._open("upload", options)

    def open_microphone(self, options: Options) -> Stream:
        """Is never refused, and keeps its audio until `start`. The options must have passed `check`."""
        stream = Stream("microphone", options, self.model.languages, self._calls.put)

        def admit() -> None:
            try:
                self._scheduler.admit(stream.slot, options)
            except Exception as error:
                stream.slot.fail(error if isinstance(error, UserError) else self._scheduler.failure(error))

        stream.tell(admit)
        return stream

    async def _open(self, kind: Kind, options: Options) -> Stream:
        stream = Stream(kind, options, self.model.languages, self._calls.put)
        stream.start()

        def admit() -> None:
            self._scheduler.recognizer.check(options)
            self._scheduler.admit(stream.slot, options)

        try:
            await asyncio.wrap_future(self._call(admit))
        except BaseException:
            stream.close()
            raise
        return stream

    def _call(self, function: Callable[[], T]) -> Future[T]:
        future: Future[T] = Future()
        future.set_running_or_notify_cancel()
        self._calls.put(lambda: _resolve(future, function))
        return future

    def _run(self, load: Callable[[], Recognizer]) -> None:
        def start() -> None:
            recognizer = load()
            self._scheduler = Scheduler(recognizer)
            self.model = Model(recognizer.name, recognizer.engine_name, tuple(recognizer.languages), recognizer.cased)

        _resolve(self._loaded, start)
        if self._loaded.exception():
            return
        working = False
        while True:
            try:
                if working and self._calls.empty():
                    working = self._scheduler.step()
                elif call := self._calls.get():
                    working = True
                    call()
                else:
                    return
            except Exception as error:  # this thread serves everyone, so nothing may end it
                log.error("the model's thread met %s", describe(error))


def _resolve(future: Future[T], function: Callable[[], T]) -> None:
    try:
        future.set_result(function())
    except Exception as error:
        future.set_exception(error)
