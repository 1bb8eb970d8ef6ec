"""What a Realtime client sends: its messages, its session's settings, and its audio."""

import base64
import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Annotated, Any, Literal, Self, TypedDict

import numpy as np

from parakeet_live.daemon.audio import PcmDecoder
from parakeet_live.daemon.server.hints import hinted, prompted
from parakeet_live.daemon.server.openai.replies import Json
from parakeet_live.daemon.validation import between, checked
from parakeet_live.models.errors import UserError
from parakeet_live.models.spec import Floats
from parakeet_live.streaming.options import MAX_VOCABULARY, Options

PCM, PCM_RATE = "audio/pcm", 24_000
G711_CODECS, G711_RATE = {"audio/pcmu": "pcm_mulaw", "audio/pcma": "pcm_alaw"}, 8000
LOGPROBS = "item.input_audio_transcription.logprobs"
MANUAL_MODELS = ("gpt-live-transcribe", "gpt-realtime-whisper")  # at OpenAI they have no turn detection
MAX_AUDIO_BYTES = 15 << 20
MAX_VALUES = 2 * MAX_VOCABULARY  # in one message; a value takes far more memory than its text


def parse(text: str | None) -> Json:
    if text is None:
        raise UserError("messages must be JSON text, with audio as base64 in input_audio_buffer.append")
    if text.count(",") > MAX_VALUES:
        raise UserError(f"a message may hold at most {MAX_VALUES} values")
    try:
        message: Json = checked(json.loads(text), Json, "a message")
    except (ValueError, RecursionError):
        raise UserError("the message is not valid JSON") from None
    return message


def audio_of(message: Json) -> bytes:
    try:
        audio = base64.b64decode(message["audio"], validate=True)
    except (KeyError, TypeError, ValueError):
        raise UserError("audio must be a base64 string") from None
    if len(audio) > MAX_AUDIO_BYTES:
        raise UserError(f"a message may hold at most {MAX_AUDIO_BYTES >> 20} MiB of audio")
    return audio


class TurnDetection(TypedDict, total=False):
    type: Literal["server_vad", "semantic_vad"]
    threshold: Annotated[float, between(0, 1)] | None
    silence_duration_ms: Annotated[float, between(0, 10_000)] | None


@dataclass(frozen=True)
class Session:
    configured: Options
    format: str = PCM
    languages: Any = None  # these three are checked by `options`
    keywords: Any = None
    prompt: Any = None
    detection: str | None = "server_vad"
    threshold: float | None = None
    silence_ms: int = 500
    logprobs: bool = False

    def updated(self, fields: object) -> Self:
        """What a session.update leaves out stays as it is."""
        session = checked(fields, Json, "session")
        if session.get("type", "transcription") != "transcription":
            raise UserError("session.type must be transcription: this server only transcribes")
        audio = checked(session.get("audio") or {}, Json, "session.audio")
        audio = checked(audio.get("input") or {}, Json, "session.audio.input")
        changes: Json = {}
        if "include" in session:
            changes["logprobs"] = isinstance(session["include"], list) and LOGPROBS in session["include"]
        if audio.get("format") is not None:
            changes["format"] = _format(checked(audio["format"], Json, "format"))
        hints = checked(audio.get("transcription") or {}, Json, "transcription")
        if "language" in hints or "languages" in hints:
            changes["languages"] = [hints["language"]] if hints.get("language") else hints.get("languages")
        changes |= {name: hints[name] for name in ("keywords", "prompt") if name in hints}
        if "turn_detection" in audio:
            changes |= _detection(checked(audio["turn_detection"], TurnDetection | None, "turn_detection"))
        elif hints.get("model") in MANUAL_MODELS:
            changes["detection"] = None
        return replace(self, **changes)

    @property
    def options(self) -> Options:
        options = prompted(hinted(self.configured, self.languages, self.keywords), self.prompt)
        if self.detection != "server_vad":
            return options
        threshold = options.speech_threshold if self.threshold is None else self.threshold
        return replace(options, speech_threshold=threshold, end_pause_s=self.silence_ms / 1000)

    def described(self, identifier: str, model: str) -> Json:
        options = self.options
        detection: Json | None = {"type": self.detection} if self.detection else None
        if detection and self.detection == "server_vad":
            detection |= {"threshold": options.speech_threshold, "silence_duration_ms": self.silence_ms}
        audio = {
            "format": {"type": PCM, "rate": PCM_RATE} if self.format == PCM else {"type": self.format},
            "transcription": {"model": model, "language": options.language, "keywords": self.keywords},
            "turn_detection": detection,
            "noise_reduction": None,
        }
        return {
            "type": "transcription",
            "object": "realtime.transcription_session",
            "id": identifier,
            "audio": {"input": audio},
            "include": [LOGPROBS] if self.logprobs else None,
        }

    def decoder(self) -> Callable[[bytes, bool], Floats]:
        """From bytes, and whether they are the last of a turn, to samples at the model's rate."""
        if self.format == PCM:
            return PcmDecoder(PCM_RATE)
        table, decode = _g711_table(G711_CODECS[self.format]), PcmDecoder(G711_RATE)
        return lambda data, last: decode(table[np.frombuffer(data, np.uint8)].tobytes(), last)


@cache
def _g711_table(codec: str) -> np.ndarray:
    """The 16-bit sample that each byte stands for."""
    import av

    context: Any = av.CodecContext.create(codec, "r")
    context.sample_rate, context.layout = G711_RATE, "mono"
    (frame,) = context.decode(av.Packet(bytes(range(256))))
    return np.array(frame.to_ndarray()[0], "<i2")


def _format(fields: Json) -> str:
    kind: str = fields.get("type", PCM)
    if kind not in [PCM, *G711_CODECS] or (kind == PCM and fields.get("rate", PCM_RATE) != PCM_RATE):
        raise UserError(f"the format must be {PCM} at {PCM_RATE} Hz, {' or '.join(G711_CODECS)}")
    return kind


def _detection(fields: TurnDetection | None) -> Json:
    if fields is None:
        return {"detection": None}
    changes: Json = {"detection": fields.get("type", "server_vad")}
    # Any value that OpenAI takes is moved into the range that works here, and session.updated shows the result.
    if (threshold := fields.get("threshold")) is not None:
        changes["threshold"] = min(max(threshold, 0.05), 0.95)
    if (silence_ms := fields.get("silence_duration_ms")) is not None:
        changes["silence_ms"] = max(round(silence_ms), 200)
    return changes
