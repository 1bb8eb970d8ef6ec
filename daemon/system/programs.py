"""Runs the small programs of the desktop, the sound server and the service manager."""

import os
import shlex
import subprocess
from collections.abc import Mapping
from pathlib import Path

from parakeet_live.models.errors import UserError

TIMEOUT_S = 15
Result = subprocess.CompletedProcess[bytes]


def attempt(
    *command: str | Path, stdin: bytes = b"", environment: Mapping[str, str] | None = None, timeout_s: int = 60
) -> Result:
    """Leaves the exit status to the caller."""
    try:
        words = list(map(str, command))
        return subprocess.run(words, input=stdin, capture_output=True, timeout=timeout_s, env=environment)
    except FileNotFoundError:
        raise UserError(f"{command[0]} is not installed") from None
    except subprocess.TimeoutExpired:
        raise UserError(f"{command[0]} did not finish in {timeout_s} s") from None


def require(result: Result, *also_fine: int) -> None:
    if result.returncode not in (0, *also_fine):
        lines = result.stderr.decode(errors="replace").strip().splitlines() or ["no message"]
        raise UserError(f"`{' '.join(result.args)}` failed with status {result.returncode}: {lines[-1]}")


def run(*command: str, stdin: bytes = b"") -> Result:
    """For the desktop's tools. Dictated text goes in `stdin`: arguments can be read by every user of the machine."""
    environment = {**os.environ, "LC_ALL": "C.UTF-8"}  # a service may have no locale, and these tools decode by it
    result = attempt(*command, stdin=stdin, environment=environment, timeout_s=TIMEOUT_S)
    if result.returncode:
        complaint = result.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise UserError(f"{command[0]} failed: {complaint or f'exit status {result.returncode}'}")
    return result


def edit(path: Path) -> None:
    """In the user's editor, which gets the terminal even when our output is piped."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    try:
        status = subprocess.run([*shlex.split(editor), path], stdout=2).returncode
    except (FileNotFoundError, ValueError):
        raise UserError(f"cannot run the editor {editor!r}; $VISUAL or $EDITOR chooses another") from None
    if status:
        raise UserError(f"the editor {editor!r} ended with status {status}")
