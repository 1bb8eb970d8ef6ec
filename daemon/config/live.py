"""The config as it was last saved. It is looked at when it is needed, so an idle daemon never wakes for it."""

import threading
from collections.abc import Callable

from parakeet_live.daemon.config.schema import Config, stamps
from parakeet_live.daemon.protocol import Severity
from parakeet_live.models.errors import UserError
from parakeet_live.streaming.options import Options

NEED_RESTART = ("model", "engine", "port", "connect", "remote", "wyoming")


class ConfigFiles:
    """The config as it was at the start, before there is a model to check it."""

    def __init__(self, load: Callable[[], Config]) -> None:
        self.load, self.config = load, load()
        self.stamps = stamps(self.config.files)


class LiveConfig:
    """A file with a mistake is reported, and the settings before it stay in force. Any thread may use this."""

    def __init__(
        self, files: ConfigFiles, check: Callable[[Options], None] | None, report: Callable[[Severity, str, str], None]
    ) -> None:
        self.error: str | None = None
        self._load, self._check, self._report = files.load, check, report
        self._config, self._stamps = self._checked(files.config), files.stamps
        self._lock = threading.Lock()

    def current(self) -> Config:
        with self._lock:
            if (now := stamps(self._config.files)) != self._stamps:
                self._stamps = now
                self._reload()
            return self._config

    def _checked(self, config: Config) -> Config:
        if self._check:
            self._check(config.recognition)
        return config

    def _reload(self) -> None:
        try:
            config = self._checked(self._load())
        except UserError as error:
            self.error = str(error)
            return self._report("error", "bad_config", f"{error}; the earlier settings stay in force")
        if waiting := [name for name in NEED_RESTART if getattr(config, name) != getattr(self._config, name)]:
            self._report("warning", "restart_needed", f"restart the daemon to change {', '.join(waiting)}")
        self._config, self.error = config, None
