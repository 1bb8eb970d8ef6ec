"""What `transcribe` and `eval` put on the terminal: results, complaints and a progress bar."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from parakeet_live.daemon.printable import one_line, printable


class Bar:
    def __init__(self, label: str, total: Callable[[], float | None]) -> None:
        """It is drawn only if standard error is a terminal. Only then is `total` asked, which may open every file."""
        self._progress = None
        if sys.stderr.isatty():
            from rich import progress
            from rich.console import Console

            self._progress = progress.Progress(
                progress.TextColumn("{task.description}", markup=False),
                progress.BarColumn(),
                progress.TaskProgressColumn(),
                progress.TimeRemainingColumn(),
                console=Console(stderr=True),
                transient=True,
                redirect_stdout=False,
                refresh_per_second=4,
            )
            self._task = self._progress.add_task(label, total=total())

    def __enter__(self) -> "Bar":
        if self._progress:
            self._progress.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._progress:
            self._progress.stop()

    def advance(self, amount: float) -> None:
        if self._progress:
            self._progress.advance(self._task, amount)

    @contextmanager
    def hidden(self) -> Iterator[None]:
        """So that what is printed meanwhile does not land on the bar's line."""
        self.__exit__()
        yield
        self.__enter__()


def show(text: str) -> None:
    """As UTF-8 whatever the locale, since it is usually on its way to a file."""
    sys.stdout.buffer.write(printable(text).encode())
    sys.stdout.flush()


def complain(message: str) -> None:
    print(f"parakeet-live: {one_line(message)}", file=sys.stderr)
