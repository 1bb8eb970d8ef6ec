"""Two ways to keep the processors busy with a series of batches. Both give the results in order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from threading import Thread
from typing import Generic, TypeVar

from parakeet_live.models.network import Steps

S = TypeVar("S")
T = TypeVar("T")

IN_FLIGHT = 2  # batches on a GPU: it works on one while the host reads the results of the other


def in_parallel(work: Callable[[S], T], batches: Iterable[S], workers: int) -> Iterator[T]:
    """For a CPU, where each core takes a batch of its own."""
    if workers == 1:
        yield from map(work, batches)
        return
    pool, running = ThreadPoolExecutor(workers), deque[Future[T]]()
    try:
        for batch in batches:
            running.append(pool.submit(work, batch))
            while len(running) > 2 * workers or (running and running[0].done()):
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def interleaved(begin: Callable[[S], Steps[T]], batches: Iterator[S]) -> Iterator[T]:
    """For a GPU. One thread makes the batches, a second begins them, and this one takes their steps in turn."""
    made = _Ahead(batches)
    begun = _Ahead(map(begin, made))
    running: deque[tuple[Steps[T], list[T]]] = deque()  # each with its result, once it has one
    try:
        while True:
            has_room = len(running) < IN_FLIGHT and begun.has_next
            if (has_room or not running) and (steps := next(begun, None)):
                running.append((steps, []))
            if not running:
                return
            for steps, result in running:
                try:
                    if not result:
                        next(steps)
                except StopIteration as done:
                    result.append(done.value)
            while running and running[0][1]:
                yield running.popleft()[1][0]
    finally:
        made.close()
        begun.close()


class _Ahead(Generic[T]):
    """Makes the next item while this one is in use. Its thread may be stuck on a pipe, so nothing joins it."""

    def __init__(self, items: Iterator[T]) -> None:
        self._orders: SimpleQueue[Future[T] | None] = SimpleQueue()
        self._order()
        Thread(target=self._make, args=[items], name="ahead", daemon=True).start()

    @property
    def has_next(self) -> bool:
        """Whether an item is ready now."""
        return self._next.done() and not self._next.exception()

    def __iter__(self) -> "_Ahead[T]":
        return self

    def __next__(self) -> T:
        item = self._next.result()
        self._order()
        return item

    def close(self) -> None:
        self._orders.put(None)

    def _order(self) -> None:
        self._next: Future[T] = Future()
        self._orders.put(self._next)

    def _make(self, items: Iterator[T]) -> None:
        for order in iter(self._orders.get, None):
            try:
                order.set_result(next(items))
            except BaseException as error:  # StopIteration too
                order.set_exception(error)
                return
