"""A modifier as the talk key. It is only watched, never taken, so its chords and characters work as ever."""

import time
from collections.abc import Callable
from typing import Literal

from parakeet_live.daemon.desktop.interfaces import KeyEvent

ALONE_S = 0.3  # with no other key for this long, it is held to talk
SLOW_CHORD_S = 1.5  # another key that comes this soon shows that it was not


class LoneKey:
    """Makes the talk key's events of the modifier's. Times are the window system's, as in KeyEvent."""

    def __init__(self, listener: Callable[[KeyEvent], None]) -> None:
        self._listener = listener
        self.state: Literal["up", "undecided", "held"] = "up"
        self.down_s = 0.0
        self._due = 0.0

    def down(self, time_s: float) -> None:
        if self.state == "held":  # its release was not seen
            self.up(time_s)
        self.state, self.down_s, self._due = "undecided", time_s, time.monotonic() + ALONE_S

    def other_key(self, time_s: float) -> None:
        """Or a click or a turn of the wheel."""
        if self.state == "undecided":
            self.state = "up"
        elif self.state == "held" and time_s - self.down_s < SLOW_CHORD_S:
            self.state = "up"
            self._listener(KeyEvent("talk", False, time_s, unmeant=True))

    def up(self, time_s: float) -> None:
        if self.state == "undecided":
            self._press()
        if self.state == "held":
            self.state = "up"
            self._listener(KeyEvent("talk", False, time_s))

    def shorten(self, timeout_s: float) -> float:
        """A wait for events that ends in time for `decide`."""
        return min(timeout_s, max(self._due - time.monotonic(), 0)) if self.state == "undecided" else timeout_s

    def decide(self) -> None:
        """Call it when all the events so far have been passed on."""
        if self.state == "undecided" and time.monotonic() >= self._due:
            self._press()

    def _press(self) -> None:
        self.state = "held"
        self._listener(KeyEvent("talk", True, self.down_s))
