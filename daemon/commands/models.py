"""`models`: list, fetch and remove."""

import argparse

from parakeet_live.daemon import load
from parakeet_live.daemon.config.schema import load_config
from parakeet_live.models.checkpoints import sources, store

# Shown as suggestions only: nothing about how a model is run depends on its name.
PUBLISHED = {
    "nvidia/parakeet-tdt-0.6b-v3": "25 European languages, with capitals and punctuation",
    "moondream/parakeet-ultra": "the same, trained further by Moondream",
    "nvidia/parakeet-tdt-0.6b-v2": "English, with capitals and punctuation",
    "nvidia/parakeet-tdt_ctc-110m": "English, with capitals and punctuation; small",
    "nvidia/parakeet-ctc-0.6b": "English, lower case",
    "nvidia/parakeet-tdt_ctc-0.6b-ja": "Japanese",
    "nvidia/nemotron-speech-streaming-en-0.6b": "English, trained to stream",
    "nvidia/nemotron-3.5-asr-streaming-0.6b": "multilingual, trained to stream",
    "nvidia/parakeet-unified-en-0.6b": "English, trained both on whole utterances and to stream",
    "nvidia/nemotron-labs-unified-asr-0.6b": "the same in 25 European languages",
}


def add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION")
    actions.add_parser("list", help="the models on this machine, and some that could be (the default)")
    fetch = actions.add_parser("fetch", help="download, update or repair a model, and make it ready to use offline")
    fetch.add_argument("name", nargs="?", metavar="MODEL", help="a hub name or a path (default: the configured one)")
    remove = actions.add_parser("remove", help="delete a download and its conversions; your own files are left alone")
    remove.add_argument("name", metavar="MODEL")


def run(arguments: argparse.Namespace) -> int:
    if arguments.action == "remove":
        print(f"Removed {arguments.name}, which frees {_size(store.remove(arguments.name))}")
    elif arguments.action == "fetch":
        config = load_config()
        source = store.fetch(arguments.name or config.model)
        load(source.name, config.engine)
        print(f"{source.name} is ready")
    else:
        _list(load_config().model)
    return 0


def _list(configured: str) -> None:
    stored = store.stored_models()
    suggestions = {name: summary for name, summary in PUBLISHED.items() if name not in {model.name for model in stored}}
    width = max(map(len, [*suggestions, *(model.name for model in stored)]))
    print("On this machine:" if stored else "No model has been downloaded yet.")
    for model in stored:
        sizes = {"downloaded": model.downloaded_bytes, "converted": model.converted_bytes}
        facts = [f"{_size(size)} {kind}" for kind, size in sizes.items() if size]
        facts += ["incomplete"] * (not model.whole) + ["in use"] * (model.name == sources.canonical_name(configured))
        print(f"  {model.name:{width}}  {', '.join(facts)}")
    if suggestions:
        print("\nTo get another, such as one of these, run `parakeet-live models fetch MODEL`:")
    for name, summary in suggestions.items():
        print(f"  {name:{width}}  {summary}")


def _size(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB" if size >= 1e7 else f"{size / 1e6:.1f} MB"
