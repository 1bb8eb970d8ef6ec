"""The daemon's log, which never holds dictated text."""

import logging
import traceback

from parakeet_live.daemon.printable import printable


def describe(error: BaseException) -> str:
    """The kind of an error and where it arose. Its message is left out, because it may quote what was said."""
    return f"{type(error).__name__}\n{''.join(traceback.format_tb(error.__traceback__)).rstrip()}"


class Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))

    def formatException(self, ei: tuple[object, BaseException | None, object]) -> str:
        return describe(ei[1]) if ei[1] else ""


def log_to(handler: logging.Handler) -> None:
    handler.setFormatter(Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING)  # below that, uvicorn logs URLs with their tokens
    logging.getLogger("parakeet_live").setLevel(logging.INFO)
