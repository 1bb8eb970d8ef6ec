"""A typed, blocking client for the daemon. The command line is built on it.

for message in Client.find().subscribe():
    if message["type"] == "final":
        print(message["text"])
"""

from __future__ import annotations

import http.client
import json
import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, suppress
from socket import SHUT_RDWR, SO_SNDBUF, SOL_SOCKET
from typing import TYPE_CHECKING, Any, Self, cast
from urllib.parse import parse_qs, urlencode, urlsplit

from parakeet_live.daemon.storage import paths
from parakeet_live.daemon.storage.access import is_loopback
from parakeet_live.models.errors import UserError

if TYPE_CHECKING:
    from websockets.sync.client import ClientConnection

    from parakeet_live.daemon.protocol import Command, Latest, Message, Status, StreamCommand, Verb
    from parakeet_live.streaming.text import Style

TIMEOUT_S = 20.0
NOT_RUNNING = "the daemon is not running, or is still loading; `parakeet-live serve` or `service install` starts it"


class NotRunning(UserError):
    """No daemon answers."""


class Disconnected(UserError):
    """The daemon went away or dropped the connection."""


class Connection(AbstractContextManager["Connection"]):
    """One websocket. Iterating gives its messages, and raises Disconnected unless the daemon closes it normally."""

    def __init__(self, socket: ClientConnection) -> None:
        self._socket = socket

    def send(self, message: Command | StreamCommand | bytes) -> None:
        from websockets.exceptions import ConnectionClosed

        from parakeet_live.daemon.protocol import encode  # `toggle` should not wait for this module

        with suppress(ConnectionClosed):  # the reader learns why
            self._socket.send(message if isinstance(message, bytes) else encode(message))

    def receive(self, timeout_s: float | None = None) -> Message | None:
        """The next message, or None after a normal close. Raises TimeoutError if none comes in time."""
        from websockets.exceptions import ConnectionClosed

        try:
            message: Message = json.loads(self._socket.recv(timeout_s))
        except ConnectionClosed as closed:
            if closed.rcvd and closed.rcvd.code == 1000:
                return None
            raise Disconnected((closed.rcvd and closed.rcvd.reason) or "the daemon closed the connection") from None
        return message

    def __iter__(self) -> Iterator[Message]:
        return iter(self.receive, None)

    def close(self) -> None:
        self._socket.close()

    def abort(self) -> None:
        """Drops the connection without waiting, even while another thread is blocked in sending."""
        with suppress(OSError):
            self._socket.socket.shutdown(SHUT_RDWR)

    def __exit__(self, *_: object) -> None:
        self.close()


def _query(**fields: str | bool | None) -> str:
    return urlencode({name: "true" if value is True else value for name, value in fields.items() if value})


class Client:
    def __init__(self, url: str, token: str) -> None:
        """`url` is ws://host:port or wss://host:port."""
        self.url, self.token = url, token

    @classmethod
    def find(cls, url: str | None = None) -> Self:
        """This user's daemon, or the one at `url`, whose token is its ?token= or else PARAKEET_LIVE_TOKEN."""
        if url is not None:
            return cls._at(url)
        try:
            address = json.loads(paths.address_file().read_bytes())
            os.kill(address["pid"], 0)  # after a crash the file remains, and the port may be someone else's
            return cls(address["url"], address["token"])
        except (OSError, ValueError, LookupError, TypeError):
            raise NotRunning(NOT_RUNNING) from None

    @classmethod
    def _at(cls, url: str) -> Self:
        try:
            parts = urlsplit(url)
            valid = parts.scheme in ("ws", "wss") and parts.port != 0
        except ValueError:
            valid = False
        if not (valid and parts.hostname):
            raise UserError("the daemon's URL must look like wss://HOST:PORT or ws://127.0.0.1:PORT")
        if parts.scheme == "ws" and not is_loopback(parts.hostname):
            raise UserError(f"ws:// would send speech to {parts.hostname} unencrypted; use wss:// or an SSH tunnel")
        token = parse_qs(parts.query).get("token", [os.environ.get("PARAKEET_LIVE_TOKEN", "")])[0].strip()
        if not (token and token.isascii() and token.isprintable()):
            raise UserError("set PARAKEET_LIVE_TOKEN to what `parakeet-live token` prints on the daemon's machine")
        return cls(f"{parts.scheme}://{parts.netloc}", token)

    @property
    def http_url(self) -> str:
        return "http" + self.url.removeprefix("ws")

    def status(self) -> Status:
        return cast("Status", self._request("GET", "/v1/status"))

    def diagnostics(self) -> Any:
        """What the daemon's own process finds about its permissions; None unless it runs with --desktop."""
        return self._request("GET", "/v1/diagnostics")

    def command(self, verb: Verb, wait: bool = True, style: Style | None = None) -> Status:
        """With `wait`, returns once the microphone is listening or the last words are out, and raises if it fails."""
        return cast("Status", self._request("POST", f"/v1/dictation/{verb}?{_query(wait=wait, style=style)}"))

    def last(self) -> str:
        """The text of the latest dictation since the daemon started, which may be empty."""
        return self.latest()["text"]

    def latest(self) -> Latest:
        return cast("Latest", self._request("GET", "/v1/last"))

    def replace_token(self) -> str:
        return str(self._request("POST", "/v1/token")["token"])

    def subscribe(self) -> Connection:
        """The microphone's events. Commands may be sent on it."""
        return self._connect("/v1/events")

    def captions(self) -> Connection:
        """The captions' events, and none of a dictation's. Commands on it are for the captions."""
        return self._connect("/v1/captions")

    def stream(
        self, rate: int = 16_000, progress: bool = False, style: Style | None = None, keep_context: bool = False
    ) -> Connection:
        """Send it 16-bit little-endian mono samples, then {"type": "end"}."""
        return self._connect(
            f"/v1/stream?rate={rate}&{_query(progress=progress, style=style, keep_context=keep_context)}"
        )

    def recognize(
        self,
        pcm: Iterable[bytes],
        rate: int = 16_000,
        language: str | None = None,
        vocabulary: Sequence[str] = (),
        style: Style | None = None,
    ) -> Iterator[Message]:
        """Streams audio and yields its events. `pcm` is read on another thread."""
        failures: list[Exception] = []

        def send() -> None:
            try:
                for block in pcm:
                    connection.send(block)
            except Exception as error:
                failures.append(error)
            connection.send({"type": "end"})

        with self.stream(rate, style=style) as connection:
            connection.send({"type": "options", "language": language, "vocabulary": list(vocabulary)})
            threading.Thread(target=send, daemon=True).start()
            yield from connection
        if failures:
            raise failures[0]

    def _request(self, method: str, path: str) -> Any:
        # Plain HTTP, because a hotkey waits for `toggle` and importing a websocket library would double its time.
        kind = http.client.HTTPSConnection if self.url.startswith("wss") else http.client.HTTPConnection
        with closing(kind(urlsplit(self.url).netloc, timeout=TIMEOUT_S)) as connection:
            try:
                connection.request(method, path, headers={"Authorization": f"Bearer {self.token}"})
                response = connection.getresponse()
                return self._answer(response.status, response.read())
            except (OSError, http.client.HTTPException) as error:
                raise self._unreachable(error) from None

    def _connect(self, path: str) -> Connection:
        from websockets.exceptions import InvalidHandshake, InvalidStatus
        from websockets.sync.client import connect

        try:
            socket = connect(
                self.url + path,
                additional_headers={"Authorization": f"Bearer {self.token}"},
                proxy=None,
                compression=None,
                open_timeout=TIMEOUT_S,
                ping_timeout=None,  # a ping waits behind any audio that the daemon has not taken yet
                close_timeout=1,
                max_size=None,
            ).__enter__()  # Connection closes it
        except InvalidStatus as refusal:
            self._answer(refusal.response.status_code, bytes(refusal.response.body or b""))
            raise self._unreachable(refusal) from None
        except (OSError, InvalidHandshake) as error:
            raise self._unreachable(error) from None
        # While a send is blocked the library receives nothing, and a large buffer makes that last many seconds.
        socket.socket.setsockopt(SOL_SOCKET, SO_SNDBUF, 1 << 17)
        return Connection(socket)

    def _answer(self, status: int, body: bytes) -> Any:
        try:
            answer = json.loads(body)
            if status == 200:
                return answer
            raise UserError(answer["error"]["message"])
        except (ValueError, LookupError, TypeError):
            raise NotRunning(f"what answers at {self.url} is not a parakeet-live daemon (HTTP {status})") from None

    def _unreachable(self, error: Exception) -> UserError:
        if isinstance(error, ConnectionRefusedError):
            return NotRunning(f"{self.url} does not answer: {NOT_RUNNING}")
        return UserError(f"cannot reach the daemon at {self.url}: {error}")
