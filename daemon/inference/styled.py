"""A job's events, written in a style. Every interface of the daemon reads them through this."""

from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable
from typing import Protocol

from parakeet_live.daemon.config.schema import Config
from parakeet_live.streaming.events import Event
from parakeet_live.streaming.text.formatter import Formatter


class Formatting(Protocol):
    def process(self, event: Event, language: str | None) -> Iterable[Event]: ...

    def end(self) -> Iterable[Event]: ...


async def styled(
    events: AsyncIterable[Event], formatter: Formatting, language: Callable[[], str | None]
) -> AsyncIterator[Event]:
    """A failure is raised after the open utterance has been ended with the words that it had."""
    failure = None
    try:
        async for event in events:
            for result in formatter.process(event, language()):
                yield result
    except Exception as error:
        failure = error
    for result in formatter.end():
        yield result
    if failure:
        raise failure


def api_formatter(config: Config) -> Formatter:
    """For the APIs of other tools. They cannot take text back, so the dictation style is not for them."""
    return Formatter(config.text, "spoken" if config.style == "spoken" else "written")
