"""Joins the daemon to the desktop: keys become commands, and its messages become typing, sounds and notifications."""

import threading
import time
from contextlib import closing
from dataclasses import asdict
from functools import partial
from typing import Any

from parakeet_live.daemon.config.hotkeys import HotkeyConfig
from parakeet_live.daemon.desktop.applications import choose
from parakeet_live.daemon.desktop.bindings import Bindings
from parakeet_live.daemon.desktop.detect import find_desktop
from parakeet_live.daemon.desktop.feedback import Alerts, Feedback
from parakeet_live.daemon.desktop.follower import Follower, Place
from parakeet_live.daemon.desktop.hold import Hold
from parakeet_live.daemon.desktop.indicator.presenter import start_indicator
from parakeet_live.daemon.desktop.interfaces import Check, Desktop
from parakeet_live.daemon.desktop.privacy import Interruption, watch
from parakeet_live.daemon.desktop.selection import learn_in_background
from parakeet_live.daemon.desktop.typist import Typist
from parakeet_live.daemon.dictation.targets import Aim
from parakeet_live.daemon.printable import one_line
from parakeet_live.daemon.protocol import Message, State, StateMessage
from parakeet_live.daemon.server.daemon import Daemon
from parakeet_live.daemon.system.watch import changes
from parakeet_live.models.errors import UserError

IDLE_S = 3600.0  # a change of state or of the config ends the wait
FINISH_TYPING_S = 3.0
_UNSEEN = "this window does not report its focus, so its text is typed when you stop the dictation"
_NO_LINE_BREAK = (
    "a line break was typed as a space, since Return might send or run the text here; "
    "a profile in config.toml can set line_break for this application"
)


def run_desktop(daemon: Daemon) -> None:
    """Starts the daemon. Call it on the main thread: macOS delivers hotkeys to no other."""
    feedback = Feedback()
    try:
        desktop = find_desktop()
    except UserError as error:  # editors and the APIs still work
        check = Check("desktop", "problem", str(error))
        if daemon.start(lambda: [asdict(check)]):
            daemon.report("warning", "no_desktop", check.detail)
            feedback.problem(check.detail, audible=False)
    else:
        session = DesktopSession(daemon, desktop, feedback)
        start_indicator(daemon, desktop)
        try:
            if daemon.start(session.diagnose):
                session.run()
        except Exception as error:
            daemon.stop(error)


class DesktopSession:
    def __init__(self, daemon: Daemon, desktop: Desktop, feedback: Feedback) -> None:
        self._daemon = daemon
        self._desktop = desktop
        self._feedback = feedback
        self._typist = Typist(desktop, daemon.report, Hold(daemon.publish))
        self._bindings = Bindings(
            desktop,
            daemon.command,
            lambda why: daemon.report("warning", "hotkey_failed", why),
            again=partial(daemon.command, "again"),
            learn=partial(learn_in_background, desktop),
        )
        self._state: State = "idle"
        self._owned = self._asleep = False
        self._follower: Follower | None = None
        self._typed_again = False  # since the latest dictation
        self._ended = threading.Event()  # of the latest dictation
        self._just_warned = False
        self._explained_return = False

    def run(self) -> None:
        self._desktop.permissions(self._daemon.config, ask=True)
        self._daemon.subscribe(self._on_message)
        self._daemon.type_through(self)
        self._daemon.subscribe(Alerts(self._feedback).follow)
        self._daemon.stopped.add_done_callback(lambda _: self._bindings.wake())
        threading.Thread(target=self._follow_config, name="config", daemon=True).start()
        with closing(self._bindings):
            while not self._daemon.stopped.done():
                dictating = self._state in ("starting", "listening") and not self._owned  # an editor keeps its Escape
                self._bindings.run_once(self._daemon.config.hotkey, dictating, IDLE_S)
            self._ended.set()
            self._end_typing()
            self._typist.retire()
            deadline = time.monotonic() + FINISH_TYPING_S
            while self._typist.working and time.monotonic() < deadline:  # on macOS, typing needs this loop
                self._bindings.run_once(HotkeyConfig(key=None, undo=None, again=None, learn=None), False, 0.01)

    def diagnose(self) -> list[dict[str, Any]] | None:
        """None until the hotkey has been tried."""
        if not (hotkey := self._bindings.check):
            return None
        checks = [*self._desktop.permissions(self._daemon.config, ask=False), hotkey, self._typing_check()]
        return list(map(asdict, checks))

    def follow(self, aim: Aim) -> bool:
        if self._daemon.config.typing.method == "off":
            return False
        self._follower = self._new_follower()
        self._follower.follow(aim)
        return True

    def type_again(self, text: str) -> None:
        if self._daemon.config.typing.method == "off":
            raise UserError("typing is turned off in config.toml")
        self._typed_again, follower = True, self._new_follower()

        def work() -> None:  # the application may be slow to describe itself
            place = follower.look()
            self._daemon.soon(partial(self._type_all, place, text))

        threading.Thread(target=work, name="focus", daemon=True).start()

    def _type_all(self, place: Place, text: str) -> None:
        if self._state == "idle":
            place.enter()
            if buffer := place.buffer:
                buffer.stop_requested()
                place.add(" " + text.strip(), -1)
                buffer.end()

    def _new_follower(self) -> Follower:
        begin = partial(self._typist.begin, interrupt=partial(self._interrupt, self._ended))
        return Follower(self._daemon.config, self._desktop.focus, begin)

    def _follow_config(self) -> None:
        for _ in changes(lambda: self._daemon.config.files):
            self._bindings.wake()

    def _on_message(self, message: Message) -> None:
        if message["type"] == "state":
            self._on_state(message)
        elif message["type"] == "partial" and message["owner"] is None and self._follower:
            self._follower.add(message)
        elif message["type"] == "erase" and message["owner"] is None and self._typed_again:
            self._typist.not_erased("the dictation has been typed again since")
        elif message["type"] == "erase" and message["owner"] is None:
            self._typist.erase(message["utterance"], message["keep"])
        self._just_warned = message["type"] in ("warning", "error")

    def _on_state(self, message: StateMessage) -> None:
        if message.get("verbatim"):  # captions make no sound, and those of a lecture go on behind a lock screen
            return
        before, self._state, self._owned = self._state, message["state"], message["owner"] is not None
        config, was_asleep, self._asleep = self._daemon.config, self._asleep, message.get("asleep", False)
        self._bindings.wake()
        if before == self._state and was_asleep != self._asleep:
            self._feedback.mark("stop" if self._asleep else "start", config.hotkey.feedback)
        if before == self._state:
            return
        if before == "idle":
            self._typist.forget()
            self._ended, self._typed_again = threading.Event(), False
            watch(self._desktop, not self._owned, self._ended, partial(self._interrupt, self._ended))
        if self._state == "listening":  # only now do samples arrive, so a person who waits for the sound is not clipped
            self._feedback.mark("start", config.hotkey.feedback)
        if self._state == "idle":  # no sooner, or the microphone would take the sound for a last word and wait it out
            self._feedback.mark("stop", config.hotkey.feedback)
            self._ended.set()
            self._end_typing()
        if self._state == "finishing" and self._follower:
            self._follower.stop(unattended=self._just_warned)  # the daemon says why just before it stops unasked

    def _interrupt(self, ended: threading.Event, interruption: Interruption) -> None:
        """From the typist's thread or the watcher's. The typist may still be busy with an earlier dictation."""
        self._daemon.report("error", interruption.code, str(interruption))
        if ended is self._ended and (interruption.verb == "discard" or not ended.is_set()):
            self._daemon.command(interruption.verb)

    def _end_typing(self) -> None:
        follower, self._follower = self._follower, None
        if follower and (buffer := follower.end()):
            unknown = buffer.destination.profile.line_break is None
            if buffer.lost_line_break and unknown and not self._explained_return:
                self._explained_return = True
                self._daemon.report("warning", "return_not_pressed", _NO_LINE_BREAK)

    def _typing_check(self) -> Check:
        config = self._daemon.config.typing
        if config.method == "off":
            return Check("typing", "note", "turned off in config.toml")
        try:
            with closing(self._desktop.keyboard(config, lambda: None)) as keyboard:
                detail = f"{config.method}s through {keyboard.name}"
            focus = self._desktop.focus.describe()
        except UserError as error:
            return Check("typing", "problem", str(error))
        if focus.window is None:
            return Check("typing", "note", f"{detail}; {_UNSEEN}")
        application = one_line(" or ".join(dict.fromkeys(focus.names))) or "unnamed"
        profile, _ = choose(self._daemon.config, focus)
        return Check("typing", "ok", f"{detail}; the focused application, {application}, has the profile {profile}")
