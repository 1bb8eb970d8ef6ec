"""The encoder's state for one stream. The caller holds it; the network only reads and extends it."""

from typing import NamedTuple

from parakeet_live.models.engine import Array, Engine
from parakeet_live.models.spec import Spec


class Snapshot(NamedTuple):
    rows: list[Array]
    inputs: list[Array]


class EncoderCache:
    """For each layer, the attention keys and values of past frames, and the last inputs of the convolution.

    In order it holds the primers' frames, which stay for good and which only the layers from `primed_from` see; the
    settled frames; and the provisional frames of the latest passes, which the next pass may encode again.
    """

    def __init__(self, spec: Spec, engine: Engine, room: int, primed_from: int = 0, *primers: "EncoderCache") -> None:
        self._spec, self._engine, self.primed_from = spec, engine, primed_from
        self._primed: int = sum(primer._length for primer in primers)
        self._length: int = self._primed  # with the settled frames
        self._reused = 0  # provisional frames that the next pass follows
        self.keys, self.values, self._context, self._inputs = (
            [engine.zeros(rows, spec.width) for _ in range(spec.layers)]
            for rows in (self._primed + room, self._primed + room, spec.conv_left, 0)
        )
        at = 0
        for primer in primers:
            self._copy(primer, 0, primer._length, at)
            at += primer._length

    def rewind(self, provisional: int) -> None:
        """Makes the next pass follow that many of the provisional frames, and overwrite the rest."""
        if provisional > len(self._inputs[0]):
            raise ValueError("the cache does not hold that many provisional frames")
        self._reused = provisional

    def settle(self, count: int) -> None:
        """Makes the first `count` provisional frames permanent. The next pass follows them."""
        self.rewind(count)
        if count:
            self._context = [self.conv_context(layer) for layer in range(self._spec.layers)]
            self._inputs = [rows[count:] for rows in self._inputs]
        self._length, self._reused = self._length + count, 0

    def trim(self, left: int, slack: int) -> None:
        """Once there are more than `left + slack` settled frames, keeps the last `left` and no provisional one."""
        if self._length > (end := self._primed + left) + slack:
            for rows in (*self.keys, *self.values):
                rows[self._primed : end] = rows[self._length - left : self._length]
            self._length, self._reused, self._inputs = end, 0, [rows[:0] for rows in self._inputs]

    def snapshot(self) -> Snapshot:
        """The provisional frames as they are now, for `restore`. None may settle in between."""
        place = slice(self._length, self._length + len(self._inputs[0]))
        # One part alone would not be copied.
        rows = [self._engine.join([rows[place], rows[:0]]) for rows in (*self.keys, *self.values)]
        return Snapshot(rows, list(self._inputs))

    def restore(self, snapshot: Snapshot) -> None:
        self._inputs = snapshot.inputs
        for rows, saved in zip((*self.keys, *self.values), snapshot.rows, strict=True):
            rows[self._length : self._length + len(saved)] = saved

    def as_primer(self, count: int) -> "EncoderCache":
        """A copy of the last `count` frames, provisional ones included."""
        end = self._length + len(self._inputs[0])
        start = max(end - count, self._primed)
        primer = EncoderCache(self._spec, self._engine, end - start, self.primed_from)
        primer._copy(self, start, end, 0)
        primer._length = end - start
        return primer

    def attended(self, layer: int, keys: Array, values: Array) -> tuple[Array, Array]:
        """Writes a pass's keys and values, and returns all that the layer sees."""
        first, start = self._primed if layer < self.primed_from else 0, self._length + self._reused
        if (end := start + len(keys)) > len(self.keys[layer]):
            raise ValueError("the cache has no room for this pass")
        self.keys[layer][start:end], self.values[layer][start:end] = keys, values
        return self.keys[layer][first:end], self.values[layer][first:end]

    def conv_context(self, layer: int) -> Array:
        """What the convolution sees before the pass's first frame: (conv_left, D)."""
        context, count = self._context[layer], self._reused
        return self._engine.join([context, self._inputs[layer][:count]])[count:] if count else context

    def write_conv_inputs(self, layer: int, inputs: Array) -> None:
        reused = [self._inputs[layer][: self._reused]] if self._reused else []
        self._inputs[layer] = self._engine.join([*reused, inputs])

    def _copy(self, other: "EncoderCache", start: int, end: int, at: int) -> None:
        for layer in range(self.primed_from, self._spec.layers):
            self.keys[layer][at : at + end - start] = other.keys[layer][start:end]
            self.values[layer][at : at + end - start] = other.values[layer][start:end]
