"""POST /v1/audio/transcriptions: a whole recording, as OpenAI's API takes it."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, suppress
from itertools import chain
from typing import NoReturn

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from parakeet_live.daemon.audio import n_samples, read_track
from parakeet_live.daemon.config.schema import Config
from parakeet_live.daemon.inference.handle import JobHandle
from parakeet_live.daemon.inference.scheduler import Busy, ModelFailed
from parakeet_live.daemon.inference.styled import api_formatter, styled
from parakeet_live.daemon.inference.worker import Worker
from parakeet_live.daemon.limits import MAX_UPLOADS
from parakeet_live.daemon.server.openai import replies
from parakeet_live.daemon.server.openai.form import Refusal, TranscriptionRequest, read_form
from parakeet_live.daemon.server.responses import error_response
from parakeet_live.daemon.system.loops import race
from parakeet_live.daemon.transcripts import Transcript, as_srt, as_text, as_vtt
from parakeet_live.daemon.transcripts.transcript import join
from parakeet_live.models.errors import UserError
from parakeet_live.models.spec import RATE, Floats
from parakeet_live.streaming.events import Final, Notice
from parakeet_live.streaming.text.formatter import Formatter

WARNINGS_HEADER, HEADER_WARNINGS = "Parakeet-Warnings", 20  # clients limit the size of a header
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
        upload = resources.enter_context(await self._worker.open("upload", wanted.options))
        transcription = Transcription(wanted, upload, api_formatter(config))
        await transcription.open()
        if wanted.stream:
            return StreamingResponse(transcription.events(), media_type="text/event-stream")
        return await race(transcription.reply(), _hang_up(request))


async def _hang_up(request: Request) -> NoReturn:
    await request.receive()
    raise ClientDisconnect


class Transcription:
    def __init__(self, wanted: TranscriptionRequest, upload: JobHandle, formatter: Formatter) -> None:
        self._formatter = formatter
        self._wanted, self._upload, self._language = wanted, upload, upload.language
        self._notices: list[Notice] = []
        self._seconds = 0.0
        self._blocks = self._read()

    async def open(self) -> None:
        """Decodes the first block, so that what is not audio is refused while the status can still say so."""
        self._blocks = chain([await asyncio.to_thread(next, self._blocks)], self._blocks)

    async def reply(self) -> Response:
        finals = [final async for final in self._finals()]
        response = await asyncio.to_thread(self._render, finals)
        if self._notices:
            first = replies.warnings(self._notices[:HEADER_WARNINGS])["warnings"]
            response.headers[WARNINGS_HEADER] = json.dumps(first)
        return response

    async def events(self) -> AsyncIterator[str]:
        finals: list[Final] = []
        last = ""
        try:
            async for final in self._finals():
                if delta := join([last, final.text]).removeprefix(last):
                    finals.append(final)
                    last = delta[-1]
                    yield _event({"type": "transcript.text.delta", "delta": delta, **self._scores([final])})
            yield _event({"type": "transcript.text.done", **self._summary(finals)})
        except (UserError, ModelFailed) as error:
            yield f"data: {bytes(refuse(error).body).decode()}\n\n"
        yield "data: [DONE]\n\n"

    async def _finals(self) -> AsyncIterator[Final]:
        async for event in styled(self._upload.transcribe(self._blocks), self._formatter, lambda: self._language):
            if isinstance(event, Notice):
                self._notices.append(event)
            elif isinstance(event, Final):
                yield event

    def _read(self) -> Iterator[Floats | int]:
        def warn(message: str) -> None:
            self._notices.append(Notice("packets_skipped", message))

        try:
            for block in read_track(self._wanted.file, warn=warn):
                self._seconds += n_samples(block) / RATE
                yield block
        except UserError as error:
            raise Refusal(str(error), "file", "invalid_audio") from None

    def _scores(self, finals: list[Final]) -> replies.Json:
        tokens = (token for final in finals for token in final.tokens)
        return {"logprobs": replies.logprobs(tokens)} if self._wanted.logprobs else {}

    def _summary(self, finals: list[Final]) -> replies.Json:
        summary = {"text": Transcript.of(finals).text, "languages": replies.languages(self._language)}
        return summary | self._scores(finals) | replies.warnings(self._notices)

    def _render(self, finals: list[Final]) -> Response:
        wanted, transcript = self._wanted, Transcript.of(finals)
        if wanted.format in PLAIN_FORMATS:
            return PlainTextResponse(PLAIN_FORMATS[wanted.format](transcript))
        if wanted.format == "verbose_json":
            verbose = replies.verbose(transcript, self._seconds, self._language, wanted.granularities)
            return JSONResponse(verbose | replies.warnings(self._notices))
        return JSONResponse({**self._summary(finals), "usage": replies.usage(self._seconds)})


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
