"""Tells the subscribers, and so the indicator, when the typist is holding text back and why."""

import time
from collections.abc import Callable

from parakeet_live.daemon.protocol import TypingMessage

BRIEF_S = 0.7  # letting go of a shortcut takes less, and needs no explaining


class Hold:
    """The typist enters it for each wait. A reason lasts until the wait ends."""

    def __init__(self, publish: Callable[[TypingMessage], None]) -> None:
        self._publish = publish
        self._reason: str | None = None
        self._began_at = 0.0

    def __enter__(self) -> None:
        self._began_at = time.monotonic()

    def explain(self, reason: str | None, after_s: float = 0.0) -> None:
        if reason != self._reason and time.monotonic() - self._began_at >= after_s:
            self._reason = reason
            self._publish({"type": "typing", "held": reason})

    def __exit__(self, *_: object) -> None:
        self.explain(None)
