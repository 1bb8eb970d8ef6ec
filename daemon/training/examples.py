"""From a manifest's rows to the clips and tokens that are trained on, and the share of them that is held back."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import starmap
from pathlib import Path
from unicodedata import normalize

from parakeet_live.daemon.evaluation.manifest import MAX_MANIFEST_BYTES, Clip, recordings
from parakeet_live.daemon.storage.text_files import read_text
from parakeet_live.daemon.training import labels
from parakeet_live.daemon.training.cutting import Part, cut
from parakeet_live.daemon.training.recipes import MAX_CLIP_S
from parakeet_live.daemon.training.spelling import Speller, UnwritableError
from parakeet_live.daemon.transcripts import transcribe_each
from parakeet_live.models.errors import UserError
from parakeet_live.models.spec import HOP_SAMPLES, RATE, Floats, Spec
from parakeet_live.models.training.lattices import fewest_frames
from parakeet_live.streaming.events import Final, Span
from parakeet_live.streaming.options import Options
from parakeet_live.streaming.recognizer import Recognizer
from parakeet_live.streaming.text import TextRules

MAX_LETTERS_PER_S = 40  # twice as fast as fast talk
DEV_SHARE = 0.1
MAX_DEV_S = 1800
MAX_DEV_SHARE = 0.3  # speakers who have more than this are not held back whole


@dataclass(frozen=True)
class Reading:
    """What the base model made of one row. Times count from the row's start."""

    words: list[Span]
    span: tuple[float, float]  # the row less the silence at its ends, which recognition never hears
    speech: bool
    failure: str | None


@dataclass(frozen=True)
class Example:
    clip: Clip  # the row, or a part of a long one, as `eval` would score it
    span_s: tuple[float, float]  # what is trained on, in the file
    tokens: list[int]

    @property
    def seconds(self) -> float:
        return self.span_s[1] - self.span_s[0]


def read_transcript(audio: Path, transcript: Path) -> Clip:
    if not audio.is_file():
        raise UserError(f"there is no file {audio}")
    if not (text := read_text(transcript, MAX_MANIFEST_BYTES)).strip():
        raise UserError(f"{transcript} is empty")
    return Clip(str(audio), audio, text)


def read_rows(
    recognizer: Recognizer, clips: Sequence[Clip], options: Options, on_read: Callable[[float], None]
) -> Iterator[Reading]:
    lengths, finals = [0.0] * len(clips), list[Final]()

    def measured(index: int, blocks: Iterable[Floats]) -> Iterator[Floats]:
        for block in blocks:
            lengths[index] += len(block) / RATE
            yield block

    results = transcribe_each(
        recognizer,
        starmap(measured, enumerate(recordings(clips))),
        options,
        "spoken",
        TextRules(),
        on_read=on_read,
        on_events=lambda events: finals.extend(event for event in events if isinstance(event, Final)),
    )
    for index, (transcript, failure) in enumerate(results):
        span = (finals[0].start, finals[-1].end) if finals and not transcript.warnings else (0.0, lengths[index])
        yield Reading(list(transcript.words), span, bool(finals or transcript.warnings), failure)
        finals.clear()


def make_examples(
    spec: Spec, clips: Sequence[Clip], readings: Sequence[Reading], leave_out: Callable[[str, str], None]
) -> list[Example]:
    """`leave_out` is told the name of each row or part that cannot be used, and why."""
    speller, examples = Speller(spec), []
    cases = labels.usual_cases(" ".join(word.text for word in reading.words) for reading in readings)
    for row, reading in zip(clips, readings, strict=True):
        if reading.failure:
            leave_out(row.name, reading.failure)
            continue
        manner = labels.Manner.of(" ".join(labels.spoken_words(row.text)))
        for clip, part in _parts(row, reading):
            try:
                tokens = _tokens(spec, speller, part, manner, cases, clip.language, reading.speech)
            except _UnfitError as error:
                leave_out(clip.name, str(error))
            else:
                examples.append(Example(clip, _in_file(row, part), tokens))
    return examples


def hold_back(examples: Sequence[Example]) -> tuple[list[int], bool]:
    """Which examples make the dev set, and whether they are all of some speakers'. The same rows always split alike."""
    total = sum(example.seconds for example in examples)
    speakers = defaultdict(list)
    for index, example in enumerate(examples):
        speakers[normalize("NFKC", example.clip.speaker).casefold()].append(index)
    texts = defaultdict(list)  # a sentence that was recorded twice stays on one side
    for index, example in enumerate(examples):
        texts[labels.key(example.clip.text)].append(index)
    speakers.pop("", None)
    for groups in (speakers, texts):
        held, seconds = set(), 0.0
        for name in sorted(groups, key=lambda name: hashlib.sha256(ascii(name).encode()).digest()):
            more = sum(examples[index].seconds for index in groups[name])
            if name and seconds < min(DEV_SHARE * total, MAX_DEV_S) and seconds + more <= MAX_DEV_SHARE * total:
                held.update(groups[name])
                seconds += more
        if seconds >= min(DEV_SHARE * total, MAX_DEV_S) / 2:
            break
    return sorted(held), groups is speakers


class _UnfitError(Exception):
    pass


def _parts(row: Clip, reading: Reading) -> Iterator[tuple[Clip, Part]]:
    said, (start, end) = labels.spoken_words(row.text), reading.span
    if end - start <= MAX_CLIP_S or not reading.words:
        yield row, Part(start, end, " ".join(said), " ".join(word.text for word in reading.words), whole=True)
        return
    for part in cut(said, reading.words, reading.span):
        name = f"{row.name}, {part.start:.1f} to {part.end:.1f} s"
        yield replace(row, name=name, text=part.said, span_s=_in_file(row, part)), part


def _in_file(row: Clip, part: Part) -> tuple[float, float]:
    offset, end = row.span_s or (0, math.inf)
    return offset + part.start, min(offset + part.end, end)


def _tokens(
    spec: Spec,
    speller: Speller,
    part: Part,
    manner: labels.Manner,
    cases: Mapping[str, str],
    language: str,
    speech: bool,
) -> list[int]:
    seconds, letters = part.end - part.start, len(labels.key(part.said))
    frames = spec.frames_in(int(seconds * RATE) // HOP_SAMPLES - 1)
    if letters and not speech:
        raise _UnfitError("it has a text, but no speech was heard")
    if not part.whole:
        raise _UnfitError(f"the transcript and the audio part ways: {part.said!r:.80} against {part.heard!r:.80}")
    if seconds > MAX_CLIP_S:
        raise _UnfitError(f"it lasts {seconds:.0f} s, and too few words were recognised to cut it to {MAX_CLIP_S} s")
    if frames < 2:
        raise _UnfitError("it is too short")
    if part.heard and not labels.could_be(part.said, part.heard, language):
        raise _UnfitError(f"its text, {part.said!r:.80}, is nothing like what was heard, {part.heard!r:.80}")
    try:
        tokens = speller.tokens(labels.restyled(part.said, manner, part.heard, cases, language))
    except UnwritableError as error:
        raise _UnfitError(f"the model has no token for {error.args[0]!r}; write the text as it was spoken") from None
    if letters > MAX_LETTERS_PER_S * seconds or fewest_frames(spec, tokens) > frames:
        raise _UnfitError(f"its text is too long for {seconds:.1f} s of speech")
    return tokens
