"""Pipes a finished dictation through a command of the user's."""

import os
import select
import signal
import subprocess
import threading
from contextlib import suppress
from time import monotonic

from parakeet_live.models.errors import UserError

TIMEOUT_S = 20.0
MAX_OUTPUT_BYTES = 100_000


def rewrite(text: str, command: tuple[str, ...], timeout_s: float) -> str:
    """No shell reads the text. The command's complaints are not shown, since they may quote it."""
    program, deadline = os.path.expanduser(command[0]), monotonic() + timeout_s  # noqa: PTH111, since Path's may raise
    pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
    try:
        process = subprocess.Popen(
            [program, *command[1:]], bufsize=0, stdin=pipe, stdout=pipe, stderr=quiet, start_new_session=True
        )
    except OSError as error:
        raise UserError(f"{command[0]} could not be run ({error.strerror})") from None
    with process:
        try:
            output = _exchange(process, text.encode(), deadline)
            status = process.wait(max(deadline - monotonic(), 0))
        except (subprocess.TimeoutExpired, TimeoutError):
            raise UserError(f"{command[0]} did not finish in {timeout_s:g} s") from None
        finally:
            if process.returncode is None:
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)
    if status:
        raise UserError(f"{command[0]} ended with status {status}")
    try:
        rewritten = output.decode("utf-8-sig").strip()
    except UnicodeDecodeError:
        raise UserError(f"{command[0]} printed something other than UTF-8") from None
    if not rewritten:
        raise UserError(f"{command[0]} printed nothing")
    return rewritten


def _exchange(process: subprocess.Popen[bytes], text: bytes, deadline: float) -> bytes:
    """Unlike `communicate`, it keeps no endless output."""
    source, sink, output = process.stdout, process.stdin, b""
    assert source and sink

    def feed() -> None:
        with suppress(OSError, ValueError), sink:  # it need not read all of its input
            sink.write(text)

    threading.Thread(target=feed, name="rewriting", daemon=True).start()
    while select.select([source], [], [], max(deadline - monotonic(), 0))[0]:
        if not (more := source.read(65536)):
            return output
        if len(output := output + more) > MAX_OUTPUT_BYTES:
            raise UserError(f"the command printed more than {MAX_OUTPUT_BYTES // 1000} kB")
    raise TimeoutError
