"""`service`: the daemon in the background, from login, with the hotkey and typing."""

import argparse
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from parakeet_live.daemon import load
from parakeet_live.daemon.client import Client, NotRunning
from parakeet_live.daemon.config.schema import load_config
from parakeet_live.daemon.desktop.portal import files as portal_files
from parakeet_live.daemon.printable import printable
from parakeet_live.daemon.service import ARGUMENTS, Manager, environment, find_manager, logs
from parakeet_live.daemon.service.health import desktop_checks, service_check
from parakeet_live.models.errors import UserError

START_S = 120


def add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    parser.set_defaults(through_open=False)
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    install = actions.add_parser("install", help="fetch the model, start now and at each login; safe to repeat")
    about = "macOS: start with open(1), if the microphone prompt never comes"
    install.add_argument("--through-open", action="store_true", help=about)
    actions.add_parser("uninstall", help="stop it and remove its files; settings, history and models stay")
    actions.add_parser("restart", help="start it again, such as after a change of model")
    actions.add_parser("status", help="say whether it is running, and if not, why")
    tail = actions.add_parser("logs", help="print the end of its log")
    tail.add_argument("-n", "--lines", type=int, default=50, metavar="N", help="how many lines (default: 50)")


def run(arguments: argparse.Namespace) -> int:
    if arguments.action == "logs":
        print(printable("\n".join(logs.tail(max(arguments.lines, 1))) or "The service has logged nothing."))
        return 0
    manager = find_manager(arguments.through_open)
    if arguments.action == "status":
        check = service_check(manager)
        print(printable(check.detail))
        return 0 if check.result == "ok" else 1
    if arguments.action == "uninstall":
        was_installed = manager.file.exists()
        manager.uninstall()
        logs.remove()
        portal_files.remove()
        print("Removed the service; settings, history and models stay." if was_installed else "It is not installed.")
        return 0
    if arguments.action == "install":
        _prepare(manager)
        _start(manager, lambda: manager.install(ARGUMENTS, environment(), logs.files()[1]))
    elif manager.file.exists():
        load_config()  # a daemon that works is not stopped for one that cannot start
        _start(manager, manager.restart)
    else:
        raise UserError("the service is not installed; run `parakeet-live service install`")
    return 0


def _prepare(manager: Manager) -> None:
    """Does here, with progress and errors in sight, what could fail unseen in the background."""
    if any(part.startswith("archive-v") for part in Path(sys.prefix).parts):
        raise UserError("this copy is in uv's cache, which gets pruned; install it with `uv tool install` first")
    config = load_config()
    manager.require_session()
    if not config.connect:
        load(config.model, config.engine).check(config.recognition)


def _start(manager: Manager, start: Callable[[], list[str] | None]) -> None:
    if not manager.active():
        with suppress(NotRunning):
            pid = Client.find().status()["pid"]
            raise UserError(f"a daemon is running outside the service (pid {pid}); stop that first")
    logs.note("starting the service")  # so that an earlier failure is no longer the last word
    for advice in start() or ():
        print(advice)
    deadline = time.monotonic() + START_S
    while (checks := desktop_checks()) is None:
        if cause := logs.start_failure():
            raise UserError(f"the service {logs.CANNOT_START}{cause}")
        if time.monotonic() > deadline:
            raise UserError(f"the service has not answered in {START_S} s; see `parakeet-live service logs`")
        time.sleep(0.2)
    print("The service is running.", *(f"  {check.name}: {check.detail}" for check in checks), sep="\n")
