"""What has the keyboard's focus, in terms that every desktop can give."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, Protocol

from parakeet_live.streaming.text.cursor import Cursor

CONTEXT_CHARACTERS = 1000  # read on each side of the cursor
HIDDEN_PIXELS = 20  # a narrower field only collects the keys for something that its page draws
_TERMINAL_CLASSES = frozenset(("xterm-helper-textarea",))  # xterm.js, in VS Code, Jupyter and cloud consoles
# CodeMirror, Monaco and Ace. In a notebook, Shift+Return runs the cell.
_CODE_CLASSES = frozenset(("cm-content", "CodeMirror-code", "inputarea", "native-edit-context", "ace_text-input"))

Role = Literal[
    "line",  # a text field of one line, where Return submits a form
    "area",  # a text field of several lines
    "terminal",
    "control",  # a button, a list or a page that is being read, where letters may be shortcuts
    "other",
]


@dataclass(frozen=True)
class Field:
    role: Role
    cursor: Cursor | None = None


@dataclass(frozen=True)
class Focus:
    window: object = None  # as `FocusReader.window` gives it
    names: tuple[str, ...] = ()  # of the application
    title: str = ""
    field: Field | None = None  # None where the application does not describe itself

    @property
    def role(self) -> Role | None:
        return self.field.role if self.field else None


class FocusReader(Protocol):
    """Any thread may ask."""

    def window(self) -> object:
        """Compares equal for as long as the same window has the focus. None where the desktop does not say."""

    def describe(self) -> Focus:
        """Slower, since it asks the application. It never reads a password field."""


def text_role(several_lines: bool, classes: Collection[str], width: float | None) -> Role:
    """For an editable element. `classes` are those that it has in a web page."""
    if not _TERMINAL_CLASSES.isdisjoint(classes):
        return "terminal"
    if not _CODE_CLASSES.isdisjoint(classes) or (width is not None and 0 <= width < HIDDEN_PIXELS):
        return "other"
    return "area" if several_lines else "line"
