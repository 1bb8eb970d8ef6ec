"""Runs recordings through a recogniser, so that one that cannot be read costs only itself."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np

from parakeet_live.daemon.audio import n_samples, read_track
from parakeet_live.daemon.inference.backend import ModelInfo
from parakeet_live.daemon.transcripts.transcript import Transcript
from parakeet_live.models.errors import UserError
from parakeet_live.models.spec import RATE, Floats
from parakeet_live.streaming.events import Event
from parakeet_live.streaming.offline.files import Source
from parakeet_live.streaming.options import Options
from parakeet_live.streaming.recognizer import Recognizer
from parakeet_live.streaming.text import Style, TextRules
from parakeet_live.streaming.text.formatter import Formatter
from parakeet_live.streaming.text.phrases import listening_for


def transcribe(
    recognizer: Recognizer,
    audio: Path | str | BinaryIO,
    options: Options | None = None,
    style: Style = "written",
    rules: TextRules | None = None,
) -> Transcript:
    """One audio or video file, of any length. Raises UserError if it cannot be read."""
    warnings: list[str] = []
    blocks = read_track(audio, warn=warnings.append)
    ((transcript, failure),) = transcribe_each(recognizer, [blocks], options or Options(), style, rules or TextRules())
    if failure:
        raise UserError(failure)
    return replace(transcript, warnings=(*transcript.warnings, *warnings))


def transcribe_each(
    recognizer: Recognizer,
    recordings: Iterable[Source],
    options: Options,
    style: Style,
    rules: TextRules,
    *,
    live: bool = False,
    on_read: Callable[[float], None] = lambda seconds: None,
    on_events: Callable[[list[Event]], None] = lambda events: None,
) -> Iterator[tuple[Transcript, str | None]]:
    """For each recording, in order: the words in as much of it as could be read, and why the rest could not."""
    formatter, language = Formatter(rules, style), ModelInfo.of(recognizer).language(options)
    written: list[Event] = []
    failures: dict[int, str] = {}

    def guarded(index: int, blocks: Source) -> Iterator[Floats | int]:
        try:
            for block in blocks:
                yield block
                on_read(n_samples(block) / RATE)
        except (UserError, OSError) as error:
            failures[index] = str(error)

    def write(heard: Iterable[Event]) -> None:
        events = [result for event in heard for result in formatter.process(event, language)]
        written.extend(events)
        on_events(events)

    def stream(blocks: Source) -> None:
        write(_stream(recognizer, blocks, listening_for(options, style, rules)))

    sources = (guarded(index, blocks) for index, blocks in enumerate(recordings))
    for index, _ in enumerate(map(stream, sources) if live else recognizer.transcribe(sources, options, write)):
        yield Transcript.of(written + formatter.end()), failures.pop(index, None)
        formatter, written = Formatter(rules, style), []


def _stream(recognizer: Recognizer, blocks: Source, options: Options) -> Iterator[Event]:
    job = recognizer.stream(options)
    for block in blocks:
        yield from job.feed(np.empty(0, np.float32), end=True) if isinstance(block, int) else job.feed(block)
    yield from job.feed(np.empty(0, np.float32), end=True)
