"""`train`: adapts a model to a manifest's speech."""

import argparse
import mimetypes
import os
from dataclasses import replace
from pathlib import Path

from parakeet_live.daemon.commands.shared import configured
from parakeet_live.daemon.training.recipes import ADAPTERS, FULL
from parakeet_live.models.errors import UserError

MAX_EPOCHS = 1000


def add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    parser.add_argument("manifest", type=Path, help="any manifest that eval takes, or a recording with --transcript")
    about = "where the model is written; the same command resumes an unfinished run"
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FOLDER", help=about)
    parser.add_argument("--transcript", type=Path, metavar="FILE", help="the plain text of one long recording")
    parser.add_argument("--dev", type=Path, metavar="MANIFEST", help="the dev set, in place of a tenth held back")
    parser.add_argument("--model", help="the base model: a hub name, a folder or a .nemo file")
    parser.add_argument("--language", metavar="CODE", help="the language that the result will be held to, if any")
    parser.add_argument("--full", action="store_true", help="train every weight, which needs a GPU and hours of speech")
    about = f"passes over the speech ({ADAPTERS.epochs}; with --full at most {FULL.epochs})"
    parser.add_argument("--epochs", type=int, metavar="N", help=about)
    about = f"the peak rate ({ADAPTERS.learning_rate:g}; with --full {FULL.learning_rate:g})"
    parser.add_argument("--learning-rate", type=float, metavar="RATE", help=about)


def run(arguments: argparse.Namespace) -> int:
    given = {name: value for name in ("epochs", "learning_rate") if (value := getattr(arguments, name)) is not None}
    recipe = replace(FULL if arguments.full else ADAPTERS, **given)
    if not 1 <= recipe.epochs <= MAX_EPOCHS:
        raise UserError(f"--epochs must be from 1 to {MAX_EPOCHS}")
    if not 0 < recipe.learning_rate <= 1:
        raise UserError("--learning-rate must be above 0 and at most 1")
    if recipe.rank:  # NumPy's products are then small, and its idle threads would spin beside ONNX Runtime's
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

    from parakeet_live.daemon.evaluation.manifest import read_manifest
    from parakeet_live.daemon.training.examples import read_transcript
    from parakeet_live.daemon.training.run import train

    config, path = configured(arguments), arguments.manifest
    if not arguments.transcript and (mimetypes.guess_type(path)[0] or "").startswith(("audio/", "video/")):
        raise UserError(f"{path} is a recording; give its text with --transcript FILE")
    rows = [read_transcript(path, arguments.transcript)] if arguments.transcript else read_manifest(path)
    train(config, recipe, rows, read_manifest(arguments.dev) if arguments.dev else [], arguments.output)
    return 0
