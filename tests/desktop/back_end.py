"""A desktop's side of the portals, to stand behind the real xdg-desktop-portal on a private bus."""

import subprocess
import threading
from contextlib import closing, suppress

from jeepney import DBusAddress, HeaderFields, MessageType, message_bus, new_method_return, new_signal
from jeepney.io.blocking import open_dbus_connection

from parakeet_live.daemon.desktop.bus import Bus
from tests.daemon_fixtures import wait_until

PORTAL = "/usr/libexec/xdg-desktop-portal"
IMPL, PATH = "org.freedesktop.impl.portal", "/org/freedesktop/portal/desktop"
NAME = f"{IMPL}.desktop.gnome"


class BackEnd:
    def __init__(self, bus, folder):
        self.bus, self.folder = bus, folder
        self.allows, self.bind_code, self.keys, self.shortcuts = True, 0, [], {}
        self.sessions, self.questions = {}, []
        self.answering = threading.Event()
        self.answering.set()
        interfaces = f"{IMPL}.GlobalShortcuts;{IMPL}.RemoteDesktop"
        (folder / "test.portal").write_text(f"[portal]\nDBusName={NAME}\nInterfaces={interfaces}\nUseIn=test\n")
        bus.environment |= {"XDG_DESKTOP_PORTAL_DIR": str(folder), "XDG_CURRENT_DESKTOP": "test"}
        self._sending = threading.Lock()
        self.connect()
        self.start_portal()

    def connect(self):
        self.connection = open_dbus_connection(self.bus.address)
        self.connection.send_and_get_reply(message_bus.RequestName(NAME))
        threading.Thread(target=self._serve, args=[self.connection], daemon=True).start()

    def start_portal(self):
        self.portal = self.bus.spawn(PORTAL, stderr=subprocess.DEVNULL)
        where = ("org.freedesktop.portal.Desktop", PATH, "org.freedesktop.DBus.Properties.Get", "ss")
        with closing(Bus(self.bus.address)) as bus:
            wait_until(lambda: bus.ask(*where, "org.freedesktop.portal.GlobalShortcuts", "version"), 30)

    def stop_portal(self):
        self.portal.kill()
        self.portal.wait()

    def restart(self):
        with self._sending:
            self.connection.sock.shutdown(2)
        with closing(Bus(self.bus.address)) as bus:
            where = ("org.freedesktop.DBus", "/", "org.freedesktop.DBus.NameHasOwner", "s", NAME)
            wait_until(lambda: bus.ask(*where) is False)
        self.connect()

    def key(self, signal, name="talk"):
        arguments = (self.sessions["GlobalShortcuts"], name, 0, {})
        self._send(new_signal(DBusAddress(PATH, interface=f"{IMPL}.GlobalShortcuts"), signal, "osta{sv}", arguments))

    def end_session(self, portal):
        self._send(new_signal(DBusAddress(self.sessions[portal], interface=f"{IMPL}.Session"), "Closed"))

    def _send(self, message):
        with self._sending, suppress(OSError):
            self.connection.send(message)

    def _serve(self, connection):
        with suppress(OSError), connection:
            while call := connection.receive():
                if call.header.message_type != MessageType.method_call:
                    continue
                fields = call.header.fields
                portal, method = fields[HeaderFields.interface].rpartition(".")[2], fields[HeaderFields.member]
                if method in ("BindShortcuts", "Start"):
                    threading.Thread(target=self._ask_user, args=[call, method], daemon=True).start()
                else:
                    self._send(new_method_return(call, *self._answer(portal, method, call.body)))

    def _answer(self, portal, method, arguments):
        if method == "GetAll":
            return "a{sv}", ({"version": ("u", 1), "AvailableDeviceTypes": ("u", 7)},)
        if method == "CreateSession":
            self.sessions[portal] = arguments[1]
        if method.startswith("NotifyKeyboard"):
            self.keys.append((method.removeprefix("NotifyKeyboard"), *arguments[2:]))
        return ("ua{sv}", (0, {})) if method in ("CreateSession", "SelectDevices") else ()

    def _ask_user(self, call, method):
        self.questions.append(method)
        self.answering.wait()
        answer = (0, {"devices": ("u", 1)})
        if method == "BindShortcuts":
            self.shortcuts = {name: asked.get("preferred_trigger", ("s", ""))[1] for name, asked in call.body[2]}
            bound = [(name, {"trigger_description": ("s", keys)}) for name, keys in self.shortcuts.items()]
            answer = (self.bind_code, {"shortcuts": ("a(sa{sv})", bound)})
        self._send(new_method_return(call, "ua{sv}", answer if self.allows else (1, {})))
