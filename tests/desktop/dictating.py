from contextlib import contextmanager

from parakeet_live.daemon.config.profiles import Profile
from parakeet_live.daemon.config.schema import TypingConfig
from parakeet_live.daemon.desktop.buffer import Destination
from parakeet_live.daemon.desktop.detect import find_desktop
from parakeet_live.daemon.desktop.hold import Hold
from parakeet_live.daemon.desktop.typist import Typist
from tests.daemon_fixtures import wait_until


class Typing:
    """The real typist on the desktop that the environment names."""

    def __init__(self, desktop=None):
        self.desktop, self.failures, self.holds = desktop or find_desktop(), [], []

    @contextmanager
    def buffer(self, profile=None, **settings):
        """Leaving the block waits until the typist has done all it will."""
        typist = Typist(
            self.desktop, lambda severity, code, message: self.failures.append(message), Hold(self.holds.append)
        )
        destination = Destination(self.desktop.focus.window(), TypingConfig(**settings), profile or Profile())
        buffer = typist.begin(destination, lambda why: self.failures.append(str(why)))
        try:
            yield buffer
        finally:
            buffer.end()
            typist.retire()
        wait_until(lambda: not typist.working)

    @contextmanager
    def dictation(self, **settings):
        """Gives the function that commits text."""
        with self.buffer(**settings) as buffer:
            yield lambda text: buffer.add(text, 0)

    def dictate(self, text, **settings):
        with self.dictation(**settings) as commit:
            commit(text)
