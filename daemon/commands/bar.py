"""`bar`: a line at each change of state, for a status bar. It holds no dictated words."""

import argparse
import json
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby

from parakeet_live.daemon.client import Client
from parakeet_live.daemon.desktop.indicator.view import TITLES, Follower
from parakeet_live.daemon.storage import paths
from parakeet_live.daemon.system.watch import changes
from parakeet_live.models.errors import UserError

Status = dict[str, str | list[str]]

STOPPED: Status = {"text": "", "alt": "stopped", "tooltip": "The daemon is not running", "class": ["stopped"]}


def add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    parser.add_argument("--json", action="store_true", help="print the objects that waybar's custom modules read")


def run(arguments: argparse.Namespace) -> int:
    lines = (json.dumps(status) if arguments.json else status["text"] and status["tooltip"] for status in _statuses())
    for line, _ in groupby(lines):
        print(line, flush=True)
    return 0


def _statuses() -> Iterator[Status]:
    """A bar starts this once, so it outlives the daemon, and sleeps until another has written its address."""
    for _ in changes(lambda: [paths.address_file()]):
        follower = Follower()
        with suppress(UserError), Client.find().subscribe() as connection:
            for message in connection:
                follower.follow(message, time.monotonic())
                view = follower.view
                text, classes = "" if view.mode == "idle" else TITLES[view.mode], [view.mode, *["alert"] * view.alert]
                yield {"text": text, "alt": view.mode, "tooltip": view.status, "class": classes}
        yield STOPPED
