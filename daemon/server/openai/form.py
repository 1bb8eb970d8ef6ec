"""The form of a transcription request: read within limits, and checked."""

from dataclasses import dataclass
from typing import BinaryIO, Self

from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import Message

from parakeet_live.daemon.limits import MAX_UPLOAD_BYTES
from parakeet_live.daemon.server.hints import hinted, prompted
from parakeet_live.models.errors import UserError
from parakeet_live.streaming.options import Options

MAX_FIELDS = 2000
MAX_FIELD_BYTES = 16 << 10
FORMATS = ("json", "text", "srt", "vtt", "verbose_json")


class Refusal(UserError):
    def __init__(self, message: str, param: str | None, code: str = "invalid_value", status: int = 400) -> None:
        super().__init__(message)
        self.param, self.code, self.status = param, code, status


async def read_form(request: Request) -> FormData:
    """Starlette keeps the file's first megabyte in memory, and a larger one in an unnamed temporary file."""
    too_large = Refusal(f"an upload may have at most {MAX_UPLOAD_BYTES >> 20} MiB", "file", "file_too_large", 413)
    headers, received = request.headers, 0
    if int(headers.get("content-length", 0)) > MAX_UPLOAD_BYTES:
        raise too_large
    if not headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise Refusal("the request must be multipart/form-data, with the audio in a part named file", "file")

    async def counted() -> Message:  # a chunked body does not say how long it is
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        if received > MAX_UPLOAD_BYTES:
            raise too_large
        return message

    try:
        limited = Request(request.scope, counted)
        return await limited.form(max_files=1, max_fields=MAX_FIELDS, max_part_size=MAX_FIELD_BYTES)
    except HTTPException as error:
        raise Refusal(f"the form cannot be read: {error.detail}", None) from None
    except OSError as error:
        message = f"the upload does not fit in the daemon's temporary folder: {error.strerror}"
        raise Refusal(message, "file", "insufficient_storage", 507) from None


@dataclass(frozen=True)
class TranscriptionRequest:
    file: BinaryIO
    options: Options
    format: str
    stream: bool
    granularities: list[str]
    logprobs: bool

    @classmethod
    def of(cls, form: FormData, configured: Options) -> Self:
        def values(name: str) -> list[str]:
            return [str(value) for key, value in form.multi_items() if key in (name, f"{name}[]") and value]

        def choices(name: str, allowed: tuple[str, ...]) -> list[str]:
            chosen = [value.lower() for value in values(name)]
            if not set(chosen) <= set(allowed):
                raise Refusal(f"{name} must be one of {', '.join(allowed)}", name)
            return chosen or [allowed[0]]

        if not isinstance(upload := form.get("file"), UploadFile):
            raise Refusal("the form has no audio in a part named file", "file", "missing_required_parameter")
        options = hinted(configured, values("language") or values("languages"), values("keywords"))
        wanted = cls(
            upload.file,
            prompted(options, "\n".join(values("prompt"))),
            choices("response_format", FORMATS)[0],
            choices("stream", ("false", "true"))[0] == "true",
            choices("timestamp_granularities", ("segment", "word")),
            "logprobs" in values("include"),
        )
        if wanted.stream and wanted.format not in ("json", "text"):
            raise Refusal("a streamed reply has only text, so response_format must be json or text", "response_format")
        return wanted
