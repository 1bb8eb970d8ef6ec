"""Runs many pieces of recognition side by side, so that they share each call to the network.

A task is a generator that yields what it needs from the network and is sent the answer: an `EncoderInput` for its
encoded frames, or a list of `Query` for their logits.
"""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, NamedTuple, TypeVar

from parakeet_live.models.engine import Array
from parakeet_live.models.network import EncoderInput, Network, Steps
from parakeet_live.models.spec import Floats


@dataclass(slots=True, eq=False, repr=False)
class Prefix:
    """A token sequence, as a node that remembers its continuations: the predictor never sees one twice."""

    token: int
    before: Sequence[Array] | None = None  # the predictor's state without `token`
    state: Sequence[Array] | None = None  # and with it, once a query has needed that
    children: dict[int, "Prefix"] = field(default_factory=dict)

    def then(self, token: int) -> "Prefix":
        if token not in self.children:
            self.children[token] = Prefix(token, self.state)
        return self.children[token]


class Query(NamedTuple):
    frame: Array  # (1, P)
    prefix: Prefix


T = TypeVar("T")
Task = Generator[EncoderInput | list[Query], Any, T]


def caught(task: Task[T]) -> Task[T | Exception]:
    """Returns what the task raises, so that those beside it go on."""
    try:
        return (yield from task)
    except Exception as error:
        return error


def run_together(network: Network, tasks: Sequence[Task[T]]) -> Steps[list[T]]:
    results: dict[int, T] = {}
    waiting: dict[int, EncoderInput | list[Query]] = {}
    answers: dict[int, Any] = dict.fromkeys(range(len(tasks)))
    while True:
        for index, answer in answers.items():
            try:
                waiting[index] = tasks[index].send(answer)
            except StopIteration as done:
                results[index] = done.value
                waiting.pop(index, None)
        if not waiting:
            return [results[index] for index in range(len(tasks))]
        if queries := {index: need for index, need in waiting.items() if isinstance(need, list)}:
            answers = dict(zip(queries, _score(network, list(queries.values())), strict=True))
            yield
        else:
            inputs = [need for need in waiting.values() if isinstance(need, EncoderInput)]
            answers = dict(zip(waiting, (yield from network.encoding(inputs)), strict=True))


def _score(network: Network, groups: list[list[Query]]) -> list[Floats]:
    queries = [query for group in groups for query in group]
    if fresh := list({query.prefix: None for query in queries if query.prefix.state is None}):
        states = network.predict([prefix.token for prefix in fresh], [prefix.before for prefix in fresh])
        for prefix, state in zip(fresh, states, strict=True):
            prefix.state = state
    logits = network.joint([query.frame for query in queries], [query.prefix.state or () for query in queries])
    return [logits[end - len(group) : end] for group, end in zip(groups, accumulate(map(len, groups)), strict=True)]
