"""The launch agent: its plist, and launchctl sequences that survive launchd's races."""

import os
import plistlib
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from parakeet_live.daemon.system.programs import Result, attempt, require
from parakeet_live.launchd.bundle import Bundle, launcher_environment
from parakeet_live.models.errors import UserError

TEMPLATE = Path(__file__).with_name("agent.plist")
LABEL: str = plistlib.loads(TEMPLATE.read_bytes())["Label"]
PATIENCE_S = 20.0  # longer than the plist's ExitTimeOut
POLL_S = 0.25
_GUARDED = ("Desktop", "Documents", "Downloads")
_NO_SUCH_PROCESS, _IO_ERROR, _NOW_IN_PROGRESS, _IN_PROGRESS, _NOT_LOADED = 3, 5, 36, 37, 113


class LaunchAgent:
    """With `through_open`, Launch Services starts the bundle, for a Mac that gives a plain agent no microphone."""

    def __init__(self, through_open: bool = False) -> None:
        self.file = Path.home() / "Library/LaunchAgents" / f"{LABEL}.plist"
        self.bundle = Bundle(Path.home() / "Applications/Parakeet Live.app")
        self._through_open = through_open
        self._domain = f"gui/{os.getuid()}"
        self._target = f"{self._domain}/{LABEL}"

    def require_session(self) -> None:
        if attempt("launchctl", "print", self._domain).returncode:
            raise UserError("the service needs a graphical login; log in at this Mac's screen first")

    def active(self) -> bool:
        return attempt("launchctl", "print", self._target).returncode == 0

    def outdated(self) -> bool:
        """A copy of an interpreter that was upgraded since may not start at all, so it cannot say so itself."""
        return not self.bundle.is_copy_of(Path(sys.executable), Path(sys.base_prefix))

    def install(self, arguments: Sequence[str], environment: dict[str, str], log: Path) -> list[str]:
        """`arguments` are the interpreter's. Returns what the user should know."""
        rebuilt = self.bundle.build(Path(sys.executable), Path(sys.base_prefix))
        environment = {**environment, **launcher_environment()}
        require(attempt(self.bundle.executable, "-P", "-c", "import parakeet_live.daemon", environment=environment))
        command = [str(self.bundle.executable), *arguments]
        settings = plistlib.loads(TEMPLATE.read_bytes())
        if self._through_open:
            # Every user can read a command line. The application inherits open's environment as well.
            public = [item for item in environment.items() if not item[0].endswith("_TOKEN")]
            variables = (word for item in public for word in ("--env", "=".join(item)))
            command = ["/usr/bin/open", "-W", "-g", "-n", "-a", str(self.bundle.path), *variables, "--args", *arguments]
        settings |= {"ProgramArguments": command, "EnvironmentVariables": environment}
        settings |= {"StandardOutPath": str(log), "StandardErrorPath": str(log)}
        for folder in (log.parent, self.file.parent):
            folder.mkdir(parents=True, exist_ok=True)
        self.file.touch(0o600)  # the environment may hold a token
        self.file.write_bytes(plistlib.dumps(settings))
        self.restart()
        advice = ["macOS will ask you to let Parakeet Live use the microphone, Accessibility and notifications."]
        return (advice if rebuilt else []) + [
            f"The service reads files in ~/{folder}, so it starts only once you allow that too."
            for folder in _guarded_folders([sys.prefix, sys.base_prefix, __file__, *environment.values()])
        ]

    def restart(self) -> None:
        self._stop()  # `kickstart -k` would not read the plist again
        require(attempt("launchctl", "enable", self._target))  # "disabled" survives reboots, and blocks loading
        # For some seconds after a bootout this gives the same I/O error as for a job that is already loaded.
        loading = _retry(
            lambda: attempt("launchctl", "bootstrap", self._domain, self.file),
            lambda result: result.returncode in (_IO_ERROR, _IN_PROGRESS) and not self.active(),
        )
        if not self.active():
            require(loading)
        require(attempt("launchctl", "kickstart", self._target), _IN_PROGRESS)  # a loaded job does not always start

    def uninstall(self) -> None:
        self._stop()
        self.file.unlink(missing_ok=True)
        self.bundle.remove()

    def _stop(self) -> None:
        if self.active():
            require(attempt("launchctl", "bootout", self._target), _NO_SUCH_PROCESS, _NOW_IN_PROGRESS, _NOT_LOADED)
        # bootout returns before the job is gone.
        if not _retry(lambda: attempt("launchctl", "print", self._target), lambda r: not r.returncode).returncode:
            raise UserError(f"the service is still stopping after {PATIENCE_S:.0f} s; try again")
        for process in psutil.process_iter(["exe"]):  # one that `open` started is not launchd's to stop
            if process.info["exe"] == str(self.bundle.executable):
                with suppress(psutil.Error):
                    process.terminate()
                    process.wait(PATIENCE_S)


def _guarded_folders(paths: Sequence[str]) -> list[str]:
    """The trial import has the terminal's right to read these. The agent needs its own."""
    home, resolved = Path.home().resolve(), [Path(path).resolve() for path in paths if path.startswith("/")]
    return [name for name in _GUARDED if any(path.is_relative_to(home / name) for path in resolved)]


def _retry(action: Callable[[], Result], again: Callable[[Result], bool]) -> Result:
    deadline = time.monotonic() + PATIENCE_S
    while again(result := action()) and time.monotonic() < deadline:
        time.sleep(POLL_S)
    return result
