"""`serve`: the daemon, in the foreground."""

import argparse
import logging
import signal
import sys
from typing import NoReturn

from parakeet_live.daemon.commands.audio_flags import add_audio_arguments, add_connect_argument, leave_after
from parakeet_live.daemon.commands.shared import add_recognition_arguments, add_style_argument, configured
from parakeet_live.daemon.config.live import ConfigFiles
from parakeet_live.daemon.logs import log_to
from parakeet_live.daemon.server.instance import Instance


def add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    parser.add_argument("--port", type=int, metavar="N", help="on 127.0.0.1; 0 picks a free one")
    parser.add_argument("--desktop", action="store_true", help="add the hotkey, typing and sounds, as the service does")
    add_connect_argument(parser, for_model=True)
    add_audio_arguments(parser, "play this file at each start, in place of the microphone")
    add_style_argument(parser, "dictation for the microphone, else written")
    add_recognition_arguments(parser)


def run(arguments: argparse.Namespace) -> NoReturn:
    leave_after(lambda: serve(arguments))


def serve(arguments: argparse.Namespace) -> int:
    log_to(logging.StreamHandler(sys.stderr))
    files = ConfigFiles(lambda: configured(arguments))
    instance = Instance(files.config)

    from parakeet_live.daemon.audio.playback import FileSource
    from parakeet_live.daemon.inference.worker import start_backend

    source = None if arguments.input is None else FileSource(arguments.input, files.config.channel)
    wait_for_backend = start_backend(files.config)

    from parakeet_live.daemon.server.daemon import Daemon, check_certificate, on_signal  # while the model loads

    try:
        on_signal(signal.default_int_handler)
        check_certificate(files.config.remote)
        daemon = Daemon(instance, files, wait_for_backend(), source)
    except KeyboardInterrupt:
        return 0
    if arguments.desktop:
        from parakeet_live.daemon.desktop.session import run_desktop

        run_desktop(daemon)
    else:
        daemon.start()
    daemon.stopped.result()
    return 0
