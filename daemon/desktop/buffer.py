"""One dictation's text on its way to one window, and what has to come off the screen again."""

import re
import threading
import time
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from os.path import commonprefix

from parakeet_live.daemon.config.profiles import LineBreak, Profile
from parakeet_live.daemon.config.schema import TypingConfig
from parakeet_live.daemon.desktop.privacy import Interruption
from parakeet_live.daemon.printable import printable
from parakeet_live.streaming.text.cursor import Cursor
from parakeet_live.streaming.words import UNSPACED

SUBMIT = "\r"  # in the buffer's text, a Return that was asked for by name
_LINE_BREAK = re.compile("\r\n|[\r\v\f\x85\u2028\u2029]")
_WIDE_MARKS = re.compile("[\u3000-\u303f\uff01-\uff65]")  # such as the ideographic full stop, which includes its space
_NEXT_KEYS = re.compile("[\r\n]|[^\r\n]+")
_NEXT_PASTE = re.compile("\r|[^\r]+")
_BULLET = re.compile("-(?: |$)")
_LIST_PIECES = 400  # looked back over, for the bullet of the item before


@dataclass(frozen=True)
class Destination:
    window: object
    config: TypingConfig = field(default_factory=TypingConfig)
    profile: Profile = field(default_factory=Profile)
    cursor: Cursor | None = None
    seen: bool = False  # the application shows its text, so the next dictation will not need a space from this one
    breaks_alike: Callable[[], bool] = lambda: True  # whether what has the focus now still takes this line break

    @property
    def line_break(self) -> LineBreak:
        return self.profile.line_break or ("return" if self.config.press_return else "space")


@dataclass(frozen=True)
class _Piece:
    utterance: int
    committed: str
    end: int  # in the utterance's text, which has no leading space
    start: int  # in the buffer's text


def has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


class TypingBuffer:
    """The daemon's thread writes, and the typist's reads."""

    def __init__(self, destination: Destination, interrupt: Callable[[Interruption], None]) -> None:
        self.destination, self.config = destination, destination.config
        self.interrupt = interrupt
        self.unattended = False  # it ended by itself, so nobody may be at the keyboard
        self.refusal: str | None = None  # why none of the rest may be typed
        self.lost_line_break = False
        self.erased_after_end = False
        self.typed_at = 0.0
        self._changed = threading.Condition()
        self._pieces: list[_Piece] = []
        self._text = ""  # as it should stand on the screen
        self._taken = 0  # how much of it the typist has
        self._surplus = ""  # stands on the screen after that, and has been taken back
        self._left = ""  # the last character of a surplus that stays on the screen, until more is typed
        self._rewritten = (0, (-1, 0))  # how much of the text a command has had, and the place of its last piece
        self._asked_at: float | None = None
        self._ended = self._closed = False

    def add(self, text: str, utterance: int, submit: bool = False) -> None:
        """With `submit`, each character of the text stands for Return."""
        with self._changed:
            end = self._pieces[-1].end if self._pieces and self._pieces[-1].utterance == utterance else 0
            if text:
                end += len(text if end else text.lstrip(" "))
                self._add(_Piece(utterance, text, end, len(self._text)), submit)

    def erase(self, utterance: int, keep: int) -> bool:
        """As the protocol's event of that name. What the typist has not taken yet is simply dropped.

        False if it reaches into text that a command has rewritten, which stays.
        """
        with self._changed:
            piece, before = None, self._text
            while self._pieces and (self._pieces[-1].utterance, self._pieces[-1].end) > (utterance, keep or -1):
                piece = self._pieces.pop()
            if piece:
                self._text = before[: piece.start]
                if piece.utterance == utterance and keep and (kept := piece.committed[: keep - piece.end]):
                    self._add(replace(piece, committed=kept, end=keep), before[piece.start :].startswith(SUBMIT))
                if self._ended:
                    self.erased_after_end = True
                    self._add_closing_space()
                same = piece.start + len(commonprefix([before[piece.start :], self._text[piece.start :]]))  # noqa: RUF071
                if same < self._taken:
                    self._taken, self._surplus = same, before[same : self._taken] + self._surplus
                    self._asked_at = time.monotonic()
                    self._changed.notify()
            return (utterance, keep) >= self._rewritten[1]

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

    @property
    def typed(self) -> str:
        return self._text[: self._taken]

    @property
    def untyped(self) -> str:
        return self._text[self._taken :]

    def lacks_words(self) -> bool:
        return has_words(self.untyped) or SUBMIT in self.untyped

    def no_words_left(self) -> bool:
        return self._ended and self.untyped in ("", " ")

    def wait_for_end(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._ended)

    def wait_for_words(self) -> bool:
        """False if the dictation has ended with none left to type."""
        with self._changed:
            self._changed.wait_for(lambda: self._ended or self.lacks_words())
            return self.lacks_words()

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
        """The next text to type, or with no limit to paste. There is none while a surplus is in its way.

        A line break that needs a key comes by itself.
        """
        with self._changed:
            end = self._rewritten[0] if self.destination.profile.command else len(self._text)
            found = (_NEXT_KEYS if limit else _NEXT_PASTE).match(self._text, self._taken, end)
            if self._surplus or not found:
                return ""
            text = found[0][:limit]
            if self._left == " ":
                spaced = text.removeprefix(" ")
            else:  # the text's own space may have been left out, on the belief that there was one before it
                spaced = " " + text if self._left and text.strip() and self._follows_space(self._taken) else text
            self._taken, self._left, self.typed_at = self._taken + len(text), "", time.monotonic()
            return spaced

    def put_back(self, count: int) -> None:
        """The end of what was taken last has not been typed after all."""
        with self._changed:
            erased = min(count, len(self._surplus))
            self._surplus = self._surplus[: len(self._surplus) - erased]
            self._taken -= count - erased

    def take_surplus(self, count: int) -> None:
        with self._changed:
            self._surplus, self.typed_at = self._surplus[: len(self._surplus) - count], time.monotonic()

    def leave_surplus(self) -> None:
        with self._changed:
            self._left, self._surplus = self._left or self._surplus[-1:], ""

    @property
    def needs_rewriting(self) -> bool:
        return bool(self.destination.profile.command) and self._taken >= self._rewritten[0]

    def rewrite(self, rewritten: Callable[[str], str]) -> None:
        """Waits for Return or the end, and puts the text before that through the function."""
        with self._changed:
            self._changed.wait_for(lambda: self._ended or SUBMIT in self.untyped)
            whole = "".join(self.untyped.partition(SUBMIT)[:2])
        words = whole.strip()
        result = rewritten(words) if words else ""
        with self._changed:
            if not self.untyped.startswith(whole):  # some was taken back meanwhile
                return
            result = _without_later_bullets(result) if self.destination.profile.continues_lists else result
            new, end = whole.replace(words, self._typable(result), 1), self._taken + len(whole)
            self._text = self.typed + new + self._text[end:]
            used = [(piece.utterance, piece.end) for piece in self._pieces if piece.start < end]
            later = self._pieces[len(used) :]
            self._pieces = [replace(piece, start=piece.start + len(new) - len(whole)) for piece in later]
            self._rewritten = (self._taken + len(new), max([self._rewritten[1], *used]))

    def _add(self, piece: _Piece, submit: bool) -> None:
        text, profile = piece.committed, self.destination.profile
        if profile.continues_lists and not profile.command and "-" in text:
            earlier = "".join(each.committed for each in self._pieces[-_LIST_PIECES:])
            text = _without_later_bullets(earlier + text)[len(_without_later_bullets(earlier)) :]
        self._pieces.append(piece)
        self._append(SUBMIT * len(text) if submit else self._typable(text))

    def _typable(self, text: str) -> str:
        text = printable(_LINE_BREAK.sub("\n", text))  # no Backspace or Escape
        text = unicodedata.normalize("NFC", text)  # as a keyboard writes it, so that one Backspace takes one letter
        if self.destination.line_break == "space":
            self.lost_line_break |= "\n" in text
            return re.sub(r"[ \n\t]*[\n\t][ \n\t]*", " ", text)
        presses_tab = self.config.press_return and self.destination.line_break == "return"
        return text if presses_tab else text.replace("\t", " ")

    def _append(self, text: str) -> None:
        self._text += text.lstrip(" ") if self._follows_space(len(self._text)) else text
        self._changed.notify()

    def _add_closing_space(self) -> None:
        """Where the next dictation will not see what is before the cursor, the space between them goes after each."""
        cursor, last = self.destination.cursor, self._text[-1:]
        wanted = not (self.destination.seen and cursor) or cursor.needs_space_after
        if wanted and last and not (UNSPACED.match(last) or _WIDE_MARKS.match(last)):
            self._append(" ")

    def _follows_space(self, index: int) -> bool:
        cursor = self.destination.cursor
        return self._text[index - 1].isspace() if index else not (cursor and cursor.needs_space)


def _without_later_bullets(text: str) -> str:
    """For an application that turns the first item's dash into a list, and then writes each bullet itself."""
    lines = text.split("\n")
    pairs = zip(["", *lines], lines, strict=False)
    return "\n".join(line[2:] if _BULLET.match(above) and _BULLET.match(line) else line for above, line in pairs)
