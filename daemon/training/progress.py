"""A run's progress on standard error: a bar in a terminal, and elsewhere a line now and then."""

import sys
import time
from datetime import timedelta

from rich import progress
from rich.console import Console

from parakeet_live.daemon.printable import one_line

LINE_EVERY_S = 30


class Progress:
    def __init__(self, label: str, total: float, done: float = 0) -> None:
        self._label, self._total, self._done = label, total, done
        self._first: float | None = None
        self._started = self._printed = time.monotonic()
        self._bar = progress.Progress(
            progress.TextColumn(label),
            progress.BarColumn(20),
            progress.TextColumn("{task.description}", markup=False),
            console=Console(stderr=True),
            transient=True,
            refresh_per_second=2,
            disable=not sys.stderr.isatty(),
        )
        self._task = self._bar.add_task("", total=total, completed=int(done))

    def __enter__(self) -> "Progress":
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def advance(self, amount: float, *facts: str) -> None:
        now, self._done = time.monotonic(), min(self._done + amount, self._total)
        if self._first is None:  # the first piece of work includes setting up, so it says nothing of the pace
            self._first, self._started = self._done, now
        if self._done <= self._first:
            return
        left = timedelta(seconds=round((now - self._started) * (self._total - self._done) / (self._done - self._first)))
        status = ", ".join([f"{self._done / self._total:.0%}", *facts, f"{left} left"])
        self._bar.update(self._task, completed=self._done, description=status)
        if self._bar.disable and now - self._printed >= LINE_EVERY_S:
            self._printed = now
            say(f"{self._label}: {status}")


def say(line: str) -> None:
    """While a bar is drawn, the line goes above it."""
    print(one_line(line), file=sys.stderr, flush=True)
