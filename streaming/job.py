"""What a live stream and a whole file have in common: audio goes in, and `Recognizer.advance` makes events of it."""

from abc import ABC, abstractmethod

from parakeet_live.models.network import Network, complete
from parakeet_live.models.spec import RATE, Floats
from parakeet_live.streaming.audio.buffer import SampleBuffer
from parakeet_live.streaming.events import Event
from parakeet_live.streaming.options import Options
from parakeet_live.streaming.search.tasks import Task, run_together

WINDOWS_PER_STEP = 128  # so that a backlog of silence delays no other job


class Job(ABC):
    def __init__(self, network: Network, options: Options) -> None:
        self.options = options  # a change of latency takes effect at once, and any other at the next utterance
        self.hurried = False  # the audio is about to end, so drafts are not worth their time
        self.held = False  # the speaker is holding a key to talk, which is evidence of speech
        self._network, self._buffer = network, SampleBuffer()

    @property
    def ready(self) -> bool:
        """Whether a step has anything to do."""
        return self._buffer.ready

    @property
    def backlog_s(self) -> float:
        return (self._buffer.pushed - self._buffer.taken) / RATE

    def push(self, samples: Floats | int) -> None:
        """Buffers mono 16 kHz samples. A number stands for that many of silence, and ends the utterance."""
        self._buffer.push(samples)

    def finish(self) -> None:
        """Ends the open utterance after the audio pushed so far. More may be pushed afterwards."""
        self._buffer.end()

    def cancel(self) -> None:
        """Drops waiting audio and the draft. An open utterance still gets its `Final`, of the committed text."""
        self._buffer.clear()

    def feed(self, samples: Floats, end: bool = False) -> list[Event]:
        """Pushes, and does all the work that this allows."""
        self.push(samples)
        if end:
            self.finish()
        events: list[Event] = []
        while self.ready:
            events += complete(run_together(self._network, [self.step()]))[0]
        return events

    @abstractmethod
    def step(self) -> Task[list[Event]]:
        """A short stretch of work."""
