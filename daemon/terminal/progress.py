"""What `transcribe` and `eval` put on the terminal: results, complaints and a progress bar."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from rich import progress
from rich.console import Console

from parakeet_live.daemon.printable import one_line, printable


class Bar(progress.Progress):
    def __init__(self, label: str, total: Callable[[], float | None]) -> None:
        """It is drawn only if standard error is a terminal. Only then is `total` asked, which may open every file."""
        drawn = sys.stderr.isatty()
        super().__init__(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeRemainingColumn(),
            console=Console(stderr=True, quiet=not drawn),
            transient=True,
            redirect_stdout=False,
            refresh_per_second=4,
            disable=not drawn,
        )
        self.add = partial(self.advance, self.add_task(label, total=total() if drawn else None))

    @contextmanager
    def hidden(self) -> Iterator[None]:
        """So that what is printed meanwhile does not land on the bar's line."""
        self.stop()
        yield
        self.start()


def show(text: str) -> None:
    """As UTF-8 whatever the locale, since it is usually on its way to a file."""
    sys.stdout.buffer.write(printable(text).encode())
    sys.stdout.flush()


def complain(message: str) -> None:
    print(f"parakeet-live: {one_line(message)}", file=sys.stderr)
