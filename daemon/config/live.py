"""The config as it was last saved. It is looked at when it is needed, so an idle daemon never wakes for it."""

import threading
from collections.abc import Callable

from parakeet_live.daemon.config.schema import Config, stamps
from parakeet_live.daemon.protocol import Severity
from parakeet_live.models.errors import UserError
from parakeet_live.streaming.options import Options

NEED_RESTART = ("model", "engine", "port", "connect", "remote", "wyoming")


class LiveConfig:
    """A file with a mistake is reported, and the settings before it stay in force. Any thread may use this."""

    def __init__(self, load: Callable[[], Config]) -> None:
        self.check: Callable[[Options], None] = lambda options: None
        self.report: Callable[[Severity, str, str], None] = lambda severity, code, message: None
        self.error: str | None = None
        self._load = load
        self._config = load()
        self._stamps = stamps(self._config.files)
        self._lock = threading.RLock()

    def current(self) -> Config:
        with self._lock:
            if (now := stamps(self._config.files)) != self._stamps:
                self._stamps = now
                self._reload()
            return self._config

    def _reload(self) -> None:
        try:
            config = self._load()
            self.check(config.recognition)
        except UserError as error:
            self.error = str(error)
            self.report("error", "bad_config", f"{error}; the earlier settings stay in force")
            return
        if waiting := [name for name in NEED_RESTART if getattr(config, name) != getattr(self._config, name)]:
            self.report("warning", "restart_needed", f"restart the daemon to change {', '.join(waiting)}")
        self._config, self.error = config, None
