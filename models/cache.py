"""What the encoder remembers of one stream. The caller owns it; the network only reads and extends it."""

from collections.abc import Callable
from dataclasses import dataclass, field

from parakeet_live.models.engine import Array, Engine
from parakeet_live.models.spec import Spec


@dataclass
class Memory:
    """For each layer, the attention keys and values of `length` frames and the last inputs of the convolution.

    A pass writes its frames after `length` without counting them, so the next pass overwrites them, all but the
    first `standing`. `keep` counts them.
    """

    spec: Spec
    engine: Engine
    capacity: int
    length: int = 0
    standing: int = 0  # uncounted frames that the next pass takes as they are, and follows
    pinned: int = 0  # frames at the front that are never forgotten
    pinned_from: int = 0  # the layers before this one do not see them
    keys: list[Array] = field(init=False)
    values: list[Array] = field(init=False)
    context: list[Array] = field(init=False)  # (conv_left, D): what precedes the next frame
    written: list[Array] = field(init=False)  # (T, D): the convolution's inputs for the uncounted frames

    def __post_init__(self) -> None:
        def blank(rows: int) -> list[Array]:
            return [self.engine.zeros(rows, self.spec.width) for _ in range(self.spec.layers)]

        self.keys, self.values = blank(self.capacity), blank(self.capacity)
        self.context, self.written = blank(self.spec.conv_left), blank(0)

    def attended(self, layer: int, keys: Array, values: Array) -> tuple[Array, Array]:
        """Writes a pass's keys and values, and returns all that the layer sees."""
        first, start = self.pinned if layer < self.pinned_from else 0, self.length + self.standing
        end = start + len(keys)
        self.keys[layer][start:end], self.values[layer][start:end] = keys, values
        return self.keys[layer][first:end], self.values[layer][first:end]

    def preceding(self, layer: int, count: int) -> Array:
        """What the convolution sees before the frame that follows `count` uncounted ones."""
        context = self.context[layer]
        return self.engine.join([context, self.written[layer][:count]])[count:] if count else context

    def write(self, layer: int, inputs: Array) -> None:
        standing = [self.written[layer][: self.standing]] if self.standing else []
        self.written[layer] = self.engine.join([*standing, inputs])

    def set_aside(self) -> Callable[[], None]:
        """Returns the function that brings the uncounted frames back as they are now."""
        place, written = slice(self.length, self.length + len(self.written[0])), list(self.written)
        caches = (*self.keys, *self.values)
        copies = [self.engine.join([rows[place], rows[:0]]) for rows in caches]  # one part alone would not be copied

        def restore() -> None:
            self.written = written
            for rows, copy in zip(caches, copies, strict=True):
                rows[place] = copy

        return restore

    def keep(self, count: int) -> None:
        """Makes the first `count` uncounted frames permanent."""
        self.length += count
        self.context = [self.preceding(layer, count) for layer in range(self.spec.layers)]
        self.written = [new[count:] for new in self.written]

    def forget(self, left: int) -> None:
        """Drops all but the pinned frames and the last `left`. No uncounted frame can stand after it."""
        if self.length > (end := self.pinned + left):
            for rows in (*self.keys, *self.values):
                rows[self.pinned : end] = rows[self.length - left : self.length]
            self.length = end

    def excerpt(self, count: int) -> "Memory":
        """A copy of the last `count` frames, the last pass's included, that is good only as a primer."""
        end = self.length + len(self.written[0])
        start = max(end - count, self.pinned)
        copy = Memory(self.spec, self.engine, end - start, pinned_from=self.pinned_from)
        copy._append(self, start, end)
        return copy

    def pin(self, other: "Memory") -> None:
        """Adds the frames of `other` for good. Only pinned frames may come before them."""
        self._append(other, 0, other.length)
        self.pinned = self.length

    def _append(self, other: "Memory", start: int, end: int) -> None:
        place, self.length = slice(self.length, self.length + end - start), self.length + end - start
        for layer in range(self.pinned_from, self.spec.layers):
            self.keys[layer][place] = other.keys[layer][start:end]
            self.values[layer][place] = other.values[layer][start:end]
