"""The websockets: /v1/events for the microphone, /v1/captions, and /v1/stream for a client's own audio."""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from starlette.websockets import WebSocket, WebSocketDisconnect

from parakeet_live.daemon.audio import PcmDecoder
from parakeet_live.daemon.dictation.captions import Captions
from parakeet_live.daemon.dictation.controller import Dictations, refusal
from parakeet_live.daemon.dictation.dictation import Dictation
from parakeet_live.daemon.inference.handle import JobHandle
from parakeet_live.daemon.inference.scheduler import Busy, ModelFailed
from parakeet_live.daemon.inference.styled import styled
from parakeet_live.daemon.inference.worker import Worker
from parakeet_live.daemon.limits import MAX_SUBSCRIBERS, MAX_UNSENT_EVENTS
from parakeet_live.daemon.protocol import (
    ProgressMessage,
    StreamCommand,
    encode,
    parse_command,
    parse_stream_command,
    problem,
    to_message,
)
from parakeet_live.daemon.server.hints import hinted
from parakeet_live.daemon.server.responses import error_response
from parakeet_live.daemon.system.loops import race
from parakeet_live.daemon.validation import checked
from parakeet_live.models.errors import UserError
from parakeet_live.models.spec import RATE
from parakeet_live.streaming.options import Options
from parakeet_live.streaming.text import Style
from parakeet_live.streaming.text.formatter import Formatter
from parakeet_live.streaming.text.phrases import listening_for

NORMAL, GOING_AWAY, POLICY, INTERNAL = 1000, 1001, 1008, 1011
WAITED_S = 0.002  # longer than a message takes that had already arrived
UNWATCHED_S = 10.0  # before captions with no owner and no viewer end; a reload takes less
PROGRESS_EVERY_S = 0.1
PIECE_BYTES = 1 << 16  # a large message is decoded in pieces, so that it holds up nobody else


class Subscriber:
    """One client of /v1/events or /v1/captions. Its messages wait in its own queue, so a stalled one delays nobody."""

    def __init__(self, socket: WebSocket, dictations: Dictations, captions: bool) -> None:
        self._socket, self._dictations = socket, dictations
        self._broadcast = dictations.caption_broadcast if captions else dictations.broadcast
        self.is_viewer = captions
        self._handle = dictations.caption if captions else dictations.handle
        self._outbox: asyncio.Queue[str | tuple[int, str]] = asyncio.Queue()
        self._leaving = False
        self._owned: dict[type, Dictation | Captions] = {}  # the latest of each

    async def serve(self) -> None:
        unsubscribe = self._broadcast.subscribe(lambda _, text: self._post(text))
        try:
            await race(self._write(), self._read())
        finally:
            unsubscribe()
            self._release()

    def leave(self, code: int, reason: str) -> None:
        if not self._leaving:
            self._leaving = True
            self._outbox.put_nowait((code, reason))

    def _post(self, text: str) -> None:
        if self._leaving:
            return
        if self._outbox.qsize() < MAX_UNSENT_EVENTS:
            self._outbox.put_nowait(text)
            return
        while not self._outbox.empty():
            self._outbox.get_nowait()
        reason = f"dropped, because {MAX_UNSENT_EVENTS} events were waiting to be read"
        self._outbox.put_nowait(encode(problem("error", "too_slow", reason)))
        self.leave(POLICY, reason)
        asyncio.get_running_loop().call_soon(self._release)  # not in the middle of a broadcast

    def _release(self) -> None:
        for owned in self._owned.values():
            owned.stop()

    async def _write(self) -> None:
        while isinstance(item := await self._outbox.get(), str):
            await self._socket.send_text(item)
        await self._socket.close(*item)

    async def _read(self) -> None:
        while (received := await self._socket.receive())["type"] == "websocket.receive":
            command = None
            try:
                if received.get("text") is None:
                    raise UserError("this socket takes commands as text; audio goes to /v1/stream")
                command, dictations = parse_command(received["text"]), self._dictations
                before = dictations.current, dictations.captions
                if not self._leaving:
                    self._handle(command)
                for started in (dictations.current, dictations.captions):
                    if started and started not in before and started.owner:
                        self._owned[type(started)] = started
            except UserError as error:
                self._post(encode(problem(*refusal(error)) if command else problem("error", "bad_message", error)))
            await asyncio.sleep(0)  # a flood of commands takes turns with everything else


class Sender:
    """One client of /v1/stream."""

    def __init__(
        self, socket: WebSocket, worker: Worker, stream: JobHandle, formatter: Formatter, decode: PcmDecoder
    ) -> None:
        self._socket, self._worker, self._stream, self._decode = socket, worker, stream, decode
        self._formatter, self._base = formatter, stream.options
        self._farewell = (NORMAL, "")
        self._ended = False

    async def serve(self) -> None:
        reports = [self._report()] if self._socket.query_params.get("progress") == "true" else []
        await race(self._write(), self._read(), *reports)

    def leave(self, code: int, reason: str) -> None:
        """Closes after the events of the audio that has been taken."""
        if not self._ended:
            self._ended, self._farewell = True, (code, reason)
            self._stream.put(self._decode(b"", last=True))
            self._stream.end()

    async def _write(self) -> None:
        try:
            async for event in styled(self._stream, self._formatter, lambda: self._stream.language):
                await self._socket.send_text(encode(to_message(event, language=self._stream.language)))
        except ModelFailed as error:
            await self._socket.send_text(encode(problem("error", "model_failed", error)))
            self._farewell = (INTERNAL, str(error))
        code, reason = self._farewell
        await self._socket.close(code, reason.encode()[:120].decode(errors="ignore"))

    async def _read(self) -> None:
        while True:
            asked_at = time.monotonic()
            if (received := await self._socket.receive())["type"] != "websocket.receive":
                return
            if self._ended:
                continue
            if (data := received.get("bytes")) is not None:
                waited = time.monotonic() - asked_at > WAITED_S
                await self._take(data)
                if waited:
                    await self._stream.rest()
                continue
            try:
                await self._obey(parse_stream_command(received["text"]))
            except UserError as error:
                await self._socket.send_text(encode(problem("error", "bad_message", error)))
            await asyncio.sleep(0)

    async def _report(self) -> None:
        async for heard_s in self._stream.progress():
            await self._socket.send_text(encode(ProgressMessage(type="progress", heard_s=round(heard_s, 3))))
            await asyncio.sleep(PROGRESS_EVERY_S)
        await asyncio.Future()  # the last events are still to be written

    async def _take(self, data: bytes) -> None:
        try:
            for at in range(0, len(data), PIECE_BYTES):
                if not self._ended:
                    await self._stream.push(self._decode(data[at : at + PIECE_BYTES]))
        except UserError as error:
            self.leave(POLICY, str(error))

    async def _obey(self, command: StreamCommand) -> None:
        if command["type"] == "end":
            self.leave(NORMAL, "")
        elif command["type"] == "options":
            options = chosen(self._base, command)
            self._worker.check(options)
            self._stream.configure(options)
        elif command["type"] == "hold":
            self._stream.hold(command.get("held", True))
        elif command["type"] == "hurry":
            self._stream.hurry()
        elif command["type"] == "finish":
            self._stream.put(self._decode(b"", last=True))
            await self._stream.finish().wait()
        else:
            self._decode(b"", last=True)  # drops the resampler's tail too
            await self._stream.cancel().wait()


class Sockets:
    def __init__(self, dictations: Dictations) -> None:
        self._dictations = dictations
        self.subscribers: set[Subscriber] = set()
        self.senders: set[Sender] = set()
        self._emptied = asyncio.Event()
        self._unwatched: asyncio.TimerHandle | None = None

    async def events(self, socket: WebSocket, captions: bool = False) -> None:
        if len(self.subscribers) >= MAX_SUBSCRIBERS:
            message = f"{MAX_SUBSCRIBERS} subscribers are connected already, which is the limit"
            return await socket.send_denial_response(error_response(503, message, "busy"))
        await self._serve(socket, Subscriber(socket, self._dictations, captions), self.subscribers)
        if captions and (running := self._dictations.captions) and running.active and not running.owner:
            if self._unwatched:
                self._unwatched.cancel()
            self._unwatched = asyncio.get_running_loop().call_later(UNWATCHED_S, self._stop_if_unwatched, running)

    def _stop_if_unwatched(self, captions: Captions) -> None:
        if not any(subscriber.is_viewer for subscriber in self.subscribers):
            captions.stop()

    async def stream(self, socket: WebSocket) -> None:
        query, worker = socket.query_params, self._dictations.backend.local
        try:
            if worker is None:
                raise UserError("this daemon has no model of its own; send audio to the one that it connects to")
            if not (rate := query.get("rate", str(RATE))).isdecimal() or len(rate) > 9:
                raise UserError("rate must be a whole number of samples a second")
            decode = PcmDecoder(int(rate))
            config = self._dictations.settings.current()
            style: Style = checked(query.get("style") or config.style or "written", Style, "style")
            options = chosen(
                replace(config.recognition, keep_context=query.get("keep_context") == "true"),
                {
                    "language": query.get("language"),
                    "vocabulary": query.getlist("vocabulary"),
                    "latency": query.get("latency"),
                },
            )
            stream = await worker.open("stream", listening_for(options, style, config.text))
        except UserError as error:
            status, code = (503, "busy") if isinstance(error, Busy) else (400, "bad_request")
            return await socket.send_denial_response(error_response(status, str(error), code))
        with stream:
            await self._serve(
                socket, Sender(socket, worker, stream, Formatter(config.text, style), decode), self.senders
            )

    async def close(self, clients: set[Any], patience_s: float) -> None:
        """Lets `subscribers` or `senders` have what is theirs, and then says goodbye."""
        for client in clients:
            client.leave(GOING_AWAY, "the daemon is shutting down")
        with suppress(TimeoutError):
            async with asyncio.timeout(patience_s):
                while clients:
                    self._emptied.clear()
                    await self._emptied.wait()

    async def _serve(self, socket: WebSocket, client: Subscriber | Sender, clients: set[Any]) -> None:
        clients.add(client)
        try:
            with suppress(OSError, WebSocketDisconnect):  # it left, perhaps during the handshake
                await socket.accept()
                await client.serve()
        finally:
            clients.remove(client)
            self._emptied.set()


def chosen(base: Options, fields: Mapping[str, Any]) -> Options:
    """The hints that every interface takes, and the choices that only this one has, laid over the config's."""
    options = hinted(base, [fields.get("language") or ""], fields.get("vocabulary"))
    options = replace(
        options,
        sounds_like=tuple(dict.fromkeys([*base.sounds_like, *map(tuple, fields.get("sounds_like", ()))])),
        commands=tuple(fields.get("commands", base.commands)),
    )
    names = ("latency", "decoder", "speech_threshold", "end_pause_s")
    return replace(options, **{name: fields[name] for name in names if fields.get(name) is not None})
