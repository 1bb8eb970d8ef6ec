"""One dictation's audio: resampled, watched for faults, reopened when lost, and ended without clipping a word."""

import asyncio
import math
import sys
import time
from collections import deque
from contextlib import aclosing
from typing import Protocol

import numpy as np

from parakeet_live.daemon.audio import Resampler
from parakeet_live.daemon.audio.playback import BLOCK_S, AudioSource
from parakeet_live.models.errors import UserError
from parakeet_live.models.spec import Floats

SILENT_DBFS = -100.0
LEVEL_EVERY_S = 0.1
MIN_TAIL_S = 0.04  # what was said just before the stop is still on its way through the device
MAX_TAIL_S = 0.5
QUIET_S = 0.12  # longer than the silence inside a word, such as before the t of "stopped"
ZEROS_AT_FIRST_S, ZEROS_LATER_S = 2.0, 10.0  # some headsets give exact zeros between sentences
RETRY_S = 0.5
GIVE_UP_S = 60.0
SILENT_CAUSES = (
    "it may be muted, the lid may be shut, or access may be off in System Settings > Privacy & Security > Microphone"
    if sys.platform == "darwin"
    else "it may be muted, or be the wrong device or channel (`parakeet-live devices`)"
)


class CaptureSink(Protocol):
    @property
    def speaking(self) -> bool: ...
    def put(self, samples: Floats) -> None: ...
    def found(self, device: str) -> None: ...
    def lost(self) -> None: ...
    def level(self, dbfs: float) -> None: ...
    def warn(self, code: str, message: str) -> None: ...


class Loudness:
    """The last three seconds of block levels, from which quiet is judged for any gain and any room."""

    def __init__(self) -> None:
        self._dbfs: deque[float] = deque(maxlen=round(3 / BLOCK_S))

    def add(self, samples: Floats) -> float:
        power = float(np.square(samples, dtype=np.float64).sum()) / max(len(samples), 1)
        self._dbfs.append(min(max(10 * math.log10(power), SILENT_DBFS), 0.0) if power > 0 else SILENT_DBFS)
        return self._dbfs[-1]

    def recent_peak(self, seconds: float) -> float:
        return max(list(self._dbfs)[-round(seconds / BLOCK_S) :])

    @property
    def quiet(self) -> bool:
        floor = sorted(self._dbfs)[len(self._dbfs) // 20]
        return self.recent_peak(QUIET_S) <= max(floor + 6, max(self._dbfs) - 35)


class Capture:
    def __init__(self, source: AudioSource, device: str | None, channel: int | None, sink: CaptureSink) -> None:
        self._source, self._device, self._channel, self._sink = source, device, channel, sink
        self._deadline: asyncio.Timeout | None = None
        self._stopping = self._receiving = False
        self._stopped_at, self._tail_s = math.inf, 0.0
        self._received_at = -math.inf
        self._zeros_s, self._zeros_allowed_s = 0.0, ZEROS_AT_FIRST_S

    def stop(self, tail: bool) -> None:
        """Ends `run` within a fixed time, in any state. With `tail`, a word that is still sounding is kept whole."""
        self._stopping, self._stopped_at = True, min(self._stopped_at, time.monotonic())
        if self._deadline and not self._deadline.expired():
            at = asyncio.get_running_loop().time() + (MAX_TAIL_S + 0.2 if tail and self._receiving else 0)
            self._deadline.reschedule(min(at, self._deadline.when() or at))

    async def run(self) -> None:
        """Returns when stopped or at the end of a file. Raises UserError if the source cannot be had."""
        try:
            async with asyncio.timeout(None) as self._deadline:
                await self._listen_and_reopen()
        except TimeoutError:
            pass
        finally:
            self._deadline = None

    async def _listen_and_reopen(self) -> None:
        while not self._stopping:
            try:
                return await self._listen()
            except UserError as error:
                if self._stopping:
                    return
                if not self._source.live or time.monotonic() - self._received_at > GIVE_UP_S:
                    raise
                if self._receiving:
                    self._receiving = False
                    self._sink.warn("microphone_lost", f"{error}; trying to reopen it")
                    self._sink.lost()
                else:
                    await asyncio.sleep(RETRY_S)

    async def _listen(self) -> None:
        resample: Resampler | None = None
        loudness, unmetered_s, warned = Loudness(), 0.0, False
        try:
            async with aclosing(self._source.blocks(self._device, self._channel, self._urgent)) as blocks:
                async for samples, rate, device, captured_at, overflowed in blocks:
                    self._received_at, seconds = time.monotonic(), len(samples) / rate
                    if resample is None:
                        resample, self._receiving = Resampler(rate), True
                        self._sink.found(device)
                    elif overflowed and not warned:
                        warned = True
                        self._sink.warn("audio_dropped", f"the machine was too busy, and {device} dropped audio")
                    self._sink.put(resample(samples))
                    if loudness.add(samples) > SILENT_DBFS or samples.any():
                        self._zeros_s, self._zeros_allowed_s = 0.0, ZEROS_LATER_S
                    elif not self._source.may_be_silent:
                        self._count_zeros(seconds, device)
                    if (unmetered_s := unmetered_s + seconds) >= LEVEL_EVERY_S:
                        self._sink.level(loudness.recent_peak(LEVEL_EVERY_S))
                        unmetered_s = 0.0
                    if captured_at >= self._stopped_at:
                        self._tail_s += seconds
                        if self._tail_s >= MAX_TAIL_S or (self._tail_s >= MIN_TAIL_S and loudness.quiet):
                            return
        finally:
            if resample:
                self._sink.put(resample(np.empty(0, np.float32), last=True))

    def _urgent(self) -> bool:
        return self._stopping or not self._receiving or self._sink.speaking

    def _count_zeros(self, seconds: float, device: str) -> None:
        self._zeros_s += seconds
        if self._zeros_s >= self._zeros_allowed_s:
            self._zeros_allowed_s = math.inf
            self._sink.warn("microphone_silent", f"{device} gives only silence: {SILENT_CAUSES}")
