"""`last` and `history`."""

import argparse
import json
from contextlib import suppress
from dataclasses import asdict

from parakeet_live.daemon.client import Client
from parakeet_live.daemon.config.schema import load_config
from parakeet_live.daemon.printable import printable
from parakeet_live.daemon.storage import history
from parakeet_live.models.errors import UserError


def add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    parser.add_argument("--unaltered", action="store_true", help="print the words as heard, before the text rules")
    if name == "history":
        about = "only dictations that hold all of these, in any case and with or without accents"
        parser.add_argument("words", nargs="*", metavar="WORD", help=about)
        parser.add_argument("-n", "--count", type=int, default=20, metavar="N", help="how many (default: 20; 0: all)")
        choice = parser.add_mutually_exclusive_group()
        choice.add_argument("--json", action="store_true", help="print one JSON object for each dictation")
        choice.add_argument("--clear", action="store_true", help="delete the whole history, with any kept audio")


def run(arguments: argparse.Namespace) -> int:
    if arguments.command == "last":
        print(printable(latest_text(arguments.unaltered)))
    elif arguments.clear and arguments.words:
        raise UserError("--clear deletes the whole history, so it takes no words to search for")
    elif arguments.clear:
        count = history.clear()
        print(f"Deleted {count} dictation{'' if count == 1 else 's'}.")
    elif arguments.count < 0:
        raise UserError("--count may not be negative")
    else:
        if not (entries := history.entries(arguments.count or None, arguments.words)) and arguments.words:
            raise UserError("no dictation in the history has those words")
        for entry in entries:
            time = entry.time.astimezone()
            if arguments.json:
                print(json.dumps(asdict(entry) | {"time": time.isoformat(timespec="seconds")}))
            elif text := _text(entry, arguments.unaltered):
                print(f"{time:%F %H:%M}  " + printable(text).rstrip().replace("\n", "\n" + " " * 18))
    return 0


def latest_text(unaltered: bool = False) -> str:
    if not (text := _latest_text(unaltered)).strip():
        raise UserError("the latest dictation left no text; `parakeet-live history` has any earlier ones")
    return text


def _text(entry: history.Entry, unaltered: bool) -> str:
    return (unaltered and entry.unaltered) or entry.text


def _latest_text(unaltered: bool) -> str:
    with suppress(UserError):  # the daemon has it even when the history is off or the disk is full
        if (latest := Client.find().latest())["dictated"]:
            return latest["unaltered"] if unaltered else latest["text"]
    keep: int = history.DEFAULT_KEEP
    with suppress(UserError):  # a mistake in the config must not keep anyone from their text
        keep = load_config().history.keep
    if not keep:
        raise UserError("the history is turned off, and no running daemon has a dictation")
    if not history.entries(1):
        raise UserError("there is no dictation in the history")
    return _text(entry, unaltered) if (entry := history.latest()) else ""
