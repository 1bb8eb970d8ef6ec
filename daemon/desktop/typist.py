"""Puts each dictation's committed text into the window where it began, on a thread of its own."""

import logging
import queue
import threading
import time
from collections.abc import Callable
from contextlib import closing

from parakeet_live.daemon.config.chords import Chord
from parakeet_live.daemon.config.schema import TypingConfig
from parakeet_live.daemon.desktop.buffer import TypingBuffer
from parakeet_live.daemon.desktop.hold import BRIEF_S, Hold
from parakeet_live.daemon.desktop.interfaces import Desktop, Keyboard, NotOnKeyboard
from parakeet_live.daemon.desktop.privacy import Interruption, require_privacy
from parakeet_live.daemon.desktop.trail import MOVED, Trail
from parakeet_live.daemon.protocol import Severity
from parakeet_live.models.errors import UserError

log = logging.getLogger(__name__)

PATIENCE_S = 5.0  # after a dictation ends, for a held modifier or an open menu to go away
_RETRY_S = 0.03
_BATCH = 48  # characters typed between looks at the focus
_LAST_HAS_IT = "`parakeet-live last` has the whole text."


class Typist:
    def __init__(self, desktop: Desktop, report: Callable[[Severity, str, str], None], hold: Hold) -> None:
        self._hold = hold
        self._desktop = desktop
        self._report = report
        self._buffers: queue.SimpleQueue[TypingBuffer | None] = queue.SimpleQueue()
        self._latest: TypingBuffer | None = None
        self._thread = threading.Thread(target=self._work, name="typist", daemon=True)
        self._thread.start()

    def begin(self, config: TypingConfig, interrupt: Callable[[Interruption], None]) -> TypingBuffer:
        self.forget()
        self._latest = TypingBuffer(config, interrupt)
        self._buffers.put(self._latest)
        return self._latest

    def erase(self, utterance: int, keep: int) -> None:
        """In the latest dictation, even after its end."""
        if buffer := self._latest:
            buffer.erase(utterance, keep)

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
        window, trail = keyboard.focus(), Trail(keyboard)
        if window is None:  # the only sign of where the text belongs is then where the person stops the dictation
            with self._hold:
                self._hold.explain("it is typed when you stop")
                buffer.wait_for_end()
            if buffer.unattended and buffer.wait_for_work():
                raise UserError("the dictation ended by itself, and the focus cannot be seen")
        if buffer.wait_for_work():
            time.sleep(buffer.config.delay_ms / 1000)
        while True:
            while buffer.wait_for_work():
                with self._hold:
                    self._wait_for_keyboard(buffer, keyboard, window)
                if buffer.surplus:
                    self._erase(buffer, keyboard, trail)
                else:
                    self._write(buffer, keyboard, trail)
            keyboard.rest()
            if not buffer.wait_for_surplus():
                return

    def _wait_for_keyboard(self, buffer: TypingBuffer, keyboard: Keyboard, window: object) -> None:
        waited_s = 0.0
        while True:
            require_privacy(self._desktop)
            if keyboard.focus() != window:
                message = f"the focus moved to another window, so the dictation ended. {_LAST_HAS_IT}"
                raise Interruption("stop", "typing_failed", message)
            if not (obstacle := keyboard.obstacle()):
                return
            if buffer.ended and min(waited_s, buffer.since_request_s() or waited_s) > PATIENCE_S:
                raise UserError(obstacle)
            self._hold.explain(obstacle, after_s=BRIEF_S)
            time.sleep(_RETRY_S)
            waited_s += _RETRY_S * buffer.ended

    def _write(self, buffer: TypingBuffer, keyboard: Keyboard, trail: Trail) -> None:
        config = buffer.config
        trail.before_typing()
        if not (text := buffer.take(None if config.method == "paste" else _BATCH)):
            return
        if config.method == "paste":
            self._paste(text, config, keyboard)
        else:
            try:
                keyboard.type(text)
            except NotOnKeyboard as error:
                self._paste(error.rest, config, keyboard)
        trail.typed(text)

    def _erase(self, buffer: TypingBuffer, keyboard: Keyboard, trail: Trail) -> None:
        surplus = buffer.surplus
        if reason := trail.why_not_erase(surplus, dictating=not buffer.erased_after_end):
            trail.forget()  # what is left now stands between the cursor and all earlier text
            return self._leave(buffer, reason)
        backspaces = "\b" * len(surplus[:_BATCH])
        keyboard.type(backspaces)
        trail.typed(backspaces)
        buffer.take_surplus(len(backspaces))

    def _leave(self, buffer: TypingBuffer, reason: str) -> None:
        buffer.leave_surplus()
        self._report("warning", "not_erased", f"the text that was taken back is still there, because {reason}")

    def _paste(self, text: str, config: TypingConfig, keyboard: Keyboard) -> None:
        with self._desktop.lend_clipboard(text, config.restore_clipboard_ms / 1000):
            keyboard.press(Chord.parse(config.paste_key or self._desktop.paste_key))
