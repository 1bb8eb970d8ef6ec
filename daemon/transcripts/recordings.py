"""Runs recordings through a recogniser, so that one that cannot be read costs only itself."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from parakeet_live.daemon.audio import read_blocks
from parakeet_live.daemon.transcripts.transcript import Transcript
from parakeet_live.models.errors import UserError
from parakeet_live.models.spec import RATE, Floats
from parakeet_live.streaming.events import Event
from parakeet_live.streaming.options import Options

if TYPE_CHECKING:
    from parakeet_live.streaming.recognizer import Recognizer


def transcribe(recognizer: "Recognizer", audio: Path | str | BinaryIO, options: Options | None = None) -> Transcript:
    """One audio or video file, of any length. Raises UserError if it cannot be read."""
    (finals,) = recognizer.transcribe([read_blocks(audio)], options or Options())
    return Transcript.of(finals)


def transcribe_each(
    recognizer: "Recognizer",
    recordings: Iterable[Iterable[Floats]],
    options: Options,
    *,
    live: bool = False,
    on_read: Callable[[float], None] = lambda seconds: None,
) -> Iterator[tuple[Transcript, str | None]]:
    """For each recording, in order: the words in as much of it as could be read, and why the rest could not."""
    failures: dict[int, str] = {}

    def guarded(index: int, blocks: Iterable[Floats]) -> Iterator[Floats]:
        try:
            for block in blocks:
                yield block
                on_read(len(block) / RATE)
        except (UserError, OSError) as error:
            failures[index] = str(error)

    sources = (guarded(index, blocks) for index, blocks in enumerate(recordings))
    results = (
        (_stream(recognizer, blocks, options) for blocks in sources)
        if live
        else recognizer.transcribe(sources, options)
    )
    for index, events in enumerate(results):
        yield Transcript.of(events), failures.pop(index, None)


def _stream(recognizer: "Recognizer", blocks: Iterable[Floats], options: Options) -> Iterator[Event]:
    job = recognizer.stream(options)
    for block in blocks:
        yield from job.feed(block)
    yield from job.feed(np.empty(0, np.float32), end=True)
