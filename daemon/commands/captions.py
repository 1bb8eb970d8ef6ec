"""The default command: live captions, from the running daemon if there is one."""

import argparse
import logging
import os
import signal
import sys
import termios
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Literal, NoReturn, Protocol

from rich.console import Console

from parakeet_live.daemon.client import Client, NotRunning
from parakeet_live.daemon.commands.audio_flags import add_audio_arguments, add_connect_argument, leave_after
from parakeet_live.daemon.commands.shared import add_recognition_arguments, add_style_argument, configured
from parakeet_live.daemon.config.live import ConfigFiles
from parakeet_live.daemon.protocol import Command, Message, Source
from parakeet_live.daemon.terminal.call import LiveCall, PlainCall
from parakeet_live.daemon.terminal.live import LiveCaptions
from parakeet_live.daemon.terminal.plain import PlainCaptions, SavedCaptions
from parakeet_live.daemon.transcripts.formats import FORMATS, format_for
from parakeet_live.daemon.transcripts.growing import GrowingTranscript
from parakeet_live.models.errors import UserError
from parakeet_live.streaming.text import Style

NEED_OWN_MODEL = ("model", "engine")
NEED_OWN_AUDIO = ("input", "device", "channel", "connect")
NEED_OWN_OPTIONS = ("language", "vocabulary_file", "latency", "decoder", "speech_threshold")
SOURCES = {
    "system": "caption what this machine is playing, in place of the microphone",
    "call": "caption both what it is playing and the microphone, and label each",
}

Inbox = SimpleQueue[Message | Exception | Literal["stop", "resize"]]


class Subscription(Protocol):
    def send(self, command: Command, /) -> None: ...
    def __iter__(self) -> Iterator[Message]: ...


def add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    choice = parser.add_mutually_exclusive_group()
    for source, about in SOURCES.items():
        choice.add_argument(f"--{source}", dest="source", action="store_const", const=source, help=about)
    parser.set_defaults(source="microphone")
    parser.add_argument("--output", type=Path, metavar="FILE", help="also add the text to this file, as it comes")
    parser.add_argument("-f", "--format", choices=FORMATS, help="of --output (default: its extension, or txt)")
    about = "in txt, a line for each sentence, after its time, as --system and --call always have"
    parser.add_argument("--times", action="store_true", help=about)
    add_connect_argument(parser, for_model=True)
    add_audio_arguments(parser, "play this file in real time, in place of the microphone")
    add_style_argument(parser, "written")
    add_recognition_arguments(parser)


def run(arguments: argparse.Namespace) -> NoReturn:
    leave_after(lambda: caption(arguments))


def caption(arguments: argparse.Namespace) -> int:
    logging.getLogger("parakeet_live").addHandler(logging.NullHandler())  # the captions show every problem
    if arguments.source == "system" and (flags := given(arguments, ("input", "device", "channel"))):
        raise UserError(f"--{flags[0]} is for the microphone; system_device in config.toml chooses what --system hears")
    if (arguments.format or arguments.times) and not arguments.output:
        raise UserError("--format and --times are for --output, which names a file")
    kind = format_for(arguments.output, arguments.format)
    timed = kind != "txt" or arguments.times or arguments.source != "microphone"
    if timed and arguments.style == "dictation":
        raise UserError("the dictation style takes text back, so it is only for the microphone's plain text")
    with ExitStack() as stack:
        views = [open_output(arguments, kind if timed else None, stack)] if arguments.output else []
        session = open_session(arguments)
        style: Style | None = arguments.style
        if timed and configured(arguments).style == "dictation":
            style = "written"
        inbox = open_inbox(session)
        show, redraw = open_screen(stack, arguments.source == "call")
        for message in follow(session, inbox, redraw, style, arguments.source):
            for view in (*views, show):
                view(message)
    return 0


def open_output(arguments: argparse.Namespace, kind: str | None, stack: ExitStack) -> Callable[[Message], None]:
    """With no `kind` it is plain text."""
    if arguments.input and arguments.output.resolve() == Path(arguments.input).resolve():
        raise UserError("--output names the same file as --input")
    if kind is None:
        return SavedCaptions(arguments.output).show
    transcript = GrowingTranscript(arguments.output, kind, arguments.input or arguments.source)
    stack.callback(transcript.close)
    return transcript.show


def open_inbox(session: Subscription) -> Inbox:
    inbox: Inbox = SimpleQueue()  # the one queue that a signal handler may use
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: inbox.put("stop"))
    signal.signal(signal.SIGWINCH, lambda *_: inbox.put("resize"))
    threading.Thread(target=_forward, args=[session, inbox], daemon=True).start()
    return inbox


def given(arguments: argparse.Namespace, names: tuple[str, ...]) -> list[str]:
    return [name for name in names if getattr(arguments, name) is not None]


def open_session(arguments: argparse.Namespace) -> Subscription:
    own_model = given(arguments, NEED_OWN_MODEL)
    if own_model and arguments.connect:
        raise UserError(f"--{own_model[0]} has no effect with --connect; set it on that daemon")
    daemon = None if own_model or arguments.connect else _running_daemon()
    if daemon and not given(arguments, NEED_OWN_AUDIO + NEED_OWN_OPTIONS):
        return daemon.captions()

    from parakeet_live.daemon.audio.devices import choose, choose_monitor
    from parakeet_live.daemon.audio.playback import FileSource
    from parakeet_live.daemon.inference.remote import RemoteBackend
    from parakeet_live.daemon.inference.worker import start_backend

    files = ConfigFiles(lambda: configured(arguments))
    config = files.config
    source = None if arguments.input is None else FileSource(arguments.input, config.channel)
    if not source and arguments.source != "system":  # before a model is downloaded for nothing
        choose(config.device)
    if arguments.source != "microphone":
        choose_monitor(config.system_device)
    backend = RemoteBackend(daemon) if daemon and not config.connect else start_backend(config, bool(own_model))()

    from parakeet_live.daemon.dictation.standalone import Standalone

    return Standalone(backend, source, files)


def follow(
    session: Subscription, inbox: Inbox, redraw: Callable[[], None], style: Style | None, source: Source
) -> Iterator[Message]:
    """Starts captions, and ends with them. While another client's are running, it shows those."""
    owner = f"captions-{os.getpid()}"
    mine = stopping = False
    failure = None
    while True:
        message = inbox.get()
        if isinstance(message, Exception):
            raise message
        if isinstance(message, str):
            if message == "resize":
                redraw()
            elif stopping or not mine:
                return
            else:
                stopping = True
                session.send({"type": "stop"})
            continue
        if message["type"] == "state":
            if message["state"] == "idle" and mine:
                if failure:
                    raise UserError(failure)
                return
            if message["state"] == "idle":
                session.send({"type": "start", "owner": owner, "style": style, "source": source})
            elif message.get("source") != source:
                raise UserError(f"captions of the {message.get('source')} are running; `parakeet-live stop` ends them")
            mine = message["owner"] == owner
        elif message["type"] == "error" and mine and message["code"] in ("microphone_failed", "dictation_failed"):
            failure = message["message"]  # the last words may still follow
            continue
        yield message


def open_screen(stack: ExitStack, call: bool) -> tuple[Callable[[Message], None], Callable[[], None]]:
    """The functions that show a message and that redraw. `stack` puts the terminal back as it was."""
    if not sys.stdout.isatty() or os.environ.get("TERM") == "dumb":
        stack.callback((plain := PlainCall() if call else PlainCaptions()).close)
        return plain.show, lambda: None

    modes = termios.tcgetattr(sys.stdout)
    stack.callback(termios.tcsetattr, sys.stdout, termios.TCSANOW, modes)
    termios.tcsetattr(sys.stdout, termios.TCSANOW, [*modes[:3], modes[3] & ~termios.ECHO, *modes[4:]])
    for name in ("COLUMNS", "LINES"):  # rich would trust them, though they do not follow a resize
        os.environ.pop(name, None)
    console = Console(highlight=False)
    console.show_cursor(False)
    stack.callback(console.show_cursor, True)
    captions = LiveCall(console) if call else LiveCaptions(console)
    stack.callback(captions.close)
    return captions.show, captions.draw


def _running_daemon() -> Client | None:
    with suppress(NotRunning):
        (client := Client.find()).status()
        return client
    return None


def _forward(session: Subscription, inbox: Inbox) -> None:
    try:
        for message in session:
            inbox.put(message)
    except Exception as error:
        inbox.put(error)
