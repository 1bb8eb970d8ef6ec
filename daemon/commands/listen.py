"""`listen`: the daemon's text or events on standard output."""

import argparse
import json
from contextlib import closing

from parakeet_live.daemon.client import Client
from parakeet_live.daemon.commands.audio_flags import add_connect_argument
from parakeet_live.daemon.terminal.plain import PlainCaptions


def add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    parser.add_argument("--json", action="store_true", help="print every event, one JSON object a line")
    add_connect_argument(parser)


def run(arguments: argparse.Namespace) -> int:
    with Client.find(arguments.connect).subscribe() as connection, closing(PlainCaptions()) as plain:
        for message in connection:
            if arguments.json:
                print(json.dumps(message), flush=True)
            else:
                plain.show(message)
    return 0
