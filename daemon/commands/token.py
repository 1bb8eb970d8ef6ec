"""`token`: show or replace the secret that every request carries."""

import argparse

from parakeet_live.daemon.client import Client, NotRunning
from parakeet_live.daemon.storage import access


def add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    parser.add_argument("--replace", action="store_true", help="make a new one, and disconnect whoever has the old")


def run(arguments: argparse.Namespace) -> int:
    if not arguments.replace:
        print(access.stored_token())
        return 0
    try:
        print(Client.find().replace_token())
    except NotRunning:
        print(access.replace_token())
    return 0
