"""Where a dictation's audio comes from, and a file that stands in for the microphone."""

import asyncio
import threading
import time
from collections.abc import AsyncGenerator, Callable
from pathlib import Path
from typing import NamedTuple, Protocol

from parakeet_live.daemon.audio import read_blocks
from parakeet_live.daemon.system.loops import post
from parakeet_live.models.spec import RATE, Floats

BLOCK_S = 0.02


class Block(NamedTuple):
    samples: Floats
    rate: int
    device: str
    captured_at: float  # by time.monotonic
    overflowed: bool = False  # the device had to drop audio before this block


class AudioSource(Protocol):
    live: bool  # it can be lost and found again
    may_be_silent: bool  # exact silence from it is no fault

    def blocks(
        self, name: str | None, channel: int | None, urgent: Callable[[], bool], /
    ) -> AsyncGenerator[Block, None]:
        """Open while it is iterated. Raises UserError when it cannot be opened, or is lost.

        While `urgent`, which any thread may call, is false, blocks may come several at a time.
        """


class FileSource:
    """Plays a file, or standard input for `-`, in real time."""

    live, may_be_silent = False, True

    def __init__(self, path: str, channel: int | None = None) -> None:
        """Raises UserError now, before a model is loaded, if it is not audio. A pipe can be read only once."""
        self._path = path
        if path != "-" and not Path(path).is_fifo():
            next(read_blocks(Path(path), channel), None)

    async def blocks(self, _name: str | None, channel: int | None, _urgent: object) -> AsyncGenerator[Block, None]:
        loop, stop = asyncio.get_running_loop(), threading.Event()
        queue: asyncio.Queue[Block | Exception | None] = asyncio.Queue()

        label = "standard input" if self._path == "-" else Path(self._path).name.encode(errors="replace").decode()

        def play() -> None:
            size, due_at = round(BLOCK_S * RATE), time.monotonic()
            try:
                # Unbuffered, so that a live pipe's audio is not held back until a buffer is full.
                source = open(0, "rb", buffering=0, closefd=False) if self._path == "-" else Path(self._path)  # noqa: SIM115
                for block in read_blocks(source, channel):
                    for at in range(0, len(block), size):
                        due_at += len(piece := block[at : at + size]) / RATE
                        if stop.wait(due_at - time.monotonic()):
                            return
                        post(loop, queue.put_nowait, Block(piece, RATE, label, time.monotonic()))
                post(loop, queue.put_nowait, None)
            except Exception as error:
                post(loop, queue.put_nowait, error)

        threading.Thread(target=play, name="input", daemon=True).start()
        try:
            while (item := await queue.get()) is not None:
                if isinstance(item, Exception):
                    raise item
                yield item
        finally:
            stop.set()
