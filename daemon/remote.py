"""Another daemon's model in the place of a `Worker`, for a microphone on this machine."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Self

from parakeet_live.daemon.client import Client, Connection
from parakeet_live.daemon.protocol import StreamCommand, to_event
from parakeet_live.daemon.worker import Finished, Kind, Model
from parakeet_live.models.errors import UserError
from parakeet_live.models.spec import RATE, Floats
from parakeet_live.streaming.events import Event
from parakeet_live.streaming.options import Options

ANSWER_S = 15.0  # after the last audio; a network that has gone quiet must not hold the dictation open


class RemoteStream:
    """What a dictation uses of `Stream`. One thread sends and one receives, so the network never holds up capture."""

    speaking = True  # the other daemon knows, and would like its audio at once

    def __init__(self, connect: Callable[[], Connection], options: Options) -> None:
        self._loop = asyncio.get_running_loop()
        self._outbox: SimpleQueue[StreamCommand | bytes | None] = SimpleQueue()
        self._events: asyncio.Queue[Event | Finished | Exception | None] = asyncio.Queue()
        self._put_bytes = self._sent_bytes = 0
        self._ending = False
        self.language: str | None = None
        self.options = options
        threading.Thread(target=self._receive, args=[connect], name="remote", daemon=True).start()

    @property
    def backlog_s(self) -> float:
        return (self._put_bytes - self._sent_bytes) / 2 / RATE

    @property
    def options(self) -> Options:
        return self._options

    @options.setter
    def options(self, options: Options) -> None:
        self._options = options
        vocabulary = list(options.vocabulary)
        self._outbox.put(
            {"type": "options", "language": options.language, "vocabulary": vocabulary, "latency": options.latency}
        )

    def put(self, samples: Floats) -> None:
        self._put_bytes += 2 * len(samples)
        self._outbox.put((samples.clip(-1, 1) * 32767).round().astype("<i2").tobytes())

    def hurry(self) -> None:
        """The protocol has no word for it."""

    def hold(self, held: bool) -> None:
        """The protocol has no word for it."""

    def finish(self) -> None:
        self._outbox.put({"type": "finish"})

    def cancel(self) -> None:
        self._outbox.put({"type": "cancel"})

    def end(self) -> None:
        self._outbox.put({"type": "end"})
        self._ending = True
        self._events.put_nowait(Finished())

    def close(self) -> None:
        self._outbox.put(None)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Event | Finished:
        try:
            event = await asyncio.wait_for(self._events.get(), ANSWER_S if self._ending else None)
        except TimeoutError:
            raise UserError("the other daemon has stopped answering") from None
        if event is None:
            raise StopAsyncIteration
        if isinstance(event, Exception):
            raise event
        return event

    def _receive(self, connect: Callable[[], Connection]) -> None:
        try:
            connection = connect()
            threading.Thread(target=self._send, args=[connection], name="remote", daemon=True).start()
            for message in connection:
                if message["type"] == "final":
                    self.language = message["language"]
                if event := to_event(message):
                    self._post(event)
            self._post(None)
        except Exception as error:
            self._post(error)

    def _send(self, connection: Connection) -> None:
        with connection:
            for item in iter(self._outbox.get, None):
                connection.send(item)
                self._sent_bytes += len(item) if isinstance(item, bytes) else 0

    def _post(self, event: Event | Exception | None) -> None:
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self._events.put_nowait, event)


class RemoteWorker:
    def __init__(self, client: Client) -> None:
        self._client = client
        self.model = Model(client.url, "remote", (), cased=True)

    async def ready(self) -> None:
        """The other machine may be asleep now, and awake by the first dictation."""

    def close(self) -> None:
        """Each stream closes its own connection."""

    def count(self, kind: Kind) -> int:
        return 0

    def check(self, options: Options) -> None:
        """The other daemon checks them, as each dictation starts."""

    def open_microphone(self, options: Options) -> RemoteStream:
        return RemoteStream(self._connect, options)

    def _connect(self) -> Connection:
        status = self._client.status()
        self.model = Model(status["model"], "remote", tuple(status["languages"]), status["cased"])
        return self._client.stream()
