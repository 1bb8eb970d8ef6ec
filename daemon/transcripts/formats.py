"""A transcript as the text of a file. Each result is whole: it ends with a newline unless it is empty."""

import html
import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from parakeet_live.daemon.printable import one_line
from parakeet_live.daemon.transcripts.cues import MIN_CUE_S, cues
from parakeet_live.daemon.transcripts.transcript import Transcript, join, labelled
from parakeet_live.streaming.events import Span

PARAGRAPH_PAUSE_S = 1.0
SHORT_PARAGRAPH, LONG_PARAGRAPH = 400, 1000  # characters
VTT_HEADER = "WEBVTT\n\n"
SRT_PLAIN = str.maketrans("<>{}", "‹›()")  # SubRip has no escapes, and players take these brackets for styling


def as_text(transcript: Transcript) -> str:
    return transcript.text + "\n"


def as_paragraphs(transcript: Transcript) -> str:
    """A paragraph ends with a turn or a sentence: at a pause once it has some length, or regardless once it is long."""
    if "\n" in transcript.text and not any(word.speaker for word in transcript.words):  # the speaker made their own
        return as_text(transcript)
    paragraphs: list[str] = []
    end, speaker = 0.0, None
    for sentence in transcript.sentences:
        limit = SHORT_PARAGRAPH if sentence.start - end >= PARAGRAPH_PAUSE_S else LONG_PARAGRAPH
        if not paragraphs or sentence.speaker != speaker or len(paragraphs[-1]) >= limit:
            paragraphs.append(labelled(sentence))
        else:
            paragraphs[-1] = join([paragraphs[-1], sentence.text])
        end, speaker = sentence.end, sentence.speaker
    return "\n\n".join(paragraphs) + "\n"


def as_timed_text(transcript: Transcript) -> str:
    """A line for each sentence, after the time at which it starts."""
    return "".join(f"[{_clock(one.start, '.')[:-4]}] {one_line(labelled(one))}\n" for one in transcript.sentences)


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
    return "".join(_srt_cue(cue, number) for number, cue in enumerate(cues(transcript.words), 1))


def as_vtt(transcript: Transcript) -> str:
    return VTT_HEADER + "".join(map(_vtt_cue, cues(transcript.words)))


# name: how to write a transcript, given the name of its audio
FORMATS: dict[str, Callable[[Transcript, str], str]] = {
    "txt": lambda transcript, _: as_paragraphs(transcript),
    "jsonl": as_json,
    "srt": lambda transcript, _: as_srt(transcript),
    "vtt": lambda transcript, _: as_vtt(transcript),
}


def format_for(output: Path | None, asked: str | None) -> str:
    suffix = output.suffix[1:].lower() if output else ""
    return asked or (suffix if suffix in FORMATS else "jsonl" if suffix == "json" else "txt")


class Pieces:
    """A transcript that is written as it grows. After `header` and after each piece, the text is valid in its format.

    Text has a time on each line, and JSON lines have an object for each piece.
    """

    def __init__(self, kind: str, audio: str) -> None:
        self.header = VTT_HEADER if kind == "vtt" else ""
        self._kind, self._audio = kind, audio
        self._count = 0
        self._shown_until: dict[str | None, float] = {}
        self._last_start = 0.0

    def add(self, piece: Transcript) -> str:
        """The text to append. Give pieces of a sentence or more, in the order in which they start."""
        if not piece.words:
            return ""
        if self._kind == "txt":
            return as_timed_text(piece)
        if self._kind == "jsonl":
            return as_json(piece, self._audio)
        return "".join(map(self._cue, cues(piece.words)))

    def _cue(self, cue: Span) -> str:
        """What was written cannot change, so a cue waits for the speaker's last one, and never starts before any."""
        start = self._last_start = max(cue.start, self._last_start, self._shown_until.get(cue.speaker, 0.0))
        cue = replace(cue, start=start, end=max(cue.end, start + MIN_CUE_S))
        self._shown_until[cue.speaker] = cue.end
        self._count += 1
        return _srt_cue(cue, self._count) if self._kind == "srt" else _vtt_cue(cue)


def _srt_cue(cue: Span, number: int) -> str:
    return f"{number}\n{_clock(cue.start, ',')} --> {_clock(cue.end, ',')}\n{labelled(cue).translate(SRT_PLAIN)}\n\n"


def _vtt_cue(cue: Span) -> str:
    voice = f"<v {html.escape(cue.speaker, quote=False)}>" if cue.speaker else ""
    return f"{_clock(cue.start, '.')} --> {_clock(cue.end, '.')}\n{voice}{html.escape(cue.text, quote=False)}\n\n"


def _fields(span: Span) -> dict[str, Any]:
    numbers = {"start": span.start, "end": span.end, "confidence": span.confidence}
    speaker = {"speaker": span.speaker} if span.speaker else {}
    return {"text": span.text} | {key: round(float(value), 3) for key, value in numbers.items()} | speaker


def _clock(seconds: float, point: str) -> str:
    whole, milliseconds = divmod(round(max(seconds, 0) * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{point}{milliseconds:03}"
