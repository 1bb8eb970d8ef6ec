"""What a transducer's searches ask of the predictor and the joint, answered for all of them at once."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from parakeet_live.models.engine import Array
from parakeet_live.models.network import Network, Row, Steps
from parakeet_live.models.spec import Floats

MAX_STEPS = 64  # of a run, which a live pass may have to queue behind
MAX_RUN_ROWS = 2048  # its steps times its searches, each of which has a row of logits


@dataclass(slots=True, eq=False, repr=False)
class Prefix:
    """A token sequence, as a node that remembers its continuations: the predictor never sees one twice."""

    token: int
    before: Row | None = None  # the predictor's state without `token`
    state: Row | None = None  # and with it, once a query has needed that
    children: dict[int, "Prefix"] = field(default_factory=dict)

    def then(self, token: int) -> "Prefix":
        if token not in self.children:
            self.children[token] = Prefix(token, self.state)
        return self.children[token]


class Choice(NamedTuple):
    """All that a greedy search needs of a row of logits."""

    token: int
    jump: int
    score: float  # the log probability of both
    confidence: float


class Run(NamedTuple):
    """Greedy steps for a GPU to take by itself."""

    frame: int
    prefix: Prefix
    symbols: int
    steps: int


Cell = tuple[int, Prefix]  # a frame, and the tokens before it
Scores = dict[Cell, Floats | Choice]


@dataclass(frozen=True)
class Query:
    frames: Array  # projected
    offset: int  # the number of the first
    cells: Sequence[Cell]
    run: Run | None = None  # every cell that it passes is scored too
    brief: bool = False  # a GPU may give choices in place of logits


def answer_all(network: Network, queries: Sequence[Query]) -> Steps[list[Scores]]:
    """A GPU is given all the work before any of it is waited for."""
    prefixes = [prefix for query in queries for _, prefix in query.cells]
    prefixes += [query.run.prefix for query in queries if query.run]
    if fresh := list({prefix: None for prefix in prefixes if prefix.state is None}):
        states = network.predict([prefix.token for prefix in fresh], [prefix.before for prefix in fresh])
        for prefix, state in zip(fresh, states, strict=True):
            prefix.state = state
    answers: list[Scores] = [{} for _ in queries]
    asked = list(zip(queries, answers, strict=True))
    work = [_score_cells(network, cells)] if (cells := [pair for pair in asked if pair[0].cells]) else []
    work += [_take_runs(network, runs)] if (runs := [pair for pair in asked if pair[0].run]) else []
    if network.gpu:
        yield
    for finish in work:
        finish()
    return answers


def _score_cells(network: Network, asked: Sequence[tuple[Query, Scores]]) -> Callable[[], None]:
    """Starts the work, and returns the function that waits for it and fills in the answers."""
    frames = [Row(one, at - query.offset) for query, _ in asked for one in [[query.frames]] for at, _ in query.cells]
    logits = network.joint(frames, [_state(prefix) for query, _ in asked for _, prefix in query.cells])
    brief = all(query.brief for query, _ in asked)
    network.engine.start(result := network.greedy.choose(logits) if brief else logits)

    def finish() -> None:
        fetched = network.engine.fetch(result)
        rows = _choices(fetched) if brief else iter(fetched)
        for query, answer in asked:
            answer.update(zip(query.cells, rows, strict=False))

    return finish


def _take_runs(network: Network, asked: Sequence[tuple[Query, Scores]]) -> Callable[[], None]:
    """The same for runs. The GPU only guesses where each search will go, so a wrong guess costs time and no more."""
    engine, runs = network.engine, [query.run for query, _ in asked if query.run]
    steps = min(max(run.steps for run in runs), MAX_STEPS, max(MAX_RUN_ROWS // len(runs), 1))
    starts = accumulate((len(query.frames) for query, _ in asked), initial=0)
    shifts = [start - query.offset for start, (query, _) in zip(starts, asked, strict=False)]
    result, states = network.greedy.follow(
        engine.join([query.frames for query, _ in asked]),
        engine.array(np.array([run.frame + shift for run, shift in zip(runs, shifts, strict=True)])),
        engine.array(np.array([run.symbols for run in runs])),
        network.gather([_state(run.prefix) for run in runs], range(len(_state(runs[0].prefix).arrays))),
        steps,
        brief=all(query.brief for query, _ in asked),
    )
    engine.start(result, *states[-1])

    def finish() -> None:
        fetched = engine.fetch(result).reshape(steps, len(runs), -1)
        for number, ((query, answer), run, shift) in enumerate(zip(asked, runs, shifts, strict=True)):
            prefix, rows = run.prefix, fetched[:, number]
            for row, choice, state in zip(rows, _choices(rows), states, strict=True):
                if (frame := int(row[4]) - shift) >= query.offset + len(query.frames):
                    break
                answer[frame, prefix] = choice if query.brief else row[5:]
                if choice.token != network.spec.blank:
                    prefix = prefix.then(choice.token)
                    prefix.state = prefix.state or Row(state, number)

    return finish


def _state(prefix: Prefix) -> Row:
    assert prefix.state
    return prefix.state


def _choices(rows: Floats) -> Iterator[Choice]:
    return (Choice(int(token), int(jump), *rest) for token, jump, *rest in rows[:, :4].tolist())
