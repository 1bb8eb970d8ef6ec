"""Private X and Wayland desktops with real windows in them. The classes also serve benchmarks/."""

import ctypes
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests.browser import program
from tests.daemon_fixtures import wait_until

KEYCODES = {"ctrl": 37, "alt": 64, "super": 133, "shift": 50, "space": 65, "escape": 9, "caps": 66, "d": 40}
KEYCODES |= {"z": 52, "left": 113, "right alt": 108, "e": 26, "a": 38}
AT_SPI, SYSTEM_PYTHON = "/usr/libexec/at-spi-bus-launcher", "/usr/bin/python3"
HOTKEY, UNDO_KEY = ("ctrl", "alt", "space"), ("ctrl", "alt", "z")
NO_DESKTOP = dict.fromkeys(("DISPLAY", "WAYLAND_DISPLAY", "SWAYSOCK", "HYPRLAND_INSTANCE_SIGNATURE"), "")
NO_DESKTOP["DBUS_SESSION_BUS_ADDRESS"] = "disabled:"  # notifications stay off the developer's own screen
NO_DESKTOP |= {"DBUS_SYSTEM_BUS_ADDRESS": "disabled:", "XDG_CURRENT_DESKTOP": ""}  # nor does its lock count


def require(*programs):
    if sys.platform != "linux" or not all(map(shutil.which, programs)):
        pytest.skip(f"needs Linux with {', '.join(programs)}")


class Screen(ExitStack):
    environment = NO_DESKTOP

    def spawn(self, *command, **options):
        process = self.enter_context(subprocess.Popen(command, env={**os.environ, **self.environment}, **options))
        self.callback(process.terminate)
        return process

    def run(self, *command, **options):
        environment = {**os.environ, **self.environment}
        return subprocess.run(command, env=environment, stdout=subprocess.PIPE, timeout=60, **options).stdout


class PrivateBus(Screen):
    """A D-Bus daemon that stands for both the session's and the system's, and starts no service by itself."""

    def __init__(self):
        super().__init__()
        folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="bus-")))
        rules = '<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>'
        (folder / "config").write_text(
            f'<busconfig><listen>unix:path={folder}/bus</listen><policy context="default">{rules}</policy></busconfig>'
        )
        command = ("dbus-daemon", "--config-file", folder / "config", "--nofork", "--print-address")
        self.address = self.spawn(*command, stdout=subprocess.PIPE, text=True).stdout.readline().strip()
        self.variables = dict.fromkeys(("DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS"), self.address)
        self.variables["GSETTINGS_BACKEND"] = "memory"  # the developer's own settings stay as they are
        self.environment = {**NO_DESKTOP, **self.variables, "XDG_RUNTIME_DIR": str(folder)}

    def serve(self, name, answer):
        """`answer` gets a call's path, method and arguments, and gives the reply's signature and value."""
        from jeepney import HeaderFields, MessageType, message_bus, new_method_return
        from jeepney.io.blocking import open_dbus_connection

        connection = open_dbus_connection(self.address)
        connection.send_and_get_reply(message_bus.RequestName(name))

        def work():
            with suppress(OSError), connection:
                while call := connection.receive():
                    if call.header.message_type == MessageType.method_call:
                        fields = call.header.fields
                        signature, value = answer(fields[HeaderFields.path], fields[HeaderFields.member], *call.body)
                        connection.send(new_method_return(call, signature, (value,)))

        threading.Thread(target=work, daemon=True).start()

    def start_accessibility(self):
        from parakeet_live.daemon.desktop.bus import Bus

        self.spawn(AT_SPI, "--launch-immediately", stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        with closing(Bus(self.address)) as bus:
            wait_until(lambda: bus.ask("org.a11y.Bus", "/org/a11y/bus", "org.a11y.Bus.GetAddress"), 30)


class Form:
    """A GTK window with a name field and a password field."""

    def __init__(self, screen, title):
        script, pipe = Path(__file__).with_name("form.py"), subprocess.PIPE
        self.process = screen.spawn(SYSTEM_PYTHON, script, title, stdin=pipe, stdout=pipe, text=True)
        self.ask("name")

    def ask(self, command="read"):
        print(command, file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())


class XScreen(Screen):
    def __init__(self):
        super().__init__()
        command = ("Xvfb", "-displayfd", "1", "-noreset", "-nolisten", "tcp", "-screen", "0", "800x600x24")
        self.server = self.spawn(*command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self.name = f":{int(self.server.stdout.readline())}"
        self.environment = {**NO_DESKTOP, "DISPLAY": self.name}

    def field(self):
        return Field(self)

    def keyboard(self):
        keyboard = PhysicalKeyboard(self.name)
        self.callback(keyboard.close)
        return keyboard


class Field:
    def __init__(self, screen):
        script = Path(__file__).with_name("field.py")
        self.process = screen.spawn(sys.executable, script, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.ask("focus")

    def ask(self, command="read"):
        print(command, file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    @property
    def text(self):
        return self.ask()["text"]

    def expect(self, text):
        with suppress(AssertionError):
            wait_until(lambda: self.text == text, 30)
        assert self.text == text


@contextmanager
def chromium(platform, content):
    """A page in a window on the environment's desktop."""
    flags = [
        f"--ozone-platform={platform}",
        "--disable-gpu",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ]
    path = program("chromium", "chromium-browser")
    with (
        sync_playwright() as driver,
        driver.chromium.launch(executable_path=path, args=flags, headless=False) as browser,
    ):
        page = browser.new_page(no_viewport=True)
        page.set_content(content)
        yield page


@contextmanager
def text_area(platform):
    """Gives a function that waits for its text to be as expected."""
    with chromium(platform, "<textarea></textarea>") as page:
        page.click("textarea")

        def expect(text):
            wait_until(lambda: page.input_value("textarea").endswith(text[-2:]), 30)
            assert page.input_value("textarea") == text

        yield expect


class PhysicalKeyboard:
    """Presses keys on the server's own keyboard device. Like a real one, it is not the device that typing uses."""

    _DEVICE = 7  # after the two master devices, their XTEST devices and the mouse

    def __init__(self, name):
        self._x, self._xi, self._test = map(ctypes.CDLL, ("libX11.so.6", "libXi.so.6", "libXtst.so.6"))
        self._x.XOpenDisplay.restype = self._xi.XOpenDevice.restype = ctypes.c_void_p
        self._display = ctypes.c_void_p(self._x.XOpenDisplay(name.encode()))
        self._device = ctypes.c_void_p(self._xi.XOpenDevice(self._display, ctypes.c_ulong(self._DEVICE)))

    def down(self, *keys, pressed=True):
        for key in keys:
            no_delay = ctypes.c_ulong(0)
            self._test.XTestFakeDeviceKeyEvent(self._display, self._device, KEYCODES[key], pressed, None, 0, no_delay)
        self._x.XSync(self._display, False)

    def up(self, *keys):
        self.down(*keys, pressed=False)

    def tap(self, *keys):
        self.down(*keys)
        self.up(*reversed(keys))

    def close(self):
        self._x.XCloseDisplay(self._display)


class XtestKeyboard:
    """Presses keys as a remote desktop does: on the very device that typing uses."""

    def __init__(self, screen):
        self._screen = screen

    def down(self, *keys):
        self._screen.run("xdotool", "keydown", *(str(KEYCODES[key]) for key in keys))

    def up(self, *keys):
        self._screen.run("xdotool", "keyup", *(str(KEYCODES[key]) for key in keys))


class SwayScreen(Screen):
    def __init__(self):
        super().__init__()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="sway-")))
        (self.folder / "config").write_text("xwayland disable\n")
        self.environment = {**NO_DESKTOP, "XDG_RUNTIME_DIR": str(self.folder), "LC_ALL": "C.UTF-8"}
        self.environment |= {"WLR_BACKENDS": "headless", "WLR_RENDERER": "pixman", "WLR_LIBINPUT_NO_DEVICES": "1"}
        self.environment["SWAYSOCK"] = str(self.folder / "ipc")
        command = ["sway", "--config", self.folder / "config"]
        user = {}
        if os.getuid() == 0:  # sway refuses to run as root
            os.chown(self.folder, 65534, 65534)
            user = {"user": 65534, "group": 65534}
        self.spawn(*command, stderr=subprocess.DEVNULL, **user)
        socket = wait_until(lambda: next(self.folder.glob("wayland-?"), None), 30)
        self.environment["WAYLAND_DISPLAY"] = socket.name
        wait_until(lambda: self.run("swaymsg", "-t", "get_version", stderr=subprocess.DEVNULL), 30)
        self._keep_keyboard()

    def terminal(self, name):
        """A foot window that writes whatever it is given to a file, and that file."""
        path = self.folder / name
        script = 'stty raw -echo; exec cat > "$0"'
        self.spawn(
            "foot", "--config", os.devnull, "--app-id", name, "sh", "-c", script, path, stderr=subprocess.DEVNULL
        )
        wait_until(lambda: path.exists() and b"true" in self.run("swaymsg", "-r", f"[app_id={name}] focus"), 30)
        return path

    def _keep_keyboard(self):
        """A real seat always has a keyboard. Without one, an application misses the first keys of each new one."""
        self.spawn("wtype", "-s", "600000")
        wait_until(lambda: b"keyboard" in self.run("swaymsg", "-t", "get_inputs"), 30)
