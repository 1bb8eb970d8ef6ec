"""Another daemon's model as the `Backend`, for a microphone on this machine."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import closing
from functools import partial
from queue import SimpleQueue

from parakeet_live.daemon.audio import to_pcm
from parakeet_live.daemon.client import Client, Connection
from parakeet_live.daemon.inference.backend import ModelInfo
from parakeet_live.daemon.inference.seam import Seam
from parakeet_live.daemon.inference.worker import Worker
from parakeet_live.daemon.protocol import Message, StreamCommand, to_event
from parakeet_live.daemon.system.loops import post
from parakeet_live.models.errors import UserError
from parakeet_live.models.spec import RATE, Floats
from parakeet_live.streaming.events import Event, Final, Notice, SpeechStarted
from parakeet_live.streaming.options import Options

BYTES_PER_S = 2 * RATE
REPLAY_S = 20.0  # of audio that the other daemon has recognised; its words may not be committed yet
OWED_S = 1.0  # less pending audio than this may be waiting for a batch to fill
LOOK_S = 0.25
STALLED_S, REDIAL_S, GIVE_UP_S = 3.0, 10.0, 60.0  # with no progress; it gives up only after the last audio
RETRY_S = 1.0

Outgoing = StreamCommand | bytes


class Link:
    """One connection. One thread sends and one receives, so the network never holds up capture."""

    def __init__(self, connect: Callable[[], Connection], from_s: float, delay_s: float) -> None:
        self.from_s = from_s
        self.outbox: SimpleQueue[Outgoing | None] = SimpleQueue()
        self.inbox: asyncio.Queue[Message | Exception | None] = asyncio.Queue()
        self.connection: Connection | None = None
        self._post = partial(post, asyncio.get_running_loop(), self.inbox.put_nowait)
        self._closed = threading.Event()
        threading.Thread(target=self._receive, args=[connect, delay_s], name="remote", daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        self.outbox.put(None)
        if self.connection:
            self.connection.abort()

    def _receive(self, connect: Callable[[], Connection], delay_s: float) -> None:
        try:
            if not self._closed.wait(delay_s):
                self.connection = connection = connect()
                threading.Thread(target=self._send, args=[connection], name="remote", daemon=True).start()
                for message in connection:
                    self._post(message)
                self._post(None)
        except Exception as error:
            self._post(error)

    def _send(self, connection: Connection) -> None:
        with connection:
            while (item := self.outbox.get()) is not None and not self._closed.is_set():
                connection.send(item)


class RemoteHandle:
    """The remote `LiveHandle`. It keeps the audio that has no final yet, to send again on a new link."""

    def __init__(self, backend: "RemoteBackend", options: Options) -> None:
        self.speaking = self.stalled = False
        self._backend = backend
        self._seam = Seam()
        self._link: Link | None = None
        self._kept: deque[Outgoing] = deque()
        self._standing: dict[str, StreamCommand] = {}  # the commands in force where `_kept` begins
        self._put_bytes = self._dropped_bytes = 0
        self._done_s = self._progress_at = 0.0
        self._ending = self._cancelled = False
        self._their_language: str | None = None
        self.configure(options)
        self.hold(False)

    @property
    def backlog_s(self) -> float:
        """Audio that the other daemon has not said it has recognised."""
        return max(self._put_bytes / BYTES_PER_S - self._done_s, 0.0)

    @property
    def language(self) -> str | None:
        return self._their_language or self._backend.model.language(self.options)

    def configure(self, options: Options) -> None:
        self.options, self._their_language = options, None
        command: StreamCommand = {
            "type": "options",
            "language": options.language,
            "vocabulary": list(options.vocabulary),
            "sounds_like": list(options.sounds_like),
            "commands": list(options.commands),
            "latency": options.latency,
            "decoder": options.decoder,
            "speech_threshold": options.speech_threshold,
            "end_pause_s": options.end_pause_s,
        }
        self._send(command)

    def start(self) -> None:
        self._progress_at = time.monotonic()

    def put(self, samples: Floats) -> None:
        self._put_bytes += 2 * len(samples)
        self._send(to_pcm(samples))

    def hurry(self) -> None:
        self._send({"type": "hurry"})

    def hold(self, held: bool) -> None:
        self._send({"type": "hold", "held": held})

    def finish(self) -> None:
        self._send({"type": "finish"})

    def cancel(self) -> None:
        self._cancelled = True
        if self._link:
            self._link.inbox.put_nowait(None)

    def end(self) -> None:
        self._ending, self._progress_at = True, time.monotonic()
        self._send({"type": "end"})

    def close(self) -> None:
        self._kept.clear()

    async def __aiter__(self) -> AsyncIterator[Event]:
        delay_s = 0.0
        while not self._cancelled:
            with closing(link := self._dial(delay_s)):
                try:
                    async for event in self._follow(link):
                        yield event
                    break
                except UserError as error:
                    if not (self._done_s or self.stalled):  # it never worked, which the speaker should learn at once
                        raise
                    if self._ending and time.monotonic() - self._progress_at > GIVE_UP_S:
                        raise UserError(f"{error}; the last {self.backlog_s:.0f} s of speech are lost") from None
                    if not self.stalled:
                        yield self._stall(str(error))
            delay_s = RETRY_S
        for event in self._seam.close():
            yield event

    def _dial(self, delay_s: float) -> Link:
        connect = partial(self._backend.connect, self.options.keep_context)
        self._link = link = Link(connect, self._dropped_bytes / BYTES_PER_S, delay_s)
        self._seam.resume(link.from_s)
        for item in (*self._standing.values(), *self._kept):
            link.outbox.put(item)
        return link

    async def _follow(self, link: Link) -> AsyncIterator[Event]:
        """Ends with the stream, or raises UserError when the link is of no more use."""
        answered_at = time.monotonic()
        while not self._cancelled:
            try:
                message = await asyncio.wait_for(link.inbox.get(), LOOK_S)
            except TimeoutError:
                now = time.monotonic()
                if not self._ending and self.backlog_s < OWED_S:
                    answered_at = now
                elif now - answered_at > REDIAL_S:
                    raise UserError("the other daemon has stopped answering") from None
                elif now - answered_at > STALLED_S and not self.stalled:
                    yield self._stall("the other daemon is not answering")
                continue
            if message is None:
                return
            if isinstance(message, Exception):
                raise message
            answered_at = time.monotonic()
            for event in self._read(message, link):
                if isinstance(event, SpeechStarted | Final):
                    self.speaking = isinstance(event, SpeechStarted)
                yield event

    def _read(self, message: Message, link: Link) -> list[Event]:
        if message["type"] == "progress":
            if (done_s := link.from_s + message["heard_s"]) > self._done_s:
                self._done_s, self._progress_at, self.stalled = done_s, time.monotonic(), False
        elif message["type"] == "final":
            self._their_language = message["language"]
        elif message["type"] == "error" and message["code"] == "bad_message" and not self._done_s:
            self.stalled = False
            raise UserError(f"the other daemon refused: {message['message']}")
        events = self._seam.join(event) if (event := to_event(message)) else []
        self._drop_before(max(self._seam.closed_s, self._done_s - REPLAY_S))
        return events

    def _stall(self, reason: str) -> Notice:
        self.stalled = True
        return Notice("link_lost", f"{reason}; your speech is kept, and is sent again when it is back")

    def _send(self, item: Outgoing) -> None:
        self._kept.append(item)
        if self._link:
            self._link.outbox.put(item)

    def _drop_before(self, time_s: float) -> None:
        while self._kept:
            if isinstance(item := self._kept[0], bytes):
                if self._dropped_bytes + len(item) > time_s * BYTES_PER_S:
                    return
                self._dropped_bytes += len(item)
            elif item["type"] != "finish":
                self._standing[item["type"]] = item
            self._kept.popleft()


class RemoteBackend:
    def __init__(self, client: Client) -> None:
        self._client = client  # the other machine may be asleep now, and awake by the first dictation
        self.local: Worker | None = None
        self.model = ModelInfo(client.url, "remote", (), cased=True)

    def open_microphone(self, options: Options) -> RemoteHandle:
        return RemoteHandle(self, options)

    def connect(self, keep_context: bool) -> Connection:
        """It asks for the model's own text, since the style is applied on this machine."""
        status = self._client.status()
        self.model = ModelInfo(status["model"], "remote", tuple(status["languages"]), status["cased"])
        return self._client.stream(progress=True, style="spoken", keep_context=keep_context)
