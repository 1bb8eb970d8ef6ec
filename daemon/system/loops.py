"""Two things that asyncio leaves to its callers."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")


def post(loop: asyncio.AbstractEventLoop, function: Callable[..., object], *arguments: object) -> None:
    """Calls the function on the loop, from any thread. It does nothing if the loop has closed."""
    with suppress(RuntimeError):
        loop.call_soon_threadsafe(function, *arguments)


async def race(*awaitables: Awaitable[T]) -> T:
    """Returns or raises as the first to end does, and cancels the others. In a tie the earlier argument wins."""
    tasks = [asyncio.ensure_future(awaitable) for awaitable in awaitables]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        return next(task for task in tasks if task.done()).result()
    finally:
        for task in tasks:
            task.cancel()
