"""A real daemon in a process of its own, and a virtual microphone. The classes also serve benchmarks/."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from functools import cache
from importlib.resources import files
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from parakeet_live.daemon.client import Client

COMMAND = [sys.executable, "-m", "parakeet_live.daemon"]
PATIENCE_S = 120
LAYOUTS = {1: "mono", 2: "stereo", 4: "front-left,front-right,rear-left,rear-right"}
LOADING_S = 1800  # a first start downloads and converts the model


def wait_until(condition, timeout_s=PATIENCE_S):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition did not come to hold in time"
        time.sleep(0.02)
    return value


@cache
def schema():
    return Draft202012Validator(json.loads(files("parakeet_live.daemon").joinpath("protocol.schema.json").read_text()))


class Events:
    """A websocket whose every event is kept in `seen` and held to the schema."""

    def __init__(self, connection):
        self.connection, self.seen = connection, []
        self.send, self.close = connection.send, connection.close

    def next(self):
        if (event := self.connection.receive(PATIENCE_S)) is not None:
            schema().validate(event)
            self.seen.append(event)
        return event

    def until(self, condition=lambda event: True, **fields):
        """The next event that has these fields and meets the condition."""
        deadline = time.monotonic() + PATIENCE_S
        while (event := self.next()) and time.monotonic() < deadline:
            if fields.items() <= event.items() and condition(event):
                return event
        raise AssertionError(f"no event with {fields} came; the last were {self.seen[-5:]}")

    def rest(self):
        """Reads up to the normal close, and returns everything seen."""
        while self.next():
            pass
        return self.seen

    def of(self, type):
        return [event for event in self.seen if event["type"] == type]

    @property
    def committed(self):
        return "".join(token["text"] for event in self.of("partial") for token in event["tokens"]).strip()

    @property
    def text(self):
        texts = [event["text"] for event in self.of("final") if event["text"]]
        return "".join(text if text[0] in ",.;:?!" else f" {text}" for text in texts).removeprefix(" ")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


class Daemon:
    """`parakeet-live serve --port 0 ARGUMENTS` in its own home, for the length of a `with` block.

    `config` is the text of config.toml. `environment` is what a command needs in order to find this daemon.
    """

    def __init__(self, *arguments, home=None, config=None, environment=None, command=COMMAND):
        self._stack = ExitStack()
        self.home = Path(home or self._stack.enter_context(tempfile.TemporaryDirectory(prefix="parakeet-")))
        self.home.mkdir(parents=True, exist_ok=True)
        self.environment = {**os.environ, **(environment or {}), "PARAKEET_LIVE_HOME": str(self.home)}
        self.command, self.arguments = command, [str(argument) for argument in arguments]
        if config is not None:
            (self.home / "config.toml").write_text(config)
        self._log = self._stack.enter_context(tempfile.NamedTemporaryFile(suffix=".log"))  # noqa: SIM115
        self.process = None

    def start(self):
        """Also starts it again, after `stop` or `kill`."""
        words = [*self.command, "serve", "--port", "0", *self.arguments]
        self.process = subprocess.Popen(
            words, env=self.environment, stdin=subprocess.DEVNULL, stdout=self._log, stderr=self._log
        )
        address = wait_until(self._address, LOADING_S)
        self.url, self.token, self.pid = address["url"], address["token"], address["pid"]
        self.client = Client(self.url, self.token)
        self.http_url = self.client.http_url
        return self

    def _address(self):
        assert self.process.poll() is None, f"the daemon ended with status {self.process.returncode}: {self.log}"
        try:
            address = json.loads((self.home / "daemon.json").read_text())
        except (FileNotFoundError, ValueError):
            return None
        return address if address["pid"] == self.process.pid else None

    def stop(self):
        """Sends SIGTERM, and returns the exit status."""
        self.process.terminate()
        try:
            return self.process.wait(60)
        finally:
            self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()

    @property
    def log(self):
        return Path(self._log.name).read_text(errors="replace")

    def run(self, *words, **options):
        """Runs a parakeet-live command beside the daemon."""
        words = [*self.command, *map(str, words)]
        return subprocess.run(words, env=self.environment, capture_output=True, text=True, timeout=300, **options)

    def subscribe(self):
        """Events of the microphone, with the first state already read."""
        events = self._stack.enter_context(Events(self.client.subscribe()))
        events.until(type="state")
        return events

    def stream(self, rate=16_000):
        return self._stack.enter_context(Events(self.client.stream(rate)))

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *_):
        with self._stack:
            if self.process:
                self.stop()


class VirtualMicrophone:
    """A private PulseAudio server whose default source hears what `play` plays, and exact zeros otherwise.

    Give `environment` to the process that should hear it. Further microphones come and go with `plug` and `unplug`.
    """

    def __init__(self):
        self._folder = tempfile.TemporaryDirectory(prefix="pulse-")  # short, since a socket's path must be
        folder = Path(self._folder.name)
        (folder / "asound.conf").write_text("pcm.!default { type pulse }\nctl.!default { type pulse }\n")
        self.environment = {
            "PULSE_SERVER": f"unix:{folder}/socket",
            "PULSE_COOKIE": str(folder / "cookie"),
            "ALSA_CONFIG_PATH": str(folder / "asound.conf"),
        }
        self._own = {**os.environ, **self.environment, "HOME": str(folder), "XDG_RUNTIME_DIR": str(folder)}
        self._modules, self._players = {}, []
        self.server = None

    def start(self):
        """Also starts the server again, after `kill`."""
        socket = Path(self._folder.name, "socket")
        socket.unlink(missing_ok=True)
        words = ["pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm"]
        words += ["-L", f"module-null-sink {self._sink('vmic', 48_000, 1)}"]
        words += ["-L", f"module-native-protocol-unix socket={socket} auth-anonymous=1"]
        self.server = subprocess.Popen(words, env=self._own, stderr=subprocess.DEVNULL)
        wait_until(lambda: socket.exists() and "vmic.monitor" in self.pactl("list", "short", "sources"))
        return self

    def kill(self):
        self.server.kill()
        self.server.wait()

    def play(self, path, name="vmic", *flags):
        """Starts playing a WAV, FLAC or Ogg file; `.wait()` on the result waits for its end."""
        words = ["paplay", f"--device={name}", "--latency-msec=100", *flags, str(path)]
        self._players.append(subprocess.Popen(words, env=self._own))
        return self._players[-1]

    def plug(self, name, rate=48_000, channels=1):
        """Adds a microphone, which is listed as "Monitor of NAME"."""
        self._modules[name] = self.pactl("load-module", "module-null-sink", self._sink(name, rate, channels)).strip()

    def unplug(self, name):
        self.pactl("unload-module", self._modules.pop(name))

    @property
    def recording(self):
        """Whether any process has a microphone open."""
        return bool(self.pactl("list", "short", "source-outputs").strip())

    def pactl(self, *words):
        return subprocess.run(["pactl", *words], env=self._own, capture_output=True, text=True).stdout

    @staticmethod
    def _sink(name, rate, channels):
        shape = f"rate={rate} channels={channels} channel_map={LAYOUTS[channels]}"
        return f"sink_name={name} {shape} norewinds=1 sink_properties=device.description={name}"

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        for process in (*self._players, self.server):
            process.kill()
            process.wait()
        self._folder.cleanup()


@pytest.fixture
def start_daemon():
    """Takes the arguments of `Daemon`, and returns one that is ready and is stopped after the test."""
    with ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(Daemon(*arguments, **options))


@pytest.fixture(scope="session")
def daemon():
    """One daemon with the real model and default settings, for tests that only send it audio."""
    with Daemon() as running:
        yield running


@pytest.fixture
def microphone():
    if not all(map(shutil.which, ("pulseaudio", "paplay", "pactl"))):
        pytest.skip("needs pulseaudio, pulseaudio-utils, libasound2-plugins and libportaudio2")
    with VirtualMicrophone() as virtual:
        yield virtual
