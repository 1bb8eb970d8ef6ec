"""POST /v1/audio/transcriptions: a whole recording, as OpenAI's API takes it."""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from itertools import chain
from typing import NoReturn

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from parakeet_live.daemon.audio import Track, Voice, n_samples, read_voices
from parakeet_live.daemon.config.schema import Config
from parakeet_live.daemon.inference.handle import JobHandle
from parakeet_live.daemon.inference.scheduler import Busy, ModelFailed
from parakeet_live.daemon.inference.styled import api_formatter, styled
from parakeet_live.daemon.inference.worker import Worker
from parakeet_live.daemon.limits import MAX_UPLOADS
from parakeet_live.daemon.server.openai import replies
from parakeet_live.daemon.server.openai.form import Refusal, TranscriptionRequest, read_form
from parakeet_live.daemon.server.responses import WARNINGS_HEADER, error_response
from parakeet_live.daemon.system.loops import race
from parakeet_live.daemon.transcripts import Transcript, as_srt, as_text, as_vtt
from parakeet_live.daemon.transcripts.transcript import join
from parakeet_live.daemon.transcripts.voices import of_voices
from parakeet_live.models.errors import UserError
from parakeet_live.models.spec import RATE, Floats
from parakeet_live.streaming.events import Final, Notice
from parakeet_live.streaming.text.formatter import Formatter

HEADER_WARNINGS = 20  # clients limit the size of a header
PLAIN_FORMATS = {"text": as_text, "srt": as_srt, "vtt": as_vtt}


class Uploads:
    """An ASGI application, so that the file and the job are released after the reply's last byte, whatever happens."""

    def __init__(self, worker: Worker, config: Callable[[], Config]) -> None:
        self._worker, self._config = worker, config
        self._places = asyncio.Semaphore(MAX_UPLOADS)  # taken before the body is read, which bounds the disk too

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with suppress(ClientDisconnect):
            async with AsyncExitStack() as resources:
                try:
                    response = await self._respond(Request(scope, receive), resources)
                except (UserError, ModelFailed) as error:
                    response = refuse(error)
                await response(scope, receive, send)

    async def _respond(self, request: Request, resources: AsyncExitStack) -> Response:
        if self._places.locked():
            raise Busy(f"{MAX_UPLOADS} uploads are in progress already; try again later")
        await resources.enter_async_context(self._places)
        form = await read_form(request)
        resources.push_async_callback(form.close)
        config = self._config()
        wanted = TranscriptionRequest.of(form, config.recognition)

        async def open_job() -> JobHandle:
            return resources.enter_context(await self._worker.open("upload", wanted.options))

        transcription = Transcription(wanted, await open_job(), open_job, lambda: api_formatter(config))
        await transcription.open()
        if wanted.stream:
            return StreamingResponse(transcription.events(), media_type="text/event-stream")
        return await race(transcription.reply(), _hang_up(request))


async def _hang_up(request: Request) -> NoReturn:
    await request.receive()
    raise ClientDisconnect


class Transcription:
    """Each of the recording's voices has a job of its own, one after another."""

    def __init__(
        self,
        wanted: TranscriptionRequest,
        upload: JobHandle,
        open_job: Callable[[], Awaitable[JobHandle]],
        formatter: Callable[[], Formatter],
    ) -> None:
        self._open_job, self._formatter = open_job, formatter
        self._wanted, self._upload, self._language = wanted, upload, upload.language
        self._notices: list[Notice] = []
        self._seconds = 0.0
        self._voices: list[Voice] = []
        self._heard: dict[str, list[Final]] = {}  # by the voices' labels

    async def open(self) -> None:
        """Decodes the first block, so that what is not audio is refused while the status can still say so."""
        self._voices = await asyncio.to_thread(self._find_voices)

    async def reply(self) -> Response:
        async for _ in self._finals():
            pass
        response = await asyncio.to_thread(self._render)
        if self._notices:
            first = replies.warnings(self._notices[:HEADER_WARNINGS])["warnings"]
            response.headers[WARNINGS_HEADER] = json.dumps(first)
        return response

    async def events(self) -> AsyncIterator[str]:
        last, in_order = "", len(self._voices) == 1
        try:
            async for final in self._finals():
                if not in_order:
                    yield ": working\n\n"  # a comment, which keeps the client from timing out
                elif delta := join([last, final.text]).removeprefix(last):
                    last = delta[-1]
                    yield _event({"type": "transcript.text.delta", "delta": delta, **self._scores([final])})
            summary = await asyncio.to_thread(self._summary)
            if summary["text"] and not in_order:
                yield _event({"type": "transcript.text.delta", "delta": summary["text"]})
            yield _event({"type": "transcript.text.done", **summary})
        except (UserError, ModelFailed) as error:
            yield f"data: {bytes(refuse(error).body).decode()}\n\n"
        yield "data: [DONE]\n\n"

    async def _finals(self) -> AsyncIterator[Final]:
        for index, (label, blocks) in enumerate(self._voices):
            upload = await self._open_job() if index else self._upload
            finals = self._heard[label] = []
            async for event in styled(upload.transcribe(self._read(blocks)), self._formatter(), lambda: self._language):
                if isinstance(event, Notice):
                    self._notices.append(event)
                elif isinstance(event, Final):
                    finals.append(event)
                    yield event

    def _find_voices(self) -> list[Voice]:
        def warn(message: str) -> None:
            self._notices.append(Notice("packets_skipped", message))

        with _as_refusal():
            (label, blocks), *others = read_voices(Track(self._wanted.file, language=self._language), warn=warn)
            return [Voice(label, chain([next(blocks)], blocks)), *others]

    def _read(self, blocks: Iterator[Floats | int]) -> Iterator[Floats | int]:
        self._seconds = 0.0
        with _as_refusal():
            for block in blocks:
                self._seconds += n_samples(block) / RATE
                yield block

    def _transcript(self) -> Transcript:
        return of_voices({label: Transcript.of(finals) for label, finals in self._heard.items()})

    def _scores(self, finals: list[Final]) -> replies.Json:
        tokens = (token for final in finals for token in final.tokens)
        return {"logprobs": replies.logprobs(tokens)} if self._wanted.logprobs else {}

    def _summary(self) -> replies.Json:
        finals = sorted(chain(*self._heard.values()), key=lambda final: final.start)
        summary = {"text": self._transcript().text, "languages": replies.languages(self._language)}
        return summary | self._scores(finals) | replies.warnings(self._notices)

    def _render(self) -> Response:
        wanted, transcript = self._wanted, self._transcript()
        if wanted.format in PLAIN_FORMATS:
            return PlainTextResponse(PLAIN_FORMATS[wanted.format](transcript))
        if wanted.format == "verbose_json":
            verbose = replies.verbose(transcript, self._seconds, self._language, wanted.granularities)
            return JSONResponse(verbose | replies.warnings(self._notices))
        return JSONResponse({**self._summary(), "usage": replies.usage(self._seconds)})


@contextmanager
def _as_refusal() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise Refusal(str(error), "file", "invalid_audio") from None


def refuse(error: Exception) -> Response:
    if isinstance(error, Refusal):
        return error_response(error.status, str(error), error.code, error.param)
    if isinstance(error, Busy):
        response = error_response(429, str(error), "busy")
        response.headers["Retry-After"] = "5"
        return response
    if isinstance(error, UserError):
        return error_response(400, str(error), "invalid_value")
    return error_response(500, str(error), "model_failed")


def _event(fields: replies.Json) -> str:
    return f"data: {json.dumps(fields)}\n\n"
