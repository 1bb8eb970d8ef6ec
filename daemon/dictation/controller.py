"""Carries out commands. At most one dictation has the microphone, though the one before may still be finishing.

Captions have it while no dictation does.
"""

import asyncio
import logging
from dataclasses import replace
from functools import partial

from parakeet_live.daemon.audio.microphone import Microphone, Monitor
from parakeet_live.daemon.audio.playback import AudioSource
from parakeet_live.daemon.config.live import ConfigFiles, LiveConfig
from parakeet_live.daemon.dictation.broadcast import Broadcast
from parakeet_live.daemon.dictation.captions import Captions
from parakeet_live.daemon.dictation.dictation import Dictation, DictationContext, Phase, Tap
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
        self.settings = LiveConfig(files, check, partial(post, loop, self._report_to_all))
        self._context = DictationContext(backend, source, self.settings, self.broadcast, self.history)
        self.caption_broadcast = Broadcast(backend.model.name)
        self.captions: Captions | None = None  # the latest
        self._on_air: Captions | None = None  # those that have the broadcast, which may be the ones before
        self._devices = source if isinstance(source, Microphone) else Microphone()
        self._latest: Dictation | None = None
        self._last_in_line: Dictation | None = None  # for the microphone, captions' included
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
        if command.get("verbatim") or (verb in ("stop", "cancel") and not current):
            self.caption(command)
            return None
        if verb == "start" and active and active.owner != owner:
            raise UserError(f"{active.owner or 'another client'} is using the microphone; stop that first")
        if verb == "start" and active and not active.asleep:
            return active
        if verb == "start" or (verb == "toggle" and not active):
            self._refuse_if_closed()
            if active:  # a new one hears nothing of what was said during the sleep
                active.cancel()
            self._latest = self._open_microphone(command)
            self._latest.task.add_done_callback(lambda _: self._share())
            self._share()
        elif current and verb == "cancel":
            current.cancel()
        elif current:
            current.stop()
        return self.current

    def caption(self, command: Command) -> None:
        verb, source = command["type"], command.get("source") or "microphone"
        active = self.captions if self.captions and self.captions.active else None
        if verb in ("undo", "again"):
            raise UserError(f"captions have no {verb}")
        if verb == "start" and active:
            if (active.owner, active.source) != (command.get("owner"), source):
                raise UserError(f"captions of the {active.source} are running already; stop those first")
        elif verb == "start" or (verb == "toggle" and not active):
            self._refuse_if_closed()
            if source != "microphone" and (command.get("style") or self.settings.current().style) == "dictation":
                command = {**command, "style": "written"}  # what the machine plays must give no orders
            self.captions = Captions(command, self.caption_broadcast, self._open_microphone, self._open_monitor)
            self.captions.ended.add_done_callback(lambda _: self._share())
            self._share()
        elif self.captions:
            self.captions.cancel() if verb == "cancel" else self.captions.stop()

    def _share(self) -> None:
        if not self._on_air or self._on_air.ended.done():
            self._on_air = self.captions
        if self._on_air:
            self._on_air.follow(dictating=bool(self.current))

    def _open_microphone(self, command: Command, tap: Tap | None = None) -> Dictation:
        queued = bool(self._last_in_line and self._last_in_line.phase is not Phase.ENDED)
        self._last_in_line = Dictation(self._context, command, queued, tap)
        return self._last_in_line

    def _open_monitor(self, command: Command, tap: Tap) -> Dictation:
        """Its messages go to the tap alone."""
        monitor = Monitor(self._devices, self.settings.current().system_device)
        context = DictationContext(self.backend, monitor, self.settings, Broadcast(""), History())
        return Dictation(context, command, False, tap)

    def _refuse_if_closed(self) -> None:
        if self._closed:
            raise UserError("the daemon is shutting down")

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

    def _report_to_all(self, severity: Severity, code: str, message: str) -> None:
        self.report(severity, code, message)
        self.caption_broadcast.publish(problem(severity, code, message))

    async def close(self, patience_s: float) -> None:
        """Finishes the utterance, giving up its pending audio if that takes too long."""
        self._closed = True
        running = {one for one in (self.current, self.captions, self._on_air) if one}
        endings = [one.task if isinstance(one, Dictation) else one.ended for one in running]
        for one in running:
            one.stop()
        if endings and (await asyncio.wait(endings, timeout=patience_s))[1]:
            for one in running:
                one.cancel()
            await asyncio.wait(endings, timeout=2)
