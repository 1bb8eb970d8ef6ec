"""The one thread that loads and runs the model, and its face towards the event loop."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue

import parakeet_live.daemon
from parakeet_live.daemon.config.schema import Config
from parakeet_live.daemon.inference.backend import Backend, ModelInfo
from parakeet_live.daemon.inference.handle import JobHandle
from parakeet_live.daemon.inference.scheduler import Kind, Scheduler
from parakeet_live.daemon.logs import describe
from parakeet_live.models.errors import UserError
from parakeet_live.streaming.options import Options
from parakeet_live.streaming.recognizer import Recognizer

log = logging.getLogger(__name__)


def start_backend(config: Config, local: bool = False) -> Callable[[], Backend]:
    """Starts loading, and returns the function that waits for it."""
    if config.connect and not local:
        from parakeet_live.daemon.client import Client
        from parakeet_live.daemon.inference.remote import RemoteBackend

        remote = RemoteBackend(Client.find(config.connect))
        return lambda: remote
    return Worker.start(lambda: parakeet_live.daemon.load(config.model, config.engine)).result


class Worker:
    """The local `Backend`. Make one with `start`."""

    def __init__(self, recognizer: Recognizer) -> None:
        self.local: Worker | None = self
        self.model = ModelInfo.of(recognizer)
        self.check = recognizer.check  # a pure function, so any thread may call it
        self._scheduler = Scheduler(recognizer)
        self.count = self._scheduler.count
        self._calls: SimpleQueue[Callable[[], None]] = SimpleQueue()

    @classmethod
    def start(cls, load: Callable[[], Recognizer]) -> "Future[Worker]":
        loaded: Future[Worker] = Future()

        def run() -> None:
            try:
                loaded.set_result(worker := cls(load()))
            except Exception as error:
                return loaded.set_exception(error)
            worker._serve()

        threading.Thread(target=run, name="model", daemon=True).start()
        return loaded

    async def open(self, kind: Kind, options: Options) -> JobHandle:
        """Raises UserError for options that the model cannot honour, and Busy if there is no room."""
        handle = self._admit(kind, options)
        await handle.opened()
        return handle

    def open_microphone(self, options: Options) -> JobHandle:
        return self._admit("microphone", options)

    def _admit(self, kind: Kind, options: Options) -> JobHandle:
        def admit() -> None:
            try:
                self.check(options)
                self._scheduler.admit(handle.slot, options)
            except Exception as error:
                handle.slot.fail(error if isinstance(error, UserError) else self._scheduler.failure(error))

        handle = JobHandle(kind, options, self.model, self._calls.put)
        handle.tell(admit)
        return handle

    def _serve(self) -> None:
        working = False
        while True:
            try:
                if working and self._calls.empty():
                    working = self._scheduler.step()
                else:
                    working = True
                    self._calls.get()()
            except Exception as error:  # this thread serves everyone, so nothing may end it
                log.error("the model's thread met %s", describe(error))
