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

from parakeet_live.daemon.client import Client, NotRunning
from parakeet_live.daemon.commands.audio_flags import add_audio_arguments, add_connect_argument, leave_after
from parakeet_live.daemon.commands.shared import add_recognition_arguments, add_style_argument, configured
from parakeet_live.daemon.config.live import ConfigFiles
from parakeet_live.daemon.protocol import Command, Message
from parakeet_live.daemon.terminal.plain import PlainCaptions, SavedCaptions
from parakeet_live.models.errors import UserError
from parakeet_live.streaming.text import Style

NEED_OWN_MODEL = ("model", "engine")
NEED_OWN_AUDIO = ("input", "device", "channel", "connect")
NEED_OWN_OPTIONS = ("language", "vocabulary_file", "latency", "decoder", "speech_threshold")

Inbox = SimpleQueue[Message | Exception | Literal["stop", "resize"]]


class Subscription(Protocol):
    def send(self, command: Command, /) -> None: ...
    def __iter__(self) -> Iterator[Message]: ...


def add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    parser.add_argument("--output", type=Path, metavar="FILE", help="also add the text to this file, as it comes")
    add_connect_argument(parser, for_model=True)
    add_audio_arguments(parser, "play this file in real time, in place of the microphone")
    add_style_argument(parser, "written")
    add_recognition_arguments(parser)


def run(arguments: argparse.Namespace) -> NoReturn:
    leave_after(lambda: caption(arguments))


def caption(arguments: argparse.Namespace) -> int:
    logging.getLogger("parakeet_live").addHandler(logging.NullHandler())  # the captions show every problem
    if arguments.output and arguments.input and arguments.output.resolve() == Path(arguments.input).resolve():
        raise UserError("--output names the same file as --input")
    views = [SavedCaptions(arguments.output).show] if arguments.output else []
    session = open_session(arguments)
    inbox: Inbox = SimpleQueue()  # the one queue that a signal handler may use
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: inbox.put("stop"))
    signal.signal(signal.SIGWINCH, lambda *_: inbox.put("resize"))
    threading.Thread(target=_forward, args=[session, inbox], daemon=True).start()
    with ExitStack() as stack:
        show, redraw = open_screen(stack)
        for message in follow(session, inbox, redraw, arguments.style):
            for view in (*views, show):
                view(message)
    return 0


def open_session(arguments: argparse.Namespace) -> Subscription:
    def given(names: tuple[str, ...]) -> list[str]:
        return [name for name in names if getattr(arguments, name) is not None]

    own_model = given(NEED_OWN_MODEL)
    if own_model and arguments.connect:
        raise UserError(f"--{own_model[0]} has no effect with --connect; set it on that daemon")
    daemon = None if own_model or arguments.connect else _running_daemon()
    if daemon and not given(NEED_OWN_AUDIO + NEED_OWN_OPTIONS):
        return daemon.subscribe()

    from parakeet_live.daemon.audio.playback import FileSource
    from parakeet_live.daemon.inference.remote import RemoteBackend
    from parakeet_live.daemon.inference.worker import start_backend

    files = ConfigFiles(lambda: configured(arguments))
    config = files.config
    if not (source := None if arguments.input is None else FileSource(arguments.input, config.channel)):
        from parakeet_live.daemon.audio.devices import choose

        choose(config.device)  # before a model is downloaded for nothing
    backend = RemoteBackend(daemon) if daemon and not config.connect else start_backend(config, bool(own_model))()

    from parakeet_live.daemon.dictation.standalone import Standalone

    return Standalone(backend, source, files)


def follow(session: Subscription, inbox: Inbox, redraw: Callable[[], None], style: Style | None) -> Iterator[Message]:
    """Starts a dictation as soon as the microphone is free, and ends with it. Private dictation is never shown."""
    owner = f"captions-{os.getpid()}"
    mine = stopping = public = False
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
                session.send({"type": "start", "owner": owner, "verbatim": True, "style": style})
            mine, public = message["owner"] == owner, message.get("verbatim", False)
        elif message["type"] in ("partial", "final", "erase") and not public:
            continue
        elif message["type"] == "error" and mine and message["code"] in ("microphone_failed", "dictation_failed"):
            failure = message["message"]  # the last words may still follow
            continue
        yield message


def open_screen(stack: ExitStack) -> tuple[Callable[[Message], None], Callable[[], None]]:
    """The functions that show a message and that redraw. `stack` puts the terminal back as it was."""
    if not sys.stdout.isatty() or os.environ.get("TERM") == "dumb":
        stack.callback((plain := PlainCaptions()).close)
        return plain.show, lambda: None

    from rich.console import Console

    from parakeet_live.daemon.terminal.live import LiveCaptions

    modes = termios.tcgetattr(sys.stdout)
    stack.callback(termios.tcsetattr, sys.stdout, termios.TCSANOW, modes)
    termios.tcsetattr(sys.stdout, termios.TCSANOW, [*modes[:3], modes[3] & ~termios.ECHO, *modes[4:]])
    for name in ("COLUMNS", "LINES"):  # rich would trust them, though they do not follow a resize
        os.environ.pop(name, None)
    console = Console(highlight=False)
    console.show_cursor(False)
    stack.callback(console.show_cursor, True)
    captions = LiveCaptions(console)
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
