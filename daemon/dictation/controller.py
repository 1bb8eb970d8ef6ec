"""One dictation, from the command that starts it to its last words."""

from __future__ import annotations

import asyncio
import logging
import time
from dataclasses import replace

from parakeet_live.daemon.audio.capture import Capture
from parakeet_live.daemon.audio.playback import Source
from parakeet_live.daemon.config.live import LiveConfig
from parakeet_live.daemon.config.schema import Config
from parakeet_live.daemon.dictation.broadcast import Hub
from parakeet_live.daemon.inference.remote import RemoteWorker
from parakeet_live.daemon.inference.worker import Finished, ModelFailed, Worker
from parakeet_live.daemon.limits import MAX_MICROPHONE_BACKLOG_S
from parakeet_live.daemon.logs import describe
from parakeet_live.daemon.protocol import Command, Message, Severity, State, StateMessage, problem, to_message
from parakeet_live.daemon.storage.history import History
from parakeet_live.models.errors import UserError
from parakeet_live.models.spec import RATE, Floats
from parakeet_live.streaming.events import Event, Final, Notice, Partial, Token
from parakeet_live.streaming.options import LATENCIES
from parakeet_live.streaming.text import Polisher

SILENCE_S = 60.0  # with no words, before a dictation that nobody is holding ends
LAG_S = 1.5
LAG_FOR_S = 5.0  # behind for this long, and not catching up, is more than a busy moment

log = logging.getLogger(__name__)


class Dictations:
    """Carries out commands. At most one dictation has the microphone, though the one before may still be finishing."""

    def __init__(self, worker: Worker | RemoteWorker, source: Source, settings: LiveConfig) -> None:
        self.worker, self.source, self.settings = worker, source, settings
        self.hub = Hub(worker.model.name)
        self.history = History()
        self.current: Dictation | None = None
        self.next_utterance = 0
        self.closed = False

    def handle(self, command: Command) -> Dictation | None:
        """Returns the dictation that was started or affected, if any."""
        current, verb = self.current, command["type"]
        active = current if current and not current.stopping else None
        if verb == "start" and active:
            if active.owner != command.get("owner"):
                raise UserError(f"{active.owner or 'another client'} is using the microphone; stop that first")
        elif verb == "start" or (verb == "toggle" and not active):
            if self.closed:
                raise UserError("the daemon is shutting down")
            self.current = Dictation(self, command.get("owner"), command.get("verbatim", False), current)
        elif current and verb == "cancel":
            current.cancel()
        elif current:
            current.stop()
        return self.current

    def hold(self, held: bool) -> None:
        """The talk key is down, or has come up and left the dictation latched."""
        if self.current and not self.current.stopping:
            self.current.hold(held)

    def discard(self) -> None:
        """Cancels the latest dictation, and erases it from the history even if it has just ended."""
        if self.current:
            self.current.discard()
        else:
            self.history.erase()

    def report(self, severity: Severity, code: str, message: str) -> None:
        log.warning("%s: %s", code, message)
        self.hub.publish(problem(severity, code, message))

    async def close(self, patience_s: float) -> None:
        """Finishes the utterance, giving up its unheard audio if that takes too long."""
        self.closed = True
        if current := self.current:
            current.stop()
            if not (await asyncio.wait([current.task], timeout=patience_s))[0]:
                current.cancel()
                await asyncio.wait([current.task], timeout=2)


class Dictation:
    """A verbatim one is for captions: no text rules, no history and no time limit."""

    def __init__(self, all: Dictations, owner: str | None, verbatim: bool, previous: Dictation | None) -> None:
        self.owner = owner
        self.stopping = False
        self.failure: str | None = None
        self.settled = asyncio.Event()  # it is listening, or never will
        self._all = all
        self._config = config = all.settings.current()
        self._stream = all.worker.open_microphone(config.recognition)
        self._capture = Capture(all.source, config.device, config.channel, self)
        self._captured = asyncio.Event()
        self._polisher = None if verbatim else Polisher(config.text)
        self._held: list[Message] | None = [] if previous else None  # until the previous one has said its last
        self._device: str | None = None
        self._cancelled = self._discarded = False
        self._key_down = self._gave_text = self._timed_out = False
        self._audio_s = self._worded_s = 0.0  # how much audio there is, and how much there was at the last word
        self._open: Final | None = None  # how the open utterance would end if it ended now
        self._began_at = self._metered_at = time.monotonic()
        self._metered = (0.0, 0.0)
        self._behind: tuple[float, float] | None = None  # since when, and by how much then
        self._announce("starting")
        self.task = asyncio.create_task(self._run(previous))

    def hold(self, held: bool) -> None:
        self._key_down, self._worded_s = held, self._audio_s
        self._stream.hold(held)

    def discard(self) -> None:
        self._discarded = True
        self.cancel()
        if self._held is None and self._polisher:
            self._all.history.erase()

    def stop(self) -> None:
        if not self.stopping:
            self.stopping = True
            self._announce("finishing")
            self._stream.hurry()
            self._capture.stop(tail=True)

    def cancel(self) -> None:
        if not (self._cancelled or self.task.done()):
            self.stopping = self._cancelled = True
            self._announce("finishing")
            self._capture.stop(tail=False)
            self._stream.cancel()

    @property
    def speaking(self) -> bool:
        return self._stream.speaking

    def hear(self, samples: Floats) -> None:
        if not self._cancelled:
            self._audio_s += len(samples) / RATE
            self._stream.put(samples)

    def found(self, device: str) -> None:
        self._device = device
        if not self.stopping:
            self._announce("listening")
        self.settled.set()

    def lost(self) -> None:
        self._stream.finish()
        self._announce("starting")

    def warn(self, code: str, message: str) -> None:
        log.warning("%s: %s", code, message)
        self._publish(problem("warning", code, message))

    def level(self, dbfs: float) -> None:
        now, lag_s = time.monotonic(), self._stream.backlog_s
        changed = abs(dbfs - self._metered[0]) >= 3 or abs(lag_s - self._metered[1]) >= 0.3
        if self._held is None and (changed or now - self._metered_at >= 1):
            self._metered, self._metered_at = (dbfs, lag_s), now
            self._publish({"type": "level", "dbfs": round(dbfs, 1), "lag_s": round(lag_s, 2)})
            self._adopt(self._all.settings.current())
        if self.stopping:
            return
        if self._polisher and now - self._began_at > self._config.time_limit_s:
            self.warn("time_limit", f"stopped after {self._config.time_limit_s:g} s, the time_limit_s in config.toml")
            self.stop()
        elif lag_s > MAX_MICROPHONE_BACKLOG_S:
            self.warn("backlog_limit", f"closed the microphone, to catch up with {lag_s:.0f} s of speech")
            self.stop()
        elif self._polisher and not self._key_down and self._abandoned(lag_s):
            self._timed_out = True
            self.warn("no_speech", f"stopped listening after {SILENCE_S:g} s with no speech")
            self.stop()
        elif not self._stream.stalled:
            self._keep_up(lag_s, now)

    def _abandoned(self, lag_s: float) -> bool:
        """A sound that has just begun may yet give words, so it gets more time; an endless noise does not."""
        return self._audio_s - lag_s - self._worded_s > SILENCE_S * (1.25 if self.speaking else 1)

    def _keep_up(self, lag_s: float, now: float) -> None:
        if lag_s < LAG_S:
            self._behind = None
        elif self._behind is None or lag_s < self._behind[1] - LAG_S / 2:
            self._behind = (now, lag_s)
        elif now - self._behind[0] > LAG_FOR_S:
            self._behind = (now + 3 * LAG_FOR_S, lag_s)  # time for the lighter schedule to catch up
            options, message = self._stream.options, f"this machine is {lag_s:.1f} s behind the microphone"
            if lighter := LATENCIES[LATENCIES.index(options.latency) + 1 :]:
                self._stream.options = replace(options, latency=lighter[0])
                message += f'; moved to latency "{lighter[0]}"'
            self.warn("behind", message)

    def _adopt(self, config: Config) -> None:
        if config.recognition != self._config.recognition:
            self._stream.options = config.recognition
        if self._polisher and config.text != self._config.text:
            self._polisher.rules = config.text
        self._config = config

    async def _run(self, previous: Dictation | None) -> None:
        listening = asyncio.create_task(self._listen(previous))
        if previous:
            await asyncio.wait([previous.task])
            held, self._held, previous = self._held or [], None, None
            for message in held:
                self._publish(message)
        if self._polisher:
            self._all.history.begin(self._config.history.keep)
        try:
            if self._audio_s or not self.stopping:  # one that was over before its turn came needs no model
                await self._recognize()
        except Exception as error:
            self._fail("dictation_failed", error)
            self._capture.stop(tail=False)
            if self._open:
                self._say(self._open)
        self._stream.close()
        await listening
        if self._polisher and not (self._gave_text or self._cancelled or self._timed_out or self.failure):
            self.warn("no_text", "the dictation ended with no text")
        self.settled.set()
        if self._all.current is self:
            self._all.current = None
        self._announce("idle")

    async def _recognize(self) -> None:
        first = self._all.next_utterance
        self._stream.start()
        async for event in self._stream:
            if isinstance(event, Notice):
                self._relay(event)
            elif not isinstance(event, Finished):
                self._all.next_utterance = first + event.utterance + 1
                self._relay(replace(event, utterance=first + event.utterance))

    async def _listen(self, previous: Dictation | None) -> None:
        try:
            if previous:
                await previous._captured.wait()
                del previous
            await self._capture.run()
        except Exception as error:
            self._fail("microphone_failed", error)
        self.stopping = True
        self._announce("finishing")
        self._captured.set()
        self._stream.end()

    def _relay(self, event: Event) -> None:
        language = self._stream.language
        if isinstance(event, Partial) and event.tokens:
            self._worded_s = self._audio_s - self._stream.backlog_s
            self._store("", _text(event.tokens))
        for result in self._polisher.process(event, language) if self._polisher else [event]:
            self._say(result, language)

    def _say(self, event: Event, language: str | None = None) -> None:
        if isinstance(event, Partial):
            text = _text(event.tokens)
            self._open = Final(event.utterance, ((self._open.text if self._open else "") + text).lstrip(" "), ())
            self._gave_text |= bool(text.strip(" "))
            self._store(text, "")
        elif isinstance(event, Final):
            self._open = None
        self._publish(to_message(event, self.owner, language))

    def _store(self, text: str, unaltered: str) -> None:
        try:
            if self._polisher and not self._discarded:
                self._all.history.add(text, unaltered)
        except UserError as error:
            self.warn("history_failed", str(error))

    def _fail(self, code: str, error: Exception) -> None:
        expected = isinstance(error, UserError | ModelFailed)
        self.stopping, self.failure = True, str(error) if expected else f"{type(error).__name__}; the log says more"
        log.error("%s: %s", code, error if expected else describe(error))
        self._publish(problem("error", code, self.failure))

    def _announce(self, state: State) -> None:
        idle = state == "idle"
        message: StateMessage = {
            "type": "state",
            "state": state,
            "owner": None if idle else self.owner,
            "device": None if idle else self._device,
            "model": self._all.worker.model.name,
        }
        if not (idle or self._polisher):
            message["verbatim"] = True
        if self._cancelled:
            message["cancelled"] = True
        self._publish(message)

    def _publish(self, message: Message) -> None:
        if self._held is None:
            self._all.hub.publish(message)
        else:
            self._held.append(message)


def _text(tokens: tuple[Token, ...]) -> str:
    return "".join(token.text for token in tokens)
