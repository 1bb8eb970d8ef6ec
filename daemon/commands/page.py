"""`page`: opens the running daemon's caption page."""

import argparse
import html
import webbrowser
from urllib.parse import quote

from parakeet_live.daemon.client import Client
from parakeet_live.daemon.storage import paths
from parakeet_live.models.errors import UserError


def add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    parser.add_argument("--url", action="store_true", help="print the page's address, which holds the token")
    parser.add_argument("--overlay", action="store_true", help="print the address of the transparent variant, for OBS")


def run(arguments: argparse.Namespace) -> int:
    client = Client.find()
    client.status()
    url = f"{client.http_url}/captions?token={quote(client.token)}"
    if arguments.url or arguments.overlay:
        print(url + "&overlay" * arguments.overlay)
        return 0
    # Other users can read a browser's command line, so the token travels in a private file that redirects.
    redirect = paths.state_folder() / "captions.html"
    paths.write_private(redirect, f'<!doctype html><meta http-equiv="refresh" content="0;url={html.escape(url)}">\n')
    if not webbrowser.open(redirect.as_uri()):
        raise UserError("no browser could be opened; `parakeet-live page --url` prints the page's address")
    print("Opened the caption page. If it does not show, `parakeet-live page --url` prints its address.")
    return 0
