"""One step of training, and the scoring of the dev set."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import mlx.core as mx

from parakeet_live.daemon.training.recipes import Recipe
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


@dataclass(frozen=True)
class Trainer:
    student: Student
    recipe: Recipe
    primer: Floats | None  # recognition hears one, so training does too
    primed_from: int
    language: str | None

    def gradients(
        self, parameters: Parameters, names: Sequence[str], batches: Sequence[Batch]
    ) -> tuple[float, Parameters]:
        """The loss for each token, and the gradients of the named parameters, accumulated over the batches."""
        primer = self._primer(self.student.network(parameters))
        tokens = sum(len(text) + 1 for batch in batches for text in batch.texts)

        def loss(trained: Parameters, batch: Batch) -> tuple[mx.array, mx.array]:
            network = self.student.network(parameters | trained)
            encoded = self._encode(network, [*batch.inputs, *(batch.guard or ())[:1]], primer)
            total = text = text_loss(network, encoded[: len(batch.texts)], batch.texts) / tokens
            if batch.guard:
                total = text + self.recipe.guard / len(batches) * drift(encoded[-1], mx.array(batch.guard[1]))
            return total, text

        total, sums = 0.0, Parameters()
        for batch in batches:
            (_, text), gradients = mx.value_and_grad(loss)({name: parameters[name] for name in names}, batch)
            sums = {name: sums.pop(name, 0) + gradients.pop(name) for name in names}
            mx.eval(sums)
            total += float(text)
        return total, sums

    def encode(self, parameters: Parameters, inputs: Sequence[Floats]) -> list[Floats]:
        network = self.student.network(parameters)
        return list(map(network.engine.fetch, self._encode(network, inputs, self._primer(network))))

    def recognise(self, parameters: Parameters, inputs: Sequence[Floats]) -> list[list[int]]:
        network = self.student.network(parameters)
        decoder = Decoder(network, ctc=not network.spec.predictor_layers)
        searches = [decoder.search(x, decoder.start()) for x in self._encode(network, inputs, self._primer(network))]
        return [
            [emission.token for emission in emissions(path.steps())]
            for path in complete(run_together(network, searches))
        ]

    def _primer(self, network: Network) -> EncoderCache | None:
        return None if self.primer is None else self.student.primer(network, self.primer, self.primed_from)

    def _encode(self, network: Network, inputs: Sequence[Floats], primer: EncoderCache | None) -> list[mx.array]:
        items = [EncoderInput(self.student.frames(network, x), language=self.language, primer=primer) for x in inputs]
        return complete(network.encoding(items))
