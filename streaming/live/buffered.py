"""Encodes and decodes one utterance with a unified model, in the chunks that it was trained with.

Such a model keeps no cache. Each chunk is encoded afresh in a window, between its left and right context, and settles
at once. The tokens of the right context are provisional.
"""

import numpy as np

from parakeet_live.models.network import EncoderInput
from parakeet_live.models.spec import RATE, Floats
from parakeet_live.streaming.audio.features import whole_features, whole_mel
from parakeet_live.streaming.live.encoder import reaching
from parakeet_live.streaming.policy import POLICY
from parakeet_live.streaming.resources import Resources
from parakeet_live.streaming.search.decoding import Decoder, Emission, emissions
from parakeet_live.streaming.search.tasks import Task


class BufferedEncoder:
    """In place of an `IncrementalEncoder`."""

    def __init__(self, resources: Resources, decoder: Decoder) -> None:
        self._spec, self._decoder = resources.network.spec, decoder
        self._window = resources.context(decoder.options)
        self._kept = max(self._window[0], round(POLICY.kept_features_s * RATE / self._spec.frame_samples))
        self._audio: list[Floats] = []
        self._samples = np.empty(0, np.float32)  # from frame `earliest` on
        self._steps = [decoder.start()]  # the best path from the settled frames on
        self._heard = 0  # samples that a window has covered
        self.settled = self.frames = self.earliest = 0

    def push(self, samples: Floats) -> None:
        self._audio.append(samples)

    @property
    def pending_samples(self) -> int:
        """The audio that no window has covered counts as a mere sample until it fills one, since a pass needs that."""
        unheard = self._arrived - self._heard
        return unheard if self._is_window_full else min(unheard, 1)

    def mel(self, first: int, last: int | None = None) -> Floats:
        return whole_mel(self._spec, self._between(first, last))

    def run_pass(self, urgent: bool = False) -> Task[tuple[list[Emission], list[Emission]]]:
        """Returns the tokens that have just settled, and the provisional ones that follow them.

        Only an `urgent` pass encodes the audio that does not yet fill a window.
        """
        start, (_, chunk, right) = max(self.settled - self._kept, 0), self._window
        self._samples, self.earliest = np.concatenate([self._between(start, None), *self._audio]), start
        self._audio.clear()
        settled: list[Emission] = []
        while self._is_window_full:
            yield from self._encode(self.settled + chunk + right)
            self.settled += chunk
            split = reaching(self._steps, self.settled)
            settled += emissions(self._steps[: split + 1])
            self._steps = [self._steps[split].detached(), *self._steps[split + 1 :]]
        if urgent and self.pending_samples:
            yield from self._encode(None)
        return settled, emissions(self._steps)

    @property
    def _arrived(self) -> int:
        return self.earliest * self._spec.frame_samples + len(self._samples) + sum(map(len, self._audio))

    @property
    def _is_window_full(self) -> bool:
        return (self.settled + sum(self._window[1:])) * self._spec.frame_samples <= self._arrived

    def _between(self, first: int, last: int | None) -> Floats:
        size = self._spec.frame_samples
        return self._samples[(first - self.earliest) * size : None if last is None else (last - self.earliest) * size]

    def _encode(self, end: int | None) -> Task[None]:
        """Decodes the frames from the settled ones to `end`."""
        spec, network, first = self._spec, self._decoder.network, max(self.settled - self._window[0], 0)
        features = whole_features(spec, samples := self._between(first, end))
        self._heard, self.frames = first * spec.frame_samples + len(samples), first + spec.frames_in(len(features))
        if self.frames > self.settled:
            language = self._decoder.options.language
            frames = yield EncoderInput(network.subsample(features), context=self._window, language=language)
            best = yield from self._decoder.search(
                frames[self.settled - first :], self._steps[0], self.settled, self._steps
            )
            self._steps = best.steps()
