"""A desktop with the real hotkey, a virtual microphone, a terminal and Chromium."""

import os
import shutil
import subprocess
from contextlib import ExitStack, suppress

import pytest

from tests.daemon_fixtures import Daemon, VirtualMicrophone, wait_until
from tests.desktop.screens import AT_SPI, HOTKEY, PrivateBus, XScreen, chromium, require

PAGE = """
<title>Office</title><input id=subject><textarea id=mail rows=8 cols=40></textarea><button id=button>Go</button>
<div id=chat contenteditable role=textbox aria-multiline=true style="white-space: pre-wrap"></div>
<textarea id=terminal class=xterm-helper-textarea></textarea>
<script>
  sent = []
  for (const field of [subject, terminal]) field.onkeydown = event => { if (event.key == "Enter") sent.push(field.id) }
  chat.onkeydown = event => {
    if (event.key == "Enter" && !event.shiftKey) {
      event.preventDefault()
      sent.push(chat.innerText)
      chat.innerHTML = ""
    }
  }
</script>"""
QUIET = '[hotkey]\nfeedback = "none"\n'


class Office(ExitStack):
    def open(self, folder, **options):
        require("Xvfb", "xdotool", "xterm", "pulseaudio", "paplay", "dbus-daemon", AT_SPI)
        self.folder, patch = folder, self.enter_context(pytest.MonkeyPatch.context())
        bus, self.screen = self.enter_context(PrivateBus()), self.enter_context(XScreen())
        bus.start_accessibility()
        self.screen.environment = self.screen.environment | bus.variables
        for name, value in self.screen.environment.items():
            patch.setenv(name, value)
        self.microphone, self.keyboard = self.enter_context(VirtualMicrophone()), self.screen.keyboard()
        mute = folder / "programs"  # or the sound of a failure would be heard as a word
        mute.mkdir()
        for name in ("paplay", "notify-send"):
            (mute / name).symlink_to(shutil.which("true"))
        environment = self.microphone.environment | {"PATH": f"{mute}:{os.environ['PATH']}"}
        self.daemon = self.enter_context(Daemon("--desktop", config=QUIET, environment=environment, **options))
        wait_until(self.daemon.client.diagnostics)
        self.events = self.daemon.subscribe()
        shell = ("-e", "sh", "-c", 'cd "$0"; while IFS= read -r line; do echo "$line" >> ran; done', folder)
        self.screen.spawn("xterm", "-geometry", "40x4+0+500", *shell, stderr=subprocess.DEVNULL)
        self.page = self.enter_context(chromium("x11", PAGE))
        return self

    def to_terminal(self):
        self._focus("xterm")

    def to_page(self, field):
        self._focus("chromium")
        self.page.focus(field)
        profile = {"#terminal": "terminal", "#button": "other"}.get(field, "browser")
        wait_until(lambda: f"has the profile {profile}" in str(self.daemon.client.diagnostics()), 30)

    def tap(self, state):
        self.keyboard.tap(*HOTKEY)
        self.events.until(state=state)

    def ran(self):
        """The lines that the terminal has been given with Return."""
        return path.read_text().splitlines() if (path := self.folder / "ran").exists() else []

    def text(self, field):
        return self.page.eval_on_selector(field, "it => it.value ?? it.innerText")

    def sent(self):
        return self.page.evaluate("sent")

    def _focus(self, name):
        self.screen.run("xdotool", "search", "--sync", "--onlyvisible", "--class", name, "windowfocus", "--sync")


def expect(read, expected):
    with suppress(AssertionError):
        wait_until(lambda: read() == expected, 60)
    assert (found := read()) == expected, repr(found)
