"""Which job the model works on next. Everything here runs on the model's thread.

The microphone goes first. Streams that arrive in real time share the next pass. What is left is taken in turns by
uploads, senders that are ahead of real time, and streams for which there was no room.
"""

import logging
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from parakeet_live.daemon.audio import n_samples
from parakeet_live.daemon.limits import MAX_STREAMS, MAX_UPLOADS
from parakeet_live.daemon.logs import describe
from parakeet_live.models.errors import UserError
from parakeet_live.models.spec import RATE, Floats
from parakeet_live.streaming.events import Event, Notice
from parakeet_live.streaming.job import Job
from parakeet_live.streaming.options import Options
from parakeet_live.streaming.recognizer import Recognizer

Kind = Literal["microphone", "stream", "upload"]
Answer = Callable[[], None]  # for the event loop to call once the audio before a finish or cancel has had its events

JOB_BACKLOG_S = 4.0  # enough for a job to see that it is behind, and little to lose if the model fails
BEHIND_S = 2.0
CROWDED_FOR_S = 2.0  # how long real-time streams may be behind before the newest gives way
MAX_FAILURES = 3  # in a row, before a stream is given up

log = logging.getLogger(__name__)


class Busy(UserError):
    """There is no room for another stream or upload now."""


class ModelFailed(Exception):
    """The model raised, and the job cannot go on."""


@dataclass(frozen=True)
class Report:
    events: list[Event | Exception]
    answers: list[Answer]
    taken: int  # samples that have left the inbox
    backlog_s: float


class Slot:
    """A job and the audio that waits for it."""

    job: Job

    def __init__(self, kind: Kind, deliver: Callable[[Report], object]) -> None:
        self.kind = kind
        self.open = False
        self.deferred = False  # there was no room for it among the real-time streams
        self.served_at = 0.0
        self.failures = 0
        self._deliver = deliver
        self._inbox: deque[Floats | int | Answer] = deque()  # an answer marks the end of the utterance
        self._events: list[Event | Exception] = []
        self._finishing: list[Answer] = []
        self._added = self._taken = 0
        self._began_at: float | None = None
        self._changed = True  # the first report says that it was admitted

    @property
    def backlog_s(self) -> float:
        return (self._added - self._taken) / RATE + self.job.backlog_s

    def real_time(self, now: float) -> bool:
        if self._began_at is None:
            return False
        ahead = self._added / RATE > now - self._began_at + BEHIND_S and self.backlog_s > BEHIND_S / 2
        return self.kind == "stream" and not (ahead or self.deferred)

    def add(self, samples: Floats | int) -> None:
        self._added += n_samples(samples)
        self._inbox.append(samples)

    def finish(self, answer: Answer) -> None:
        self._inbox.append(answer)

    def cancel(self, answer: Answer) -> None:
        if self.open:
            self._finishing += [item for item in self._inbox if callable(item)] + [answer]
            self._inbox.clear()
            self._taken, self._changed = self._added, True
            self.job.cancel()

    def set(self, name: Literal["options", "held", "hurried"], value: object) -> None:
        if self.open:
            setattr(self.job, name, value)

    def close(self) -> None:
        self.open = False

    def say(self, *events: Event | Exception) -> None:
        self._events += events
        self._changed = True

    def fail(self, error: Exception) -> None:
        self.close()
        self._deliver(Report([*self._events, error], [], self._taken, 0.0))

    def settle(self, now: float) -> None:
        """Hands the job as much audio as it should hold, and tells the event loop what has changed."""
        if self._began_at is None and self._inbox:
            self._began_at = now
        answers: list[Answer] = []
        while True:
            if not self.job.ready:
                answers, self._finishing = answers + self._finishing, []
            full = self.job.ready and (self.kind == "upload" or self.job.backlog_s >= JOB_BACKLOG_S)
            if self._finishing or not self._inbox or (full and not callable(self._inbox[0])):
                break
            if callable(item := self._inbox.popleft()):
                self.job.finish()
                self._finishing = [item]
            else:
                self._taken += n_samples(item)
                self.job.push(item)
                self._changed = self._changed or not self.job.ready  # or else the pass that follows reports it
        if self._changed or answers:
            self._deliver(Report(self._events, answers, self._taken, self.job.backlog_s))
            self._events, self._changed = [], False


class Scheduler:
    def __init__(self, recognizer: Recognizer, clock: Callable[[], float] = time.monotonic) -> None:
        self.recognizer = recognizer
        self.slots: list[Slot] = []
        self._clock = clock
        self._crowded_since: float | None = None
        self._last_dictation: Job | None = None

    def count(self, kind: Kind) -> int:
        return sum(slot.open and slot.kind == kind for slot in self.slots)

    def admit(self, slot: Slot, options: Options) -> None:
        if slot.kind == "upload":
            if self.count("upload") >= MAX_UPLOADS:
                raise Busy(f"{MAX_UPLOADS} uploads are being transcribed already; try again later")
            slot.job = self.recognizer.file(options)
        elif slot.kind == "stream":
            if (streams := self.count("stream")) >= MAX_STREAMS:
                raise Busy(f"{MAX_STREAMS} streams are open already, which is the limit; try again later")
            crowded = self._crowded_since is not None or any(other.open and other.deferred for other in self.slots)
            if crowded and streams > 1:
                raise Busy(f"this machine is not keeping up with its {streams} streams; try again later")
            slot.job = self.recognizer.stream(options)
        else:
            slot.job = self._last_dictation = self.recognizer.stream(options, after=self._last_dictation)
        slot.open = True
        self.slots.append(slot)

    def step(self) -> bool:
        """Does one piece of work, or returns False if there is none."""
        now = self._clock()
        for slot in self.slots:
            try:
                if slot.open:
                    slot.settle(now)
            except Exception as error:
                slot.fail(self.failure(error))
            if not slot.open:
                del slot.job  # its caches are tens of megabytes, too many to leave to the garbage collector
        self.slots = [slot for slot in self.slots if slot.open]
        self._make_room(now)
        if not (chosen := self._choose(now)):
            return False
        try:
            results = self.recognizer.advance([slot.job for slot in chosen])
        except Exception as error:
            self._recover(chosen, self.failure(error))
            return True
        for slot, events in zip(chosen, results, strict=True):
            if isinstance(events, Exception):
                self._recover([slot], self.failure(events))
            else:
                slot.say(*events)
                slot.served_at, slot.failures = now, 0
        return True

    def _choose(self, now: float) -> list[Slot]:
        ready = [slot for slot in self.slots if slot.job.ready]
        urgent = [slot for slot in ready if slot.kind == "microphone"] or [s for s in ready if s.real_time(now)]
        if urgent or not ready:
            return urgent
        turn = min(ready, key=lambda slot: slot.served_at)
        return [turn] if turn.kind == "upload" else [slot for slot in ready if slot.kind == "stream"]

    def _make_room(self, now: float) -> None:
        """When the real-time streams stay behind, the newest gives way, so that the others keep real time."""
        for slot in self.slots:
            slot.deferred = slot.deferred and slot.backlog_s > BEHIND_S / 2
        live = [slot for slot in self.slots if slot.real_time(now)]
        if len(live) < 2 or all(slot.backlog_s < BEHIND_S for slot in live):
            self._crowded_since = None
        elif self._crowded_since is None:
            self._crowded_since = now
        elif now - self._crowded_since > CROWDED_FOR_S:
            live[-1].deferred = True
            message = f"this machine cannot hold {len(live)} streams; this one's text will be late"
            live[-1].say(Notice("behind", message))
            self._crowded_since = now

    def _recover(self, slots: list[Slot], failure: ModelFailed) -> None:
        for slot in slots:
            slot.failures += 1
            if slot.kind == "upload" or slot.failures >= MAX_FAILURES:
                slot.fail(failure)
            else:
                slot.job.cancel()
                slot.say(Notice("model_failed", f"{failure}; part of this utterance is lost"))

    @staticmethod
    def failure(error: Exception) -> ModelFailed:
        log.error("the model failed: %s", describe(error))
        return ModelFailed(f"the model failed with {type(error).__name__}")
