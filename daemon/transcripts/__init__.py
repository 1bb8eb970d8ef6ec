"""Whole recordings as people read them: sentences, subtitle cues and the file formats."""

from parakeet_live.daemon.transcripts.cues import cues
from parakeet_live.daemon.transcripts.formats import FORMATS, Pieces, as_json, as_srt, as_text, as_timed_text, as_vtt
from parakeet_live.daemon.transcripts.recordings import Recording, transcribe, transcribe_each
from parakeet_live.daemon.transcripts.transcript import Transcript

__all__ = [
    "FORMATS",
    "Pieces",
    "Recording",
    "Transcript",
    "as_json",
    "as_srt",
    "as_text",
    "as_timed_text",
    "as_vtt",
    "cues",
    "transcribe",
    "transcribe_each",
]
