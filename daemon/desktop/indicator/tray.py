"""The tray item on Linux: a StatusNotifierItem and its menu. It shows the state, and never any words."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from jeepney import DBusAddress, HeaderFields, MatchRule, MessageType, message_bus, new_error, new_method_return
from jeepney import new_signal as signal
from jeepney.io.threading import open_dbus_connection

from parakeet_live.daemon.desktop.bus import PROPERTIES, UNREACHABLE, method_call
from parakeet_live.daemon.desktop.feedback import TITLE
from parakeet_live.daemon.desktop.indicator.scene import DARK, Box, meter
from parakeet_live.daemon.desktop.indicator.view import View
from parakeet_live.daemon.protocol import Verb

WATCHER = "org.kde.StatusNotifierWatcher"
ITEM = DBusAddress("/StatusNotifierItem", interface="org.kde.StatusNotifierItem")
MENU = DBusAddress("/Menu", interface="com.canonical.dbusmenu")
_VERBS: tuple[Verb, ...] = ("toggle", "cancel")  # the menu's entries, which are numbered from 1
_ICON_POINTS = 32


class Tray:
    """Without a session bus it does nothing. A bar that starts later, or again, finds it."""

    def __init__(self, command: Callable[[Verb], None]) -> None:
        self._command = command
        self._view, self._revision = View(), 1
        self._bus: Any = None
        threading.Thread(target=self._serve, name="tray", daemon=True).start()

    def show(self, view: View) -> None:
        if view.status == self._view.status:
            return
        self._view, self._revision = view, self._revision + 1
        if self._bus:
            with suppress(*UNREACHABLE):
                for name in ("NewIcon", "NewToolTip"):
                    self._bus.send(signal(ITEM, name))
                self._bus.send(signal(MENU, "LayoutUpdated", "ui", (self._revision, 0)))

    def _serve(self) -> None:
        with suppress(*UNREACHABLE), open_dbus_connection(os.environ.get("DBUS_SESSION_BUS_ADDRESS", "")) as bus:
            new_watcher = MatchRule(type="signal", member="NameOwnerChanged")
            new_watcher.add_arg_condition(0, WATCHER)
            bus.send(message_bus.AddMatch(new_watcher))
            self._bus = bus
            self._register()
            while True:
                message = bus.receive()
                if message.header.message_type == MessageType.method_call:
                    bus.send(self._reply(message))
                elif new_watcher.matches(message) and message.body[2]:
                    self._register()

    def _register(self) -> None:
        method = f"{WATCHER}.RegisterStatusNotifierItem"
        self._bus.send(method_call(WATCHER, "/StatusNotifierWatcher", method, "s", self._bus.unique_name))

    def _reply(self, call: Any) -> Any:
        path, member = (call.header.fields[field] for field in (HeaderFields.path, HeaderFields.member))
        try:
            if call.header.fields.get(HeaderFields.interface) == PROPERTIES:
                properties = (
                    {"Version": ("u", 3), "Status": ("s", "normal")} if path == MENU.object_path else self._item()
                )
                signature, *values = ("a{sv}", properties) if member == "GetAll" else ("v", properties[call.body[1]])
            else:
                signature, *values = self._answer(member, call.body)
        except (LookupError, TypeError, ValueError):
            return new_error(call, "org.freedesktop.DBus.Error.UnknownMethod")
        return new_method_return(call, signature, tuple(values))

    def _answer(self, member: str, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        """The reply's signature, and then its values."""
        idle = not self._view.dictating
        entries = {
            0: {"children-display": ("s", "submenu")},
            1: {"label": ("s", "Start dictating" if idle else "Stop")},
            2: {"label": ("s", "Cancel"), "enabled": ("b", not idle)},
        }
        if member == "Activate":
            self._command("toggle")
        elif member in ("Event", "EventGroup"):
            for entry, event, *_ in [arguments] if member == "Event" else arguments[0]:
                if event == "clicked" and entry:
                    self._command(_VERBS[entry - 1])
        children: list[object] = [("(ia{sv}av)", (entry, entries[entry], [])) for entry in (1, 2)]
        replies: dict[str, tuple[Any, ...]] = {
            "GetLayout": ("u(ia{sv}av)", self._revision, (0, entries[0], children)),
            "GetGroupProperties": ("a(ia{sv})", list(entries.items())),
            "AboutToShow": ("b", False),
            "EventGroup": ("ai", []),
            "Event": (None,),
            "Activate": (None,),
        }
        return replies[member]

    def _item(self) -> dict[str, tuple[str, object]]:
        return {
            "Category": ("s", "ApplicationStatus"),
            "Id": ("s", "parakeet-live"),
            "Title": ("s", TITLE),
            "Status": ("s", "Active"),
            "IconName": ("s", ""),
            "IconPixmap": ("a(iiay)", [_icon(self._view, pixels) for pixels in (32, 64)]),
            "ToolTip": ("(sa(iiay)ss)", ("", [], f"{TITLE} – {self._view.status}", "")),
            "ItemIsMenu": ("b", False),
            "Menu": ("o", MENU.object_path),
        }


def _icon(view: View, pixels: int) -> tuple[int, int, bytes]:
    """The meter on a dark tile, which suits a bar of any colour. It stands tall only while speech is heard.

    An idle daemon has an icon too, and should not load cairo for it.
    """
    scale, level = pixels / _ICON_POINTS, {"idle": 0.35, "asleep": 0.0}.get(view.mode, 1.0)
    y, x = (np.indices((pixels, pixels)) + 0.5) / scale
    image = np.full((pixels, pixels, 4), (0, *DARK.paper), float)
    tile = Box(0, 0, _ICON_POINTS, _ICON_POINTS, 7, DARK.paper)
    for box in (tile, *meter(4.5, _ICON_POINTS / 2, 23, level, DARK.accent(view))):
        across = x - np.clip(x, box.x + box.radius, box.x + box.width - box.radius)
        down = y - np.clip(y, box.y + box.radius, box.y + box.height - box.radius)
        cover = np.clip((box.radius - np.hypot(across, down)) * scale + 0.5, 0, 1)[..., None]
        image += cover * ((255, *box.colour) - image)
    return pixels, pixels, image.astype(np.uint8).tobytes()
