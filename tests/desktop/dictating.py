from contextlib import contextmanager

from parakeet_live.daemon.config.schema import TypingConfig
from parakeet_live.daemon.desktop.detect import find_desktop
from parakeet_live.daemon.desktop.typist import Typist
from tests.daemon_fixtures import wait_until


class Typing:
    """The real typist on the desktop that the environment names."""

    def __init__(self, desktop=None):
        self.desktop, self.failures = desktop or find_desktop(), []

    @contextmanager
    def dictation(self, **settings):
        """Gives the function that commits text. Leaving the block waits until the typist has done all it will."""
        typist = Typist(self.desktop, self.failures.append)
        buffer = typist.begin(TypingConfig(**settings), lambda why: self.failures.append(str(why)))
        try:
            yield buffer.add
        finally:
            buffer.end()
            typist.retire()
        wait_until(lambda: not typist.working)

    def dictate(self, text, **settings):
        with self.dictation(**settings) as commit:
            commit(text)
