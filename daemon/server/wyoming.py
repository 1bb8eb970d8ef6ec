"""Speech to text over Wyoming, for Home Assistant. The protocol has no authentication."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing, suppress

import numpy as np
from wyoming.asr import Transcript, TranscriptChunk, TranscriptStart, TranscriptStop
from wyoming.audio import AudioChunk, AudioChunkConverter
from wyoming.error import Error
from wyoming.event import Event, Eventable, async_read_event, async_write_event
from wyoming.info import AsrModel, AsrProgram, Attribution, Info
from wyoming.ping import Pong

from parakeet_live.daemon.audio import Resampler
from parakeet_live.daemon.config.schema import Config
from parakeet_live.daemon.inference.backend import ModelInfo
from parakeet_live.daemon.inference.handle import JobHandle
from parakeet_live.daemon.inference.scheduler import ModelFailed
from parakeet_live.daemon.inference.styled import api_formatter, styled
from parakeet_live.daemon.inference.worker import Worker
from parakeet_live.daemon.server.hints import hinted
from parakeet_live.daemon.server.openai import replies
from parakeet_live.models.errors import UserError
from parakeet_live.models.spec import Floats
from parakeet_live.streaming.events import Notice, Partial

MAX_CONNECTIONS = 64
MAX_PART_BYTES = 4 << 20  # an event's data, or its audio
MAX_CHANNELS = 32
IDLE_S = 120

log = logging.getLogger(__name__)


@asynccontextmanager
async def serve(worker: Worker, config: Callable[[], Config], host: str, port: int) -> AsyncIterator[None]:
    tasks: set[asyncio.Task[None]] = set()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.create_task(WyomingClient(worker, config, reader, writer).run(len(tasks) < MAX_CONNECTIONS))
        tasks.add(task)
        task.add_done_callback(tasks.discard)

    loop = asyncio.get_running_loop()
    server = await loop.create_server(lambda: asyncio.StreamReaderProtocol(BoundedReader(), accept), host, port)
    try:
        yield
    finally:
        server.close()
        for task in tasks:
            task.cancel()


class BoundedReader(asyncio.StreamReader):
    """The wyoming package reads as many bytes as an event's header asks for."""

    async def readexactly(self, n: int) -> bytes:
        if n > MAX_PART_BYTES:
            raise UserError(f"an event's data or audio may have at most {MAX_PART_BYTES >> 20} MiB")
        return await super().readexactly(n)


class WyomingClient:
    """Audio is recognised as it arrives, so the transcript follows audio-stop at once. An error ends the connection."""

    def __init__(
        self, worker: Worker, config: Callable[[], Config], reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self._worker, self._config, self._reader, self._writer = worker, config, reader, writer

    async def run(self, admitted: bool) -> None:
        with closing(self._writer), suppress(OSError, EOFError):
            try:
                if not admitted:
                    raise UserError(f"{MAX_CONNECTIONS} connections are open already, which is the limit")
                await self._converse()
            except (UserError, ModelFailed) as error:
                await self._send(Error(str(error)))

    async def _converse(self) -> None:
        options = self._config().recognition
        while True:
            event = await self._next()
            if event.type == "transcribe":
                names, terms = (event.data.get(key) for key in ("transcript_names", "transcript_terms"))
                language = event.data.get("language")
                options = hinted(
                    hinted(self._config().recognition, None, names), [language] if language else None, terms
                )
            elif event.type in ("audio-start", "audio-chunk", "audio-stop"):
                with await self._worker.open("stream", options) as stream:
                    await self._transcribe(stream, event)
                options = self._config().recognition

    async def _transcribe(self, stream: JobHandle, first: Event) -> None:
        await self._send(TranscriptStart(language=stream.language))
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(self._listen(stream, first))
                text, notices = await self._relay(stream)
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        await self._send(Transcript(text, context=replies.warnings(notices) or None, language=stream.language))
        await self._send(TranscriptStop())

    async def _listen(self, stream: JobHandle, event: Event) -> None:
        resample, first_rate = None, None
        while event.type != "audio-stop":
            if event.type == "audio-chunk":
                samples, rate = _mono(event)
                if resample is None:
                    resample, first_rate = Resampler(rate), rate
                if rate != first_rate:
                    raise UserError("the rate may not change before audio-stop")
                await stream.push(resample(samples))
            event = await self._next()
        if resample:
            await stream.push(resample(np.empty(0, np.float32), last=True))
        stream.end()

    async def _relay(self, stream: JobHandle) -> tuple[str, list[Notice]]:
        text, notices = "", []
        async for event in styled(stream, api_formatter(self._config()), lambda: stream.language):
            if isinstance(event, Partial) and event.tokens:
                text += "".join(token.text for token in event.tokens)
                await self._send(TranscriptChunk(text.strip()))
            elif isinstance(event, Notice) and event.code == "model_failed":
                raise ModelFailed(event.message)  # half of a command must not be acted on
            elif isinstance(event, Notice):
                log.warning("%s, in a Wyoming request: %s", event.code, event.message)
                notices.append(event)
        return text.strip(), notices

    async def _next(self) -> Event:
        """The next event, after answering those that may come at any time."""
        while True:
            try:
                event = await asyncio.wait_for(async_read_event(self._reader), IDLE_S)
            except (AttributeError, LookupError, TypeError, RecursionError):  # JSON, but not of an event's shape
                event = None
            if event is None or not isinstance(event.data, dict):
                if self._reader.at_eof():
                    raise EOFError
                raise UserError("that is not a Wyoming event")
            if event.type == "describe":
                await self._send(_info(self._worker.model))
            elif event.type == "ping":
                text = event.data.get("text")
                await self._send(Pong(text.encode(errors="replace").decode() if isinstance(text, str) else None))
            else:
                return event

    async def _send(self, message: Eventable) -> None:
        await asyncio.wait_for(async_write_event(message.event(), self._writer), IDLE_S)


def _mono(event: Event) -> tuple[Floats, int]:
    rate, width, channels = (event.data.get(key, 0) for key in ("rate", "width", "channels"))
    whole = all(type(number) is int and 0 < number < 1 << 31 for number in (rate, width, channels))
    if not (whole and width <= 4 and channels <= MAX_CHANNELS):
        raise UserError(f"an audio-chunk needs a rate, a width of 1 to 4 bytes and 1 to {MAX_CHANNELS} channels")
    chunk = AudioChunk.from_event(event)
    if len(chunk.audio) % (width * channels):
        raise UserError("an audio-chunk must hold whole samples for every channel")
    frames = np.frombuffer(AudioChunkConverter(width=2).convert(chunk).audio, "<i2").reshape(-1, channels)
    return frames.mean(1, dtype=np.float32) / 32768, rate


def _info(model: ModelInfo) -> Info:
    nvidia = Attribution("NVIDIA", "https://github.com/NVIDIA/NeMo")
    program = AsrProgram(
        name="parakeet-live",
        attribution=nvidia,
        installed=True,
        description="Streaming speech to text with Parakeet",
        version=None,
        models=[AsrModel(model.name, nvidia, True, model.name, None, list(model.languages))],
        supports_transcript_streaming=True,
    )
    return Info(asr=[program])
