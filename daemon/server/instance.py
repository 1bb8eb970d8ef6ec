"""What makes a process the daemon: the lock, the ports and daemon.json. Light, so that a refusal comes at once."""

import errno
import fcntl
import json
import os
import resource
import socket
from contextlib import suppress

from parakeet_live.daemon.config.schema import Config
from parakeet_live.daemon.limits import DESCRIPTORS
from parakeet_live.daemon.storage import access, paths
from parakeet_live.models.errors import UserError

LOOPBACK = "127.0.0.1"
BUFFER_BYTES = 1 << 17  # or the kernel hides megabytes of a stalled subscriber's events, or of a hasty sender's audio


class Instance:
    def __init__(self, config: Config) -> None:
        self._lock = _take_lock()
        _allow_descriptors()
        self.withdraw()  # a daemon that was killed left its own
        self.token = access.stored_token()
        self.local = _listen(LOOPBACK, config.port, "--port or port in config.toml")
        remote = config.remote
        self.remote = _listen(remote.host, remote.port, "remote.port in config.toml") if remote.host else None

    @property
    def url(self) -> str:
        return f"ws://{LOOPBACK}:{self.local.getsockname()[1]}"

    def announce(self) -> None:
        address = {"url": self.url, "token": self.token, "pid": os.getpid()}
        paths.write_private(paths.address_file(), json.dumps(address))

    def withdraw(self) -> None:
        with suppress(OSError):
            paths.address_file().unlink()


def _take_lock() -> int:
    """The system frees it however the process ends, so it is never stale."""
    path = paths.state_folder() / "daemon.lock"
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise UserError("a daemon is already running; `parakeet-live status` shows it") from None
    except OSError as error:
        raise paths.unwritable(path, error) from None
    return descriptor


def _allow_descriptors() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, DESCRIPTORS)), hard))


def _listen(host: str, port: int, setting: str) -> socket.socket:
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.socket(family, kind, protocol)  # asyncio sets TCP_NODELAY only if the protocol is named
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        for buffer in (socket.SO_SNDBUF, socket.SO_RCVBUF):
            listener.setsockopt(socket.SOL_SOCKET, buffer, BUFFER_BYTES)
        listener.bind(address)
        listener.listen()
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise UserError(f"port {port} is in use; choose another with {setting}") from None
        raise UserError(f"cannot listen on {host} port {port}: {error.strerror}") from None
    return listener
