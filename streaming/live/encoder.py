"""Keeps a best guess at one utterance up to date, at a cost that does not grow with its length.

A frame is encoded again at every pass until it has heard enough after itself. Then it settles: it enters the
encoder's memory, and the decoder's state moves past it for good. A cache-aware model settles each whole chunk at once.

While an utterance is young the features' statistics are still moving, and frames encoded with the early ones mislead
the model about all that follows. So none settles: they only stand for a while, and are then renewed from the start.
"""

from collections.abc import Sequence

import numpy as np

from parakeet_live.models.cache import Memory
from parakeet_live.models.network import Passage
from parakeet_live.models.spec import RATE, Floats
from parakeet_live.streaming.audio.features import MelFrames, Statistics
from parakeet_live.streaming.resources import Reader
from parakeet_live.streaming.search.decoding import Decoder, Emission, Path, emissions
from parakeet_live.streaming.search.tasks import Task

AHEAD_S = 2.0  # what a frame has heard after itself when it settles; with much less, words double
YOUNG_S = 8.0
WHOLE_S = 3.2  # until then every pass renews the utterance
RENEW_S = 1.0  # afterwards one does so this often
WORTH_KEEPING = 4.0  # tokens, weighed by confidence: more than noise gives
LEFT_S = 9.0  # settled audio that attention still sees
SPARE_S = 6.0  # room beyond it, for the look-ahead, a bridged pause and the longest hop; a young utterance fits too
STATISTICS_MEL = 1200  # frames that the statistics remember; older ones make the model fall silent
KEPT_MEL = 800  # frames of features kept behind the settled ones, for a second reading


class Listener:
    def __init__(self, reader: Reader, decoder: Decoder, voice: Memory | None) -> None:
        self._spec = spec = reader.network.spec
        self._decoder, self._context = decoder, reader.context(decoder.options)
        self._left = max(self._frames(LEFT_S), *self._context[:1], 0)
        room = self._left + self._frames(SPARE_S)
        self.memory = reader.memory(decoder.options.language, room, voice)
        self._front, self._statistics = MelFrames(spec), Statistics(spec)
        self._audio: list[Floats] = []
        self._mel, self._mel_start = np.empty((0, spec.mels), np.float32), 0  # in encoder frames
        self._steps = [decoder.start()]  # the best path from the settled frames on
        self._chunk = self._context[1] + 1 if self._context else 0  # frames; 0 unless attention looks ahead by chunks
        self.settled = self.frames = self._renewed = 0

    def push(self, samples: Floats) -> None:
        self._audio.append(samples)

    @property
    def unheard(self) -> int:
        return sum(map(len, self._audio))

    @property
    def earliest(self) -> int:
        """The first frame that `mel` can still give."""
        return self._mel_start

    def mel(self, first: int, last: int | None = None) -> Floats:
        step = self._spec.subsampling
        return self._mel[(first - self._mel_start) * step : None if last is None else (last - self._mel_start) * step]

    def hear(self, urgent: bool = False) -> Task[tuple[list[Emission], list[Emission]]]:
        """One pass. Returns the tokens that have just settled, and the guess at what follows them.

        An `urgent` pass puts off a renewal that has only just fallen due.
        """
        self._take_audio()
        if self.settled or self._chunk:
            yield from self._read(self.settled)
        elif self._is_renewal_due(urgent):
            yield from self._renew()
        else:
            yield from self._read(max(self.frames - self._frames(AHEAD_S), 0))
        self.memory.keep(settling := self._settling())
        self.settled += settling
        steps, split = self._steps, _reaching(self._steps, self.settled)
        self._steps = [steps[split].detached(), *steps[split + 1 :]]
        return emissions(steps[: split + 1]), emissions(self._steps)

    def _is_renewal_due(self, urgent: bool) -> bool:
        now, interval = len(self._mel) // self._spec.subsampling, self._frames(RENEW_S)
        overdue = now - min(self._renewed + interval, self._frames(YOUNG_S))
        return now <= self._frames(WHOLE_S) or overdue >= (interval if urgent else 0)

    def _renew(self) -> Task[None]:
        """The model can fall silent on all that it read well a moment ago. Then the earlier reading stands."""
        steps, frames = self._steps, self.frames
        restore = self.memory.set_aside() if _weight(steps) >= WORTH_KEEPING else None
        yield from self._read(0)
        if restore and _weight(self._steps) < _weight(steps) / 2:
            restore()
            self._steps = steps
            yield from self._read(max(frames - self._frames(AHEAD_S), frames // 2))
        self._renewed = self.frames

    def _read(self, first: int) -> Task[None]:
        """Encodes and decodes the frames from `first` on."""
        spec, network, memory = self._spec, self._decoder.network, self.memory
        lead = min(first, spec.subsampling_lead)
        features = self._statistics.normalise(np.concatenate([self.mel(first - lead), self._front.ending()]))
        if (count := spec.frames_in(len(features)) - lead) <= 0:
            return
        self.frames, memory.standing = first + count, first - self.settled
        if memory.length - memory.pinned > self._left + self._frames(1):
            memory.forget(self._left)
        frames = yield Passage(network.subsample(features, lead), memory, self._context, self._decoder.options.language)
        fork = _reaching(self._steps, first)
        best = yield from self._decoder.search(frames, self._steps[fork].detached(), first, self._steps[fork:])
        self._steps = [*self._steps[: fork + 1], *best.steps()[1:]]

    def _take_audio(self) -> None:
        arrived = self._front.push(np.concatenate(self._audio))
        self._audio.clear()
        self._statistics.limit(STATISTICS_MEL)
        self._statistics.add(arrived)
        start = max(self.settled - KEPT_MEL // self._spec.subsampling, 0)
        self._mel, self._mel_start = np.concatenate([self.mel(start), arrived]), start

    def _settling(self) -> int:
        spec = self._spec
        if self._chunk:
            arrived = len(self.mel(self.settled)) + spec.causal_subsampling * (spec.subsampling - 1)
            complete = min(arrived // spec.subsampling, self.frames - self.settled)
            return complete - complete % self._chunk
        is_young = self._renewed < self._frames(YOUNG_S)
        return 0 if is_young else max(self.frames - self.settled - self._frames(AHEAD_S), 0)

    def _frames(self, seconds: float) -> int:
        return round(seconds * RATE / self._spec.frame_samples)


def _reaching(steps: Sequence[Path], frame: int) -> int:
    return next(index for index, step in enumerate(steps) if step.frame >= frame)


def _weight(steps: Sequence[Path]) -> float:
    return sum(emission.confidence for emission in emissions(steps))
