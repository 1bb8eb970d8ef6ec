"""/v1/realtime: OpenAI's Realtime transcription sessions."""

import asyncio
import json
from contextlib import suppress

from starlette.websockets import WebSocket, WebSocketDisconnect

from parakeet_live.daemon.config.schema import Config
from parakeet_live.daemon.inference.handle import JobHandle
from parakeet_live.daemon.inference.scheduler import Busy, ModelFailed
from parakeet_live.daemon.inference.styled import api_formatter, styled
from parakeet_live.daemon.inference.worker import Worker
from parakeet_live.daemon.server.openai.replies import Json
from parakeet_live.daemon.server.openai.session import PCM_RATE, Session, audio_of, parse
from parakeet_live.daemon.server.openai.turns import Turns, error_event, identifier
from parakeet_live.daemon.system.loops import race
from parakeet_live.models.errors import UserError
from parakeet_live.models.spec import RATE
from parakeet_live.streaming.text.formatter import Formatter

PIECE_BYTES = 2 * PCM_RATE  # a long message is decoded a little at a time, between the loop's other work
TYPES = ("session.update", "input_audio_buffer.append", "input_audio_buffer.commit", "input_audio_buffer.clear")


async def serve(socket: WebSocket, worker: Worker, config: Config) -> None:
    await socket.accept()
    session = Session(config.recognition)
    with suppress(WebSocketDisconnect):
        try:
            with await worker.open("stream", session.options) as stream:
                await Conversation(socket, worker, stream, session).run(api_formatter(config))
        except (UserError, ModelFailed) as error:
            code, close_code = ("busy", 1013) if isinstance(error, Busy) else ("model_failed", 1011)
            await send(socket, [error_event(str(error), code)])
            await socket.close(close_code)


async def send(socket: WebSocket, events: list[Json]) -> None:
    for event in events:
        await socket.send_text(json.dumps({**event, "event_id": identifier("event")}))


class Conversation:
    """One task obeys the client while another relays the stream's events, so audio never waits for a pass."""

    def __init__(self, socket: WebSocket, worker: Worker, stream: JobHandle, session: Session) -> None:
        self._socket, self._worker, self._stream, self._session = socket, worker, stream, session
        self._id = identifier("sess")
        self._decode = session.decoder()
        self._turns = Turns()
        self._samples = 0
        self._buffered = self._clearing = False

    async def run(self, formatter: Formatter) -> None:
        await self._describe("session.created")
        await race(self._relay(formatter), self._obey())

    async def _relay(self, formatter: Formatter) -> None:
        async for event in styled(self._stream, formatter, lambda: self._stream.language):
            self._turns.language = self._stream.language
            if not self._clearing:
                before, events = self._turns.previous_id, self._turns.translate(event)
                self._buffered &= self._turns.previous_id == before
                await send(self._socket, events)

    async def _obey(self) -> None:
        while (received := await self._socket.receive())["type"] != "websocket.disconnect":
            message: Json = {}
            try:
                message = parse(received.get("text"))
                await self._handle(message)
            except UserError as error:
                await self._refuse(message, str(error), "invalid_value")

    async def _handle(self, message: Json) -> None:
        match message.get("type"):
            case "session.update":
                await self._update(self._session.updated(message.get("session")))
            case "input_audio_buffer.append":
                audio = audio_of(message)
                for at in range(0, len(audio), PIECE_BYTES):
                    self._buffered = True
                    await self._push(audio[at : at + PIECE_BYTES])
            case "input_audio_buffer.commit":
                await self._commit(message)
            case "input_audio_buffer.clear":
                await self._clear()
            case _:
                raise UserError(f"type must be one of {', '.join(TYPES)}")

    async def _update(self, session: Session) -> None:
        self._worker.check(session.options)
        if session.format != self._session.format:
            await self._push(b"", last=True)
            self._decode = session.decoder()
        self._session = session
        self._stream.configure(session.options)
        self._turns.automatic, self._turns.logprobs = session.detection is not None, session.logprobs
        await self._describe("session.updated")

    async def _push(self, audio: bytes, last: bool = False) -> None:
        samples = self._decode(audio, last)
        self._samples += len(samples)
        await self._stream.push(samples)

    async def _commit(self, message: Json) -> None:
        await self._push(b"", last=True)
        before, buffered = self._turns.previous_id, self._buffered
        await self._wait_for(self._stream.finish())  # even with an empty buffer, since more speech may be on its way
        if self._turns.previous_id != before:  # the utterance's own end has committed it
            return
        if buffered:
            await send(self._socket, self._turns.commit(self._samples / RATE))
        else:
            await self._refuse(message, "there is no audio to commit", "input_audio_buffer_commit_empty")

    async def _clear(self) -> None:
        await self._push(b"", last=True)
        self._clearing = True
        await self._wait_for(self._stream.cancel())
        self._clearing = False
        await send(self._socket, self._turns.clear(self._samples / RATE))

    async def _wait_for(self, answered: asyncio.Event) -> None:
        """The client's next message waits for this, so that no event can be given to the wrong turn."""
        await answered.wait()
        await self._stream.drained.wait()
        self._buffered = False

    async def _describe(self, kind: str) -> None:
        session = self._session.described(self._id, self._worker.model.name)
        await send(self._socket, [{"type": kind, "session": session}])

    async def _refuse(self, message: Json, reason: str, code: str) -> None:
        cause = message.get("event_id")
        echoed = cause[:512] if isinstance(cause, str) and cause.isprintable() else None
        await send(self._socket, [error_event(reason, code, echoed)])
