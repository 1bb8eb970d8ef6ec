"""`transcribe`: whole files to text, JSON lines or subtitles."""

import argparse
import math
import mimetypes
import os
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from parakeet_live.daemon import load
from parakeet_live.daemon.audio import duration_s, read_track
from parakeet_live.daemon.commands.shared import add_recognition_arguments, add_style_argument, configured
from parakeet_live.daemon.printable import one_line
from parakeet_live.daemon.storage.text_files import check_output
from parakeet_live.daemon.terminal.progress import Bar, complain
from parakeet_live.daemon.transcripts import FORMATS, Transcript, as_json, as_timed_text, transcribe_each
from parakeet_live.daemon.transcripts.outputs import Output
from parakeet_live.models.errors import UserError
from parakeet_live.models.spec import Floats
from parakeet_live.streaming.events import Event
from parakeet_live.streaming.policy import POLICY

STDIN = "-"
DRAFT_EVERY_S = 10


def add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    parser.add_argument("audio", nargs="+", metavar="FILE", help="audio or video; - is standard input")
    parser.add_argument("-f", "--format", choices=FORMATS, help="default: the extension of --output, or txt")
    parser.add_argument("--times", action="store_true", help="in txt, a line for each sentence, after its time")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("-o", "--output", type=Path, metavar="FILE", help="write here in place of standard output")
    where.add_argument("--output-dir", type=Path, metavar="DIR", help="write one file for each, named after it")
    parser.add_argument("--channel", type=int, metavar="N", help="only this channel, from 1 (default: all, mixed)")
    add_style_argument(parser, "written")
    add_recognition_arguments(parser, live=False)
    add_search_arguments(parser)


def add_search_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("beam search")
    group.add_argument("--beam", type=int, metavar="N", help="hypotheses to keep; 1 is greedy and 5 is usual")
    group.add_argument("--length-penalty", type=float, metavar="X", help="scores are divided by length to this power")
    group.add_argument("--patience", type=float, metavar="X", help="stop when beam times X hypotheses have ended")
    group.add_argument("--duration-reward", type=float, metavar="W", help="TDT: the weight of durations against tokens")


def run(arguments: argparse.Namespace) -> int:
    config, names = configured(arguments), arguments.audio
    suffix = arguments.output.suffix[1:].lower() if arguments.output else ""
    kind = arguments.format or (suffix if suffix in FORMATS else "jsonl" if suffix == "json" else "txt")
    _check_inputs(names)
    if arguments.latency:
        complain("--latency is for live text, and has no effect on files")
    targets = _targets(arguments, kind)
    batch = len(names) > 2 or (_total_s(names) or math.inf) > POLICY.longest_segment_s
    recognizer = load(config.model, config.engine, batch=batch)
    recognizer.check(config.recognition)
    writer = Writer(names, targets, kind, shared=len(names) > 1 and not arguments.output_dir, times=arguments.times)
    with _keeping(writer), Bar("Transcribing", lambda: _total_s(names)) as bar:
        recordings = (_blocks(name, arguments.channel, writer.warnings[at].append) for at, name in enumerate(names))
        settings = config.recognition, config.style or "written", config.text
        for result in transcribe_each(recognizer, recordings, *settings, on_read=bar.add, on_events=writer.extend):
            with bar.hidden():
                writer.write(*result)
    return writer.status


class Writer:
    """Takes the recordings' transcripts in order. `shared` says that several go to one place."""

    def __init__(self, names: list[str], targets: list[Path | None], kind: str, shared: bool, times: bool) -> None:
        self.status = 0
        self.warnings: list[list[str]] = [[] for _ in names]  # from decoding each
        self._names, self._kind, self._shared = names, kind, shared
        self._times = times and kind == "txt"
        outputs = {target: Output(target) for target in targets}
        self._outputs = [outputs[target] for target in targets]
        self._index, self._saved = 0, time.monotonic()
        self._so_far: list[Event] = []

    def extend(self, results: list[Event]) -> None:
        self._so_far += results
        if self._outputs[self._index].target and time.monotonic() - self._saved >= DRAFT_EVERY_S:
            self._outputs[self._index].save_draft(self._unfinished())
            self._saved = time.monotonic()

    def write(self, transcript: Transcript, failure: str | None) -> None:
        name, output = self._names[self._index], self._outputs[self._index]
        self._warn(transcript)
        if failure:
            self.status = 1
            complain(_explain(name, failure, transcript))
        elif not transcript.text and not transcript.warnings:
            complain(f"no speech was found in {name}")
        listed = self._shared and self._kind == "jsonl"  # lines still match the files
        self._so_far = []
        if transcript.text or not failure or listed:
            output.add(self._render(transcript, failure if listed else None), bool(transcript.text))
        if not self._shared or self._index + 1 == len(self._names):
            output.finish()
        self._index += 1

    def break_off(self) -> None:
        if self._index < len(self._names):
            self._warn(transcript := Transcript.of(self._so_far))
            if transcript.words:
                complain(_explain(self._names[self._index], "stopped before the end", transcript))
            self._outputs[self._index].break_off(self._unfinished())

    def _warn(self, transcript: Transcript) -> None:
        for warning in (*transcript.warnings, *self.warnings[self._index]):
            complain(f"{self._names[self._index]}: {warning}")

    def _unfinished(self) -> str:
        transcript = Transcript.of(self._so_far)
        return self._render(transcript, "stopped before the end") if transcript.text else ""

    def _render(self, transcript: Transcript, error: str | None) -> str:
        name = self._names[self._index]
        if self._kind == "jsonl":
            return as_json(transcript, name, error)
        text = as_timed_text(transcript) if self._times else FORMATS[self._kind](transcript, name)
        return (f"==> {one_line(name)} <==\n" if self._shared else "") + text


@contextmanager
def _keeping(writer: Writer) -> Iterator[None]:
    """Whatever ends the run early, the text so far is written."""
    numbers = [number for number in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(number) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        yield
    except BaseException:
        writer.break_off()
        raise
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def _check_inputs(names: list[str]) -> None:
    """Mistakes that need no model to be seen."""
    if names.count(STDIN) > 1:
        raise UserError("standard input can be read only once")
    if STDIN in names and sys.stdin.isatty():
        raise UserError("- reads audio from standard input, which is a terminal; pipe or redirect a file into it")
    if not any(name == STDIN or Path(name).exists() for name in names):
        raise UserError(f"no such file: {one_line(names[0])}")


def _targets(arguments: argparse.Namespace, kind: str) -> list[Path | None]:
    """Where each transcript goes; None is standard output. Whatever would lose work later is refused now."""
    names, output = arguments.audio, arguments.output
    if arguments.output_dir:
        stems = ["stdin" if name == STDIN else Path(name).stem for name in names]
        owners: dict[str, str] = {}
        for name, stem in zip(names, stems, strict=True):
            if (other := owners.setdefault(stem.casefold(), name)) != name:
                raise UserError(one_line(f"{other} and {name} would both be written to {stem}.{kind}"))
        arguments.output_dir.mkdir(parents=True, exist_ok=True)
        targets = [arguments.output_dir / f"{stem}.{kind}" for stem in stems]
    elif kind in ("srt", "vtt") and len(names) > 1:
        raise UserError("subtitles need a file for each recording; add --output-dir DIR")
    else:
        targets = [output] * len(names)
    inputs = {Path(name).resolve() for name in names}
    for target in set(filter(None, targets)):
        if target.resolve() in inputs or (mimetypes.guess_type(target)[0] or "").startswith(("audio/", "video/")):
            raise UserError(f"{target} is the name of a recording; write the transcript somewhere else")
        check_output(target)
        if target.is_dir():
            raise UserError(f"{target} is a folder; use --output-dir for that")
        if not os.access(target if target.exists() else target.parent, os.W_OK):
            raise UserError(f"cannot write {target}: its folder is missing, or it is read-only")
    return targets


def _total_s(names: list[str]) -> float | None:
    if any(name == STDIN or Path(name).is_fifo() for name in names):
        return None
    return sum(duration_s(name) or 0 for name in names) or None


def _blocks(name: str, channel: int | None, warn: Callable[[str], None]) -> Iterator[Floats | int]:
    if name != STDIN:
        yield from read_track(name, channel, warn)
        return
    with tempfile.TemporaryFile() as copy:  # m4a and mp4 keep their index at the end, out of a pipe's reach
        shutil.copyfileobj(sys.stdin.buffer, copy)
        copy.seek(0)
        yield from read_track(copy, channel, warn)


def _explain(name: str, failure: str, transcript: Transcript) -> str:
    message = failure if name in failure else f"{'standard input' if name == STDIN else name}: {failure}"
    return f"{message}; its last word is at {transcript.words[-1].end:.0f} s" if transcript.words else message
