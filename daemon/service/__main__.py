"""What the service runs: `serve --desktop`, with a bounded log and no restart loop."""

import logging
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from parakeet_live.daemon.cli import build_parser
from parakeet_live.daemon.commands.audio_flags import leave_after
from parakeet_live.daemon.commands.serve import serve
from parakeet_live.daemon.config.learnt import learnt_file
from parakeet_live.daemon.config.schema import stamps, vocabulary_file
from parakeet_live.daemon.desktop.feedback import notify
from parakeet_live.daemon.service import logs
from parakeet_live.daemon.storage import paths
from parakeet_live.daemon.system.watch import changes
from parakeet_live.launchd.bundle import launcher_environment
from parakeet_live.models.errors import UserError

log = logging.getLogger("parakeet_live.service")

SETTLED_S = 30  # a failure after this long is not one of starting, and a new process may cure it


def run() -> int:
    settings, started = _settings(), time.monotonic()
    with suppress(OSError):  # then the manager's own log gets the lines
        logs.capture()
    try:
        return serve(build_parser(["serve"]).parse_args(["serve", "--desktop"]))
    except (UserError, OSError) as error:
        if time.monotonic() - started > SETTLED_S:
            raise
        log.error("%s%s", logs.CANNOT_START, error)
        with suppress(UserError):
            notify(f"{logs.CANNOT_START}{error}. Save config.toml or run `parakeet-live service restart` to try again.")
    # As a new program, which lets go of the lock, the port and the model's memory. On macOS it has to be the bundle's
    # interpreter again, by which `service uninstall` finds a process that is not launchd's.
    os.execvpe(sys.orig_argv[0], [*sys.orig_argv, settings], os.environ | launcher_environment())


def wait_for_change(settings: str) -> int:
    """Starting again now would only fail again."""
    for _ in changes(_files):
        if _settings() != settings:
            break
    return os.EX_TEMPFAIL  # a failure, so that the manager starts the daemon again


def _files() -> list[Path]:
    return [paths.config_file(), vocabulary_file(), learnt_file()]


def _settings() -> str:
    return repr(stamps(_files()))


if __name__ == "__main__":
    leave_after(lambda: wait_for_change(sys.argv[1]) if sys.argv[1:] else run())
