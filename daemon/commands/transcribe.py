"""`transcribe`: whole files to text, JSON lines or subtitles."""

import argparse
import math
import mimetypes
import os
import signal
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from parakeet_live.daemon import load
from parakeet_live.daemon.audio import Channel, Track, duration_s
from parakeet_live.daemon.commands.shared import add_recognition_arguments, add_style_argument, configured
from parakeet_live.daemon.printable import one_line
from parakeet_live.daemon.storage.text_files import check_output
from parakeet_live.daemon.terminal.progress import Bar, complain
from parakeet_live.daemon.transcripts import FORMATS, Recording, Transcript, as_json, as_timed_text, transcribe_each
from parakeet_live.daemon.transcripts.folders import STDIN, Input, expand
from parakeet_live.daemon.transcripts.formats import format_for
from parakeet_live.daemon.transcripts.outputs import FolderOutput, Output
from parakeet_live.models.errors import UserError
from parakeet_live.streaming.policy import POLICY

DRAFT_EVERY_S = 10
DRAFT_SHARE = 0.02  # of the time, at most: the draft of a very long recording is saved less often


def add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    parser.add_argument("audio", nargs="+", metavar="FILE", help="audio, video or a folder; - is standard input")
    parser.add_argument("-f", "--format", choices=FORMATS, help="default: the extension of --output, or txt")
    parser.add_argument("--times", action="store_true", help="in txt, a line for each sentence, after its time")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("-o", "--output", type=Path, metavar="FILE", help="write here in place of standard output")
    where.add_argument("--output-dir", type=Path, metavar="DIR", help="write one file for each, named after it")
    parser.add_argument("--overwrite", action="store_true", help="in a folder, also transcribe what is done already")
    parser.add_argument("--track", type=_track, metavar="N", help="this audio track, from 1, or a language such as de")
    parser.add_argument(
        "--channel", type=_channel, metavar="N", help="only this one, from 1, or mix (default: different voices apart)"
    )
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
    config = configured(arguments)
    kind = format_for(arguments.output, arguments.format)
    _check_inputs(arguments.audio)
    if arguments.latency:
        complain("--latency is for live text, and has no effect on files")
    if not (work := _work(arguments, kind)):
        return 0
    names = [name for name, _ in work]
    batch = len(names) > 2 or (_total_s(names) or math.inf) > POLICY.longest_segment_s
    recognizer = load(config.model, config.engine, batch=batch)
    recognizer.check(config.recognition)
    writer = Writer(work, kind, shared=len(names) > 1 and not arguments.output_dir, times=arguments.times)
    with _keeping(writer), Bar("Transcribing", lambda: _total_s(names)) as bar:
        recordings = (_recording(name, arguments, config.recognition.language) for name in names)
        settings = config.recognition, config.style or "written", config.text
        for result in transcribe_each(recognizer, recordings, *settings, on_read=bar.add, on_words=writer.follow):
            with bar.hidden():
                writer.write(*result)
    return writer.status


class Writer:
    """Takes the recordings' transcripts in order. `shared` says that several go to one place."""

    def __init__(self, work: list[tuple[str, Output]], kind: str, shared: bool, times: bool) -> None:
        self.status = 0
        self._work, self._kind, self._shared, self._times = deque(work), kind, shared, times and kind == "txt"
        self._draft_due = time.monotonic() + DRAFT_EVERY_S
        self._so_far: Callable[[], Transcript] | None = None

    def follow(self, so_far: Callable[[], Transcript]) -> None:
        self._so_far, (_, output) = so_far, self._work[0]
        if output.target and (began := time.monotonic()) >= self._draft_due:
            output.save_draft(self._unfinished(so_far()))
            self._draft_due = began + max(DRAFT_EVERY_S, (time.monotonic() - began) / DRAFT_SHARE)

    def write(self, transcript: Transcript, failure: str | None) -> None:
        name, output = self._work[0]
        self._warn(transcript)
        if failure:
            self.status = 1
            complain(_explain(name, failure, transcript))
        elif not transcript.text and not transcript.warnings:
            complain(f"no speech was found in {name}")
        listed = self._shared and self._kind == "jsonl"  # lines still match the files
        self._so_far = None
        if transcript.text or not failure or listed:
            output.add(self._render(transcript, failure if listed else None), bool(transcript.text))
        if not self._shared or len(self._work) == 1:
            (output.finish_damaged if failure else output.finish)()
        self._work.popleft()

    def break_off(self) -> None:
        if self._work:
            name, output = self._work[0]
            self._warn(transcript := self._so_far() if self._so_far else Transcript("", ()))
            if transcript.words:
                complain(_explain(name, "stopped before the end", transcript))
            output.break_off(self._unfinished(transcript))

    def _warn(self, transcript: Transcript) -> None:
        for warning in transcript.warnings:
            complain(f"{self._work[0][0]}: {warning}")

    def _unfinished(self, transcript: Transcript) -> str:
        return self._render(transcript, "stopped before the end") if transcript.text else ""

    def _render(self, transcript: Transcript, error: str | None) -> str:
        name = self._work[0][0]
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


def _work(arguments: argparse.Namespace, kind: str) -> list[tuple[str, Output]]:
    """Each recording that is still to be done, and where it goes. Whatever would lose work later is refused now."""
    inputs = expand(arguments.audio)
    if arguments.output_dir:
        work = _unfinished_in(arguments.output_dir, inputs, kind, arguments.overwrite)
    elif kind in ("srt", "vtt") and len(inputs) > 1:
        raise UserError("subtitles need a file for each recording; add --output-dir DIR")
    else:
        output = Output(arguments.output)
        work = [(each.name, output) for each in inputs]
    recordings = {Path(each.name).resolve() for each in inputs}
    for target in {output.target for _, output in work if output.target}:
        if target.resolve() in recordings or (mimetypes.guess_type(target)[0] or "").startswith(("audio/", "video/")):
            raise UserError(f"{target} is the name of a recording; write the transcript somewhere else")
        check_output(target)
        if target.is_dir():
            raise UserError(f"{target} is a folder; use --output-dir for that")
        if not os.access(target if target.exists() else target.parent, os.W_OK):
            raise UserError(f"cannot write {target}: its folder is missing, or it is read-only")
    return work


def _unfinished_in(folder: Path, inputs: list[Input], kind: str, overwrite: bool) -> list[tuple[str, Output]]:
    owners: dict[str, str] = {}
    for name, stem, _ in inputs:
        if (other := owners.setdefault(stem.casefold(), name)) != name:
            raise UserError(one_line(f"{other} and {name} would both be written to {stem}.{kind}"))
    work: list[tuple[str, Output]] = []
    for name, stem, found in inputs:
        if other_draft := owners.get(f"{stem}.partial".casefold()):
            raise UserError(one_line(f"the transcript of {other_draft} would be taken for a draft of {name}"))
        target, resumed = folder / f"{stem}.{kind}", found and not overwrite
        output = FolderOutput(target, keep_earlier=resumed)
        if not (resumed and output.is_done(Path(name))):
            target.parent.mkdir(parents=True, exist_ok=True)
            work.append((name, output))
    if done := len(inputs) - len(work):
        complain(f"skipped {done} of {len(inputs)} recordings, which are done; --overwrite does them again")
    return work


def _total_s(names: list[str]) -> float | None:
    if any(name == STDIN or Path(name).is_fifo() for name in names):
        return None
    return sum(duration_s(name) or 0 for name in names) or None


def _recording(name: str, arguments: argparse.Namespace, language: str | None) -> Recording:
    return Recording(Track(sys.stdin.buffer if name == STDIN else name, arguments.track, language), arguments.channel)


def _channel(text: str) -> Channel:
    if text != "mix" and not text.isdecimal():
        raise argparse.ArgumentTypeError("give a number from 1, or mix")
    return "mix" if text == "mix" else int(text)


def _track(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


def _explain(name: str, failure: str, transcript: Transcript) -> str:
    message = failure if name in failure else f"{'standard input' if name == STDIN else name}: {failure}"
    return f"{message}; its last word is at {transcript.words[-1].end:.0f} s" if transcript.words else message
