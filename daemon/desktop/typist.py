"""Puts each dictation's committed text into the window where it began, on a thread of its own."""

import logging
import queue
import re
import threading
import time
from collections.abc import Callable
from contextlib import closing

from parakeet_live.daemon.config.chords import Chord
from parakeet_live.daemon.config.schema import TypingConfig
from parakeet_live.daemon.desktop.interfaces import Desktop, Keyboard, NotOnKeyboard
from parakeet_live.daemon.desktop.privacy import Interruption, require_privacy
from parakeet_live.daemon.printable import printable
from parakeet_live.models.errors import UserError
from parakeet_live.streaming.words import UNSPACED

log = logging.getLogger(__name__)

PATIENCE_S = 5.0  # after a dictation ends, for a held modifier or an open menu to go away
_BATCH = 48  # characters typed between looks at the focus
_LINE_BREAK = re.compile("\r\n|[\r\v\f\x85\u2028\u2029]")
_WIDE_MARKS = re.compile("[\u3000-\u303f\uff01-\uff65]")  # such as the ideographic full stop, which includes its space
_LAST_HAS_IT = "`parakeet-live last` has the whole text."


class TypingBuffer:
    """One dictation's text on its way to the keyboard. The daemon's thread writes; the typist's reads."""

    def __init__(self, config: TypingConfig, interrupt: Callable[[Interruption], None]) -> None:
        self.config = config
        self.interrupt = interrupt
        self.unattended = False  # it ended by itself, so nobody may be at the keyboard
        self.lost_line_break = False
        self._changed = threading.Condition()
        self._waiting = ""
        self._last = " "  # so that a dictation does not open with a space
        self._stopped_at: float | None = None
        self._ended_at: float | None = None

    def add(self, text: str) -> None:
        text = printable(_LINE_BREAK.sub("\n", text))  # no Backspace or Escape
        if not self.config.press_return:
            self.lost_line_break |= "\n" in text
            text = re.sub(r"[ \n\t]*[\n\t][ \n\t]*", " ", text)
        with self._changed:
            if text := text.lstrip(" ") if self._last.isspace() else text:
                self._waiting += text
                self._last = text[-1]
                self._changed.notify()

    def stop_requested(self) -> None:
        self._stopped_at = self._stopped_at or time.monotonic()

    def end(self) -> None:
        # What is around the cursor cannot be seen from outside, so the space between dictations goes after each.
        with self._changed:
            if not (UNSPACED.match(self._last) or _WIDE_MARKS.match(self._last)):
                self.add(" ")
            self.stop_requested()
            self._ended_at = time.monotonic()
            self._changed.notify()

    def since_stop_s(self) -> float | None:
        return self._stopped_at and time.monotonic() - self._stopped_at

    def overdue(self) -> bool:
        return self._ended_at is not None and time.monotonic() - self._ended_at > PATIENCE_S

    def wait_for_end(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._ended_at)

    def peek(self) -> str:
        """Waits for text. Empty once the dictation has ended and everything was taken."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._ended_at)
            return self._waiting

    def take(self, limit: int | None) -> str:
        with self._changed:
            text = self._waiting[:limit]
            self._waiting = self._waiting[len(text) :]
            return text

    def only_closing_space_left(self) -> bool:
        return self._ended_at is not None and self._waiting == " "


class Typist:
    def __init__(self, desktop: Desktop, failed: Callable[[str], None]) -> None:
        self._desktop = desktop
        self._failed = failed
        self._buffers: queue.SimpleQueue[TypingBuffer | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._work, name="typist", daemon=True)
        self._thread.start()

    def begin(self, config: TypingConfig, interrupt: Callable[[Interruption], None]) -> TypingBuffer:
        buffer = TypingBuffer(config, interrupt)
        self._buffers.put(buffer)
        return buffer

    def retire(self) -> None:
        """The thread ends once the dictations so far are typed."""
        self._buffers.put(None)

    @property
    def working(self) -> bool:
        return self._thread.is_alive()

    def _work(self) -> None:
        while buffer := self._buffers.get():
            try:
                with closing(self._desktop.keyboard(buffer.config, buffer.since_stop_s)) as keyboard:
                    self._type(buffer, keyboard)
            except Interruption as interruption:
                if not buffer.only_closing_space_left():
                    buffer.interrupt(interruption)
            except Exception as error:  # whatever the window system throws, the next dictation gets a new start
                if not isinstance(error, UserError):
                    log.exception("typing failed")
                cause = error if isinstance(error, UserError) else type(error).__name__  # others may quote the text
                if not buffer.only_closing_space_left():
                    self._failed(f"typing stopped: {cause}. {_LAST_HAS_IT}")

    def _type(self, buffer: TypingBuffer, keyboard: Keyboard) -> None:
        config, window = buffer.config, keyboard.focus()
        if window is None:  # the only sign of where the text belongs is then where the person stops the dictation
            buffer.wait_for_end()
            if buffer.unattended and buffer.peek():
                raise UserError("the dictation ended by itself, and the focus cannot be seen")
        if buffer.peek():
            time.sleep(config.delay_ms / 1000)
        while buffer.peek():
            require_privacy(self._desktop)
            if keyboard.focus() != window:
                message = f"the focus moved to another window, so the dictation ended. {_LAST_HAS_IT}"
                raise Interruption("stop", "typing_failed", message)
            if obstacle := keyboard.obstacle():
                if buffer.overdue():
                    raise UserError(obstacle)
                time.sleep(0.03)
            elif config.method == "paste":
                self._paste(buffer.take(None), config, keyboard)
            else:
                try:
                    keyboard.type(buffer.take(_BATCH))
                except NotOnKeyboard as error:
                    self._paste(error.rest, config, keyboard)

    def _paste(self, text: str, config: TypingConfig, keyboard: Keyboard) -> None:
        with self._desktop.lend_clipboard(text, config.restore_clipboard_ms / 1000):
            keyboard.press(Chord.parse(config.paste_key or self._desktop.paste_key))
