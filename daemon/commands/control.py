"""`start`, `stop`, `toggle`, `cancel`, `undo`, `again` and `status`."""

import argparse
import json

from parakeet_live.daemon.client import Client
from parakeet_live.daemon.commands.audio_flags import add_connect_argument
from parakeet_live.daemon.printable import printable


def add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    add_connect_argument(parser)
    if name in ("start", "toggle"):  # the daemon checks the name, so that these need not load the text rules
        parser.add_argument("--style", help="spoken, written or dictation (default: dictation)")
    if name == "status":
        parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(arguments: argparse.Namespace) -> int:
    client = Client.find(arguments.connect)
    if arguments.command != "status":
        wait = arguments.command != "toggle"  # a hotkey is waiting for that one
        client.command(arguments.command, wait, getattr(arguments, "style", None))
        return 0
    status = client.status()
    if arguments.json:
        print(json.dumps(status))
        return 0
    rows = {
        "owner": status["owner"],
        "asleep": status.get("asleep") and 'until you say "wake up"',
        "captions": status.get("captions"),
        "device": status["device"],
        "model": f"{status['model']} ({status['engine']})",
        "address": f"{client.url} (pid {status['pid']})",
        "clients": f"{status['subscribers']} subscribers, {status['streams']} streams, {status['uploads']} uploads",
        "config": status["config_error"],
    }
    print(status["state"], *(f"  {name:8} {printable(str(value))}" for name, value in rows.items() if value), sep="\n")
    return 0
