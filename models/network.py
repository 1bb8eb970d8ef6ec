"""One model on one engine: the interface that the streaming code uses. It holds no state of any stream."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np

from parakeet_live.models import geometry
from parakeet_live.models.cache import EncoderCache
from parakeet_live.models.engine import Array, Engine
from parakeet_live.models.spec import Floats, Spec

if TYPE_CHECKING:
    from parakeet_live.models.greedy import Greedy

T = TypeVar("T")
Steps = Generator[None, None, T]  # work that can be put aside between its steps
View = tuple[slice, list[Array]]  # rows of a position table; which of them for each score, and the masks

SUBSAMPLING_TILE = 48  # frames at a time, so that the wide first convolution stays in the processor's cache
GPU_SUBSAMPLING_TILE = 512  # a whole segment of a file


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


class Row(NamedTuple):
    """The same row of each of some arrays. A predictor's state is its output, then its LSTM's states."""

    arrays: Sequence[Array]
    number: int


class Gpu(NamedTuple):
    """What an engine has besides if its work is queued, so that each call is dear and each wait dearer."""

    catch_up: Callable[[], None]  # waits if more than a live pass or so may be in the queue
    greedy: "Greedy | None"  # for a transducer


@dataclass(frozen=True)
class Network:
    spec: Spec
    engine: Engine
    gpu: Gpu | None = None

    @property
    def greedy(self) -> "Greedy":
        assert self.gpu and self.gpu.greedy, "only a transducer on a GPU has this"
        return self.gpu.greedy

    def subsample(self, features: Floats, first: int = 0, end: int | None = None) -> Array:
        """(mel frames, mels) -> encoder frames `first` to `end` of them. `features` begins on a frame's boundary."""
        spec, size, tiles = self.spec, GPU_SUBSAMPLING_TILE if self.gpu else SUBSAMPLING_TILE, []
        end = spec.frames_in(len(features)) if end is None else end
        for start in range(first, end, size):
            stop, lead = min(start + size, end), max(start - spec.subsampling_lead, 0)
            tile = features[lead * spec.subsampling : stop * spec.subsampling]
            tiles.append(self.engine.run("subsample", self.engine.array(tile))[0][start - lead : stop - lead])
            self.engine.start(tiles[-1])  # or a whole batch's wide first convolutions would be in memory at once
        return self.engine.join(tiles)

    def encoding(self, inputs: Sequence[EncoderInput]) -> Steps[list[Array]]:
        """Encodes all the inputs together, a layer at a step. Returns (T, D) for each."""
        spec, engine = self.spec, self.engine
        counts = [len(item.frames) for item in inputs]
        places = [slice(end - count, end) for count, end in zip(counts, accumulate(counts), strict=True)]
        order = [engine.array(indices) for indices in geometry.convolution_order(spec, counts)]
        views = [cache(partial(self._view, item)) for item in inputs]
        silence, zero = engine.zeros(spec.conv_left, spec.width), engine.zeros(1, spec.width)
        cached = any(item.cache for item in inputs)
        context = engine.zeros(spec.conv_left * len(inputs) + 1, spec.width)
        x, *projected = engine.run("rows0", engine.join([item.frames for item in inputs]))
        for layer in range(spec.layers):
            attended = [
                self._attend(layer, item, view, [rows[place] for rows in projected])
                for item, view, place in zip(inputs, views, places, strict=True)
            ]
            if cached:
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

    def predict(self, tokens: Sequence[int], states: Sequence[Row | None]) -> list[Row]:
        """Feeds each token to the predictor, and returns its new states. None is the state at the start."""
        engine, count = self.engine, 1 + 2 * self.spec.predictor_layers
        embedded = engine.tables["embedding"][engine.array(np.array(tokens))]
        start = Row([engine.zeros(1, embedded.shape[1])] * count, 0)
        outputs = engine.run("predict", embedded, *self.gather([state or start for state in states], range(1, count)))
        return [Row(outputs, number) for number in range(len(tokens))]

    def joint(self, frames: Sequence[Row], states: Sequence[Row]) -> Array:
        """Logits for each pair of a projected frame and a predictor's state."""
        return self.engine.run("joint", *self.gather(frames, [0]), *self.gather(states, [0]))[0]

    def gather(self, rows: Sequence[Row], which: Sequence[int]) -> list[Array]:
        """Stacks the rows of some of their arrays. A GPU copies each part by itself, so it joins whole arrays."""
        join = self.engine.join
        if not self.gpu:
            return [join([arrays[index][number : number + 1] for arrays, number in rows]) for index in which]
        sources = {id(row.arrays): row.arrays for row in rows}
        starts = dict(zip(sources, accumulate((len(each[0]) for each in sources.values()), initial=0), strict=False))
        order = self.engine.array(np.array([starts[id(arrays)] + number for arrays, number in rows]))
        return [join([arrays[index] for arrays in sources.values()])[order] for index in which]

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
