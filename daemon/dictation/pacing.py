"""When a dictation must stop by itself, and when it must move to a lighter schedule."""

import time
from collections.abc import Callable
from dataclasses import replace

from parakeet_live.daemon.inference.backend import LiveHandle
from parakeet_live.daemon.limits import MAX_MICROPHONE_BACKLOG_S
from parakeet_live.models.spec import RATE, Floats
from parakeet_live.streaming.events import Event, Notice, Partial
from parakeet_live.streaming.options import LATENCIES

SILENCE_S = 60.0  # with no words, before a dictation that nobody is holding ends, or goes to sleep
LAG_S = 1.5
LAG_FOR_S = 5.0  # behind for this long, and not catching up, is more than a busy moment


class Pacer:
    def __init__(self, handle: LiveHandle, warn: Callable[[str, str], None]) -> None:
        self._handle, self._warn, self._began_at = handle, warn, time.monotonic()
        self.audio_s = self._last_word_s = 0.0  # how much audio there is, and how much there was at the last word
        self.held = False
        self._behind: tuple[float, float] | None = None  # since when, and by how much then

    def count(self, samples: Floats) -> None:
        self.audio_s += len(samples) / RATE

    def hold(self, held: bool) -> None:
        self.held = held
        self.restart_silence()

    def restart_silence(self) -> None:
        self._last_word_s = self.audio_s

    def note(self, event: Event) -> None:
        if isinstance(event, Partial) and event.tokens:
            self._last_word_s = self.audio_s - self._handle.backlog_s

    def check(self, time_limit_s: float | None, minds_silence: bool) -> Notice | None:
        """The reason to stop, if there is one."""
        now, lag_s = time.monotonic(), self._handle.backlog_s
        if time_limit_s is not None and now - self._began_at > time_limit_s:
            return Notice("time_limit", f"stopped after {time_limit_s:g} s, the time_limit_s in config.toml")
        if lag_s > MAX_MICROPHONE_BACKLOG_S:
            return Notice("backlog_limit", f"closed the microphone, to catch up with {lag_s:.0f} s of speech")
        # A sound that has just begun may yet give words, so it gets more time; an endless noise does not.
        patience_s = SILENCE_S * (1.25 if self._handle.speaking else 1)
        if minds_silence and not self.held and self.audio_s - lag_s - self._last_word_s > patience_s:
            return Notice("no_speech", f"stopped listening after {SILENCE_S:g} s with no speech")
        if not self._handle.stalled:
            self._keep_up(lag_s, now)
        return None

    def _keep_up(self, lag_s: float, now: float) -> None:
        if lag_s < LAG_S:
            self._behind = None
        elif self._behind is None or lag_s < self._behind[1] - LAG_S / 2:
            self._behind = (now, lag_s)
        elif now - self._behind[0] > LAG_FOR_S:
            self._behind = (now + 3 * LAG_FOR_S, lag_s)  # time for the lighter schedule to catch up
            options, message = self._handle.options, f"this machine is {lag_s:.1f} s behind the microphone"
            if lighter := LATENCIES[LATENCIES.index(options.latency) + 1 :]:
                self._handle.configure(replace(options, latency=lighter[0]))
                message += f'; moved to latency "{lighter[0]}"'
            self._warn("behind", message)
