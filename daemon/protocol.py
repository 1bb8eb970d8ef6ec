"""The messages on the wire. protocol.schema.json is their schema, and docs/protocol.md their manual."""

import json
from typing import Any, Literal, NotRequired, TypedDict, get_args

from parakeet_live.daemon.limits import MAX_COMMAND_CHARACTERS, MAX_OPTIONS_CHARACTERS, MAX_OWNER_CHARACTERS
from parakeet_live.models.errors import UserError
from parakeet_live.streaming.events import Event, Final, Notice, Partial, SpeechStarted, Token

State = Literal["idle", "starting", "listening", "finishing"]
Verb = Literal["start", "stop", "toggle", "cancel"]
Gesture = Literal["hold", "release", "discard"]  # from the desktop in this process, and never on the wire
Severity = Literal["warning", "error"]


class TokenFields(TypedDict):
    text: str
    start: float
    end: float
    confidence: float


class StateMessage(TypedDict):
    type: Literal["state"]
    state: State
    owner: str | None
    device: str | None
    model: str
    cancelled: NotRequired[bool]
    verbatim: NotRequired[bool]


class SpeechMessage(TypedDict):
    type: Literal["speech"]
    utterance: int
    time: float


class PartialMessage(TypedDict):
    type: Literal["partial"]
    utterance: int
    tokens: list[TokenFields]
    draft: str
    owner: str | None
    paused: bool
    replay: NotRequired[bool]


class FinalMessage(TypedDict):
    type: Literal["final"]
    utterance: int
    text: str
    words: list[TokenFields]
    start: float
    end: float
    owner: str | None
    language: str | None


class LevelMessage(TypedDict):
    type: Literal["level"]
    dbfs: float
    lag_s: float


class ProgressMessage(TypedDict):
    type: Literal["progress"]
    heard_s: float


class ProblemMessage(TypedDict):
    type: Severity
    code: str
    message: str


Message = StateMessage | SpeechMessage | PartialMessage | FinalMessage | LevelMessage | ProgressMessage | ProblemMessage


class Command(TypedDict):
    type: Verb
    owner: NotRequired[str | None]
    verbatim: NotRequired[bool]


class StreamCommand(TypedDict):
    type: Literal["options", "hold", "hurry", "finish", "cancel", "end"]
    language: NotRequired[str | None]
    vocabulary: NotRequired[list[str]]
    latency: NotRequired[str]
    decoder: NotRequired[str]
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
                "tokens": _fields(event.tokens),
                "draft": event.draft,
                "owner": owner,
                "paused": event.paused,
            }
        case Final():
            return {
                "type": "final",
                "utterance": event.utterance,
                "text": event.text,
                "words": _fields(event.words),
                "start": round(event.start, 3),
                "end": round(event.end, 3),
                "owner": owner,
                "language": language,
            }
        case Notice():
            return problem("error" if event.code == "model_failed" else "warning", event.code, event.message)


def to_event(message: Message) -> Event | None:
    """The inverse of `to_message`, or None for a message that is not about the audio's words."""
    if message["type"] == "speech":
        return SpeechStarted(message["utterance"], message["time"])
    if message["type"] == "partial":
        return Partial(message["utterance"], _tokens(message["tokens"]), message["draft"], message["paused"])
    if message["type"] == "final":
        return Final(message["utterance"], message["text"], _tokens(message["words"]), message["start"], message["end"])
    if message["type"] == "warning" or message["type"] == "error":
        return Notice(message["code"], message["message"])
    return None


def _fields(tokens: tuple[Token, ...]) -> list[TokenFields]:
    return [
        {"text": t.text, "start": round(t.start, 3), "end": round(t.end, 3), "confidence": round(t.confidence, 4)}
        for t in tokens
    ]


def _tokens(fields: list[TokenFields]) -> tuple[Token, ...]:
    return tuple(Token(each["text"], each["start"], each["end"], each["confidence"]) for each in fields)


def encode(message: object) -> str:
    return json.dumps(message, ensure_ascii=False, separators=(",", ":"))


def parse_command(text: str) -> Command:
    fields = _parse(text, get_args(Verb), MAX_COMMAND_CHARACTERS)
    owner, verbatim = fields.get("owner"), fields.get("verbatim", False)
    if not (owner is None or (isinstance(owner, str) and 0 < len(owner) <= MAX_OWNER_CHARACTERS)):
        raise UserError(f"owner must be a string of 1 to {MAX_OWNER_CHARACTERS} characters")
    if not isinstance(verbatim, bool):
        raise UserError("verbatim must be true or false")
    return {"type": fields["type"], "owner": owner, "verbatim": verbatim}


def parse_stream_command(text: str) -> StreamCommand:
    fields = _parse(text, ("options", "hold", "hurry", "finish", "cancel", "end"), MAX_OPTIONS_CHARACTERS)
    vocabulary = fields.get("vocabulary", [])
    if not (isinstance(vocabulary, list) and all(isinstance(phrase, str) for phrase in vocabulary)):
        raise UserError("vocabulary must be a list of strings")
    if not isinstance(fields.get("language"), str | None):
        raise UserError("language must be a string or null")
    for name in ("speech_threshold", "end_pause_s"):
        if type(fields.get(name, 0)) not in (int, float):
            raise UserError(f"{name} must be a number")
    if not isinstance(fields.get("held", True), bool):
        raise UserError("held must be true or false")
    command: StreamCommand = fields
    return command


def _parse(text: str, types: tuple[str, ...], limit: int) -> Any:
    if len(text) > limit:
        raise UserError(f"a text message may have at most {limit} characters")
    try:
        fields = json.loads(text)
        encode(fields).encode()  # JSON can spell half of a surrogate pair, which could never be sent on
    except (ValueError, RecursionError):
        raise UserError("the message is not valid JSON") from None
    if not isinstance(fields, dict) or fields.get("type") not in types:
        raise UserError(f"the message must be a JSON object whose type is one of {', '.join(types)}")
    return fields
