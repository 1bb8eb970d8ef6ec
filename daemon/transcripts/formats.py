"""A transcript as the text of a file. Each result is whole: it ends with a newline unless it is empty."""

import html
import json
from collections.abc import Callable
from typing import Any

from parakeet_live.daemon.transcripts.cues import cues
from parakeet_live.daemon.transcripts.transcript import Transcript, join
from parakeet_live.streaming.events import Span

PARAGRAPH_PAUSE_S = 1.0
SHORT_PARAGRAPH, LONG_PARAGRAPH = 400, 1000  # characters


def as_text(transcript: Transcript) -> str:
    return transcript.text + "\n"


def as_paragraphs(transcript: Transcript) -> str:
    """A paragraph ends with a sentence: at a pause once it has some length, or regardless once it is long."""
    if "\n" in transcript.text:  # the speaker made their own
        return as_text(transcript)
    paragraphs, end = [""], 0.0
    for sentence in transcript.sentences:
        paused = sentence.start - end >= PARAGRAPH_PAUSE_S
        if len(paragraphs[-1]) >= (SHORT_PARAGRAPH if paused else LONG_PARAGRAPH):
            paragraphs.append("")
        paragraphs[-1], end = join([paragraphs[-1], sentence.text]), sentence.end
    return "\n\n".join(paragraphs) + "\n"


def as_json(transcript: Transcript, audio: str, error: str | None = None) -> str:
    record = {
        "audio": audio,
        "text": transcript.text,
        "words": [_fields(word) for word in transcript.words],
        "sentences": [_fields(sentence) for sentence in transcript.sentences],
    }
    return json_line(record | ({"error": error} if error else {}))


def json_line(record: dict[str, Any]) -> str:
    """Readable in any alphabet, and valid even if a file's name is not Unicode."""
    return json.dumps(record, ensure_ascii=False).encode(errors="backslashreplace").decode() + "\n"


def as_srt(transcript: Transcript) -> str:
    # SubRip has no escapes, and players take anything in angle brackets or braces for styling.
    plain = str.maketrans("<>{}", "‹›()")
    numbered = enumerate(cues(transcript.words), 1)
    return "".join(f"{number}\n{_timing(cue, ',')}\n{cue.text.translate(plain)}\n\n" for number, cue in numbered)


def as_vtt(transcript: Transcript) -> str:
    body = "".join(f"{_timing(cue, '.')}\n{html.escape(cue.text, quote=False)}\n\n" for cue in cues(transcript.words))
    return f"WEBVTT\n\n{body}"


# name: how to write a transcript, given the name of its audio
FORMATS: dict[str, Callable[[Transcript, str], str]] = {
    "txt": lambda transcript, _: as_paragraphs(transcript),
    "jsonl": as_json,
    "srt": lambda transcript, _: as_srt(transcript),
    "vtt": lambda transcript, _: as_vtt(transcript),
}


def _fields(span: Span) -> dict[str, Any]:
    numbers = {"start": span.start, "end": span.end, "confidence": span.confidence}
    return {"text": span.text} | {key: round(float(value), 3) for key, value in numbers.items()}


def _timing(cue: Span, point: str) -> str:
    def clock(seconds: float) -> str:
        whole, milliseconds = divmod(round(max(seconds, 0) * 1000), 1000)
        return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{point}{milliseconds:03}"

    return f"{clock(cue.start)} --> {clock(cue.end)}"
