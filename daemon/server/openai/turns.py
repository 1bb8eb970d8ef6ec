"""Turns a stream's events into the events of a Realtime transcription session. No I/O."""

import secrets
from dataclasses import dataclass, field

from parakeet_live.daemon.server.openai import replies
from parakeet_live.daemon.server.openai.replies import Json
from parakeet_live.streaming.events import Event, Final, Notice, Partial, SpeechStarted, Token

TRANSCRIPTION = "conversation.item.input_audio_transcription"


def identifier(kind: str) -> str:
    return f"{kind}_{secrets.token_hex(10)}"


def error_event(message: str, code: str, cause: str | None = None) -> Json:
    kind = "server_error" if code == "model_failed" else "invalid_request_error"
    error = {"type": kind, "code": code, "message": message, "param": None, "event_id": cause}
    return {"type": "error", "error": error}


def _failed(notice: Notice) -> Json:
    """A warning, as an item of its own that failed. Many clients would end the session at an `error`."""
    error = {"type": "transcription_error", "code": notice.code, "message": notice.message, "param": None}
    return {"type": f"{TRANSCRIPTION}.failed", "item_id": identifier("item"), "content_index": 0, "error": error}


@dataclass
class Turn:
    start_s: float
    id: str = field(default_factory=lambda: identifier("item"))
    text: str = ""  # all that was sent as deltas
    tokens: list[Token] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    speaking: bool = False  # speech_started was sent, so speech_stopped is owed


class Turns:
    """One turn is open at a time. With `automatic` an utterance is a turn; without, the client says where it ends."""

    def __init__(self) -> None:
        self.automatic = True
        self.logprobs = False
        self.language: str | None = None
        self.previous_id: str | None = None
        self._turn = Turn(0.0)

    def translate(self, event: Event) -> list[Json]:
        turn = self._turn
        match event:
            case SpeechStarted() if self.automatic:
                turn.speaking, turn.start_s = True, event.time
                return [self._buffer("speech_started", audio_start_ms=round(event.time * 1000))]
            case Partial() if event.tokens:
                delta = "".join(token.text for token in event.tokens)
                delta = delta if turn.text else delta.lstrip()
                turn.text += delta
                turn.tokens += event.tokens
                return [self._transcription("delta", delta=delta, **self._scores(event.tokens))]
            case Final() if self.automatic:
                return self.commit(event.end)
            case Notice(code="model_failed"):
                return [error_event(event.message, event.code)]
            case Notice() if self.automatic and not turn.speaking:
                return [_failed(event)]
            case Notice():
                turn.notices.append(event)
        return []

    def commit(self, end_s: float) -> list[Json]:
        turn, end_s = self._turn, max(end_s, self._turn.start_s)

        def item(kind: str, transcript: str | None) -> Json:
            content = [{"type": "input_audio", "transcript": transcript}]
            fields = {"id": turn.id, "object": "realtime.item", "type": "message", "role": "user", "content": content}
            item = {**fields, "status": "completed"}
            return {"type": f"conversation.item.{kind}", "previous_item_id": self.previous_id, "item": item}

        facts = {"languages": replies.languages(self.language), "usage": replies.usage(end_s - turn.start_s)}
        extras = self._scores(tuple(turn.tokens)) | replies.warnings(turn.notices)
        events = [self._buffer("speech_stopped", audio_end_ms=round(end_s * 1000))] if turn.speaking else []
        events += [
            self._buffer("committed", previous_item_id=self.previous_id),
            item("added", None),
            self._transcription("completed", transcript=turn.text, **facts, **extras),
            item("done", turn.text),
            *map(_failed, turn.notices),
        ]
        self.previous_id, self._turn = turn.id, Turn(end_s)
        return events

    def clear(self, now_s: float) -> list[Json]:
        self._turn = Turn(now_s)
        return [{"type": "input_audio_buffer.cleared"}]

    def _buffer(self, kind: str, **fields: object) -> Json:
        return {"type": f"input_audio_buffer.{kind}", "item_id": self._turn.id, **fields}

    def _transcription(self, kind: str, **fields: object) -> Json:
        return {"type": f"{TRANSCRIPTION}.{kind}", "item_id": self._turn.id, "content_index": 0, **fields}

    def _scores(self, tokens: tuple[Token, ...]) -> Json:
        return {"logprobs": replies.logprobs(tokens)} if self.logprobs else {}
