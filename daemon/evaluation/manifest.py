"""The clips that a manifest lists, and their audio."""

import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from parakeet_live.daemon.audio import read_blocks
from parakeet_live.daemon.evaluation.rows import read_rows
from parakeet_live.daemon.printable import one_line
from parakeet_live.daemon.storage.text_files import read_text
from parakeet_live.models.errors import UserError
from parakeet_live.models.spec import RATE, Floats

MAX_MANIFEST_BYTES = 256 * 2**20


@dataclass(frozen=True)
class Clip:
    name: str  # as the manifest has it
    audio: Path
    text: str
    speaker: str = ""
    language: str = ""
    span_s: tuple[float, float] | None = None  # a part of the file; its end may be infinite
    written: str = ""  # the text as it should be sent, where the manifest gives it


def read_manifest(path: Path) -> list[Clip]:
    """Refuses the whole manifest for one bad row, because a rate over some of the clips would mislead."""
    text = read_text(path, MAX_MANIFEST_BYTES)
    try:
        clips = [_clip(place, fields, path.parent) for place, fields in read_rows(text)]
    except UserError as error:
        raise UserError(one_line(f"{path}: {error}")) from None
    if not clips:
        raise UserError(f"{path} lists no clips")
    return clips


def _clip(place: str, fields: dict[str, object], folder: Path) -> Clip:
    audio, text = fields.get("audio"), fields.get("text")
    if not isinstance(audio, str) or not audio.strip():
        raise UserError(f"{place} names no audio file")
    if type(text) not in (str, int, float):
        raise UserError(f"{place} has no text (for a clip with no speech, give an empty one)")
    name, span = audio.strip(), None
    file = _find(name, folder)
    if file is None:
        raise UserError(f"{place}: there is no file {name:.200}")
    if "offset" in fields:  # a duration alone only describes the file
        start, length = (_seconds(place, field, fields.get(field)) for field in ("offset", "duration"))
        span = start, start + (length or math.inf)
        name = f"{name} at {start:g} s" if start else name
    speaker, language, written = (_label(fields.get(field)) for field in ("speaker", "language", "written"))
    return Clip(name, file, str(text).strip(), speaker, language, span, written)


def _find(name: str, folder: Path) -> Path | None:
    """Beside the manifest, in Common Voice's clips folder, or from the working folder; perhaps as Windows writes it."""
    spellings = (os.path.expanduser(name), name.replace("\\", "/"))  # noqa: PTH111, since Path's may raise
    candidates = (base / spelling for base in (folder, folder / "clips", Path()) for spelling in spellings)
    return next(filter(os.path.isfile, candidates), None)


def _label(value: object) -> str:
    return "" if value is None else str(value).strip()


def _seconds(place: str, field: str, value: object) -> float:
    try:
        seconds = float(_label(value).replace(",", ".") or 0)  # seconds never have thousands separators
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds < 1e9:
        raise UserError(f"{place}: the {field} {value!r:.40} is not a number of seconds")
    return seconds


def recordings(clips: Iterable[Clip]) -> Iterator[Iterable[Floats]]:
    """The audio of each. A long file is decoded once for all of its parts, as long as they come in order."""
    reader: _Reader | None = None
    for clip in clips:
        if clip.span_s is None:
            yield read_blocks(clip.audio)
            continue
        start, end = (round(min(time, 1e10) * RATE) for time in clip.span_s)
        if reader is None or reader.path != clip.audio or start < reader.position:
            reader = _Reader(clip.audio)
        try:
            yield reader.read(start, end)
        except UserError as error:
            reader = None
            yield _failing(error)


class _Reader:
    """Moves forwards through a file, and keeps the last part because the next may overlap it."""

    def __init__(self, path: Path) -> None:
        self.path, self.position = path, 0  # of the first sample that is still held
        self._blocks, self._held = read_blocks(path), np.empty(0, np.float32)

    def read(self, start: int, end: int) -> list[Floats]:
        parts, reached = [self._held[start - self.position :]], self.position + len(self._held)
        while reached < end and (block := next(self._blocks, None)) is not None:
            if reached + len(block) > start:
                parts.append(block[max(start - reached, 0) :])
            reached += len(block)
        if start >= reached:
            raise UserError(f"{self.path} ends before the offset of {start / RATE:g} s")
        self.position, self._held = start, np.concatenate(parts)
        part = self._held[: end - start]
        return [part[index : index + RATE] for index in range(0, len(part), RATE)]


def _failing(error: UserError) -> Iterator[Floats]:
    yield from ()
    raise error
