"""The background service: a launchd agent on macOS, a systemd user unit on Linux."""

import os
import platform
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from parakeet_live.models.errors import UserError

ARGUMENTS = ("-P", "-m", "parakeet_live.daemon.service")  # -P: nothing is imported from the working folder
_HUB_FOLDERS = ("HF_HOME", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE")
_FOLDERS = ("PARAKEET_LIVE_HOME", *_HUB_FOLDERS, "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME")
_SETTINGS = ("PATH", "PARAKEET_LIVE_TOKEN", "SSL_CERT_FILE", "DOTOOL_XKB_LAYOUT", "DOTOOL_XKB_VARIANT")


class Manager(Protocol):
    @property
    def file(self) -> Path:
        """Exists while the service is installed."""

    def require_session(self) -> None:
        """Raises UserError where no service could run."""

    def active(self) -> bool: ...

    def outdated(self) -> bool:
        """Whether an upgrade has left the installed service behind."""

    def install(self, arguments: Sequence[str], environment: dict[str, str], log: Path) -> list[str]: ...

    def restart(self) -> None: ...

    def uninstall(self) -> None: ...


def find_manager(through_open: bool = False) -> Manager:
    if platform.system() == "Darwin":
        from parakeet_live.launchd.agent import LaunchAgent

        return LaunchAgent(through_open)
    if through_open:
        raise UserError("--through-open is for macOS")
    from parakeet_live.daemon.service.systemd import SystemdUnit

    return SystemdUnit()


def environment() -> dict[str, str]:
    """A service does not run in the user's shell, yet must find the same files as their commands do."""
    folders = {name: str(Path(os.environ[name]).expanduser().absolute()) for name in _FOLDERS if os.environ.get(name)}
    return folders | {name: os.environ[name] for name in _SETTINGS if os.environ.get(name)}
