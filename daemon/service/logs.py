"""The service's log: one file and the one before it, each of bounded size."""

import os
import shutil
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Literal

from parakeet_live.daemon.storage import paths
from parakeet_live.daemon.system.watch import changes

MAX_BYTES = 2**20
CANNOT_START = "cannot start: "
_CHECK_S = 5


def files() -> tuple[Path, Path]:
    """The earlier and the current one."""
    return paths.log_folder() / "service.log.1", paths.log_folder() / "service.log"


def capture() -> None:
    """Sends standard output and error there by descriptor, so that a native library's last words are kept too."""
    with _open(files()[1], "ab") as file:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(file.fileno(), stream.fileno())

    def keep_small() -> None:
        for _ in changes(lambda: files()[1:]):
            rotate()
            time.sleep(_CHECK_S)

    threading.Thread(target=keep_small, name="log", daemon=True).start()


def note(message: str) -> None:
    with _open(files()[1], "ab") as file:
        file.write(f"{time.strftime('%F %T')} {message}\n".encode())


def _open(path: Path, mode: Literal["ab", "wb"]) -> BinaryIO:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.touch(0o600)
    return path.open(mode)


def rotate() -> None:
    """Copies and truncates, since the writers keep the file open. A full disk costs the old lines only."""
    earlier, current = files()
    with suppress(OSError):
        if current.stat().st_size <= MAX_BYTES:
            return
        with suppress(OSError), current.open("rb") as source, _open(earlier, "wb") as copy:
            source.seek(-MAX_BYTES, os.SEEK_END)
            shutil.copyfileobj(source, copy)
        os.truncate(current, 0)


def tail(count: int) -> list[str]:
    text = "".join(path.read_text(encoding="utf-8", errors="replace") for path in files() if path.exists())
    return text.splitlines()[-count:]


def remove() -> None:
    for path in files():
        path.unlink(missing_ok=True)
    with suppress(OSError):  # it may be the folder of everything else too
        paths.log_folder().rmdir()


def start_failure() -> str | None:
    """Why the service did not start, if that is the last thing it said."""
    return "".join(tail(1)).partition(CANNOT_START)[2] or None
