"""The systemd user unit."""

import ast
import os
import re
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from parakeet_live.daemon.storage.paths import write_private
from parakeet_live.daemon.system.programs import Result, attempt, require
from parakeet_live.models.errors import UserError

NAME = "parakeet-live.service"
_GRAPHICAL = "graphical-session.target"
_WAYLAND_VARIABLES = ("WAYLAND_DISPLAY", "SWAYSOCK", "HYPRLAND_INSTANCE_SIGNATURE")
_DESKTOP_VARIABLES = ("DISPLAY", "XAUTHORITY", *_WAYLAND_VARIABLES, "XDG_CURRENT_DESKTOP")


class SystemdUnit:
    @cached_property
    def file(self) -> Path:
        """systemd looks under its own XDG_CONFIG_HOME, which need not be the shell's."""
        folder = Path.home() / ".config"
        with suppress(UserError):
            shown = _systemctl("show-environment").stdout.decode(errors="replace")
            if found := re.search(r"^XDG_CONFIG_HOME=(.+)", shown, re.M):
                folder = Path(_unquote(found[1]))
        return folder / "systemd/user" / NAME

    def outdated(self) -> bool:
        return False  # the unit names the environment's own interpreter

    def require_session(self) -> None:
        if not shutil.which("systemctl") or _systemctl("show-environment").returncode:
            raise UserError("systemd has no user session here; start `parakeet-live serve --desktop` at login instead")

    def active(self) -> bool:
        return _systemctl("is-active", NAME).returncode == 0

    def install(self, arguments: Sequence[str], environment: dict[str, str], log: Path) -> list[str]:
        """`arguments` are the interpreter's. Returns what the user should know."""
        graphical = _systemctl("is-active", _GRAPHICAL).returncode == 0
        write_private(self.file, unit_text([sys.executable, *arguments], environment, graphical))
        require(_systemctl("daemon-reload"))
        require(_systemctl("reenable", NAME))  # also drops the link to an earlier target
        self.restart()
        advice = "This desktop does not start systemd's session: have it run `parakeet-live service restart` at login."
        return [] if graphical else [advice]

    def restart(self) -> None:
        # They differ from one login to the next, so they are handed to the manager rather than written in the unit.
        if known := [name for name in _DESKTOP_VARIABLES if os.environ.get(name)]:
            require(_systemctl("import-environment", *known))
        _systemctl("reset-failed", NAME)
        require(_systemctl("restart", NAME))

    def uninstall(self) -> None:
        if self.file.exists():
            require(_systemctl("disable", "--now", NAME))
            self.file.unlink()
            _systemctl("daemon-reload")
            _systemctl("reset-failed", NAME)


def unit_text(command: Sequence[str], environment: dict[str, str], graphical: bool) -> str:
    # Through env, since systemd refuses quotes and backslashes in the program's own path. ":" turns off $ expansion.
    return (Path(__file__).with_name(NAME).read_text()).format(
        command=":/usr/bin/env " + " ".join(map(_quote, command)),
        environment=" ".join(_quote(f"{name}={value}") for name, value in environment.items()),
        target=_GRAPHICAL if graphical else "default.target",
    )


def _quote(word: str) -> str:
    escaped = re.sub(r'[\x00-\x1f"\\]', lambda found: f"\\x{ord(found[0]):02x}", word)
    return '"' + escaped.replace("%", "%%") + '"'


def _unquote(value: str) -> str:
    """systemctl prints an awkward value as $'...', with C escapes."""
    return str(ast.literal_eval(value[1:])) if value.startswith("$'") else value


def _systemctl(*arguments: str) -> Result:
    return attempt("systemctl", "--user", *arguments)
