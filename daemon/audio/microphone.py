"""Samples from a microphone, for as long as it delivers them as it promised."""

import asyncio
import sys
import threading
import time
from collections.abc import AsyncGenerator, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import aclosing, suppress
from functools import partial
from typing import Any

import numpy as np

from parakeet_live.daemon.audio import devices
from parakeet_live.daemon.audio.playback import BLOCK_S, Block
from parakeet_live.daemon.system.loops import post
from parakeet_live.models.errors import UserError
from parakeet_live.models.spec import Floats

OPEN_S = 8.0
FIRST_SAMPLES_S = 5.0  # a Bluetooth headset can take 2 s
SILENCE_OF_CALLBACKS_S = 2.0
STUCK_S = 30.0
LAST_CALLBACK_S = 0.5
# CoreAudio makes the latency its buffer, and would deliver in bursts of that length. ALSA needs the slack.
LATENCY_S = BLOCK_S if sys.platform == "darwin" else 3 * BLOCK_S
RESTING_BLOCKS = 7  # waking for each block of silence would cost more than recognising it

Choose = Callable[[list[devices.Device]], devices.Device]


class ChannelPicker:
    """Takes the chosen channel, or else the louder of the first two. Later ones often carry what is being played."""

    def __init__(self, channel: int | None) -> None:
        self._fixed = channel is not None
        self._index = (channel or 1) - 1
        self._energy = np.zeros(2)

    def __call__(self, frames: Floats) -> Floats:
        """(samples, channels) -> (samples,)"""
        if not self._fixed and frames.shape[1] > 1:
            self._energy = np.nan_to_num(0.98 * self._energy + np.square(frames[:, :2]).sum(0), posinf=0)
            if self._energy[1 - self._index] > 4 * self._energy[self._index]:
                self._index = 1 - self._index
        return frames[:, self._index]


class RateWatch:
    """Notices a device that delivers at another rate than it claims, as a headset does when it changes mode."""

    WINDOW_S = 1.0
    WINDOWS = 3

    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._began_at = self._latest_at = -np.inf
        self._count = 0
        self._ratios: list[float] = []

    def wrong(self, samples: int, now: float, overflowed: bool) -> bool:
        if overflowed or now - self._latest_at > 0.25:  # a busy machine, not a changed device
            self._began_at, self._count, self._ratios = now, -samples, []
        self._latest_at = now
        self._count += samples
        if now - self._began_at < self.WINDOW_S:
            return False
        self._ratios = [*self._ratios, self._count / (now - self._began_at) / self._rate][-self.WINDOWS :]
        self._began_at, self._count = now, 0
        return len(self._ratios) == self.WINDOWS and (max(self._ratios) < 0.75 or min(self._ratios) > 1.33)


class InputStream:
    """A PortAudio stream that its own callback stops. Stopping it from another thread can deadlock on CoreAudio."""

    def __init__(self, callback: Callable[..., None], **settings: Any) -> None:
        library = devices.portaudio()
        self._closing, self._finished = threading.Event(), threading.Event()

        def deliver(*arguments: Any) -> None:
            if self._closing.is_set():
                raise library.CallbackAbort
            callback(*arguments)

        self._stream = library.InputStream(callback=deliver, finished_callback=self._finished.set, **settings)
        self.rate: int = round(self._stream.samplerate)
        try:
            self._stream.start()
        except library.PortAudioError:
            self._stream.close()
            raise

    def close(self) -> None:
        self._closing.set()
        self._finished.wait(LAST_CALLBACK_S)  # a device that is gone calls back no more
        self._stream.close()


class Microphone:
    """PortAudio's calls can block for ever, so they run on a thread of their own, and nobody waits long for it."""

    live, may_be_silent = True, False

    def __init__(self, on_stuck: Callable[[], None] = lambda: None) -> None:
        self._on_stuck = on_stuck  # only a new process can use the microphone, or let go of it, after that
        self._thread = ThreadPoolExecutor(1, "portaudio")
        self._has_server = False
        self._streams = 0  # that are open

    def prepare(self) -> None:
        """Loads PortAudio in the background, so that the first dictation does not wait for it. Opens nothing."""
        self._run(devices.portaudio)

    def blocks(self, name: str | None, channel: int | None, urgent: Callable[[], bool]) -> AsyncGenerator[Block, None]:
        return self.record(partial(devices.choose, name), channel, ChannelPicker(channel), urgent)

    async def record(
        self, choose: Choose, channel: int | None, pick: Callable[[Floats], Floats], urgent: Callable[[], bool]
    ) -> AsyncGenerator[Block, None]:
        loop = asyncio.get_running_loop()
        queue: asyncio.Queue[list[tuple[Floats, float, bool]] | UserError] = asyncio.Queue()
        gathered: list[tuple[Floats, float, bool]] = []

        def callback(frames: Floats, _count: int, _times: object, status: Any) -> None:
            gathered.append((frames.copy(), time.monotonic(), status.input_overflow))
            if len(gathered) >= RESTING_BLOCKS or urgent():
                post(loop, queue.put_nowait, gathered.copy())
                gathered.clear()

        opening = self._run(lambda: self._open(choose, channel, callback))
        following: asyncio.Task[None] | None = None
        what = "the sound system"
        try:
            device, stream = await asyncio.wait_for(asyncio.wrap_future(opening), OPEN_S)
            what, rate, patience_s = device.name, stream.rate, FIRST_SAMPLES_S
            watch = RateWatch(rate)
            if device.source:
                following = asyncio.create_task(self._follow(choose, device, queue.put_nowait))
            while True:
                async with asyncio.timeout(patience_s):
                    item = await queue.get()
                if isinstance(item, UserError):
                    raise item
                patience_s = SILENCE_OF_CALLBACKS_S
                for frames, now, overflowed in item:
                    if watch.wrong(len(frames), now, overflowed):
                        raise UserError(f"{what} changed its sample rate")
                    yield Block(pick(frames), rate, device.name, now, overflowed)
        except TimeoutError:
            raise UserError(f"no audio is arriving from {what}") from None
        finally:
            if following:
                following.cancel()
            self._run(lambda: self._close(opening))

    async def _follow(self, choose: Choose, device: devices.Device, lose: Callable[[UserError], None]) -> None:
        """A sound server moves the stream of an unplugged source to another one, and the stream cannot tell."""
        async with aclosing(devices.server_changes()) as changes:
            async for _ in changes:
                try:
                    sources = await asyncio.wrap_future(self._run(devices.server_sources))
                    if device.source not in [other.source for other in sources]:
                        raise UserError(f"{device.name} was unplugged")
                    if (now := choose(sources)).source != device.source:
                        raise UserError(f"{now.name} has taken the place of {device.name}")
                except UserError as error:
                    return lose(error)

    def _open(self, choose: Choose, channel: int | None, callback: Callable[..., None]) -> tuple[devices.Device, Any]:
        library = devices.portaudio()

        def attempt() -> tuple[devices.Device, Any]:
            device = choose(devices.list_devices())
            if self._has_server and not device.source:  # opening the card itself would lock the server out of it
                raise UserError("the sound server is not running")
            self._has_server = device.source is not None
            if channel and channel > device.channels:
                raise UserError(f"there is no channel {channel}: {device.name} has {device.channels}")
            stream = InputStream(
                callback,
                device=devices.select(device),
                # A sound server would mix the channels that are not asked for into those that are.
                channels=device.channels if device.source else channel or min(device.channels, 2),
                samplerate=device.rate,
                blocksize=round(device.rate * BLOCK_S),
                latency=LATENCY_S,
                dtype="float32",
            )
            self._streams += 1
            return device, stream

        if sys.platform == "linux":  # a scan is slow there, and the sound server knows the current devices
            with suppress(UserError, library.PortAudioError):
                return attempt()
        try:
            if not self._streams:  # a scan would close them
                devices.rescan()
            return attempt()
        except library.PortAudioError as error:
            raise UserError(f"cannot open the microphone: {error.args[0]}") from None

    def _run(self, function: Callable[[], Any]) -> Future[Any]:
        def watched() -> Any:
            alarm = threading.Timer(STUCK_S, self._on_stuck)
            alarm.daemon = True
            alarm.start()
            try:
                return function()
            finally:
                alarm.cancel()

        return self._thread.submit(watched)

    def _close(self, opening: Future[tuple[devices.Device, Any]]) -> None:
        if not opening.cancelled() and not opening.exception():
            self._streams -= 1
            opening.result()[1].close()


class Monitor:
    """What the machine plays, with its channels mixed. It shares a microphone's thread, as PortAudio needs."""

    live, may_be_silent = True, True

    def __init__(self, microphone: Microphone, name: str | None) -> None:
        self._microphone, self._choose = microphone, partial(devices.choose_monitor, name)

    def blocks(self, _name: object, _channel: object, urgent: Callable[[], bool]) -> AsyncGenerator[Block, None]:
        return self._microphone.record(self._choose, None, lambda frames: frames.mean(axis=1), urgent)
