"""What `serve` and the captions both set up from the config."""

from __future__ import annotations

from typing import TYPE_CHECKING

import parakeet_live.daemon
from parakeet_live.daemon.config.schema import Config
from parakeet_live.daemon.inference.worker import Worker

if TYPE_CHECKING:
    from parakeet_live.daemon.audio.playback import FileSource
    from parakeet_live.daemon.inference.remote import RemoteWorker


def start_worker(config: Config, local: bool = False) -> Worker | RemoteWorker:
    if config.connect and not local:
        from parakeet_live.daemon.client import Client
        from parakeet_live.daemon.inference.remote import RemoteWorker

        return RemoteWorker(Client.find(config.connect))
    return Worker(lambda: parakeet_live.daemon.load(config.model, config.engine))


def file_source(path: str | None, config: Config) -> FileSource | None:
    if path is None:
        return None
    from parakeet_live.daemon.audio.playback import FileSource

    source = FileSource(path)
    source.check(config.channel)
    return source
