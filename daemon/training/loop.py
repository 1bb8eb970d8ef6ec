"""The epochs: batches, steps, the dev set's errors, early stopping, and the saves that a run resumes from."""

import math
import random
import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from statistics import fmean

from parakeet_live.daemon.evaluation.normalisers import unicode
from parakeet_live.daemon.evaluation.scores import count, total
from parakeet_live.daemon.training.corpus import Corpus
from parakeet_live.daemon.training.progress import Progress, say
from parakeet_live.daemon.training.trainer import Trainer
from parakeet_live.models.errors import UserError
from parakeet_live.models.training.layers import Parameters
from parakeet_live.models.training.optimiser import Optimiser, learning_rate
from parakeet_live.models.training.parameters import new_adapters, whole_weights
from parakeet_live.streaming.words import token_texts

SAVE_EVERY_S = 30
SAVING_SHARE = 0.05  # of the time at most, which makes a whole model's saves rarer
SHOWN_LOSSES = 20  # steps that the bar's loss is a mean of

Step = list[list[int]]  # the examples of each batch


@dataclass
class Position:
    step: int = 0  # that have been taken
    losses: list[float] = field(default_factory=list)  # of this epoch's steps
    dev_pct: list[float] = field(default_factory=list)  # word errors before training, and after each epoch

    @property
    def best_epoch(self) -> int:
        """Counted from 1. Of equals, the later has the lower loss."""
        return min(range(1, len(self.dev_pct)), key=lambda epoch: (self.dev_pct[epoch], -epoch), default=0)


class Loop:
    """The order of the clips depends on the epoch alone, so a resumed run ends as an unbroken one would."""

    def __init__(self, trainer: Trainer, corpus: Corpus) -> None:
        self._trainer, self._corpus, self._recipe = trainer, corpus, trainer.recipe
        student, scales, moments = trainer.student, dict[str, float](), Parameters()
        self._parameters, self.position = Parameters(), Position()
        if student.cut is not None:
            self._parameters, scales = new_adapters(student.checkpoint, student.cut, self._recipe.rank)
        if corpus.workspace.has("state"):
            moments, notes = corpus.workspace.tensors("state")
            names = [name for name in moments if name.startswith("parameter ")]
            self._parameters = {name.removeprefix("parameter "): moments.pop(name) for name in names}
            self.position = Position(**notes)
        elif student.cut is None:
            self._parameters = whole_weights(student.checkpoint)
        self._optimiser = Optimiser(scales, moments)
        self._next_save = time.monotonic() + SAVE_EVERY_S

    def run(self) -> Parameters:
        position, epochs = self.position, [self._steps(epoch) for epoch in range(self._recipe.epochs)]
        steps = [(epoch, step) for epoch, some in enumerate(epochs) for step in some]
        position.dev_pct = position.dev_pct or [self._dev_pct()]
        with Progress("Training", len(steps), position.step) as progress, _deferred_signals() as signals:
            while position.step < len(steps) and not self._has_stalled():
                epoch, step = steps[position.step]
                self._take(step, epoch, learning_rate(self._recipe.learning_rate, position.step, len(steps)))
                loss = fmean(position.losses[-SHOWN_LOSSES:])
                if position.step == len(steps) or steps[position.step][0] != epoch:
                    self._end_epoch(epoch + 1)
                progress.advance(1, f"loss {loss:.3f}", f"dev errors {position.dev_pct[-1]:.1f}%")
                if signals or time.monotonic() >= self._next_save:
                    self._save()
                if signals:
                    raise KeyboardInterrupt
        if self._recipe.patience is None:
            return self._parameters
        say(f"Keeping epoch {position.best_epoch}, which had the fewest dev errors")
        self._parameters = self._optimiser.state = {}
        return self._corpus.workspace.tensors(f"epoch-{position.best_epoch}")[0]

    def _has_stalled(self) -> bool:
        """Epochs count from the first that trains the encoder, and an equal result is no gain."""
        rates, patience = self.position.dev_pct[1:], self._recipe.patience
        if patience is None or not rates:
            return False
        return len(rates) - max(rates.index(min(rates)) + 1, self._recipe.frozen_epochs) >= patience

    def _take(self, step: Step, epoch: int, rate: float) -> None:
        position, frozen = self.position, epoch < self._recipe.frozen_epochs
        names = sorted(name for name in self._parameters if not (frozen and name.startswith("encoder.")))
        first = position.step * self._recipe.accumulate
        variant = (self._recipe.epochs - 1 - epoch) % self._recipe.variants
        batches = [self._corpus.batch(some, variant, None if frozen else turn) for turn, some in enumerate(step, first)]
        loss, gradients = self._trainer.gradients(self._parameters, names, batches)
        if not math.isfinite(loss):
            raise UserError("the loss is no longer a number; train in a new folder with a lower --learning-rate")
        self._optimiser.update(self._parameters, gradients, rate)
        position.step += 1
        position.losses.append(loss)

    def _end_epoch(self, epoch: int) -> None:
        position, workspace, earlier = self.position, self._corpus.workspace, self.position.best_epoch
        position.dev_pct.append(self._dev_pct())
        errors = f"{position.dev_pct[-1]:.2f}% (at first {position.dev_pct[0]:.2f}%)"
        say(f"Epoch {epoch} of {self._recipe.epochs}: loss {fmean(position.losses):.3f}, dev word errors {errors}")
        position.losses = []
        if self._recipe.patience is not None and position.best_epoch == epoch:
            workspace.save_tensors(f"epoch-{epoch}", self._parameters)
            self._save()  # which names it, before the one that the last save named goes
            workspace.remove(f"epoch-{earlier}")

    def _dev_pct(self) -> float:
        corpus, texts, counts = self._corpus, token_texts(self._trainer.student.checkpoint.spec), []
        heard = self._trainer.recognise(self._parameters, map(corpus.batch, self._batches(corpus.dev)))
        for index, tokens in zip(corpus.dev, heard, strict=True):
            text = "".join(texts[token] for token in tokens)
            counts.append(count(unicode(corpus.examples[index].clip.text), unicode(text)))
        return total(counts).wer_pct or 0.0

    def _steps(self, epoch: int) -> list[Step]:
        batches = self._batches(random.Random(epoch).sample(self._corpus.train, len(self._corpus.train)))
        return [batches[at : at + self._recipe.accumulate] for at in range(0, len(batches), self._recipe.accumulate)]

    def _batches(self, indices: Sequence[int]) -> list[list[int]]:
        batches: list[list[int]] = []
        seconds = math.inf
        for index in indices:
            if (seconds := seconds + (length := self._corpus.examples[index].seconds)) > self._recipe.batch_s:
                batches.append([])
                seconds = length
            batches[-1].append(index)
        return batches

    def _save(self) -> None:
        start = time.monotonic()
        tensors = self._optimiser.state | {f"parameter {name}": value for name, value in self._parameters.items()}
        self._corpus.workspace.save_tensors("state", tensors, asdict(self.position))
        self._next_save = time.monotonic() + max(SAVE_EVERY_S, (time.monotonic() - start) / SAVING_SHARE)


@contextmanager
def _deferred_signals() -> Iterator[list[int]]:
    """The first Ctrl-C or SIGTERM is only noted, so that the step in hand can be finished and saved."""
    received: list[int] = []

    def note(number: int, _: object) -> None:
        if received:
            raise KeyboardInterrupt
        received.append(number)

    before = {number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
