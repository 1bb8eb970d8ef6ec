"""A live stream: when to run a pass, and where utterances begin and end. All of it depends on the audio alone."""

from parakeet_live.models.cache import Memory
from parakeet_live.streaming.audio.detector import WINDOW_S, WINDOW_SAMPLES
from parakeet_live.streaming.audio.gate import FAINT_PRE_ROLL, Gate, Heard
from parakeet_live.streaming.events import Event
from parakeet_live.streaming.job import WINDOWS_PER_STEP, Job
from parakeet_live.streaming.live.utterance import Utterance
from parakeet_live.streaming.options import Options
from parakeet_live.streaming.resources import Reader
from parakeet_live.streaming.search.tasks import Task

# In detector windows of 32 ms.
HOPS = {"low": 5, "balanced": 8, "battery": 20}  # new audio between two passes
HURRIED_HOP = 24  # more than the tail of a dictation
LONG_PAUSE = 10  # more silence after the gate's tail: then no word waits for the next to complete a phrase
PASS_WINDOWS = 3  # about how long a pass takes on a CPU


class Stream(Job):
    def __init__(self, reader: Reader, options: Options, voice: Memory | None) -> None:
        super().__init__(reader.network, options)
        self.voice = voice  # the end of the last utterance that was long enough to show its language
        self._reader, self._gate = reader, Gate.suited_to(reader.network.spec)
        self._utterance: Utterance | None = None
        self._unfinished: Utterance | None = None  # it broke off in mid-sentence, so the next speech goes on from it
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
        """Listens until there is something to report."""
        for _ in range(WINDOWS_PER_STEP):
            if self._due or not self._inbox.ready:
                break
            yield from self._listen()
        events, self._due = self._due, []
        return events

    def _listen(self) -> Task[None]:
        window, finished = self._inbox.take()
        gate = self._gate
        heard = gate.push(window, self.options.speech_threshold, self.held)
        if finished and self.held and not (self._number or gate.is_open):
            heard = gate.force()
        if len(heard.samples):
            self._utterance = self._utterance or self._resume(heard) or self._start()
            self._due += self._utterance.push(heard, self._inbox.taken, gate.is_faint, self.held)
        if utterance := self._utterance:
            yield from self._advance(utterance, finished or gate.silence * WINDOW_S >= utterance.options.end_pause_s)
        if finished:
            gate.clear()
            self._unfinished = None

    def _start(self) -> Utterance:
        return Utterance(self._reader, self.options, self._number, self.voice)

    def _resume(self, heard: Heard) -> Utterance | None:
        """Its cache has room for a pause's worth of new audio, and no more."""
        unfinished, self._unfinished = self._unfinished, None
        fits = len(heard.probabilities) <= FAINT_PRE_ROLL
        return unfinished if unfinished and unfinished.options == self.options and fits else None

    def _advance(self, utterance: Utterance, ended: bool) -> Task[None]:
        silence, tail = self._gate.silence, self._gate.tail
        if ended:
            self._due += yield from utterance.end()
            self.voice = utterance.voice() or self.voice
            self._close(utterance)
            self._unfinished = utterance if utterance.is_unfinished else None
        elif self.hurried and utterance.unheard < HURRIED_HOP * WINDOW_SAMPLES:
            return
        elif silence in (tail, tail + LONG_PAUSE):
            self._due += yield from utterance.pause(long=silence > tail)
        elif 0 < tail - silence <= PASS_WINDOWS:
            return  # the pause's own pass is about to fall due, and should not have to queue
        elif utterance.unheard >= HOPS[self.options.latency] * WINDOW_SAMPLES:
            self._due += yield from utterance.hear()

    def _close(self, utterance: Utterance) -> None:
        self._due += utterance.close()
        self._utterance, self._number = None, utterance.number
        self._gate.close()
