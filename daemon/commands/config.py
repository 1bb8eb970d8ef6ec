"""`config`: creates the commented file if there is none, says where it is, and checks it."""

import argparse

from parakeet_live.daemon.config.schema import TEMPLATE, load_config, vocabulary_file
from parakeet_live.daemon.printable import one_line
from parakeet_live.daemon.storage import paths
from parakeet_live.daemon.system.programs import edit
from parakeet_live.models.checkpoints import DEFAULT_MODEL
from parakeet_live.models.errors import UserError
from parakeet_live.models.languages import base
from parakeet_live.streaming.search.scripts import SCRIPTS


def add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    parser.add_argument(
        "action",
        nargs="?",
        choices=("path", "edit", "check", "vocabulary"),
        default="path",
        help="path (the default) creates the file and prints where it is; edit opens it in $EDITOR; "
        "check finds mistakes; vocabulary prints the phrases in force",
    )


def run(arguments: argparse.Namespace) -> int:
    path = paths.config_file()
    if arguments.action in ("path", "edit") and not path.exists():
        paths.write_private(path, TEMPLATE.read_text(encoding="utf-8"))
    if arguments.action == "path":
        print(path)
        return 0
    if arguments.action == "edit":
        edit(path)
    config = load_config()
    if arguments.action == "vocabulary":
        for phrase in config.recognition.vocabulary:
            print(one_line(phrase))
    else:
        language = config.recognition.language
        if language and config.model == DEFAULT_MODEL and not config.connect and base(language) not in SCRIPTS:
            raise UserError(f"{path}: {config.model} has no language {language!r}; it has {', '.join(sorted(SCRIPTS))}")
        print(f"{path}: {'no mistakes' if path.exists() else 'not there, so the defaults apply'}")
        print(f"{len(config.text.replacements)} replacements, {len(config.recognition.vocabulary)} vocabulary entries")
        if not vocabulary_file().exists():
            print(f"More vocabulary can go in {vocabulary_file()}")
    return 0
