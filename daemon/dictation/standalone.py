"""Captions inside the calling process, with the face of a daemon's /v1/captions."""

import asyncio
import threading
from collections.abc import Iterator
from queue import SimpleQueue

from parakeet_live.daemon.audio.microphone import Microphone
from parakeet_live.daemon.audio.playback import AudioSource
from parakeet_live.daemon.config.live import ConfigFiles
from parakeet_live.daemon.dictation.controller import Dictations
from parakeet_live.daemon.inference.backend import Backend
from parakeet_live.daemon.protocol import Command, Message


class Standalone:
    """Its loop has a thread of its own, so that a blocked terminal or pipe costs no audio."""

    def __init__(self, backend: Backend, source: AudioSource | None, files: ConfigFiles) -> None:
        self._loop = asyncio.new_event_loop()
        self._dictations = Dictations(backend, source or Microphone(), files, self._loop)
        self._messages: SimpleQueue[Message] = SimpleQueue()
        self._dictations.caption_broadcast.subscribe(lambda message, _: self._messages.put(message))
        threading.Thread(target=self._loop.run_forever, name="dictation", daemon=True).start()

    def send(self, command: Command) -> None:
        self._loop.call_soon_threadsafe(self._dictations.caption, command)

    def __iter__(self) -> Iterator[Message]:
        return iter(self._messages.get, None)
