"""A session with one portal. It has a connection of its own, so that closing it also ends any wait for an answer."""

import itertools
import os
import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from jeepney import HeaderFields, MatchRule, MessageType, message_bus
from jeepney.io.blocking import open_dbus_connection

from parakeet_live.daemon.desktop.bus import PROPERTIES, UNREACHABLE, method_call
from parakeet_live.daemon.desktop.portal import files
from parakeet_live.models.errors import UserError

ANSWER_S = 60.0  # a portal that is started at login can wait 25 s for one of its back ends
_NAME, _PATH, _PREFIX = "org.freedesktop.portal.Desktop", "/org/freedesktop/portal/desktop", "org.freedesktop.portal"
_BACK_ENDS = "org.freedesktop.impl.portal.desktop"
_CANCELLED = 1
_NOTICE_S = (0.0, 0.5, 5.0)  # the portal finds a new desktop entry at once, or by polling if its folder is new too

Options = dict[str, tuple[str, Any]]  # each value with its signature


class NoPortal(UserError):
    pass


class Refused(UserError):
    """By the user."""


class Ended(UserError):
    """The desktop closed the session or would not open one, as behind a lock screen, or the portal went away."""


class Session:
    """Any thread may call it, except from `on_signal`. That gets a signal's name and arguments, and "Ended" last."""

    def __init__(self, portal: str, on_signal: Callable[[str, tuple[Any, ...]], None]) -> None:
        self.handle, self.version, self.ended = "", 0, False
        self._portal, self._on_signal = portal, on_signal
        self._lock = threading.Lock()
        self._awaited: dict[int | str, Future[Any]] = {}  # replies by serial number, and responses by token
        self._tokens = itertools.count()
        self._missing = NoPortal(f"this desktop has no {portal} portal")
        try:
            self._bus = open_dbus_connection(os.environ.get("DBUS_SESSION_BUS_ADDRESS", ""), enable_fds=True)
        except UNREACHABLE:
            raise self._missing from None
        threading.Thread(target=self._receive, name="portal", daemon=True).start()

    def create(self) -> None:
        try:
            _, self.version = self._call(f"{PROPERTIES}.Get", "ss", f"{_PREFIX}.{self._portal}", "version")
        except UserError:
            raise self._missing from None
        ours, back_ends = (MatchRule(sender="org.freedesktop.DBus", member="NameOwnerChanged") for _ in range(2))
        ours.add_arg_condition(0, _NAME)
        back_ends.add_arg_condition(0, _BACK_ENDS, "namespace")  # without which the portal swallows keys unheard
        for rule in (ours, back_ends, MatchRule(type="signal", sender=_NAME)):
            self._send(message_bus.AddMatch(rule))
        self._register()
        self.handle = self._request("CreateSession", "", session_handle_token=("s", "dictation"))["session_handle"]

    def call(self, method: str, signature: str, *arguments: object) -> Any:
        """`method` is such as "Clipboard.SelectionRead". The session's handle goes before the arguments."""
        return self._call(f"{_PREFIX}.{method}", f"o{signature}", self.handle, *arguments)

    def request(self, method: str, signature: str, *arguments: object, **options: tuple[str, Any]) -> dict[str, Any]:
        """Waits for as long as the user takes to answer."""
        return self._request(method, f"o{signature}", self.handle, *arguments, **options)

    def owners(self, back_end: str) -> tuple[str | None, str | None]:
        """The connections of the portal and of a back end, each of which changes with a restart."""
        names = (_NAME, f"{_BACK_ENDS}.{back_end}")
        try:
            portal, behind = (self._send(message_bus.GetNameOwner(name)) for name in names)
        except UserError:
            return None, None
        return portal, behind

    def close(self) -> None:
        with self._lock, suppress(OSError):
            self.ended = True
            self._bus.sock.shutdown(socket.SHUT_RDWR)  # which ends the thread that receives

    def _register(self) -> None:
        """Grants are filed under this name. Before version 1.20, the portal gives a service none."""
        try:
            self._call(f"{PROPERTIES}.Get", "ss", "org.freedesktop.host.portal.Registry", "version")
        except UserError:
            return
        files.write_entry()
        for pause_s in _NOTICE_S:
            time.sleep(pause_s)
            with suppress(UserError):
                self._call("org.freedesktop.host.portal.Registry.Register", "sa{sv}", files.APP_ID, {})
                return

    def _request(self, method: str, signature: str, *arguments: object, **options: tuple[str, Any]) -> dict[str, Any]:
        token = f"request{next(self._tokens)}"
        response = self._expect(token)
        options["handle_token"] = ("s", token)
        self._call(f"{_PREFIX}.{self._portal}.{method}", signature + "a{sv}", *arguments, options)
        code, results = response.result().body
        if code and not values(results).get("shortcuts"):  # GNOME 48 reports failure along with bound shortcuts
            raise Refused if code == _CANCELLED else Ended(f"the desktop's {self._portal} portal declined or failed")
        return values(results)

    def _call(self, method: str, signature: str, *arguments: object) -> Any:
        return self._send(method_call(_NAME, _PATH, method, signature, *arguments))

    def _send(self, call: Any) -> Any:
        serial = next(self._bus.outgoing_serial)
        try:
            answer = self._expect(serial)
            with self._lock:
                self._bus.send(call, serial)
            reply = answer.result(ANSWER_S)
        except OSError:  # which includes the timeout
            raise Ended("the desktop's portal does not answer") from None
        if reply.header.message_type == MessageType.error:
            raise UserError(f"the desktop's portal says: {reply.body[0] if reply.body else 'no'}")
        return reply.body[0] if reply.body else None

    def _expect(self, key: int | str) -> Future[Any]:
        with self._lock:
            if self.ended:
                raise Ended("the desktop has ended the session")
            return self._awaited.setdefault(key, Future())

    def _receive(self) -> None:
        with suppress(*UNREACHABLE):
            while self._dispatch(self._bus.receive()):
                pass
        self.close()
        self._bus.close()
        for future in self._awaited.values():
            future.set_exception(Ended("the desktop has ended the session"))
        self._on_signal("Ended", ())

    def _dispatch(self, message: Any) -> bool:
        """Returns whether the session goes on."""
        fields = message.header.fields
        member, path = fields.get(HeaderFields.member), fields.get(HeaderFields.path, "")
        key = path.rpartition("/")[2] if member == "Response" else fields.get(HeaderFields.reply_serial)
        if future := self._awaited.pop(key, None):
            future.set_result(message)
        elif member == "NameOwnerChanged":
            return not message.body[1]  # the name had no owner before
        elif member == "Closed":
            return bool(path != self.handle)
        elif member and message.body[:1] == (self.handle,):
            self._on_signal(member, message.body[1:])
        return True


def values(options: Options) -> dict[str, Any]:
    return {name: value for name, (_, value) in options.items()}
