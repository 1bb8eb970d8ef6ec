"""Questions to the desktop's services over D-Bus."""

import os
import threading
from contextlib import suppress
from typing import Any

from jeepney import DBusAddress, MessageFlag, MessageType, new_method_call
from jeepney.io.blocking import open_dbus_connection

ANSWER_S = 0.5
PROPERTIES = "org.freedesktop.DBus.Properties"
UNREACHABLE = (OSError, RuntimeError, ValueError)  # jeepney's words for a bad address, a refusal and a lost bus


class Bus:
    """Connects when it is first asked, and again after a failure. Any thread may ask."""

    def __init__(self, address: str, start_services: bool = False) -> None:
        self.address = address
        self._start_services = start_services
        self._lock = threading.Lock()
        self._connection: Any = None

    def ask(self, name: str, path: str, method: str, signature: str | None = None, *arguments: object) -> Any:
        """None if the bus, the service or the method is missing, or is slow."""
        return next(iter(self.ask_all(name, path, method, signature, *arguments)), None)

    def ask_all(self, name: str, path: str, method: str, signature: str | None = None, *arguments: object) -> Any:
        """For a reply of several values."""
        call = method_call(name, path, method, signature, *arguments)
        if not self._start_services:
            call.header.flags |= MessageFlag.no_auto_start
        with self._lock:
            try:
                self._connection = self._connection or open_dbus_connection(self.address)
                reply = self._connection.send_and_get_reply(call, timeout=ANSWER_S)
            except UNREACHABLE:
                self.close()
                return ()
        return reply.body if reply.header.message_type == MessageType.method_return else ()

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            with suppress(OSError):
                connection.close()


def method_call(name: str, path: str, method: str, signature: str | None = None, *arguments: object) -> Any:
    """`method` includes its interface."""
    interface, _, member = method.rpartition(".")
    return new_method_call(DBusAddress(path, name, interface), member, signature, arguments)


def session_bus(start_services: bool = False) -> Bus:
    return Bus(os.environ.get("DBUS_SESSION_BUS_ADDRESS", ""), start_services)


def system_bus() -> Bus:
    return Bus(os.environ.get("DBUS_SYSTEM_BUS_ADDRESS", "unix:path=/run/dbus/system_bus_socket"))
