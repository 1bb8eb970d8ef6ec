"""The command line. Only the chosen command's module is imported, because a hotkey waits for `toggle`."""

import argparse
import os
import sys
from collections.abc import Callable
from importlib import import_module
from io import TextIOWrapper
from typing import NoReturn

from parakeet_live.daemon.printable import one_line
from parakeet_live.models.errors import UserError

# name: (module in commands/, help). A module has add_arguments(parser, name) and run(arguments) -> exit status.
COMMANDS = {
    "captions": ("captions", "live captions from the microphone or --input FILE (the default command)"),
    "serve": ("serve", "run the daemon in the foreground"),
    "start": ("control", "start dictating"),
    "stop": ("control", "stop dictating and keep the words"),
    "toggle": ("control", "start or stop dictating"),
    "cancel": ("control", "stop dictating and drop the draft"),
    "again": ("control", "type the last dictation again, where the focus is"),
    "undo": ("control", "take back the last phrase that was dictated"),
    "status": ("control", "show what the daemon is doing"),
    "last": ("history", "print the last dictation"),
    "history": ("history", "print or clear the history"),
    "learn": ("learn", "teach a name or a term, or list or forget those taught"),
    "fix": ("fix", "correct the last dictation in your editor, and learn from it"),
    "listen": ("listen", "print the daemon's text or events"),
    "bar": ("bar", "print the state at each change, for a status bar such as waybar"),
    "page": ("page", "open the caption page in a browser"),
    "transcribe": ("transcribe", "transcribe audio or video files"),
    "write": ("write", "apply the text rules to typed lines, with no model"),
    "eval": ("evaluate", "word error rate and keystrokes on a manifest"),
    "train": ("train", "adapt a model to the speech in a manifest"),
    "bench": ("bench", "measure speed, latency and memory on this machine"),
    "models": ("models", "list, fetch or remove models"),
    "devices": ("devices", "list microphones"),
    "service": ("service", "manage the background service"),
    "config": ("config", "create, find or check config.toml"),
    "token": ("token", "show or replace the access token"),
    "doctor": ("doctor", "check what works on this machine"),
    "completion": ("completion", "print a shell completion script"),
}
DEFAULT = "captions"


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {one_line(message)} (see {self.prog} --help)\n")


def build_parser(wanted: list[str]) -> Parser:
    """Lists every command, and loads the options of the `wanted` ones."""
    parser = Parser(
        prog="parakeet-live",
        description="Private, on-device, streaming dictation. With no command, shows live captions.",
        epilog=f"`parakeet-live COMMAND --help` lists a command's options. Those of `{DEFAULT}` need no command.",
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, (module_name, summary) in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name in wanted:
            module = import_module(f"parakeet_live.daemon.commands.{module_name}")
            module.add_arguments(command, name)
            command.set_defaults(run=module.run)
    return parser


def main() -> int:
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # services and cron jobs often have an ASCII locale
    words = sys.argv[1:]
    if words[:1] == ["--version"]:
        from importlib.metadata import version

        print("parakeet-live", version("parakeet-live"))
        return 0
    if not words or (words[0].startswith("-") and words[0] not in ("-h", "--help")):
        words.insert(0, DEFAULT)
    parser = build_parser(words[:1])
    if words[0] not in (*COMMANDS, "-h", "--help"):
        parser.error(_no_command(words[0]))
    arguments = parser.parse_args(words)
    return exit_status(lambda: arguments.run(arguments))


def _no_command(word: str) -> str:
    from difflib import get_close_matches

    nearest = ["transcribe FILE"] if os.path.isfile(word) else get_close_matches(word, COMMANDS, 1)  # noqa: PTH113
    return f"there is no command {word!r}" + (f"; did you mean `{nearest[0]}`?" if nearest else "")


def exit_status(command: Callable[[], int]) -> int:
    """Runs a command. A user's mistake becomes one line."""
    try:
        status = command()
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the interpreter complains on exit
        return 0
    except UserError as error:
        print(one_line(f"parakeet-live: {error}"), file=sys.stderr)
        return 1
    except OSError as error:
        parts = filter(None, ("parakeet-live", error.filename, error.strerror or error))
        print(one_line(": ".join(map(str, parts))), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return status
