"""What a dictation needs of a model, whether it is in this process or in another daemon."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, Self

from parakeet_live.models.spec import Floats
from parakeet_live.streaming.events import Event
from parakeet_live.streaming.options import Options

if TYPE_CHECKING:
    from parakeet_live.daemon.inference.worker import Worker
    from parakeet_live.streaming.recognizer import Recognizer


@dataclass(frozen=True)
class ModelInfo:
    name: str
    engine: str
    languages: tuple[str, ...]
    cased: bool

    @classmethod
    def of(cls, recognizer: "Recognizer") -> Self:
        return cls(recognizer.name, recognizer.engine_name, tuple(recognizer.languages), recognizer.cased)

    def language(self, options: Options) -> str | None:
        """The one that was asked for, or else the model's only one."""
        return options.language or (self.languages[0] if len(self.languages) == 1 else None)


class LiveHandle(Protocol):
    """`JobHandle` describes each of these."""

    options: Options
    speaking: bool
    stalled: bool

    @property
    def backlog_s(self) -> float: ...
    @property
    def language(self) -> str | None: ...
    def start(self) -> None: ...
    def configure(self, options: Options) -> None: ...
    def put(self, samples: Floats) -> None: ...
    def hold(self, held: bool) -> None: ...
    def hurry(self) -> None: ...
    def finish(self) -> object: ...
    def cancel(self) -> object: ...
    def end(self) -> None: ...
    def close(self) -> None: ...
    def __aiter__(self) -> AsyncIterator[Event]: ...


class Backend(Protocol):
    model: ModelInfo
    local: "Worker | None"  # only a model in this process serves streams and uploads, and checks options beforehand

    def open_microphone(self, options: Options) -> LiveHandle:
        """Is never refused, and keeps its audio until `start`."""
