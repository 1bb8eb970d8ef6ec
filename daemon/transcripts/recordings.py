"""Runs recordings through a recogniser, so that one that cannot be read costs only itself."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np

from parakeet_live.daemon.audio import n_samples, read_track
from parakeet_live.daemon.transcripts.transcript import Transcript
from parakeet_live.models.errors import UserError
from parakeet_live.models.spec import RATE, Floats
from parakeet_live.streaming.events import Event
from parakeet_live.streaming.offline.files import Result, Source
from parakeet_live.streaming.options import Options
from parakeet_live.streaming.recognizer import Recognizer


def transcribe(recognizer: Recognizer, audio: Path | str | BinaryIO, options: Options | None = None) -> Transcript:
    """One audio or video file, of any length. Raises UserError if it cannot be read."""
    warnings: list[str] = []
    (results,) = recognizer.transcribe([read_track(audio, warn=warnings.append)], options or Options())
    transcript = Transcript.of(results)
    return replace(transcript, warnings=(*transcript.warnings, *warnings))


def transcribe_each(
    recognizer: Recognizer,
    recordings: Iterable[Source],
    options: Options,
    *,
    live: bool = False,
    on_read: Callable[[float], None] = lambda seconds: None,
    on_segment: Callable[[list[Result]], None] = lambda results: None,
) -> Iterator[tuple[Transcript, str | None]]:
    """For each recording, in order: the words in as much of it as could be read, and why the rest could not."""
    failures: dict[int, str] = {}

    def guarded(index: int, blocks: Source) -> Iterator[Floats | int]:
        try:
            for block in blocks:
                yield block
                on_read(n_samples(block) / RATE)
        except (UserError, OSError) as error:
            failures[index] = str(error)

    sources = (guarded(index, blocks) for index, blocks in enumerate(recordings))
    streamed = (_stream(recognizer, blocks, options) for blocks in sources)
    results = streamed if live else recognizer.transcribe(sources, options, on_segment)
    for index, events in enumerate(results):
        yield Transcript.of(events), failures.pop(index, None)


def _stream(recognizer: Recognizer, blocks: Source, options: Options) -> Iterator[Event]:
    job = recognizer.stream(options)
    for block in blocks:
        yield from job.feed(np.empty(0, np.float32), end=True) if isinstance(block, int) else job.feed(block)
    yield from job.feed(np.empty(0, np.float32), end=True)
