"""`doctor`: what works on this machine, what does not, and what to do about it."""

import argparse
import asyncio
import platform
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import aclosing
from pathlib import Path
from typing import NoReturn

from parakeet_live.daemon import load
from parakeet_live.daemon.audio.capture import SILENT_CAUSES, SILENT_DBFS, Loudness
from parakeet_live.daemon.audio.devices import choose_monitor
from parakeet_live.daemon.audio.microphone import Microphone
from parakeet_live.daemon.client import Client, NotRunning
from parakeet_live.daemon.commands.audio_flags import leave_after
from parakeet_live.daemon.config.schema import Config, load_config
from parakeet_live.daemon.desktop.feedback import player
from parakeet_live.daemon.desktop.interfaces import Check
from parakeet_live.daemon.printable import printable
from parakeet_live.daemon.service import find_manager
from parakeet_live.daemon.service.health import desktop_checks, service_check
from parakeet_live.daemon.storage import paths
from parakeet_live.models.checkpoints import hub, sources
from parakeet_live.models.errors import UserError

LISTEN_S = 2.0


def add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    parser.epilog = f"It listens to the microphone for up to {LISTEN_S:.0f} s, and keeps nothing."


def run(arguments: argparse.Namespace) -> NoReturn:
    leave_after(_examine)


def _examine() -> int:
    config, problems = Config(), 0

    def read_config() -> Iterator[Check]:
        nonlocal config
        config = load_config()
        path = paths.config_file()
        yield Check("config", "ok", str(path) if path.exists() else "the defaults; `parakeet-live config` makes a file")

    steps: dict[str, Callable[[], Iterable[Check]]] = {
        "config": read_config,
        "model": lambda: [_model(config)],
        "microphone": lambda: [_microphone(config)],
        "calls": lambda: [_monitor(config)],
        "desktop": lambda: desktop_checks() or [_NO_DESKTOP],
        "feedback": lambda: [_feedback()],
        "service": lambda: [service_check(find_manager())],
    }
    for name, step in steps.items():
        try:
            checks = list(step())
        except (UserError, OSError) as error:
            checks = [Check(name, "problem", str(error))]
        for check in checks:
            problems += check.result == "problem"
            print(f"{check.result:8}{check.name:13}{printable(check.detail)}", flush=True)
    return 1 if problems else 0


_NO_DESKTOP = Check(
    "desktop", "note", "permissions, hotkey and typing are checked by the service or `serve --desktop`; neither is up"
)


def _model(config: Config) -> Check:
    try:
        status = Client.find(config.connect).status()
    except NotRunning:
        if config.connect:
            raise
    else:
        return Check("model", "ok", f"{status['model']} is loaded in the daemon ({status['engine']})")
    name = sources.canonical_name(config.model)
    if not Path(name).is_absolute() and not hub.cached_files(name):
        return Check("model", "note", f"{name} is not downloaded yet; the first use does that")
    recognizer = load(config.model, config.engine)
    recognizer.check(config.recognition)
    return Check("model", "ok", f"{name} loads ({recognizer.engine_name})")


def _microphone(config: Config) -> Check:
    """Through the daemon if there is one: on macOS a terminal's permission says nothing about the service's."""
    try:
        status = (client := Client.find()).status()
        if status.get("asleep") or (status.get("captions") and status["state"] == "idle"):
            return Check("microphone", "note", "not tried, since captions or a sleeping dictation are running")
        device, dbfs = _listen_through(client)
    except NotRunning:
        device, dbfs = _listen_here(config)
    if dbfs <= SILENT_DBFS:
        return Check("microphone", "problem", f"{device} gives only silence: {SILENT_CAUSES}")
    return Check("microphone", "ok", f"{device} hears sound, at {dbfs:.0f} dBFS")


def _listen_through(client: Client) -> tuple[str | None, float]:
    device, dbfs, since = None, SILENT_DBFS, None
    with client.subscribe() as connection:
        if client.status()["state"] == "idle":  # otherwise the dictation in progress gives the levels
            connection.send({"type": "start", "owner": "doctor", "verbatim": True})
        while dbfs <= SILENT_DBFS and not (since and time.monotonic() - since > LISTEN_S):
            if (message := connection.receive(15)) is None:
                raise UserError("the daemon stopped")
            if message["type"] == "error":
                raise UserError(message["message"])
            if message["type"] == "state":
                device = message["device"] or device
            elif message["type"] == "level":
                dbfs, since = message["dbfs"], since or time.monotonic()
    return device, dbfs


def _listen_here(config: Config) -> tuple[str | None, float]:
    async def listen() -> tuple[str | None, float]:
        heard_s = 0.0
        async with aclosing(Microphone().blocks(config.device, config.channel, lambda: True)) as blocks:
            async for block in blocks:
                heard_s += len(block.samples) / block.rate
                if (dbfs := Loudness().add(block.samples)) > SILENT_DBFS or heard_s > LISTEN_S:
                    break
        return block.device, dbfs

    return asyncio.run(listen())


def _monitor(config: Config) -> Check:
    try:
        device = choose_monitor(config.system_device)
    except UserError as error:
        return Check("calls", "problem" if config.system_device else "note", str(error))
    advice = "" if device.source else "; the sound output must include it, as a Multi-Output Device does"
    return Check("calls", "ok", f"--system and --call hear {device.name}{advice}")


def _feedback() -> Check:
    if platform.system() == "Linux" and not shutil.which("notify-send"):
        return Check("feedback", "note", "failures cannot be shown without notify-send (package libnotify-bin)")
    return Check("feedback", "ok", f"notifications, and sounds through {player()}" if player() else "notifications")
