"""Joins the daemon to the desktop: keys become commands, and its messages become typing, sounds and notifications."""

import threading
import time
from contextlib import closing
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING

from parakeet_live.daemon.config.schema import HotkeyConfig
from parakeet_live.daemon.desktop.bindings import Bindings
from parakeet_live.daemon.desktop.detect import find_desktop
from parakeet_live.daemon.desktop.feedback import Feedback
from parakeet_live.daemon.desktop.interfaces import Check, Desktop
from parakeet_live.daemon.desktop.privacy import Interruption, watch
from parakeet_live.daemon.desktop.typist import Manuscript, Typist
from parakeet_live.daemon.protocol import Message, State, StateMessage
from parakeet_live.models.errors import UserError

if TYPE_CHECKING:
    from parakeet_live.daemon.server.daemon import Daemon

TICK_S = 0.1
FINISH_TYPING_S = 3.0
# Only warnings, but a hidden notification would leave a person talking.
DEAF = ("no_text", "no_speech", "link_lost", "backlog_limit", "microphone_silent", "microphone_lost")
_UNSEEN = "this window does not report its focus, so its text is typed when you stop the dictation"


def run_session(daemon: "Daemon") -> None:
    feedback = Feedback()
    try:
        desktop = find_desktop()
    except UserError as error:  # editors and the APIs still work
        check = Check("desktop", "problem", str(error))
        daemon.diagnose = lambda: [asdict(check)]
        daemon.report("warning", "no_desktop", check.detail)
        feedback.problem(check.detail, audible=False)
        daemon.stopped.wait()
    else:
        Session(daemon, desktop, feedback).run()


class Session:
    def __init__(self, daemon: "Daemon", desktop: Desktop, feedback: Feedback) -> None:
        self._daemon = daemon
        self._desktop = desktop
        self._feedback = feedback
        self._typist = Typist(desktop, lambda why: daemon.report("error", "typing_failed", why))
        self._bindings = Bindings(desktop, daemon.command, lambda why: daemon.report("warning", "hotkey_failed", why))
        self._state: State = "idle"
        self._owned = False
        self._manuscript: Manuscript | None = None
        self._ended = threading.Event()  # of the latest dictation
        self._just_warned = False
        self._told: set[str] = set()  # since the latest dictation began
        self._explained_return = False

    def run(self) -> None:
        self._desktop.permissions(self._daemon.config, ask=True)
        self._daemon.subscribe(self._on_message)
        with closing(self._bindings):
            self._bindings.run_once(self._daemon.config.hotkey, False, 0)
            self._daemon.diagnose = lambda: list(map(asdict, self._checks()))
            while not self._daemon.stopped.is_set():
                dictating = self._state in ("starting", "listening") and not self._owned  # an editor keeps its Escape
                self._bindings.run_once(self._daemon.config.hotkey, dictating, TICK_S)
            self._ended.set()
            self._end_manuscript()
            self._typist.retire()
            deadline = time.monotonic() + FINISH_TYPING_S
            while self._typist.working and time.monotonic() < deadline:  # on macOS, typing needs this loop
                self._bindings.run_once(HotkeyConfig(key=None), False, 0.01)

    def _on_message(self, message: Message) -> None:
        if message["type"] == "state":
            self._on_state(message)
        elif message["type"] == "partial" and message["owner"] is None and self._manuscript:
            self._manuscript.add("".join(token["text"] for token in message["tokens"]))
        elif (message["type"] == "warning" or message["type"] == "error") and message["message"] not in self._told:
            self._told.add(message["message"])
            deaf = message["code"] in DEAF and not self._owned  # an owner shows it to the person itself
            self._feedback.problem(message["message"], audible=deaf or message["type"] == "error")
        self._just_warned = message["type"] in ("warning", "error")

    def _on_state(self, message: StateMessage) -> None:
        before, self._state, self._owned = self._state, message["state"], message["owner"] is not None
        config = self._daemon.config
        if before == self._state:
            return
        if before == "idle":
            self._told.clear()
            self._ended = threading.Event()
            if not message.get("verbatim"):  # captions of a lecture go on behind a lock screen
                watch(self._desktop, not self._owned, self._ended, partial(self._interrupt, self._ended))
        if self._state == "listening":  # only now do samples arrive, so a person who waits for the sound is not clipped
            self._feedback.mark("start", config.hotkey.feedback)
        if self._state == "idle":  # no sooner, or the microphone would take the sound for a last word and wait it out
            self._feedback.mark("stop", config.hotkey.feedback)
            self._ended.set()
            self._end_manuscript()
        elif self._state != "starting" and not (self._manuscript or self._owned or config.typing.method == "off"):
            self._manuscript = self._typist.begin(config.typing, partial(self._interrupt, self._ended))
        if self._state == "finishing" and self._manuscript:
            self._manuscript.unattended = self._just_warned  # the daemon says why just before it stops unasked
            self._manuscript.stop_requested()

    def _interrupt(self, ended: threading.Event, interruption: Interruption) -> None:
        """From the typist's thread or the watcher's. The typist may still be busy with an earlier dictation."""
        self._daemon.report("error", interruption.code, str(interruption))
        if ended is self._ended and (interruption.verb == "discard" or not ended.is_set()):
            self._daemon.command(interruption.verb)

    def _end_manuscript(self) -> None:
        manuscript, self._manuscript = self._manuscript, None
        if manuscript:
            manuscript.end()
            if manuscript.lost_line_break and not self._explained_return:
                self._explained_return = True
                advice = "a line break was typed as a space; typing.press_return = true in config.toml allows Return"
                self._daemon.report("warning", "return_not_pressed", advice)

    def _checks(self) -> list[Check]:
        return [*self._desktop.permissions(self._daemon.config, ask=False), self._bindings.check, self._typing_check()]

    def _typing_check(self) -> Check:
        config = self._daemon.config.typing
        if config.method == "off":
            return Check("typing", "note", "turned off in config.toml")
        try:
            with closing(self._desktop.keyboard(config, lambda: None)) as keyboard:
                detail = f"{config.method}s through {keyboard.name}"
                if keyboard.focus() is None:
                    return Check("typing", "note", f"{detail}; {_UNSEEN}")
        except UserError as error:
            return Check("typing", "problem", str(error))
        return Check("typing", "ok", detail)
