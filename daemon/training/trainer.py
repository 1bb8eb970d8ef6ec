"""One step of training, and the scoring of the dev set."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import mlx.core as mx

from parakeet_live.daemon.training.recipes import Recipe
from parakeet_live.daemon.training.threads import even_shares, in_parallel
from parakeet_live.models.cache import EncoderCache
from parakeet_live.models.network import EncoderInput, Network, complete
from parakeet_live.models.spec import Floats
from parakeet_live.models.training.layers import Parameters
from parakeet_live.models.training.losses import drift, text_loss
from parakeet_live.models.training.student import Student
from parakeet_live.streaming.search.decoding import Decoder, emissions
from parakeet_live.streaming.search.tasks import run_together


class Batch(NamedTuple):
    """Inputs are what `frozen_part` gave."""

    inputs: list[Floats]
    texts: list[list[int]]
    guard: tuple[Floats, Floats] | None = None  # general speech, and the base model's encoding of it

    @property
    def heard(self) -> list[Floats]:
        return [*self.inputs, *(self.guard or ())[:1]]

    def split(self, count: int) -> Iterator["Batch"]:
        for share in even_shares(list(map(len, self.heard)), count):
            clips = [index for index in share if index < len(self.inputs)]
            guard = self.guard if clips != share else None
            yield Batch([self.inputs[i] for i in clips], [self.texts[i] for i in clips], guard)


@dataclass(frozen=True)
class Trainer:
    student: Student
    recipe: Recipe
    primer: Floats | None  # recognition hears one, so training does too
    primed_from: int
    language: str | None
    workers: int = 1  # threads, which each take a share of a batch through the whole student

    def gradients(
        self, parameters: Parameters, names: Sequence[str], batches: Sequence[Batch]
    ) -> tuple[float, Parameters]:
        """The loss for each token, and the gradients of the named parameters, accumulated over the batches."""
        primer = self._primer(parameters)
        tokens = sum(len(text) + 1 for batch in batches for text in batch.texts)

        def loss(trained: Parameters, batch: Batch) -> tuple[mx.array, mx.array]:
            network = self.student.network(parameters | trained)
            encoded = self._encode(network, batch.heard, primer)
            total = text = mx.array(0.0)
            if batch.texts:
                total = text = text_loss(network, encoded[: len(batch.texts)], batch.texts) / tokens
            if batch.guard:
                total = text + self.recipe.guard / len(batches) * drift(encoded[-1], mx.array(batch.guard[1]))
            return total, text

        def differentiate(batch: Batch) -> tuple[float, Parameters]:
            (_, text), gradients = mx.value_and_grad(loss)({name: parameters[name] for name in names}, batch)
            mx.eval(gradients)
            return float(text), gradients

        total, sums = 0.0, Parameters()
        shares = (share for batch in batches for share in batch.split(self.workers))
        for text, gradients in in_parallel(differentiate, shares, self.workers):
            sums = {name: sums.pop(name, 0) + gradients.pop(name) for name in names}
            mx.eval(sums)
            total += text
        return total, sums

    def recognise(self, parameters: Parameters, batches: Iterable[Batch]) -> Iterator[list[int]]:
        """The tokens of each input."""
        primer = self._primer(parameters)

        def search(batch: Batch) -> list[list[int]]:
            network = self.student.network(parameters)
            decoder = Decoder(network, ctc=not network.spec.predictor_layers)
            searches = [decoder.search(x, decoder.start()) for x in self._encode(network, batch.inputs, primer)]
            paths = complete(run_together(network, searches))
            return [[emission.token for emission in emissions(path.steps())] for path in paths]

        return chain.from_iterable(in_parallel(search, batches, self.workers))

    def _primer(self, parameters: Parameters) -> EncoderCache | None:
        if self.primer is None:
            return None
        return self.student.primer(self.student.network(parameters), self.primer, self.primed_from)

    def _encode(self, network: Network, inputs: Sequence[Floats], primer: EncoderCache | None) -> list[mx.array]:
        items = [EncoderInput(self.student.frames(network, x), language=self.language, primer=primer) for x in inputs]
        return complete(network.encoding(items))
