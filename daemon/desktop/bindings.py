"""What the keys mean: hold to talk, tap to start or stop, and a function for each of the others."""

import threading
import time
from collections.abc import Callable, Iterator

from parakeet_live.daemon.config.chords import Chord
from parakeet_live.daemon.config.hotkeys import HotkeyConfig
from parakeet_live.daemon.desktop.interfaces import NO_HOTKEY, WHILE_HELD, Action, Check, Desktop, Hotkeys, KeyEvent
from parakeet_live.daemon.protocol import Gesture, Verb
from parakeet_live.models.errors import UserError

HOLD_S = 0.4  # a shorter press is a tap
RETRY_S = 3.0


class Bindings:
    """Keeps the system's hotkeys as the config wants them, and retries what is refused. For the main thread."""

    def __init__(
        self,
        desktop: Desktop,
        command: Callable[[Verb | Gesture], None],
        failed: Callable[[str], None],
        **functions: Callable[[], None],
    ) -> None:
        """Each of `functions` is named after a setting in [hotkey], and is called when that key goes down."""
        self._functions = {"undo": lambda: command("undo"), "cancel": lambda: command("cancel"), **functions}
        self.check: Check | None = None
        self._woken = threading.Event()
        self._desktop = desktop
        self._command = command
        self._failed = failed
        self._hotkeys: Hotkeys | None = None
        self._bound: dict[Action, str | None] = {}
        self._refused: dict[Action, tuple[str | None, str, float]] = {}  # the key, why, and when
        self._pressed_s: float | None = None
        self._dictating = self._began = False  # the second: whether the latest press began a dictation

    def run_once(self, config: HotkeyConfig, dictating: bool, timeout_s: float) -> None:
        """Returns after a key, a `wake` or the timeout, and in time to retry a refused key."""
        self._dictating = dictating
        self._bind("talk", config.key)
        if self._hotkeys:
            for action, key in self._other_keys(config, dictating):
                self._bind(action, key)
        if self._refused.keys() - self._bound.keys():
            timeout_s = min(timeout_s, RETRY_S)
        try:
            if self._hotkeys:
                self._hotkeys.pump(0 if self._woken.is_set() else timeout_s)
                self._follow(self._hotkeys.check)
            else:
                self._woken.wait(timeout_s)
        except UserError:  # the next binding reports it, unless the display is back by then
            self.close()
            self._command("stop")
        self._woken.clear()

    def wake(self) -> None:
        """Any thread may call this."""
        self._woken.set()
        if hotkeys := self._hotkeys:
            hotkeys.wake()

    def close(self) -> None:
        if self._hotkeys:
            self._hotkeys.close()
        self._hotkeys, self._bound = None, {}

    def _other_keys(self, config: HotkeyConfig, dictating: bool) -> Iterator[tuple[Action, str | None]]:
        for name in self._functions:
            yield name, getattr(config, name) if dictating or name != "cancel" else None
        for name in ("undo", "cancel"):
            yield name + WHILE_HELD, _while_held(config.key, getattr(config, name)) if dictating else None

    def _bind(self, action: Action, key: str | None) -> None:
        refused_key, reason, when = self._refused.get(action, ("", "", 0.0))
        if self._bound.get(action, "") == key or (key == refused_key and time.monotonic() - when < RETRY_S):
            return
        self._bound.pop(action, None)
        try:
            self._hotkeys = self._hotkeys or self._desktop.hotkeys(self._on_key)
            self._hotkeys.bind(action, Chord.parse(key, lone=True) if key else None)
        except UserError as error:
            self._refused[action] = (key, str(error), time.monotonic())
            if action == "talk":
                self.check = Check("hotkey", "problem", f"{error}; hotkey.key in config.toml chooses another")
            if str(error) != reason and not action.endswith(WHILE_HELD):
                self._failed(f"the {action} key does not work: {error}")
            return
        self._bound[action] = key
        if key:
            self._refused.pop(action, None)
        if action == "talk":
            ready = Check("hotkey", "ok", f"hold {key} to talk, or tap it to start and stop")
            self.check = self._hotkeys.check or (ready if key else NO_HOTKEY)

    def _follow(self, check: Check | None) -> None:
        if check and check != self.check:
            self.check = check
            if check.result == "problem":
                self._failed(f"the talk key does not work: {check.detail}")

    def _on_key(self, event: KeyEvent) -> None:
        if event.action != "talk":
            if event.pressed:
                self._functions[event.action.removesuffix(WHILE_HELD)]()
        elif event.pressed:  # at once, since a hold cannot be told from a tap until later
            self._pressed_s, self._began = event.time_s, not self._dictating
            self._command("toggle")
            self._command("hold")
        elif event.unmeant:
            self._command("cancel" if self._began else "release")
        elif self._pressed_s is not None:
            self._command("stop" if abs(event.time_s - self._pressed_s) >= HOLD_S else "release")


def _while_held(talk_key: str | None, other_key: str | None) -> str | None:
    """The other key as it arrives while the talk key's modifiers are down."""
    if not (talk_key and other_key):
        return None
    talk, other = Chord.parse(talk_key, lone=True), Chord.parse(other_key)
    both = Chord(talk.held_modifiers | other.modifiers, other.key)
    return None if both in (talk, other) else str(both)
