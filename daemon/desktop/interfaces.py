"""What a session needs from each kind of desktop. Failures are raised as UserError."""

from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Literal, Protocol

from parakeet_live.daemon.config.chords import Chord
from parakeet_live.daemon.config.schema import Config, TypingConfig
from parakeet_live.daemon.desktop.focus import FocusReader
from parakeet_live.models.errors import UserError

Action = str  # "talk", the name of another setting in [hotkey], or such a name and WHILE_HELD
WHILE_HELD = " while held"
Stopwatch = Callable[[], float | None]  # seconds since something happened, or None if it has not


class NotOnKeyboard(UserError):
    """The layout has no key for the first character of `rest`, which is the text that was not typed."""

    def __init__(self, rest: str) -> None:
        super().__init__("the keyboard layout lacks a character")
        self.rest = rest


class HeldUp(Exception):
    """A modifier went down, so the last `count` characters were not typed."""

    def __init__(self, count: int) -> None:
        super().__init__()
        self.count = count


@dataclass(frozen=True)
class Check:
    """One line of `doctor`."""

    name: str
    result: Literal["ok", "note", "problem"]
    detail: str


NO_HOTKEY = Check("hotkey", "note", "none; give `parakeet-live toggle` a shortcut in the desktop's settings")


@dataclass(frozen=True)
class KeyEvent:
    action: Action
    pressed: bool
    time_s: float  # by the window system's clock, so that a busy daemon does not take a tap for a hold
    unmeant: bool = False  # with a release: the talk key was only the modifier of a slow chord


class Hotkeys(Protocol):
    """Belongs to the main thread."""

    check: Check | None  # how the keys stand, where the desktop decides that some time after `bind`

    def bind(self, action: Action, chord: Chord | None) -> None:
        """Replaces the action's key."""

    def pump(self, timeout_s: float) -> None:
        """Hands key events to the listener as they come, and returns within the timeout."""

    def wake(self) -> None:
        """Makes this `pump` or the next one return at once. Any thread may call it."""

    def close(self) -> None: ...


class Keyboard(Protocol):
    """Open from one dictation to the next, on the thread that types."""

    name: str

    def obstacle(self) -> str | None:
        """A passing reason not to send keys yet, such as a held modifier."""

    def cursor(self, typed: int) -> Hashable:
        """Compares equal for as long as only this keyboard has moved the cursor. None where there is no telling.

        `typed` is how many characters it has typed so far, less those that it has erased.
        """

    def type(self, text: str) -> None:
        """A backspace character presses Backspace."""

    def press(self, chord: Chord) -> None: ...

    def rest(self) -> None:
        """The dictation is typed, so it lets go of what it can. It may still be asked to erase."""

    def close(self) -> None: ...


class Desktop(Protocol):
    paste_key: str

    @property
    def focus(self) -> FocusReader: ...

    def hotkeys(self, listener: Callable[[KeyEvent], None]) -> Hotkeys: ...

    def keyboard(self, config: TypingConfig, requested: Stopwatch) -> Keyboard: ...

    def locked(self) -> bool:
        """Whether the screen is locked, or another user has it. Any thread may ask."""

    def in_password_field(self) -> bool:
        """False too where the application does not say. Any thread may ask."""

    def selection(self) -> str:
        """The selected text, which is empty if there is none. Any thread may ask."""

    def lend_clipboard(self, text: str, wait_s: float) -> AbstractContextManager[None]:
        """Holds `text` during the block and for `wait_s` more, then what it held before, unless the user copied."""

    def permissions(self, config: Config, ask: bool) -> list[Check]:
        """Those of this process. With `ask`, the system prompts for any that are missing."""
