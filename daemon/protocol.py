"""The messages on the wire. protocol.schema.json is made from these types, and docs/protocol.md is their manual."""

import json
from typing import Annotated, Any, Literal, NotRequired, TypedDict, cast, get_args

import msgspec
from msgspec import Meta

from parakeet_live.daemon.limits import (
    MAX_COMMAND_CHARACTERS,
    MAX_CURSOR_CHARACTERS,
    MAX_OPTIONS_CHARACTERS,
    MAX_OWNER_CHARACTERS,
)
from parakeet_live.daemon.validation import checked
from parakeet_live.models.errors import UserError
from parakeet_live.streaming.events import Erase, Event, Final, Notice, Partial, Span, SpeechStarted, Token
from parakeet_live.streaming.text import Style

State = Literal["idle", "starting", "listening", "finishing"]
Verb = Literal["start", "stop", "toggle", "cancel", "undo", "again"]
Gesture = Literal["hold", "release", "discard"]  # from the desktop in this process, and never on the wire
Source = Literal["microphone", "system", "call"]
Severity = Literal["warning", "error"]
Seconds = Annotated[float, Meta(ge=0)]
Index = Annotated[int, Meta(ge=0)]
Text = Annotated[str, Meta(min_length=1)]
Flag = Annotated[bool, Meta(extra_json_schema={"const": True})]  # left out when it is false
Owner = Annotated[
    str, Meta(min_length=1, max_length=MAX_OWNER_CHARACTERS, description=f"1 to {MAX_OWNER_CHARACTERS} characters long")
]
Surrounding = Annotated[
    str, Meta(max_length=MAX_CURSOR_CHARACTERS, description=f"at most {MAX_CURSOR_CHARACTERS} characters long")
]


class TimedText(TypedDict):
    text: Text
    start: Seconds
    end: Seconds
    confidence: Annotated[float, Meta(ge=0, le=1)]


class TimedToken(TimedText):
    submit: NotRequired[Flag]


class StateMessage(TypedDict):
    type: Literal["state"]
    state: State
    owner: str | None
    device: str | None
    model: str
    cancelled: NotRequired[Flag]
    verbatim: NotRequired[Flag]
    asleep: NotRequired[Flag]
    source: NotRequired[Source]
    paused: NotRequired[Flag]
    style: NotRequired[Style]


class SpeechMessage(TypedDict):
    type: Literal["speech"]
    utterance: Index
    time: Seconds
    speaker: NotRequired[Text]


class PartialMessage(TypedDict):
    type: Literal["partial"]
    utterance: Index
    tokens: list[TimedToken]
    draft: str
    owner: str | None
    paused: bool
    replay: NotRequired[Flag]
    speaker: NotRequired[Text]


class FinalMessage(TypedDict):
    type: Literal["final"]
    utterance: Index
    text: str
    words: list[TimedText]
    start: Seconds
    end: Seconds
    owner: str | None
    language: str | None
    speaker: NotRequired[Text]


class EraseMessage(TypedDict):
    type: Literal["erase"]
    utterance: Index
    keep: Index
    owner: str | None


class IgnoredMessage(TypedDict):
    type: Literal["ignored"]
    reason: Literal["distant_voice"]


class TypingMessage(TypedDict):
    type: Literal["typing"]
    held: Text | None


class LevelMessage(TypedDict):
    type: Literal["level"]
    dbfs: Annotated[float, Meta(ge=-100, le=0)]
    lag_s: Seconds


class ProgressMessage(TypedDict):
    type: Literal["progress"]
    heard_s: Seconds


class ProblemMessage(TypedDict):
    type: Severity
    code: Annotated[str, Meta(pattern="^[a-z_]+$")]
    message: Text


Message = (
    StateMessage
    | SpeechMessage
    | PartialMessage
    | FinalMessage
    | EraseMessage
    | IgnoredMessage
    | TypingMessage
    | LevelMessage
    | ProgressMessage
    | ProblemMessage
)


class Command(TypedDict):
    type: Verb
    owner: NotRequired[Owner | None]
    verbatim: NotRequired[bool]
    source: NotRequired[Source | None]
    style: NotRequired[Style | None]
    before: NotRequired[Surrounding]
    after: NotRequired[Surrounding]


class StreamCommand(TypedDict):
    type: Literal["options", "hold", "hurry", "finish", "cancel", "end"]
    language: NotRequired[str | None]
    vocabulary: NotRequired[list[str]]
    sounds_like: NotRequired[list[tuple[str, str]]]
    commands: NotRequired[list[str]]
    latency: NotRequired[str | None]
    decoder: NotRequired[str | None]
    speech_threshold: NotRequired[float]
    end_pause_s: NotRequired[float]
    held: NotRequired[bool]


class Latest(TypedDict):
    text: str
    unaltered: str
    dictated: bool  # since the daemon started


class Status(TypedDict):
    state: State
    owner: str | None
    device: str | None
    model: str
    engine: str
    languages: list[str]
    cased: bool
    pid: int
    subscribers: int
    streams: int
    uploads: int
    config_error: str | None
    asleep: bool
    captions: Source | None


def problem(severity: Severity, code: str, message: object) -> ProblemMessage:
    return {"type": severity, "code": code, "message": str(message)}


def to_message(event: Event, owner: str | None = None, language: str | None = None) -> Message:
    match event:
        case SpeechStarted():
            return {"type": "speech", "utterance": event.utterance, "time": round(event.time, 3)}
        case Partial():
            return {
                "type": "partial",
                "utterance": event.utterance,
                "tokens": list(map(_token, event.tokens)),
                "draft": event.draft,
                "owner": owner,
                "paused": event.paused,
            }
        case Final():
            return {
                "type": "final",
                "utterance": event.utterance,
                "text": event.text,
                "words": list(map(_timed, event.words)),
                "start": round(event.start, 3),
                "end": round(event.end, 3),
                "owner": owner,
                "language": language,
            }
        case Erase():
            return {"type": "erase", "utterance": event.utterance, "keep": event.keep, "owner": owner}
        case Notice():
            return problem("error" if event.code == "model_failed" else "warning", event.code, event.message)


def to_event(message: Message) -> Event | None:
    """The inverse of `to_message`, or None for a message that is not about the audio's words."""
    kinds = {
        "speech": SpeechStarted,
        "partial": Partial,
        "final": Final,
        "erase": Erase,
        "warning": Notice,
        "error": Notice,
    }
    return msgspec.convert(message, kinds[message["type"]]) if message["type"] in kinds else None


def _timed(part: Token | Span) -> TimedText:
    start, end, confidence = round(part.start, 3), round(part.end, 3), round(part.confidence, 4)
    return {"text": part.text, "start": start, "end": end, "confidence": confidence}


def _token(token: Token) -> TimedToken:
    return cast(TimedToken, {**_timed(token), **({"submit": True} if token.submit else {})})


def encode(message: object) -> str:
    return json.dumps(message, ensure_ascii=False, separators=(",", ":"))


def parse_command(text: str) -> Command:
    return cast(Command, {"owner": None, "verbatim": False} | _parse(text, Command, MAX_COMMAND_CHARACTERS))


def parse_stream_command(text: str) -> StreamCommand:
    return cast(StreamCommand, _parse(text, StreamCommand, MAX_OPTIONS_CHARACTERS))


def _parse(text: str, kind: type, limit: int) -> Any:
    if len(text) > limit:
        raise UserError(f"a text message may have at most {limit} characters")
    try:
        fields = msgspec.json.decode(text)  # which refuses half of a surrogate pair, as that could never be sent on
    except (ValueError, RecursionError):
        raise UserError("the message is not valid JSON") from None
    types = get_args(kind.__annotations__["type"])
    if not isinstance(fields, dict) or fields.get("type") not in types:
        raise UserError(f"the message must be a JSON object whose type is one of {', '.join(types)}")
    return checked(fields, kind, "the message")
