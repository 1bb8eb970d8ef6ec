"""`eval`: corpus word error rate and keystrokes on a manifest."""

import argparse
from dataclasses import replace
from pathlib import Path

from parakeet_live.daemon import load
from parakeet_live.daemon.commands.shared import add_recognition_arguments, add_style_argument, configured
from parakeet_live.daemon.commands.transcribe import add_search_arguments
from parakeet_live.daemon.config.schema import Config
from parakeet_live.daemon.evaluation.manifest import Clip, read_manifest, recordings
from parakeet_live.daemon.evaluation.normalisers import NORMALISERS
from parakeet_live.daemon.evaluation.report import Run, Scored, as_record, as_tables
from parakeet_live.daemon.terminal.progress import Bar, complain, show
from parakeet_live.daemon.transcripts import transcribe_each
from parakeet_live.daemon.transcripts.formats import json_line
from parakeet_live.models.checkpoints import locate
from parakeet_live.models.errors import UserError


def add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    parser.add_argument("manifest", type=Path, help="a NeMo manifest, JSON lines, CSV or TSV of audio and text")
    parser.add_argument("--live", action="store_true", help="score the streaming path, as dictation uses it")
    parser.add_argument("--compare", metavar="MODEL", help="a second model, shown side by side")
    about = "how both sides are cleaned; the default, unicode, is plain extended to every alphabet"
    parser.add_argument("--normaliser", "--normalizer", choices=NORMALISERS, default="unicode", help=about)
    parser.add_argument("--worst", type=int, default=5, metavar="N", help="clips to show with their errors (5)")
    parser.add_argument("--json", action="store_true", help="print every figure and every clip's text as JSON")
    add_style_argument(parser, "spoken")
    add_recognition_arguments(parser)
    add_search_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    config, normalise = configured(arguments), NORMALISERS[arguments.normaliser]
    config = replace(config, style=arguments.style)  # rates are comparable only if the setting does not count
    if arguments.live and (arguments.beam or 1) > 1:
        raise UserError("live text is decoded greedily, so --live cannot be combined with --beam")
    language = config.recognition.language or ""
    clips = [replace(clip, language=clip.language or language) for clip in read_manifest(arguments.manifest)]
    if arguments.normaliser == "plain":
        _check_alphabet(clips)
    models = [config.model, *filter(None, [arguments.compare])]
    for model in models:  # a mistyped second name should not cost the first one's run
        locate(model)
    failures: dict[Clip, str] = {}
    texts = [_hear(replace(config, model=model), clips, arguments.live, failures) for model in models]
    if all(clip in failures for clip in clips):
        raise UserError("no clip could be read")
    runs = []
    for model, heard in zip(models, texts, strict=True):
        pairs = zip(clips, heard, strict=True)
        runs.append(Run(model, [Scored.of(clip, text, normalise) for clip, text in pairs if clip not in failures]))
    if arguments.json:
        settings = {"normaliser": arguments.normaliser, "live": arguments.live, "style": config.style or "spoken"}
        unread = [{"audio": clip.name, "error": failure} for clip, failure in failures.items()]
        show(json_line(settings | {"unreadable": unread, "models": list(map(as_record, runs))}))
    else:
        scored, path = len(runs[0].clips), "streamed" if arguments.live else "whole"
        left_out = f" ({len(clips) - scored} unreadable left out)" if failures else ""
        show(f"Clips: {scored}{left_out}, {path}, with the {arguments.normaliser} normaliser\n")
        show(as_tables(runs, max(arguments.worst, 0)) + "\n")
    return 1 if failures else 0


def _check_alphabet(clips: list[Clip]) -> None:
    for clip in clips:
        letters = [character.isascii() for character in clip.text if character.isalpha()]
        if len(letters) > 2 and not any(letters):
            raise UserError(f"the plain normaliser would erase the text of {clip.name!r}; use --normaliser unicode")


def _hear(config: Config, clips: list[Clip], live: bool, failures: dict[Clip, str]) -> list[str]:
    """One model is in memory at a time."""
    recognizer = load(config.model, config.engine, batch=not live)
    recognizer.check(config.recognition)
    texts = []
    with Bar(Path(config.model).name, lambda: len(clips)) as bar:
        results = transcribe_each(
            recognizer, recordings(clips), config.recognition, config.style or "spoken", config.text, live=live
        )
        for clip, (transcript, failure) in zip(clips, results, strict=True):
            if failure and clip not in failures:
                failures[clip] = failure
                with bar.hidden():
                    complain(failure)
            texts.append(transcript.text)
            bar.add(1)
    return texts
