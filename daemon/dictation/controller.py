"""Carries out commands. At most one dictation has the microphone, though the one before may still be finishing."""

import asyncio
import logging
from dataclasses import replace
from functools import partial

from parakeet_live.daemon.audio.playback import AudioSource
from parakeet_live.daemon.config.live import ConfigFiles, LiveConfig
from parakeet_live.daemon.dictation.broadcast import Broadcast
from parakeet_live.daemon.dictation.dictation import Dictation, DictationContext, Phase
from parakeet_live.daemon.dictation.targets import Typing
from parakeet_live.daemon.inference.backend import Backend
from parakeet_live.daemon.protocol import Command, Severity, problem
from parakeet_live.daemon.storage.history import History, latest
from parakeet_live.daemon.system.loops import post
from parakeet_live.models.errors import UserError

log = logging.getLogger(__name__)


class NothingToUndo(UserError):
    def __init__(self) -> None:
        super().__init__("there is nothing to take back")


class NothingToType(UserError):
    def __init__(self) -> None:
        super().__init__("the latest dictation left no text to type again")


def refusal(error: UserError) -> tuple[Severity, str, str]:
    """Why a command was not carried out, as a problem to report."""
    if isinstance(error, NothingToUndo):
        return "warning", "nothing_to_undo", str(error)
    if isinstance(error, NothingToType):
        return "warning", "nothing_to_type", str(error)
    return "error", "busy", str(error)


class Dictations:
    def __init__(self, backend: Backend, source: AudioSource, files: ConfigFiles, loop: asyncio.AbstractEventLoop):
        self.backend, self.broadcast, self.history = backend, Broadcast(backend.model.name), History()
        check = backend.local.check if backend.local else None
        self.settings = LiveConfig(files, check, partial(post, loop, self.report))
        self._context = DictationContext(backend, source, self.settings, self.broadcast, self.history)
        self._latest: Dictation | None = None
        self._closed = False

    @property
    def current(self) -> Dictation | None:
        return self._latest if self._latest and self._latest.phase is not Phase.ENDED else None

    def handle(self, command: Command) -> Dictation | None:
        """Returns the dictation that was started or is ending, if any."""
        current, verb, owner = self.current, command["type"], command.get("owner")
        active = current if current and current.active else None
        if verb == "undo":
            if not (self._latest and self._latest.undo()):
                raise NothingToUndo
            return None
        if verb == "again":
            self._type_again()
            return None
        if verb == "start" and active:
            if active.owner != owner:
                raise UserError(f"{active.owner or 'another client'} is using the microphone; stop that first")
        elif verb == "start" or (verb == "toggle" and not active):
            if self._closed:
                raise UserError("the daemon is shutting down")
            self._latest = Dictation(self._context, command, queued=bool(current))
        elif current and verb == "cancel":
            current.cancel()
        elif current:
            current.stop()
        return self.current

    def type_through(self, typing: Typing) -> None:
        self._context = replace(self._context, typing=typing)

    def _type_again(self) -> None:
        if not self._context.typing:
            raise UserError("this daemon does not type; the service does, as does `serve --desktop`")
        if self.current:
            raise UserError("stop the dictation first, and then type it again")
        stored = latest() if self.settings.current().history.keep and not self.history.begun else None
        if not (text := stored.text if stored else self.history.last).strip():
            raise NothingToType
        self._context.typing.type_again(text)

    def hold(self, held: bool) -> None:
        """The talk key is down, or has come up and left the dictation latched."""
        if self.current and self.current.active:
            self.current.hold(held)

    def discard(self) -> None:
        """Cancels the latest dictation, and erases it from the history even if it has just ended."""
        if self.current:
            self.current.discard()
        else:
            self.history.erase()

    def report(self, severity: Severity, code: str, message: str) -> None:
        log.warning("%s: %s", code, message)
        self.broadcast.publish(problem(severity, code, message))

    async def close(self, patience_s: float) -> None:
        """Finishes the utterance, giving up its pending audio if that takes too long."""
        self._closed = True
        if current := self.current:
            current.stop()
            if not (await asyncio.wait([current.task], timeout=patience_s))[0]:
                current.cancel()
                await asyncio.wait([current.task], timeout=2)
