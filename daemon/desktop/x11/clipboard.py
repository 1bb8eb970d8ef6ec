"""Borrows the clipboard. X keeps no copy of it, so what it held is read in every type and served again afterwards."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import Xlib.threaded  # noqa: F401  (makes connections lock, for the one that two threads share here)
from Xlib import X, Xatom, error
from Xlib.protocol.event import SelectionNotify

from parakeet_live.daemon.desktop.x11.connection import connect, events, hidden_window
from parakeet_live.models.errors import UserError

ANSWER_S = 5  # for the owner to hand over one type, and for the target to ask for the paste
MAX_SAVED_BYTES = 256 * 2**20
_CHUNK = 60_000  # items in one request
_NOT_CONTENT = ("TARGETS", "TIMESTAMP", "MULTIPLE", "SAVE_TARGETS", "DELETE", "INSERT_SELECTION", "INSERT_PROPERTY")

_NO_ANSWER = {
    "CLIPBOARD": "the clipboard's owner does not answer, so it could not be put back after pasting",
    "PRIMARY": "the application with the selected text does not answer",
}


@dataclass(frozen=True)
class _Content:
    kind: int
    bits: int
    items: Any


@dataclass
class _Offer:
    contents: dict[int, _Content]  # by target
    read: threading.Event = field(default_factory=threading.Event)


class X11Clipboard:
    def __init__(self) -> None:
        self._x = connect()
        self._x.set_error_handler(lambda *_: None)  # a reader's window may be gone before it has its answer
        self._atom = self._x.get_atom
        self._window = hidden_window(self._x)
        self._offer = _Offer({})
        self.server = threading.Thread(target=self._serve, name="clipboard", daemon=True)
        self.server.start()

    @contextmanager
    def lend(self, text: str, wait_s: float) -> Iterator[None]:
        saved = self._offer.contents if self._owned() else _read_everything()
        contents = {"UTF8_STRING": text, "text/plain;charset=utf-8": text, "x-kde-passwordManagerHint": "secret"}
        encoded = {self._atom(name): value.encode() for name, value in contents.items()}
        offer = self._own({target: _Content(target, 8, data) for target, data in encoded.items()})
        try:
            yield
            time.sleep(wait_s)
            if not offer.read.wait(ANSWER_S) and self._owned():
                raise UserError("the application did not paste; it may need a profile with another paste_key")
        finally:
            if self._owned():
                self._own(saved)

    def _owned(self) -> bool:
        return bool(self._x.get_selection_owner(self._atom("CLIPBOARD")) == self._window)

    def _own(self, contents: dict[int, _Content]) -> _Offer:
        self._offer = _Offer(contents)
        self._window.set_selection_owner(self._atom("CLIPBOARD"), X.CurrentTime)
        self._x.sync()
        return self._offer

    def _serve(self) -> None:
        with suppress(error.ConnectionClosedError):
            while True:
                if (event := self._x.next_event()).type == X.SelectionRequest:
                    self._answer(event, self._offer)

    def _answer(self, request: Any, offer: _Offer) -> None:
        content = offer.contents.get(request.target)
        if request.target == self._atom("TARGETS"):
            content = _Content(Xatom.ATOM, 32, [request.target, *offer.contents])
        elif content and request.target != self._atom("x-kde-passwordManagerHint"):
            offer.read.set()
        place = request.property or request.target
        if content:
            for start in range(0, len(content.items) or 1, _CHUNK):
                mode = X.PropModeAppend if start else X.PropModeReplace
                chunk = content.items[start : start + _CHUNK]
                request.requestor.change_property(place, content.kind, content.bits, chunk, mode)
        named = {name: getattr(request, name) for name in ("time", "requestor", "selection", "target")}
        request.requestor.send_event(SelectionNotify(**named, property=place if content else X.NONE))
        self._x.flush()


def selected_text() -> str:
    with closing(connect()) as connection:
        content = _read(connection, connection.get_atom("UTF8_STRING"), "PRIMARY")
    return bytes(content.items).decode(errors="replace") if content and content.bits == 8 else ""


def _read_everything() -> dict[int, _Content]:
    with closing(connect()) as connection:
        listing = _read(connection, connection.get_atom("TARGETS"))
        skipped = set(map(connection.get_atom, _NOT_CONTENT))
        saved: dict[int, _Content] = {}
        for target in listing.items if listing else ():
            if target not in skipped and (content := _read(connection, target)):
                saved[target] = content
                if sum(len(each.items) for each in saved.values()) > MAX_SAVED_BYTES:
                    raise UserError(f"the clipboard holds over {MAX_SAVED_BYTES // 2**20} MB, too much to put back")
        return saved


def _read(connection: Any, target: int, selection: str = "CLIPBOARD") -> _Content | None:
    window, place = hidden_window(connection), connection.get_atom("PARAKEET_LIVE")

    def wait_for(wanted: Callable[[Any], bool]) -> None:
        deadline = time.monotonic() + ANSWER_S
        while not any(map(wanted, events(connection, 0.1))):
            if time.monotonic() > deadline:
                raise UserError(_NO_ANSWER[selection])

    def take() -> Any:
        return window.get_property(place, X.AnyPropertyType, 0, MAX_SAVED_BYTES // 4, delete=True)

    window.convert_selection(connection.get_atom(selection), target, place, X.CurrentTime)
    wait_for(lambda event: bool(event.type == X.SelectionNotify))
    if (reply := take()) is None:
        return None
    if reply.property_type != connection.get_atom("INCR"):
        return _Content(reply.property_type, reply.format, reply.value)
    parts: list[Any] = []  # a large type comes in parts, each sent when the last was taken, and ends with an empty one
    while not parts or len(parts[-1]):
        wait_for(lambda event: bool(event.type == X.PropertyNotify and event.state == X.PropertyNewValue))
        parts.append((reply := take()).value)
    items = b"".join(parts) if reply.format == 8 else [item for part in parts for item in part]
    return _Content(reply.property_type, reply.format, items)
