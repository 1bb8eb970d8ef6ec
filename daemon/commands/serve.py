"""`serve`: the daemon, in the foreground."""

import argparse
import logging
import sys
from typing import NoReturn

from parakeet_live.daemon.commands.audio_flags import add_audio_arguments, add_connect_argument, leave_after
from parakeet_live.daemon.commands.shared import add_recognition_arguments, configured


def add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    parser.add_argument("--port", type=int, metavar="N", help="on 127.0.0.1; 0 picks a free one")
    parser.add_argument("--desktop", action="store_true", help="add the hotkey, typing and sounds, as the service does")
    add_connect_argument(parser, for_model=True)
    add_audio_arguments(parser, "play this file at each start, in place of the microphone")
    add_recognition_arguments(parser)


def run(arguments: argparse.Namespace) -> NoReturn:
    leave_after(lambda: serve(arguments))


def serve(arguments: argparse.Namespace) -> int:
    from parakeet_live.daemon.config.live import LiveConfig
    from parakeet_live.daemon.logs import log_to
    from parakeet_live.daemon.server.instance import Instance

    log_to(logging.StreamHandler(sys.stderr))
    settings = LiveConfig(lambda: configured(arguments))
    config = settings.current()
    instance = Instance(config)

    from parakeet_live.daemon.inference.launch import file_source, start_worker

    source = file_source(arguments.input, config)
    worker = start_worker(config)

    from parakeet_live.daemon.server.daemon import Daemon  # while the model loads

    daemon = Daemon(instance, settings, worker, source)
    if daemon.start() and arguments.desktop:
        from parakeet_live.daemon.desktop import run_desktop

        try:
            run_desktop(daemon)
        except Exception as error:
            daemon.stop(error)
    daemon.wait()
    return 0
