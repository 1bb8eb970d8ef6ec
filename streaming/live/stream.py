"""A live stream: when to run a pass, and where utterances begin and end. All of it depends on the audio alone."""

from dataclasses import replace

from parakeet_live.models.cache import EncoderCache
from parakeet_live.streaming.audio.detector import WINDOW_S, WINDOW_SAMPLES, windows
from parakeet_live.streaming.audio.gate import Gate, GatedAudio
from parakeet_live.streaming.events import Event
from parakeet_live.streaming.job import WINDOWS_PER_STEP, Job
from parakeet_live.streaming.live.utterance import Utterance
from parakeet_live.streaming.options import Options
from parakeet_live.streaming.policy import POLICY
from parakeet_live.streaming.resources import Resources
from parakeet_live.streaming.search.tasks import Task

HOPS_S = {"low": POLICY.low_hop_s, "balanced": POLICY.balanced_hop_s, "battery": POLICY.battery_hop_s}


class Stream(Job):
    def __init__(self, resources: Resources, options: Options, earlier: EncoderCache | None) -> None:
        super().__init__(resources.network, options)
        self.last_speech = earlier  # the end of the last utterance that was long enough to show its language
        self._resources, self._gate = resources, Gate.suited_to(resources.network.spec)
        if options.keep_context:
            self._gate.bridge = windows(POLICY.thinking_bridge_s)
        self._utterance: Utterance | None = None
        self._unfinished: Utterance | None = None  # its sentence is still open, so the next speech goes on from it
        self._number = 0
        self._due: list[Event] = []

    @property
    def ready(self) -> bool:
        return super().ready or bool(self._due)

    def cancel(self) -> None:
        super().cancel()
        self._gate.clear()
        self._unfinished = None
        if self._utterance:
            self._close(self._utterance)

    def step(self) -> Task[list[Event]]:
        """Takes audio until there is something to report."""
        for _ in range(WINDOWS_PER_STEP):
            if self._due or not self._buffer.ready:
                break
            yield from self._take_window()
        events, self._due = self._due, []
        return events

    def _take_window(self) -> Task[None]:
        window, finished = self._buffer.take()
        gate = self._gate
        audio = gate.push(window, self.options.speech_threshold, self.held)
        if finished and self.held and not (self._number or gate.is_open):
            audio = gate.force()
        if len(audio.samples):
            self._utterance = self._utterance or self._resume(audio) or self._start()
            self._due += self._utterance.push(audio, self._buffer.taken, gate.is_faint, self.held)
        if utterance := self._utterance:
            yield from self._advance(utterance, finished)
        if finished:
            gate.clear()
            self._conclude()

    def _start(self) -> Utterance:
        return Utterance(self._resources, self.options, self._number, self.last_speech)

    def _resume(self, audio: GatedAudio) -> Utterance | None:
        """Its cache has room for a pause's worth of new audio, and no more."""
        unfinished, fits = self._unfinished, len(audio.probabilities) <= windows(POLICY.faint_pre_roll_s)
        if unfinished and fits and replace(unfinished.options, latency=self.options.latency) == self.options:
            self._unfinished = None
            return unfinished
        self._conclude()
        return None

    def _conclude(self) -> None:
        if unfinished := self._unfinished:
            self._due += unfinished.conclude()
            self._unfinished, self._number = None, unfinished.number

    def _advance(self, utterance: Utterance, finished: bool) -> Task[None]:
        silence, tail = self._gate.silence, self._gate.tail
        if finished or silence * WINDOW_S >= utterance.options.end_pause_s:
            self._due += yield from utterance.end(finished)
            self.last_speech = utterance.as_primer() or self.last_speech
            self._close(utterance)
            self._unfinished = utterance if utterance.is_unfinished else None
        elif self.hurried and utterance.pending_samples < windows(POLICY.hurried_hop_s) * WINDOW_SAMPLES:
            return
        elif silence in (tail, tail + windows(POLICY.long_pause_s)):
            self._due += yield from utterance.pause(long=silence > tail)
        elif 0 < tail - silence <= windows(POLICY.pass_s):
            return  # the pause's own pass is about to fall due, and should not have to queue
        elif utterance.pending_samples >= windows(HOPS_S[self.options.latency]) * WINDOW_SAMPLES:
            self._due += yield from utterance.run_pass()

    def _close(self, utterance: Utterance) -> None:
        self._due += utterance.close()
        self._utterance, self._number = None, utterance.number
        self._gate.close()
