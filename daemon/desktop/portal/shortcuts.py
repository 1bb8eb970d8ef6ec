"""Hotkeys through the GlobalShortcuts portal. The config suggests the keys, and the desktop has the last word.

A session binds its shortcuts once, and KDE forgets any that are left out. So every hotkey is always bound. The cancel
key is offered with no suggestion, since it would be taken from the applications for good.
"""

import queue
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from typing import Any

from parakeet_live.daemon.config.chords import KEYSYMS, Chord
from parakeet_live.daemon.config.hotkeys import PURPOSES
from parakeet_live.daemon.desktop.interfaces import NO_HOTKEY, Action, Check, KeyEvent
from parakeet_live.daemon.desktop.portal.session import NoPortal, Refused, Session, values
from parakeet_live.daemon.desktop.settings import first_repeat_s
from parakeet_live.models.errors import UserError

REJOIN_S = (1.0, 3.0, 10.0)  # the pauses before each try to reach a portal that went away
LATE_S = 0.3  # a repeat that is this late is not coming
FIRST_LATE_S = 1.0  # longer, since a hold that is taken for a tap would be stopped by its own repeat
_SLOWEST_REPEAT_S = 2.5
_MODIFIERS = {"ctrl": "CTRL", "alt": "ALT", "shift": "SHIFT", "super": "LOGO"}
_ASK_AGAIN = "`parakeet-live service restart` asks again"
_ASKING = Check("hotkey", "note", "waiting for the desktop, which may be asking you to confirm the shortcuts")
_STALE = Check(
    "hotkey",
    "problem",
    "the desktop's portal restarted, and GNOME holds on to its old shortcuts; "
    "run `systemctl --user restart xdg-desktop-portal-gnome`",
)
_UNSET = Check("hotkey", "note", "none yet; give Parakeet Live one in the desktop's settings for shortcuts")


class HeldKeys:
    """What the typist has to know. A virtual keyboard cannot lift the modifiers that a finger holds."""

    def __init__(self) -> None:
        self.down = False
        self.released_at = float("-inf")


class PortalHotkeys:
    def __init__(self, listener: Callable[[KeyEvent], None], held: HeldKeys) -> None:
        self.check: Check | None = None
        self._listener, self._held = listener, held
        self._chords: dict[Action, Chord] = {}
        self._work: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()  # for the main thread
        self._closed: threading.Event | None = None  # of the thread that keeps the session
        self._session: Session | None = None
        self._down: dict[Action, tuple[float, float]] = {}  # the latest press or repeat, and when the next is overdue
        self._first_repeat_s: float | None = None

    def bind(self, action: Action, chord: Chord | None) -> None:
        self._chords.pop(action, None)
        if chord:
            self._chords[action] = chord
        if action == "talk":
            self.close()
            self.check = _ASKING if chord else None

    def pump(self, timeout_s: float) -> None:
        if "talk" in self._chords and not self._closed:  # only now are all the keys known
            self._closed = threading.Event()
            arguments = (self._shortcuts(), self._closed)
            threading.Thread(target=self._keep_session, args=arguments, name="shortcuts", daemon=True).start()
        timeout_s = min([timeout_s, *(due - time.monotonic() for _, due in self._down.values())])
        with suppress(queue.Empty):
            self._work.get(timeout=max(timeout_s, 0))()
            while True:
                self._work.get_nowait()()
        for action, (heard_s, due) in list(self._down.items()):
            if time.monotonic() > due:
                self._release(action, heard_s)

    def wake(self) -> None:
        self._work.put(lambda: None)

    def close(self) -> None:
        closed, self._closed = self._closed, None
        if closed:
            closed.set()
        if self._session:
            self._session.close()

    def _shortcuts(self) -> list[tuple[str, dict[str, tuple[str, str]]]]:
        shortcuts = []
        for name, purpose in PURPOSES.items():
            action, details = "talk" if name == "key" else name, {"description": ("s", purpose)}
            if (chord := self._chords.get(action)) and not chord.is_lone and action != "cancel":
                modifiers = [word for modifier, word in _MODIFIERS.items() if modifier in chord.modifiers]
                details["preferred_trigger"] = ("s", "+".join([*modifiers, KEYSYMS[chord.key]]))
            shortcuts.append((action, details))
        return shortcuts

    def _keep_session(self, shortcuts: list[Any], closed: threading.Event) -> None:
        self._first_repeat_s = first_repeat_s()
        pauses_s: list[float] = []
        portals: dict[str | None, str | None] = {}  # by GNOME's back end, the first portal to bind there
        while not closed.is_set():
            try:
                ended = threading.Event()
                session = self._session = Session("GlobalShortcuts", partial(self._on_signal, ended))
                with closing(session):
                    session.create()
                    if closed.is_set():
                        return
                    bound = session.request("BindShortcuts", "a(sa{sv})s", shortcuts, "").get("shortcuts", [])
                    portal, gnome = session.owners("gnome")
                    self._show(_STALE if portals.setdefault(gnome, portal) != portal and gnome else _check(bound))
                    pauses_s = list(REJOIN_S)
                    ended.wait()
            except UserError as error:
                if isinstance(error, Refused) or not pauses_s:
                    return None if closed.is_set() else self._show(_failure(error, was_bound=bool(portals)))
            closed.wait(pauses_s.pop(0))

    def _show(self, check: Check) -> None:
        self._work.put(lambda: setattr(self, "check", check))

    def _on_signal(self, ended: threading.Event, name: str, arguments: tuple[Any, ...]) -> None:
        """The time is taken here, since desktops differ in what their timestamps count."""
        if name == "Activated":
            self._work.put(partial(self._press, arguments[0], time.monotonic()))
        elif name == "Deactivated":
            self._work.put(partial(self._release, arguments[0], time.monotonic()))
        elif name == "ShortcutsChanged":
            self._show(_check(arguments[0]))
        elif name == "Ended":
            self._work.put(partial(self._release, "talk", time.monotonic()))
            ended.set()

    def _press(self, action: Action, time_s: float) -> None:
        """GNOME repeats a held shortcut, and tells of no release if a modifier comes up first. The repeats then end."""
        earlier_s, due = self._down.get(action, (None, 0.0))
        repeat = earlier_s is not None and time_s < min(due, earlier_s + _SLOWEST_REPEAT_S)
        first_s = self._first_repeat_s
        wait_s = float("inf") if first_s is None else LATE_S if repeat else first_s + FIRST_LATE_S
        if action in self._chords:
            self._down[action] = (time_s, time_s + wait_s)
            self._held.down = "talk" in self._down
            self._held.released_at = time_s
            if not repeat:
                self._listener(KeyEvent(action, True, time_s))

    def _release(self, action: Action, time_s: float) -> None:
        if self._down.pop(action, None):
            self._held.released_at = time_s
            self._held.down = "talk" in self._down
            self._listener(KeyEvent(action, False, time_s))


def _check(shortcuts: list[Any]) -> Check:
    trigger = values(dict(shortcuts).get("talk", {})).get("trigger_description")
    detail = f"hold or tap the desktop's shortcut for Parakeet Live ({trigger})"
    return Check("hotkey", "ok", detail) if trigger else _UNSET


def _failure(error: UserError, was_bound: bool) -> Check:
    if isinstance(error, NoPortal) and not was_bound:
        return NO_HOTKEY
    reason = {Refused: "the desktop did not allow its shortcuts", NoPortal: "the desktop's portal has gone"}
    return Check("hotkey", "problem", f"{reason.get(type(error), error)}; {_ASK_AGAIN}")
