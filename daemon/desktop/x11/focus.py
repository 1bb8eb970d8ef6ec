"""The focused window on X11, and its application."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from Xlib import X, Xatom, error

from parakeet_live.daemon.desktop.accessibility import Accessibility
from parakeet_live.daemon.desktop.focus import Focus
from parakeet_live.daemon.desktop.x11.connection import connect
from parakeet_live.models.errors import UserError

_TITLE_WORDS = 256  # of four bytes


class X11Focus:
    def __init__(self, accessibility: Accessibility) -> None:
        self._accessibility = accessibility
        self._lock = threading.Lock()
        self._x: Any = None

    def window(self) -> int:
        with self._connected():
            return _top(self._ancestry())

    def describe(self) -> Focus:
        names, title = list[str](), ""
        with self._connected(), suppress(error.BadWindow):
            windows = self._ancestry()
            for window in windows:  # the focus may be on a child of the application's window, inside a frame
                if names := [name for name in self._text(window, Xatom.WM_CLASS).split("\0") if name]:
                    title = self._text(window, self._x.get_atom("_NET_WM_NAME")) or self._text(window, Xatom.WM_NAME)
                    break
        return Focus(_top(windows), tuple(names), title, self._accessibility.field())

    @contextmanager
    def _connected(self) -> Iterator[None]:
        with self._lock:
            self._x = self._x or connect()
            try:
                yield
            except error.ConnectionClosedError:
                self._x = None
                raise UserError("the X display has closed") from None

    def _ancestry(self) -> list[Any]:
        """From the window that gets the keys up to a child of the root."""
        root, windows = self._x.screen().root, []
        window = self._x.get_input_focus().focus
        with suppress(error.BadWindow):  # it has just closed
            if window in (X.NONE, X.PointerRoot, root):  # with no window manager, keys go where the pointer is
                window = root.query_pointer().child
            while window and window != root:
                windows.append(window)
                window = window.query_tree().parent
        return windows

    def _text(self, window: Any, name: int) -> str:
        reply = window.get_property(name, X.AnyPropertyType, 0, _TITLE_WORDS)
        return str(reply.value.decode(errors="replace")) if reply and reply.format == 8 else ""


def _top(windows: list[Any]) -> int:
    return int(windows[-1].id if windows else X.NONE)
