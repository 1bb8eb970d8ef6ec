"""One model on one engine: the interface that the streaming code uses. It holds no state of any stream."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import accumulate
from typing import TypeVar

import numpy as np

from parakeet_live.models import geometry
from parakeet_live.models.cache import EncoderCache
from parakeet_live.models.engine import Array, Engine
from parakeet_live.models.spec import Floats, Spec

T = TypeVar("T")
Steps = Generator[None, None, T]  # work that can be put aside between its steps
View = tuple[slice, list[Array]]  # rows of a position table; which of them for each score, and the masks

SUBSAMPLING_TILE = 48  # frames at a time, so that the wide first convolution stays in the processor's cache


def complete(steps: Steps[T]) -> T:
    try:
        while True:
            next(steps)
    except StopIteration as done:
        result: T = done.value
        return result


@dataclass(frozen=True)
class EncoderInput:
    """Frames of one stream to encode, after whatever its cache holds."""

    frames: Array  # (T, D), from `Network.subsample`
    cache: EncoderCache | None = None
    context: Sequence[int] = ()  # one of the spec's contexts, or none for its default
    language: str | None = None
    primer: EncoderCache | None = None  # in place of `cache`: only read, and only by attention


@dataclass(frozen=True)
class Network:
    spec: Spec
    engine: Engine

    def subsample(self, features: Floats, first: int = 0, end: int | None = None) -> Array:
        """(mel frames, mels) -> encoder frames `first` to `end` of them. `features` begins on a frame's boundary."""
        spec, tiles = self.spec, []
        end = spec.frames_in(len(features)) if end is None else end
        for start in range(first, end, SUBSAMPLING_TILE):
            stop, lead = min(start + SUBSAMPLING_TILE, end), max(start - spec.subsampling_lead, 0)
            tile = features[lead * spec.subsampling : stop * spec.subsampling]
            tiles.append(self.engine.run("subsample", self.engine.array(tile))[0][start - lead : stop - lead])
        return self.engine.join(tiles)

    def encoding(self, inputs: Sequence[EncoderInput]) -> Steps[list[Array]]:
        """Encodes all the inputs together, a layer at a step. Returns (T, D) for each."""
        spec, engine = self.spec, self.engine
        counts = [len(item.frames) for item in inputs]
        places = [slice(end - count, end) for count, end in zip(counts, accumulate(counts), strict=True)]
        order = [engine.array(indices) for indices in geometry.convolution_order(spec, counts)]
        views = [cache(partial(self._view, item)) for item in inputs]
        silence, zero = engine.zeros(spec.conv_left, spec.width), engine.zeros(1, spec.width)
        x, *projected = engine.run("rows0", engine.join([item.frames for item in inputs]))
        for layer in range(spec.layers):
            attended = [
                self._attend(layer, item, view, [rows[place] for rows in projected])
                for item, view, place in zip(inputs, views, places, strict=True)
            ]
            before = [item.cache.conv_context(layer) if item.cache else silence for item in inputs]
            context = engine.join([*before, zero])
            x, gated, *projected = engine.run(f"rows{layer + 1}", x, engine.join(attended), context, *order)
            for item, place in zip(inputs, places, strict=True):
                if item.cache:
                    item.cache.write_conv_inputs(layer, gated[place])
            engine.start(x)
            yield
        return [self._prompt(x[place], item.language) for item, place in zip(inputs, places, strict=True)]

    def encode(self, features: Floats, language: str | None = None) -> Floats:
        """A whole input at once: (mel frames, mels) -> (T, D)"""
        (frames,) = complete(self.encoding([EncoderInput(self.subsample(features), language=language)]))
        return self.engine.fetch(frames)

    def project(self, frames: Array) -> Array:
        """Encoder frames as the joint takes them."""
        return self.engine.run("project", frames)[0]

    def ctc_logits(self, frames: Array) -> Floats:
        return self.engine.fetch(self.engine.run("ctc", frames)[0])

    def predict(self, tokens: Sequence[int], states: Sequence[Sequence[Array] | None]) -> list[list[Array]]:
        """Feeds each token to the predictor. A state is its output, then its LSTM's rows; None is the start."""
        engine = self.engine
        embedded = engine.tables["embedding"][engine.array(np.array(tokens))]
        start = [engine.zeros(1, embedded.shape[1])] * (2 * self.spec.predictor_layers)
        columns = zip(*(state[1:] if state else start for state in states), strict=True)
        outputs = engine.run("predict", embedded, *map(engine.join, columns))
        return [[output[i : i + 1] for output in outputs] for i in range(len(tokens))]

    def joint(self, frames: Sequence[Array], states: Sequence[Sequence[Array]]) -> Floats:
        """Logits for each pair of a projected frame (1, P) and a predictor state."""
        engine = self.engine
        return engine.fetch(engine.run("joint", engine.join(frames), engine.join([state[0] for state in states]))[0])

    def _view(self, item: EncoderInput, past: int) -> View:
        count = len(item.frames)
        rows, which = geometry.relative_positions(self.spec, past, count)
        masks = geometry.attention_masks(self.spec, item.context, past, count)
        return rows, [self.engine.array(x) for x in (which, *masks)]

    def _attend(self, layer: int, item: EncoderInput, view: Callable[[int], View], rows: list[Array]) -> Array:
        content, query, keys, values, *plain = rows
        if item.cache:
            keys, values = item.cache.attended(layer, keys, values)
        elif (primer := item.primer) and layer >= primer.primed_from:
            keys = self.engine.join([primer.keys[layer], keys])
            values = self.engine.join([primer.values[layer], values])
        distances, indices = view(len(keys) - len(query))
        positions = self.engine.tables[f"positions{layer}"][distances]
        return self.engine.run("attend", content, query, keys, values, positions, *indices, *plain)[0]

    def _prompt(self, frames: Array, language: str | None) -> Array:
        if not self.spec.prompts:
            return frames
        index = self.spec.prompt_index(language)
        return self.engine.run("prompt", frames, self.engine.tables["prompts"][index : index + 1])[0]
