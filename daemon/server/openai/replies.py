"""Transcripts in the shapes of OpenAI's replies."""

import math
import zlib
from collections.abc import Collection, Iterable
from typing import Any

from parakeet_live.daemon.transcripts import Transcript
from parakeet_live.streaming.events import Notice, Span, Token

Json = dict[str, Any]


def warnings(notices: Iterable[Notice]) -> Json:
    """A field of our own, which OpenAI's clients keep as an extra. It is left out when there are none."""
    found = [{"code": notice.code, "message": notice.message} for notice in notices]
    return {"warnings": found} if found else {}


def usage(seconds: float) -> Json:
    return {"type": "duration", "seconds": round(seconds, 3)}


def languages(code: str | None) -> list[Json]:
    return [{"code": code}] if code else []


def logprobs(tokens: Iterable[Token]) -> list[Json]:
    return [{"token": token.text, "bytes": list(token.text.encode()), "logprob": _logprob(token)} for token in tokens]


def verbose(transcript: Transcript, seconds: float, language: str | None, granularities: Collection[str]) -> Json:
    reply: Json = {
        "task": "transcribe",
        "language": language or "unknown",
        "duration": round(seconds, 3),
        "text": transcript.text,
        "usage": usage(seconds),
    }
    if "word" in granularities:
        reply["words"] = [{"word": word.text, **_times(word)} for word in transcript.words]
    if "segment" in granularities:
        reply["segments"] = [_segment(index, sentence) for index, sentence in enumerate(transcript.sentences)]
    return reply


def _segment(index: int, sentence: Span) -> Json:
    encoded = sentence.text.encode()
    return {
        "id": index,
        "seek": round(sentence.start * 100),
        **_times(sentence),
        "text": f" {sentence.text}",  # as Whisper writes it, since tools join segments with nothing between
        "tokens": [],  # ids in Whisper's vocabulary, which this model does not have
        "temperature": 0.0,
        "avg_logprob": _logprob(sentence),
        "compression_ratio": round(len(encoded) / len(zlib.compress(encoded)), 3),
        "no_speech_prob": 0.0,  # only what the speech detector passed is transcribed
        **({"speaker": sentence.speaker} if sentence.speaker else {}),
    }


def _times(span: Span) -> Json:
    return {"start": round(float(span.start), 3), "end": round(float(span.end), 3)}


def _logprob(scored: Token | Span) -> float:
    return round(math.log(max(scored.confidence, 1e-9)), 4)
