"""The two ways to train."""

from dataclasses import dataclass

MAX_CLIP_S = 16


@dataclass(frozen=True)
class Recipe:
    rank: int  # of the adapters; with 0, every weight is trained
    learning_rate: float
    epochs: int
    batch_s: float  # of speech in one pass, which sets the memory
    accumulate: int = 1  # passes in one step
    frozen_share: float = 0.0  # of the encoder's layers, from the bottom, that are computed once
    variants: int = 1  # of each clip, which the epochs take in turn; the last epoch's is the clip as it is
    frozen_epochs: int = 0  # in which the encoder is not trained
    patience: int | None = None  # epochs with no fewer dev errors before it stops and keeps the best
    guard: float = 1.0  # the weight of the drift on general speech

    def cut(self, layers: int) -> int | None:
        return int(layers * self.frozen_share) if self.rank else None


ADAPTERS = Recipe(rank=16, learning_rate=1e-3, epochs=2, batch_s=20, frozen_share=1 / 6, variants=2)
FULL = Recipe(rank=0, learning_rate=1e-4, epochs=20, batch_s=MAX_CLIP_S, accumulate=8, frozen_epochs=2, patience=5)
