"""Puts each dictation's committed text into the window that it was spoken for, on a thread of its own."""

import logging
import queue
import threading
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial

from parakeet_live.daemon.config.chords import Chord
from parakeet_live.daemon.config.schema import TypingConfig
from parakeet_live.daemon.desktop import rewriting
from parakeet_live.daemon.desktop.buffer import SUBMIT, Destination, TypingBuffer
from parakeet_live.daemon.desktop.hold import BRIEF_S, Hold
from parakeet_live.daemon.desktop.interfaces import Desktop, HeldUp, Keyboard, NotOnKeyboard
from parakeet_live.daemon.desktop.privacy import Interruption, require_privacy
from parakeet_live.daemon.desktop.trail import MOVED, Trail
from parakeet_live.daemon.protocol import Severity
from parakeet_live.models.errors import UserError

log = logging.getLogger(__name__)

PATIENCE_S = 5.0  # after a dictation ends, for a held modifier or an open menu to go away
FOCUS_MOVED = "the focus moved"
_RETRY_S = 0.03
_BATCH = 48  # characters typed between looks at the focus
_LAST_HAS_IT = "`parakeet-live last` has the whole text."
_REWRITTEN = "a command has rewritten it"
_SHIFT_RETURN = Chord(frozenset({"shift"}), "return")


class _Elsewhere(Exception):
    """The buffer's text does not belong where the keys would go. The dictation goes on."""


class Typist:
    def __init__(self, desktop: Desktop, report: Callable[[Severity, str, str], None], hold: Hold) -> None:
        self._hold = hold
        self._desktop = desktop
        self._report = report
        self._buffers: queue.SimpleQueue[TypingBuffer | None] = queue.SimpleQueue()
        self._latest: TypingBuffer | None = None
        self._thread = threading.Thread(target=self._work, name="typist", daemon=True)
        self._thread.start()

    def begin(self, destination: Destination, interrupt: Callable[[Interruption], None]) -> TypingBuffer:
        self.forget()
        self._latest = TypingBuffer(destination, interrupt)
        self._buffers.put(self._latest)
        return self._latest

    def erase(self, utterance: int, keep: int) -> None:
        """In the latest dictation, even after its end."""
        if self._latest and not self._latest.erase(utterance, keep):
            self.not_erased(_REWRITTEN)

    def not_erased(self, reason: str) -> None:
        self._report("warning", "not_erased", f"the text that was taken back is still there, because {reason}")

    def forget(self) -> None:
        """The latest dictation can no longer be erased."""
        buffer, self._latest = self._latest, None
        if buffer:
            buffer.close()

    def retire(self) -> None:
        """The thread ends once the dictations so far are typed."""
        self.forget()
        self._buffers.put(None)

    @property
    def working(self) -> bool:
        return self._thread.is_alive()

    def _work(self) -> None:
        while buffer := self._buffers.get():
            try:
                with closing(self._desktop.keyboard(buffer.config, buffer.since_request_s)) as keyboard:
                    self._type(buffer, keyboard)
            except _Elsewhere as reason:
                self._drop(buffer, str(reason))
            except Interruption as interruption:
                if not buffer.no_words_left():
                    buffer.interrupt(interruption)
            except Exception as error:  # whatever the window system throws, the next dictation gets a new start
                if not isinstance(error, UserError):
                    log.exception("typing failed")
                cause = error if isinstance(error, UserError) else type(error).__name__  # others may quote the text
                if not buffer.no_words_left():
                    self._report("error", "typing_failed", f"typing stopped: {cause}. {_LAST_HAS_IT}")
            while buffer.wait_for_surplus():
                self._leave(buffer, MOVED)

    def _type(self, buffer: TypingBuffer, keyboard: Keyboard) -> None:
        trail = Trail(keyboard)
        if buffer.destination.window is None:  # the only sign of where the text belongs is then where the person stops
            with self._hold:
                self._hold.explain("it is typed when you stop")
                buffer.wait_for_end()
            if buffer.unattended and buffer.wait_for_work():
                raise UserError("the dictation ended by itself, and the focus cannot be seen")
        if buffer.wait_for_work():
            time.sleep(buffer.config.delay_ms / 1000)
        while True:
            while buffer.wait_for_work():
                if buffer.needs_rewriting and not buffer.refusal:
                    with self._hold:
                        self._hold.explain("it is rewritten and typed when you stop")
                        buffer.rewrite(partial(self._rewritten, buffer))
                    continue
                with self._hold:
                    self._wait_for_keyboard(buffer, keyboard)
                if buffer.surplus:
                    self._erase(buffer, keyboard, trail)
                else:
                    self._write(buffer, keyboard, trail)
            keyboard.rest()
            if not buffer.wait_for_surplus():
                return

    def _wait_for_keyboard(self, buffer: TypingBuffer, keyboard: Keyboard) -> None:
        waited_s = 0.0
        while True:
            require_privacy(self._desktop)
            if buffer.refusal or self._desktop.focus.window() != buffer.destination.window:
                buffer.refusal = buffer.refusal or FOCUS_MOVED
                raise _Elsewhere(buffer.refusal)
            if not (obstacle := keyboard.obstacle()):
                return
            if buffer.ended and min(waited_s, buffer.since_request_s() or waited_s) > PATIENCE_S:
                raise UserError(obstacle)
            self._hold.explain(obstacle, after_s=BRIEF_S)
            time.sleep(_RETRY_S)
            waited_s += _RETRY_S * buffer.ended

    def _drop(self, buffer: TypingBuffer, reason: str) -> None:
        if buffer.surplus:
            self._leave(buffer, MOVED)
        if buffer.wait_for_words():
            self._report("warning", "not_typed", f"some words were not typed, because {reason}. {_LAST_HAS_IT}")
            with self._hold:
                self._hold.explain(reason)
                buffer.wait_for_end()

    def _rewritten(self, buffer: TypingBuffer, text: str) -> str:
        profile = buffer.destination.profile
        self._hold.explain(f"{profile.command[0]} is rewriting it")
        try:
            return rewriting.rewrite(text, profile.command, profile.command_timeout_s or rewriting.TIMEOUT_S)
        except UserError as error:
            self._report("warning", "command_failed", f"{error}, so the words were typed as they were")
            return text

    def _write(self, buffer: TypingBuffer, keyboard: Keyboard, trail: Trail) -> None:
        trail.before_typing()
        if not (text := buffer.take(None if buffer.config.method == "paste" else _BATCH)):
            return
        if "\n" in text and not buffer.destination.breaks_alike():
            text = text.replace("\n", " ")
        try:
            trail.typed(self._send(text, buffer, keyboard))
        except Exception:
            buffer.put_back(len(text.lstrip(" ")))  # or a dictation's last words would fail unreported
            raise

    def _send(self, text: str, buffer: TypingBuffer, keyboard: Keyboard) -> str:
        """Returns as much of the text as went out."""
        config, destination = buffer.config, buffer.destination
        if text == SUBMIT:
            keyboard.type("\n")
        elif config.method == "paste":
            self._paste(text, config, keyboard)
        elif text == "\n" and destination.line_break == "shift+return":
            keyboard.press(_SHIFT_RETURN)
        else:
            try:
                keyboard.type(text)
            except NotOnKeyboard as error:
                self._paste(error.rest, config, keyboard)
            except HeldUp as rest:
                buffer.put_back(rest.count)
                return text[: -rest.count]
        return text

    def _erase(self, buffer: TypingBuffer, keyboard: Keyboard, trail: Trail) -> None:
        surplus = buffer.surplus
        if reason := trail.why_not_erase(surplus, dictating=not buffer.erased_after_end):
            trail.forget()  # what is left now stands between the cursor and all earlier text
            return self._leave(buffer, reason)
        backspaces = "\b" * len(surplus[:_BATCH])
        try:
            keyboard.type(backspaces)
        except HeldUp as rest:
            backspaces = backspaces[rest.count :]
        trail.typed(backspaces)
        buffer.take_surplus(len(backspaces))

    def _leave(self, buffer: TypingBuffer, reason: str) -> None:
        buffer.leave_surplus()
        self.not_erased(reason)

    def _paste(self, text: str, config: TypingConfig, keyboard: Keyboard) -> None:
        with self._desktop.lend_clipboard(text, config.restore_clipboard_ms / 1000):
            keyboard.press(Chord.parse(config.paste_key or self._desktop.paste_key))
