"""Greedy decoding on a GPU, which takes many steps for many searches without waiting for any of them."""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce

import mlx.core as mx

from parakeet_live.models.spec import Spec


class Greedy:
    def __init__(
        self, spec: Spec, stages: Mapping[str, Callable[..., Sequence[mx.array]]], embedding: mx.array
    ) -> None:
        self._spec, self._joint, self._predict, self._embedding = spec, stages["joint"], stages["predict"], embedding
        self._durations, self._cases = mx.array(spec.durations, mx.int32), mx.array(spec.cases)
        self._step = mx.compile(self._take_step)  # once for each number of searches

    def choose(self, logits: mx.array) -> mx.array:
        """(B, logits) -> (B, 4): the best token, its jump, their log probability, and the token's confidence"""
        token, jump = self._best(logits)
        parts = [part for part in mx.split(logits, [self._spec.blank + 1], 1) if part.size]
        odds = [mx.softmax(part, 1, precise=True) for part in parts]
        score = mx.log(reduce(mx.multiply, [part.max(1) for part in odds]))
        confidence = mx.where(self._cases == self._cases[token][:, None], odds[0], 0).sum(1)
        return mx.stack([token, jump, score, mx.minimum(confidence, 1)], 1)

    def follow(
        self, frames: mx.array, at: mx.array, symbols: mx.array, state: Sequence[mx.array], steps: int, brief: bool
    ) -> tuple[mx.array, list[Sequence[mx.array]]]:
        """From rows `at` of the projected `frames`, with so many `symbols` already emitted there.

        Returns (steps * B, ...): each step's choice, its row, and its logits unless `brief`. Then the predictor's
        states after each step. A search that has run out of frames stays on the row after the last.
        """
        frames, last = mx.concatenate([frames, frames[:1]]), mx.array(len(frames))
        rows, scores, states = [], [], []
        for _ in range(steps):
            rows.append(at)
            logits, at, symbols, *state = self._step(frames[at], at, last, symbols, *state)
            scores.append(logits)
            states.append(state)
        logits = mx.concatenate(scores)
        columns = [self.choose(logits), mx.concatenate(rows)[:, None], *[logits] * (not brief)]
        return mx.concatenate(columns, 1), list(states)

    def _best(self, logits: mx.array) -> tuple[mx.array, mx.array]:
        blank = self._spec.blank
        token = mx.argmax(logits[:, : blank + 1], 1)
        if not self._spec.durations:
            return token, mx.zeros(token.shape, mx.int32)
        return token, self._durations[mx.argmax(logits[:, blank + 1 :], 1)]

    def _take_step(
        self, frames: mx.array, at: mx.array, last: mx.array, symbols: mx.array, *state: mx.array
    ) -> list[mx.array]:
        (logits,) = self._joint(frames, state[0])
        token, jump = self._best(logits)
        emits = mx.not_equal(token, self._spec.blank)
        stays = emits & mx.equal(jump, 0) & (symbols + 1 < self._spec.max_symbols)
        onward = mx.where(stays, at, mx.minimum(at + mx.maximum(jump, 1), last))
        grown = self._predict(self._embedding[token], *state[1:])
        kept = [mx.where(emits[:, None], new, old) for new, old in zip(grown, state, strict=True)]
        return [logits, onward, mx.where(stays, symbols + 1, 0), *kept]
