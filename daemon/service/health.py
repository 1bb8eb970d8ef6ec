"""How the service is doing, going by the daemon's own answer: a manager calls a stuck process running."""

from parakeet_live.daemon.client import Client, NotRunning
from parakeet_live.daemon.desktop.interfaces import Check
from parakeet_live.daemon.service import Manager, logs


def desktop_checks() -> list[Check] | None:
    """What the daemon finds in its own process. None unless one is running with the hotkey and typing."""
    try:
        answer = Client.find().diagnostics()
    except NotRunning:
        return None
    return answer and [Check(**fields) for fields in answer]


def service_check(manager: Manager) -> Check:
    if not manager.file.exists():
        return Check("service", "note", "not installed; `parakeet-live service install` starts dictation at login")
    if manager.outdated():
        return Check("service", "problem", "installed before an upgrade; run `parakeet-live service install` again")
    if not manager.active():
        return Check("service", "problem", "installed but stopped; see `parakeet-live service logs`, then `restart`")
    if cause := logs.start_failure():
        return Check("service", "problem", f"{logs.CANNOT_START}{cause}")
    if desktop_checks() is None:
        return Check("service", "problem", "started, but the daemon does not answer yet; see `service logs`")
    return Check("service", "ok", f"running, from {manager.file}")
