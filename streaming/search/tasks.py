"""Runs many pieces of recognition side by side, so that they share each call to the network.

A task is a generator that yields what it needs from the network and is sent the answer: an `EncoderInput` for its
encoded frames, or a `Query` for its `Scores`.
"""

from collections.abc import Generator, Sequence
from typing import Any, TypeVar

from parakeet_live.models.network import EncoderInput, Network, Steps
from parakeet_live.streaming.search.scoring import Query, answer_all

T = TypeVar("T")
Task = Generator[EncoderInput | Query, Any, T]


def caught(task: Task[T]) -> Task[T | Exception]:
    """Returns what the task raises, so that those beside it go on."""
    try:
        return (yield from task)
    except Exception as error:
        return error


def run_together(network: Network, tasks: Sequence[Task[T]]) -> Steps[list[T]]:
    results: dict[int, T] = {}
    waiting: dict[int, EncoderInput | Query] = {}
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
        if queries := {index: need for index, need in waiting.items() if isinstance(need, Query)}:
            answers = dict(zip(queries, (yield from answer_all(network, list(queries.values()))), strict=True))
            yield
        else:
            inputs = [need for need in waiting.values() if isinstance(need, EncoderInput)]
            answers = dict(zip(waiting, (yield from network.encoding(inputs)), strict=True))
