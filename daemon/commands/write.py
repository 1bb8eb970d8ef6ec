"""`write`: the text rules on typed lines, with no model."""

import argparse
import sys

from parakeet_live.daemon.commands.shared import add_style_argument, configured
from parakeet_live.daemon.printable import printable
from parakeet_live.models.errors import UserError
from parakeet_live.streaming.text.formatter import write


def add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    add_style_argument(parser, "dictation")
    parser.add_argument("--language", metavar="CODE", help="the language of the lines, such as en or German")


def run(arguments: argparse.Namespace) -> int:
    config = configured(arguments)
    for number, data in enumerate(sys.stdin.buffer, 1):
        try:
            line = data.decode("utf-8-sig").strip()
        except UnicodeDecodeError:
            raise UserError(f"line {number} of standard input is not UTF-8 text") from None
        text = write(line, config.text, config.style or "dictation", config.recognition.language)
        print(printable(text), flush=True)
    return 0
