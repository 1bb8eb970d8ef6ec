"""Finds the focus and the text around the caret through AT-SPI, where Linux applications describe themselves."""

import threading
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from typing import Any, NamedTuple

from jeepney import HeaderFields, MatchRule, message_bus
from jeepney.io.blocking import open_dbus_connection

from parakeet_live.daemon.desktop.bus import PROPERTIES, UNREACHABLE, Bus, method_call, session_bus
from parakeet_live.daemon.desktop.focus import CONTEXT_CHARACTERS, Field, Focus, text_role
from parakeet_live.streaming.text.cursor import Cursor

RETRY_S = 10.0
FLICKER_S = 0.3  # a window loses the focus for a moment when a keyboard is added or a shortcut is pressed
NEWCOMER_S = 1.0  # a new application can take the focus before it has learnt that anyone listens
_LAUNCHER = ("org.a11y.Bus", "/org/a11y/bus")
_REGISTRY = "org.a11y.atspi.Registry"
_EVENTS = ("window:activate", "window:deactivate", "object:state-changed:focused")
_ACTIVE, _EDITABLE, _FOCUSED, _SHOWING, _SINGLE_LINE = 1, 7, 12, 25, 26  # AtspiStateType
_PASSWORD_TEXT, _TERMINAL = 40, 60  # AtspiRole
# Check box, list, list item, menu item, page tab, button, tree, tree table, link, tree item, web page, list box.
_CONTROLS = (7, 31, 32, 35, 37, 43, 65, 66, 88, 91, 95, 98)
_ROOT = "/org/a11y/atspi/accessible/root"
_TEXT, _HYPERTEXT = "org.a11y.atspi.Text", "org.a11y.atspi.Hypertext"
_NESTING = 8  # paragraphs, lists and quotations inside one another
_SEARCHED = 500  # elements, for the focus as it was before the first event

Element = tuple[str, str]  # the application's name on the bus, and a path


class Caret(NamedTuple):
    element: Element
    offset: int
    selecting: bool


class Accessibility:
    """Events keep it current, so that a question costs the typist nothing."""

    def __init__(self) -> None:
        self._session = session_bus(start_services=True)
        self._bus = Bus("")
        self._window: Element | None = None
        self._focused: Element | None = None
        self._password_field: Element | None = None  # if that is what took the focus last
        self._newcomer = False
        self._activated, self._left_at = threading.Event(), 0.0
        self._follow()

    def window(self) -> Element | None:
        """The active one. None if its application does not describe itself."""
        window = self._window
        self._catch_up()
        return self._window or window

    def application(self) -> Focus:
        """The active window, with its title and its application's name."""
        if not (window := self.window()):
            return Focus()
        name, title = (self._property(each, "Accessible", "Name", "") for each in ((window[0], _ROOT), window))
        return Focus(window, (name,), title)

    def field(self) -> Field | None:
        """None if what has the focus does not describe itself."""
        element = self._focused
        states = self._states(element) if element else 0
        if not (element and states >> _FOCUSED & 1):
            return None
        role = self._ask(element, "GetRole")
        if role == _TERMINAL:
            return Field("terminal")
        if role in (None, _PASSWORD_TEXT):
            return None
        if not states >> _EDITABLE & 1:
            return Field("control" if role in _CONTROLS else "other")
        classes = (self._ask(element, "GetAttributes") or {}).get("class", "").split()
        box = self._bus.ask(*element, "org.a11y.atspi.Component.GetExtents", "u", 1)
        kind = text_role(not states >> _SINGLE_LINE & 1, classes, box and box[2])
        caret = self._caret_in(element) if kind in ("line", "area") else None
        return Field(kind, caret and self._around(caret))

    def in_password_field(self) -> bool:
        self._catch_up()
        field = self._password_field
        return field is not None and self._has_state(field, _FOCUSED)

    def caret(self) -> Caret | None:
        """None if what has the focus reports none."""
        self._catch_up()
        element = self._focused
        return self._caret_in(element) if element and self._has_state(element, _FOCUSED) else None

    def _caret_in(self, field: Element) -> Caret | None:
        selecting, caret, element = bool(self._bus.ask(*field, f"{_TEXT}.GetNSelections")), None, field
        for _ in range(_NESTING):  # to a rich text field, a whole paragraph is one character
            if (offset := self._property(element, "Text", "CaretOffset", -1)) < 0:
                break
            caret = Caret(element, offset, selecting)
            if not (inner := self._embedded(element, offset)):
                break
            element = inner
        return caret

    def _around(self, caret: Caret) -> Cursor | None:
        """Typing replaces a selection, so that is left out."""
        element, start, end = caret.element, caret.offset, caret.offset
        if caret.selecting and (selection := self._bus.ask_all(*element, f"{_TEXT}.GetSelection", "i", 0)):
            start, end = sorted(selection)
        length = self._property(element, "Text", "CharacterCount", end)
        spans = (max(start - CONTEXT_CHARACTERS, 0), start), (end, min(end + CONTEXT_CHARACTERS, length))
        before, after = (self._bus.ask(*element, f"{_TEXT}.GetText", "ii", a, b) if a < b else "" for a, b in spans)
        return None if before is None or after is None else Cursor(before, after)

    def _embedded(self, element: Element, offset: int) -> Element | None:
        index = self._bus.ask(*element, f"{_HYPERTEXT}.GetLinkIndex", "i", offset)
        link = index is not None and index >= 0 and self._bus.ask(*element, f"{_HYPERTEXT}.GetLink", "i", index)
        return self._bus.ask(*link, "org.a11y.atspi.Hyperlink.GetObject", "i", 0) if link else None

    def _catch_up(self) -> None:
        if not self._thread.is_alive() and time.monotonic() - self._tried_at > RETRY_S:
            self._follow()
        self._activated.wait(max(self._left_at + FLICKER_S - time.monotonic(), 0))

    def _follow(self) -> None:
        self._tried_at = time.monotonic()
        self._thread = threading.Thread(target=self._work, name="accessibility", daemon=True)
        self._thread.start()

    def _work(self) -> None:
        if not (address := self._session.ask(*_LAUNCHER, "org.a11y.Bus.GetAddress")):
            return
        # Qt and the browsers describe themselves only once an assistive tool has set this.
        self._session.ask(*_LAUNCHER, f"{PROPERTIES}.Set", "ssv", "org.a11y.Status", "IsEnabled", ("b", True))
        self._bus = Bus(address, start_services=True)
        with suppress(*UNREACHABLE), closing(self._bus), open_dbus_connection(address) as events:
            self._subscribe(events)
            self._search()
            while True:
                try:
                    self._on_event(events.receive(timeout=NEWCOMER_S if self._newcomer else None))
                except TimeoutError:
                    self._newcomer = False
                    if self._window is None:
                        self._search()
        self._window = self._password_field = None

    def _subscribe(self, events: Any) -> None:
        focus = MatchRule(type="signal", interface="org.a11y.atspi.Event.Object", member="StateChanged")
        focus.add_arg_condition(0, "focused")
        windows = MatchRule(type="signal", interface="org.a11y.atspi.Event.Window")
        for rule in (focus, windows, MatchRule(type="signal", member="NameOwnerChanged")):
            events.send_and_get_reply(message_bus.AddMatch(rule))
        for event in _EVENTS:  # applications send only what somebody has asked for
            events.send(method_call(_REGISTRY, "/org/a11y/atspi/registry", f"{_REGISTRY}.RegisterEvent", "s", event))

    def _on_event(self, event: Any) -> None:
        fields = event.header.fields
        member, element = fields.get(HeaderFields.member), (fields[HeaderFields.sender], fields.get(HeaderFields.path))
        if member == "Activate":
            self._activate(element)
        elif member == "Deactivate" and element == self._window:
            self._left_at = time.monotonic()
            self._activated.clear()
            self._window = None
        elif member == "StateChanged" and event.body[1]:
            self._focus(element)
        elif member == "NameOwnerChanged" and event.body[2]:
            self._newcomer = True
        elif member == "NameOwnerChanged":  # an application has gone
            self._window, self._password_field = (
                None if known and known[0] == event.body[0] else known for known in (self._window, self._password_field)
            )

    def _activate(self, window: Element) -> None:
        self._window = window
        self._activated.set()
        self._ask(window, "GetAttributes")  # Chromium describes its pages only to a tool that has asked this

    def _focus(self, element: Element) -> None:
        self._focused = element
        self._password_field = element if self._ask(element, "GetRole") == _PASSWORD_TEXT else None

    def _search(self) -> None:
        for application in self._children((_REGISTRY, _ROOT)):
            for window in self._children(application):
                if self._has_state(window, _ACTIVE):
                    self._activate(window)
                    for element in islice(self._showing(window), _SEARCHED):
                        if self._has_state(element, _FOCUSED):
                            self._focus(element)

    def _showing(self, parent: Element) -> Iterator[Element]:
        for child in self._children(parent):
            yield child
            if self._has_state(child, _SHOWING):
                yield from self._showing(child)

    def _children(self, element: Element) -> list[Element]:
        return [(name, path) for name, path in self._ask(element, "GetChildren") or () if name]

    def _has_state(self, element: Element, state: int) -> bool:
        return bool(self._states(element) >> state & 1)

    def _states(self, element: Element) -> int:
        return int((self._ask(element, "GetState") or [0])[0])

    def _property(self, element: Element, interface: str, name: str, default: Any) -> Any:
        variant = self._bus.ask(*element, f"{PROPERTIES}.Get", "ss", f"org.a11y.atspi.{interface}", name)
        return variant[1] if variant else default

    def _ask(self, element: Element, method: str) -> Any:
        return self._bus.ask(*element, f"org.a11y.atspi.Accessible.{method}")
