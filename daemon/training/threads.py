"""Work that the cores share. NumPy, ONNX Runtime and MLX all let go of the interpreter while they compute."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import islice
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

ITEMS_AHEAD = 16  # for each worker

_pool = cache(ThreadPoolExecutor)  # threads are kept, because MLX makes a stream for each and never frees it


def in_parallel(function: Callable[[T], R], items: Iterable[T], workers: int) -> Iterator[R]:
    """In order. An MLX array must be evaluated before it passes from one thread to another."""
    remaining = iter(items)
    if workers == 1:
        yield from map(function, remaining)
    while some := list(islice(remaining, ITEMS_AHEAD * workers)):
        yield from _pool(workers).map(function, some)


def even_shares(sizes: Sequence[int], count: int) -> list[list[int]]:
    """The indices of `sizes`, in at most `count` ascending lists of about the same total."""
    shares: list[list[int]] = [[] for _ in range(min(count, len(sizes)))]
    for index in sorted(range(len(sizes)), key=lambda index: -sizes[index]):
        min(shares, key=lambda share: sum(sizes[other] for other in share)).append(index)
    return list(map(sorted, shares))
