"""Runs recordings through a recogniser, so that one that cannot be read costs only itself."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import BinaryIO

import numpy as np

from parakeet_live.daemon.audio import Channel, Track, Voice, n_samples, read_voices
from parakeet_live.daemon.inference.backend import ModelInfo
from parakeet_live.daemon.transcripts.transcript import Transcript
from parakeet_live.daemon.transcripts.voices import of_voices
from parakeet_live.models.errors import UserError
from parakeet_live.models.spec import RATE, Floats
from parakeet_live.streaming.events import Event
from parakeet_live.streaming.offline.files import Source
from parakeet_live.streaming.options import Options
from parakeet_live.streaming.recognizer import Recognizer
from parakeet_live.streaming.text import Style, TextRules
from parakeet_live.streaming.text.formatter import Formatter
from parakeet_live.streaming.text.phrases import listening_for


@dataclass
class Recording:
    """A track whose voices are read apart. Nothing is opened until its turn comes."""

    track: Track
    channel: Channel = None
    warnings: list[str] = field(default_factory=list)  # from decoding it

    def voices(self) -> list[Voice]:
        return read_voices(self.track, self.channel, self.warnings.append)


@dataclass
class _Reading:
    """What has come of one recording so far."""

    labels: list[str]
    warnings: list[str]
    failure: str | None = None
    written: list[list[Event]] = field(default_factory=lambda: [[]])  # for each voice that has been begun

    def transcript(self) -> Transcript:
        whole = of_voices(dict(zip(self.labels, map(Transcript.of, self.written), strict=False)))
        return replace(whole, warnings=(*whole.warnings, *self.warnings))


def transcribe(
    recognizer: Recognizer,
    audio: Path | str | BinaryIO,
    options: Options | None = None,
    style: Style = "written",
    rules: TextRules | None = None,
    *,
    track: int | str | None = None,
    channel: Channel = None,
) -> Transcript:
    """One audio or video file, of any length. Raises UserError if it cannot be read."""
    options = options or Options()
    recording = Recording(Track(audio, track, options.language), channel)
    ((transcript, failure),) = transcribe_each(recognizer, [recording], options, style, rules or TextRules())
    if failure:
        raise UserError(failure)
    return transcript


def transcribe_each(
    recognizer: Recognizer,
    recordings: Iterable[Recording | Source],
    options: Options,
    style: Style,
    rules: TextRules,
    *,
    live: bool = False,
    on_read: Callable[[float], None] = lambda seconds: None,
    on_events: Callable[[list[Event]], None] = lambda events: None,
    on_words: Callable[[Callable[[], Transcript]], None] = lambda so_far: None,
) -> Iterator[tuple[Transcript, str | None]]:
    """For each recording, in order: the words in as much of it as could be read, and why the rest could not.

    `on_words` is called as words come, with a function that gives the transcript so far of the recording in hand.
    """
    formatter, language = Formatter(rules, style), ModelInfo.of(recognizer).language(options)
    readings = deque[_Reading]()  # audio is read ahead of the model

    def guarded(reading: _Reading, blocks: Source) -> Iterator[Floats | int]:
        try:
            for block in blocks:
                yield block
                on_read(n_samples(block) / RATE / len(reading.labels))
        except (UserError, OSError) as error:
            reading.failure = str(error)

    def sources() -> Iterator[Source]:
        for recording in recordings:
            voices, reading = _open(recording)
            readings.append(reading)
            yield from (guarded(reading, voice.blocks) for voice in voices)

    def write(heard: Iterable[Event]) -> None:
        events = [result for event in heard for result in formatter.process(event, language)]
        readings[0].written[-1].extend(events)
        on_events(events)
        on_words(readings[0].transcript)

    def stream(blocks: Source) -> None:
        write(_stream(recognizer, blocks, listening_for(options, style, rules)))

    for _ in map(stream, sources()) if live else recognizer.transcribe(sources(), options, write):
        reading = readings[0]
        reading.written[-1].extend(formatter.end())
        formatter = Formatter(rules, style)
        if len(reading.written) < len(reading.labels):
            reading.written.append([])
        else:
            yield readings.popleft().transcript(), reading.failure


def _open(recording: Recording | Source) -> tuple[list[Voice], _Reading]:
    if not isinstance(recording, Recording):
        return [Voice("", iter(recording))], _Reading([""], [])
    try:
        voices = recording.voices()
    except (UserError, OSError) as error:
        return [Voice("", iter(()))], _Reading([""], [], str(error))
    return voices, _Reading([voice.label for voice in voices], recording.warnings)


def _stream(recognizer: Recognizer, blocks: Source, options: Options) -> Iterator[Event]:
    job = recognizer.stream(options)
    for block in blocks:
        yield from job.feed(np.empty(0, np.float32), end=True) if isinstance(block, int) else job.feed(block)
    yield from job.feed(np.empty(0, np.float32), end=True)
