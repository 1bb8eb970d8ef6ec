"""One dictation, from the command that starts it to its last words."""

import asyncio
import logging
import time
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Protocol

from parakeet_live.daemon.audio.capture import Capture
from parakeet_live.daemon.audio.playback import AudioSource
from parakeet_live.daemon.config.live import LiveConfig
from parakeet_live.daemon.config.profiles import Profile
from parakeet_live.daemon.config.schema import Config
from parakeet_live.daemon.dictation.attention import Attention
from parakeet_live.daemon.dictation.broadcast import Broadcast
from parakeet_live.daemon.dictation.pacing import Pacer
from parakeet_live.daemon.dictation.recording import Recording
from parakeet_live.daemon.dictation.targets import Targets, Typing
from parakeet_live.daemon.dictation.text import TextStage
from parakeet_live.daemon.inference.backend import Backend
from parakeet_live.daemon.inference.scheduler import ModelFailed
from parakeet_live.daemon.logs import describe
from parakeet_live.daemon.protocol import Command, Message, State, StateMessage, problem, to_message
from parakeet_live.daemon.storage.history import History
from parakeet_live.daemon.system.loops import race
from parakeet_live.models.errors import UserError
from parakeet_live.models.spec import Floats
from parakeet_live.streaming.events import Erase
from parakeet_live.streaming.options import Options
from parakeet_live.streaming.text import Style
from parakeet_live.streaming.text.cursor import Cursor
from parakeet_live.streaming.text.formatter import Formatter
from parakeet_live.streaming.text.phrases import listening_for

SUPERVISE_S = 0.2

log = logging.getLogger(__name__)


class Phase(Enum):
    """A dictation moves only down this list, except that a lost microphone takes it back to STARTING."""

    STARTING = auto()
    LISTENING = auto()
    FINISHING = auto()
    CANCELLING = auto()
    ENDED = auto()


_STATES: dict[Phase, State] = {Phase.STARTING: "starting", Phase.LISTENING: "listening", Phase.ENDED: "idle"}


@dataclass(frozen=True)
class DictationContext:
    """What all dictations share. The locks are granted in the order of asking."""

    backend: Backend
    source: AudioSource
    settings: LiveConfig
    broadcast: Broadcast
    history: History
    microphone: asyncio.Lock = field(default_factory=asyncio.Lock)
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)  # to use the model, the history and the broadcast
    typing: Typing | None = None


class Tap(Protocol):
    """What captions put around a dictation."""

    def hear(self, samples: Floats) -> Floats:
        """The audio to recognise in the place of this. It may lag."""

    def flush(self) -> Floats:
        """What lagged, when the device has closed."""

    def tell(self, message: Message) -> None: ...


class Dictation:
    """A verbatim one is for captions, with no history and no time limit. It is its capture's sink."""

    def __init__(self, context: DictationContext, command: Command, queued: bool, tap: Tap | None = None) -> None:
        self.owner, self.phase = command.get("owner"), Phase.STARTING
        self.failure: str | None = None
        self.settled = asyncio.Event()  # it is listening, or never will
        self._context, self._verbatim, self._tap = context, command.get("verbatim", False), tap
        self._config = config = context.settings.current()
        self._usual_style: Style = config.style or ("written" if self._verbatim else "dictation")
        self._asked_style, self._profile = command.get("style"), Profile()
        self._style = self._style_for(self._profile)
        self._handle = context.backend.open_microphone(self._options(config))
        self._capture = Capture(context.source, config.device, config.channel, self)
        self._pacer = Pacer(self._handle, self.warn)
        self._attention = Attention(self._obey, lambda: self._publish({"type": "ignored", "reason": "distant_voice"}))
        self._attend()
        fitted = "before" in command or "after" in command
        cursor = Cursor(command.get("before", ""), command.get("after", "")) if fitted else None
        formatter = Formatter(config.text, self._style, cursor=cursor)
        self._targets = Targets(formatter, lambda: self._pacer.audio_s, self._style_for)
        self._text = TextStage(self._targets, None if self._verbatim else context.history, self.warn)
        self._recording = Recording(config.history.audio and not self._verbatim)
        self._outbox: list[Message] | None = [] if queued else None  # until its turn comes
        self._device: str | None = None
        self._limit: str | None = None  # the code of the one that stopped it
        self._metered = (0.0, 0.0, time.monotonic())
        self._enter(Phase.STARTING)
        self.task = asyncio.create_task(self._run())

    @property
    def active(self) -> bool:
        return self.phase in (Phase.STARTING, Phase.LISTENING)

    @property
    def asleep(self) -> bool:
        return self.active and self._attention.sleep.asleep

    def hold(self, held: bool) -> None:
        self._pacer.hold(held)
        self._handle.hold(held)
        self._attend()

    def stop(self, tail: bool = True) -> None:
        if self.active:
            self._enter(Phase.FINISHING)
            self._handle.hurry()
            self._capture.stop(tail)

    def cancel(self) -> None:
        if self.phase not in (Phase.CANCELLING, Phase.ENDED):
            self._enter(Phase.CANCELLING)
            self._capture.stop(tail=False)
            self._handle.cancel()

    def discard(self) -> None:
        self.cancel()
        self._text.discard(erase=self._outbox is None)

    def undo(self) -> bool:
        """Takes back the last phrase, also after the end. Returns whether there was one."""
        events = self._text.undo() if self._outbox is None else []
        for event in events:
            self._publish(to_message(event, self.owner, self._handle.language))
        return any(isinstance(event, Erase) for event in events)

    @property
    def speaking(self) -> bool:
        return self._handle.speaking

    def put(self, samples: Floats) -> None:
        self._put(self._tap.hear(samples) if self._tap else samples)

    def found(self, device: str) -> None:
        if device != self._device:
            self._attention.voices.forget()
        self._device = device
        if self.active:
            self._enter(Phase.LISTENING)
        self.settled.set()

    def lost(self) -> None:
        self._flush()
        self._handle.finish()
        self._enter(Phase.STARTING)

    def warn(self, code: str, message: str) -> None:
        log.warning("%s: %s", code, message)
        self._publish(problem("warning", code, message))

    def level(self, dbfs: float) -> None:
        now, lag_s, (last_dbfs, last_lag_s, last_at) = time.monotonic(), self._handle.backlog_s, self._metered
        due = abs(dbfs - last_dbfs) >= 3 or abs(lag_s - last_lag_s) >= 0.3 or now - last_at >= 1
        if due and self._outbox is None and not self.asleep:
            self._metered = (dbfs, lag_s, now)
            self._publish({"type": "level", "dbfs": round(dbfs, 1), "lag_s": round(lag_s, 2)})

    def _put(self, samples: Floats) -> None:
        if self.phase is not Phase.CANCELLING:
            self._pacer.count(samples)
            self._recording.put(samples)
            self._attention.voices.levels.add(samples)
            self._handle.put(samples)

    def _flush(self) -> None:
        if self._tap:
            self._put(self._tap.flush())

    def _attend(self) -> None:
        """A held key, like captions, hears everyone and takes every word for text."""
        latched, config = not self._pacer.held, self._config
        self._attention.voices.enabled = latched and not self._verbatim and config.ignore_distant_voices
        self._attention.sleep.enabled = latched and config.text.commands

    def _obey(self) -> None:
        self._recording.take()  # what follows an order is private, even if the model reaches it only after the stop
        if self._attention.sleep.stopped:
            self._limit = "stop_listening"
            self.stop(tail=False)
        elif self.active:
            self._pacer.restart_silence()
            self._enter(self.phase)

    async def _run(self) -> None:
        listening = asyncio.create_task(self._listen())
        async with self._context.turn:
            waiting, self._outbox = self._outbox or [], None
            for message in waiting:
                self._context.broadcast.publish(message)
            self._text.begin(self._config.history.keep, self._context.broadcast.next_utterance)
            if self._pacer.audio_s or self.active:  # one that was over before its turn came needs no model
                await self._recognize()
            self._handle.close()
            await listening
            self._text.keep_audio(self._recording.take())
            explained = self.phase is Phase.CANCELLING or self._limit in ("no_speech", "stop_listening") or self.failure
            if not (self._verbatim or self._text.gave_text or explained):
                self.warn("no_text", "the dictation ended with no text")
            self.settled.set()
            self._enter(Phase.ENDED)

    async def _recognize(self) -> None:
        try:
            await self._targets.follow(None if self.owner else self._context.typing)
            self._follow_settings()
            self._handle.start()
            plain = self._verbatim and self._style != "dictation"
            heard = self._handle if plain else self._attention.read(self._handle)
            async for event in self._text.read(heard, lambda: self._handle.language, self._pacer.note):
                self._publish(to_message(event, self.owner, self._handle.language))
        except Exception as error:
            self._fail("dictation_failed", error)
            self._capture.stop(tail=False)
            if self.active:
                self._enter(Phase.FINISHING)

    async def _listen(self) -> None:
        try:
            async with self._context.microphone:
                try:
                    await race(self._capture.run(), self._supervise())
                finally:
                    self._flush()
        except Exception as error:
            self._fail("microphone_failed", error)
        self._enter(Phase.FINISHING if self.active else self.phase)
        self._handle.end()

    async def _supervise(self) -> None:
        """Follows the settings, and holds the dictation to its limits."""
        while True:
            self._follow_settings()
            if self.phase is Phase.LISTENING:
                self._check_limits()
            await asyncio.sleep(SUPERVISE_S)

    def _check_limits(self) -> None:
        hands_free = self._config.hands_free
        time_limit_s = None if self._verbatim or hands_free else self._config.time_limit_s
        if not (limit := self._pacer.check(time_limit_s, minds_silence=not (self._verbatim or self.asleep))):
            return
        if hands_free and limit.code == "no_speech":
            self._attention.sleep.asleep = True
            self._enter(self.phase)
        else:
            self._limit = limit.code
            self.warn(limit.code, limit.message)
            self.stop()

    def _follow_settings(self) -> None:
        """A saved config, and the profile of the application that has the focus."""
        before, config = self._config, self._context.settings.current()
        if config is before and self._targets.focused is self._profile:
            return
        options = self._options(before)
        self._config, self._profile = config, self._targets.focused
        self._style = self._style_for(self._profile)
        self._attend()
        if self._options(config) != options:
            self._handle.configure(self._options(config))
        if config.text != before.text:
            self._targets.configure(config.text)

    def _style_for(self, profile: Profile) -> Style:
        return self._asked_style or profile.style or self._usual_style

    def _options(self, config: Config) -> Options:
        return listening_for(self._profile.options(config.recognition), self._style, config.text)

    def _fail(self, code: str, error: Exception) -> None:
        expected = isinstance(error, UserError | ModelFailed)
        self.failure = str(error) if expected else f"{type(error).__name__}; the log says more"
        log.error("%s: %s", code, error if expected else describe(error))
        self._publish(problem("error", code, self.failure))

    def _enter(self, phase: Phase) -> None:
        ended, cancelled = phase is Phase.ENDED, Phase.CANCELLING in (self.phase, phase)
        self.phase = phase
        message: StateMessage = {
            "type": "state",
            "state": _STATES.get(phase, "finishing"),
            "owner": None if ended else self.owner,
            "device": None if ended else self._device,
            "model": self._context.backend.model.name,
        }
        if self._verbatim and not ended:
            message["verbatim"] = True
        if not ended:
            message["style"] = self._style
        if self.asleep:
            message["asleep"] = True
        if cancelled:
            message["cancelled"] = True
        self._publish(message)

    def _publish(self, message: Message) -> None:
        self._recording.follow(message)
        if self._tap:
            self._tap.tell(message)
        if self._outbox is None:
            self._context.broadcast.publish(message)
        else:
            self._outbox.append(message)
