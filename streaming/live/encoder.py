"""Encodes and decodes one utterance as it grows, at a cost that does not grow with its length.

A frame is provisional, and encoded again at every pass, until the look-ahead has followed it. Then it settles in the
cache, and the decoder's state moves past it for good. A cache-aware model settles each whole chunk at once.

During an utterance's warm-up the features' statistics are still moving, and frames encoded with the early ones mislead
the model about all that follows. So none settles, and the cache is rebuilt from the start every so often.
"""

from collections.abc import Sequence

import numpy as np

from parakeet_live.models.cache import EncoderCache
from parakeet_live.models.network import EncoderInput
from parakeet_live.models.spec import RATE, Floats
from parakeet_live.streaming.audio.features import MelFrames, Statistics, mel_frames
from parakeet_live.streaming.policy import POLICY
from parakeet_live.streaming.resources import Resources
from parakeet_live.streaming.search.decoding import BeamPath, Decoder, Emission, emissions
from parakeet_live.streaming.search.tasks import Task


class IncrementalEncoder:
    def __init__(self, resources: Resources, decoder: Decoder, earlier: EncoderCache | None) -> None:
        self._spec = spec = resources.network.spec
        self._decoder, self._context = decoder, resources.context(decoder.options)
        self._left = max(self._frames(POLICY.left_context_s), *self._context[:1], 0)
        room = self._left + self._frames(POLICY.spare_s)
        self.cache = resources.cache(decoder.options.language, room, earlier)
        self._front, self._statistics = MelFrames(spec), Statistics(spec)
        self._audio: list[Floats] = []
        self._mel, self._mel_start = np.empty((0, spec.mels), np.float32), 0  # in encoder frames
        self._steps = [decoder.start()]  # the best path from the settled frames on
        self._chunk = self._context[1] + 1 if self._context else 0  # frames; 0 unless attention looks ahead by chunks
        self.settled = self.frames = self._rebuilt = 0

    def push(self, samples: Floats) -> None:
        self._audio.append(samples)

    @property
    def pending_samples(self) -> int:
        return sum(map(len, self._audio))

    @property
    def earliest(self) -> int:
        """The first frame that `mel` can still give."""
        return self._mel_start

    def mel(self, first: int, last: int | None = None) -> Floats:
        step = self._spec.subsampling
        return self._mel[(first - self._mel_start) * step : None if last is None else (last - self._mel_start) * step]

    def run_pass(self, urgent: bool = False) -> Task[tuple[list[Emission], list[Emission]]]:
        """One pass. Returns the tokens that have just settled, and the provisional ones that follow them.

        An `urgent` pass puts off a rebuild that has only just fallen due.
        """
        self._take_audio()
        if self.settled or self._chunk:
            yield from self._encode(self.settled)
        elif self._is_rebuild_due(urgent):
            yield from self._rebuild()
        else:
            yield from self._encode(max(self.frames - self._frames(POLICY.look_ahead_s), 0))
        self.cache.settle(settling := self._settling())
        self.settled += settling
        steps, split = self._steps, reaching(self._steps, self.settled)
        self._steps = [steps[split].detached(), *steps[split + 1 :]]
        return emissions(steps[: split + 1]), emissions(self._steps)

    def _is_rebuild_due(self, urgent: bool) -> bool:
        now, interval = len(self._mel) // self._spec.subsampling, self._frames(POLICY.rebuild_s)
        overdue = now - min(self._rebuilt + interval, self._frames(POLICY.warm_up_s))
        return now <= self._frames(POLICY.always_rebuild_s) or overdue >= (interval if urgent else 0)

    def _rebuild(self) -> Task[None]:
        """The model can fall silent on all that it decoded a moment ago. Then the earlier cache is kept."""
        steps, frames = self._steps, self.frames
        snapshot = self.cache.snapshot() if _weight(steps) >= POLICY.worth_keeping else None
        yield from self._encode(0)
        if snapshot and _weight(self._steps) < _weight(steps) / 2:
            self.cache.restore(snapshot)
            self._steps = steps
            yield from self._encode(max(frames - self._frames(POLICY.look_ahead_s), frames // 2))
        self._rebuilt = self.frames

    def _encode(self, first: int) -> Task[None]:
        """Encodes and decodes the frames from `first` on."""
        spec, network, cache = self._spec, self._decoder.network, self.cache
        lead = min(first, spec.subsampling_lead)
        features = self._statistics.normalise(np.concatenate([self.mel(first - lead), self._front.ending()]))
        if (count := spec.frames_in(len(features)) - lead) <= 0:
            return
        self.frames, language = first + count, self._decoder.options.language
        cache.rewind(first - self.settled)
        cache.trim(self._left, self._frames(POLICY.trim_s))
        frames = yield EncoderInput(network.subsample(features, lead), cache, self._context, language)
        fork = reaching(self._steps, first)
        best = yield from self._decoder.search(frames, self._steps[fork].detached(), first, self._steps[fork:])
        self._steps = [*self._steps[: fork + 1], *best.steps()[1:]]

    def _take_audio(self) -> None:
        arrived = self._front.push(np.concatenate(self._audio))
        self._audio.clear()
        self._statistics.limit(mel_frames(POLICY.statistics_s))
        self._statistics.add(arrived)
        start = max(self.settled - mel_frames(POLICY.kept_features_s) // self._spec.subsampling, 0)
        self._mel, self._mel_start = np.concatenate([self.mel(start), arrived]), start

    def _settling(self) -> int:
        spec = self._spec
        if self._chunk:
            arrived = len(self.mel(self.settled)) + spec.causal_subsampling * (spec.subsampling - 1)
            complete = min(arrived // spec.subsampling, self.frames - self.settled)
            return complete - complete % self._chunk
        is_warming_up = self._rebuilt < self._frames(POLICY.warm_up_s)
        return 0 if is_warming_up else max(self.frames - self.settled - self._frames(POLICY.look_ahead_s), 0)

    def _frames(self, seconds: float) -> int:
        return round(seconds * RATE / self._spec.frame_samples)


def reaching(steps: Sequence[BeamPath], frame: int) -> int:
    return next(index for index, step in enumerate(steps) if step.frame >= frame)


def _weight(steps: Sequence[BeamPath]) -> float:
    return sum(emission.confidence for emission in emissions(steps))
