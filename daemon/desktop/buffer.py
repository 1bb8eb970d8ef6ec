"""One dictation's text on its way to the keyboard, and what has to come off the screen again."""

import re
import threading
import time
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace
from os.path import commonprefix

from parakeet_live.daemon.config.schema import TypingConfig
from parakeet_live.daemon.desktop.privacy import Interruption
from parakeet_live.daemon.printable import printable
from parakeet_live.streaming.words import UNSPACED

_LINE_BREAK = re.compile("\r\n|[\r\v\f\x85\u2028\u2029]")
_WIDE_MARKS = re.compile("[\u3000-\u303f\uff01-\uff65]")  # such as the ideographic full stop, which includes its space


@dataclass(frozen=True)
class _Piece:
    utterance: int
    committed: str
    end: int  # in the utterance's text, which has no leading space
    start: int  # in the buffer's text


class TypingBuffer:
    """The daemon's thread writes, and the typist's reads."""

    def __init__(self, config: TypingConfig, interrupt: Callable[[Interruption], None]) -> None:
        self.config = config
        self.interrupt = interrupt
        self.unattended = False  # it ended by itself, so nobody may be at the keyboard
        self.lost_line_break = False
        self.erased_after_end = False
        self._changed = threading.Condition()
        self._pieces: list[_Piece] = []
        self._text = ""  # as it should stand on the screen
        self._taken = 0  # how much of it the typist has
        self._surplus = ""  # stands on the screen after that, and has been taken back
        self._left = ""  # the last character of a surplus that stays on the screen, until more is typed
        self._asked_at: float | None = None
        self._ended = self._closed = False

    def add(self, text: str, utterance: int) -> None:
        with self._changed:
            end = self._pieces[-1].end if self._pieces and self._pieces[-1].utterance == utterance else 0
            if text:
                end += len(text if end else text.lstrip(" "))
                self._pieces.append(_Piece(utterance, text, end, len(self._text)))
                self._append(text)

    def erase(self, utterance: int, keep: int) -> None:
        """As the protocol's event of that name. What the typist has not taken yet is simply dropped."""
        with self._changed:
            piece, before = None, self._text
            while self._pieces and (self._pieces[-1].utterance, self._pieces[-1].end) > (utterance, keep or -1):
                piece = self._pieces.pop()
            if not piece:
                return
            self._text = before[: piece.start]
            if piece.utterance == utterance and keep and (kept := piece.committed[: keep - piece.end]):
                self._pieces.append(replace(piece, committed=kept, end=keep))
                self._append(kept)
            if self._ended:
                self.erased_after_end = True
                self._add_closing_space()
            same = piece.start + len(commonprefix([before[piece.start :], self._text[piece.start :]]))  # noqa: RUF071
            if same < self._taken:
                self._taken, self._surplus = same, before[same : self._taken] + self._surplus
                self._asked_at = time.monotonic()
                self._changed.notify()

    def stop_requested(self) -> None:
        self._asked_at = time.monotonic()

    def end(self) -> None:
        with self._changed:
            self._add_closing_space()
            self._asked_at = self._asked_at or time.monotonic()
            self._ended = True
            self._changed.notify()

    def close(self) -> None:
        """No erase will follow."""
        with self._changed:
            self._ended = self._closed = True
            self._changed.notify()

    def since_request_s(self) -> float | None:
        """Since the latest stop or erase, either of which may have come from a shortcut that is still held."""
        return self._asked_at and time.monotonic() - self._asked_at

    @property
    def ended(self) -> bool:
        return self._ended

    @property
    def surplus(self) -> str:
        return self._surplus

    def no_words_left(self) -> bool:
        return self._ended and self._text[self._taken :] in ("", " ")

    def wait_for_end(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._ended)

    def wait_for_work(self) -> bool:
        """False once the dictation has ended and the screen is as it should be."""
        with self._changed:
            self._changed.wait_for(lambda: self._surplus or self._taken < len(self._text) or self._ended)
            return bool(self._surplus) or self._taken < len(self._text)

    def wait_for_surplus(self) -> bool:
        """False once there can be no more."""
        with self._changed:
            self._changed.wait_for(lambda: self._surplus or self._closed)
            return bool(self._surplus)

    def take(self, limit: int | None) -> str:
        """The next text to type. There is none while a surplus is in its way."""
        with self._changed:
            if self._surplus or not (text := self._text[self._taken :][:limit]):
                return ""
            if self._left == " ":
                spaced = text.removeprefix(" ")
            else:  # the text's own space may have been left out, on the belief that there was one before it
                spaced = " " + text if self._left and self._follows_space(self._taken) else text
            self._taken, self._left = self._taken + len(text), ""
            return spaced

    def take_surplus(self, count: int) -> None:
        with self._changed:
            self._surplus = self._surplus[: len(self._surplus) - count]

    def leave_surplus(self) -> None:
        with self._changed:
            self._left, self._surplus = self._left or self._surplus[-1:], ""

    def _append(self, text: str) -> None:
        text = printable(_LINE_BREAK.sub("\n", text))  # no Backspace or Escape
        text = unicodedata.normalize("NFC", text)  # as a keyboard writes it, so that one Backspace takes one letter
        if not self.config.press_return:
            self.lost_line_break |= "\n" in text
            text = re.sub(r"[ \n\t]*[\n\t][ \n\t]*", " ", text)
        self._text += text.lstrip(" ") if self._follows_space(len(self._text)) else text
        self._changed.notify()

    def _add_closing_space(self) -> None:
        # What is around the cursor cannot be seen from outside, so the space between dictations goes after each.
        if not (UNSPACED.match(self._text[-1:]) or _WIDE_MARKS.match(self._text[-1:])):
            self._append(" ")

    def _follows_space(self, index: int) -> bool:
        return index == 0 or self._text[index - 1].isspace()  # so that a dictation does not open with a space
