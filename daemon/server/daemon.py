"""The running daemon: its servers, its start and its orderly end."""

import asyncio
import logging
import signal
import socket
import ssl
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import AsyncExitStack, nullcontext, suppress
from typing import Any

import uvicorn
import uvloop
from starlette.types import ASGIApp

from parakeet_live.daemon.audio.microphone import Microphone
from parakeet_live.daemon.audio.playback import AudioSource
from parakeet_live.daemon.config.live import ConfigFiles
from parakeet_live.daemon.config.schema import Config, RemoteConfig
from parakeet_live.daemon.dictation.controller import Dictations, refusal
from parakeet_live.daemon.dictation.targets import Typing
from parakeet_live.daemon.inference.backend import Backend
from parakeet_live.daemon.limits import MAX_MESSAGE_BYTES
from parakeet_live.daemon.protocol import Gesture, Message, Severity, Verb
from parakeet_live.daemon.server.auth import Guard
from parakeet_live.daemon.server.instance import Instance
from parakeet_live.daemon.server.routes import build_app
from parakeet_live.daemon.server.sockets import Sockets
from parakeet_live.daemon.storage import access
from parakeet_live.models.errors import UserError

ENDINGS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
FINISH_S = 10.0  # for the open utterances, after a signal to stop

log = logging.getLogger(__name__)


def check_certificate(remote: RemoteConfig) -> None:
    try:
        if remote.host and remote.certificate:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(remote.certificate, remote.key)
    except OSError as error:
        raise UserError(f"cannot use remote.certificate and remote.key: {error}") from None


def on_signal(handler: Callable[..., object]) -> None:
    for number in ENDINGS:
        if signal.getsignal(number) != signal.SIG_IGN or number != signal.SIGHUP:  # nohup
            signal.signal(number, handler)


class HttpServer(uvicorn.Server):
    """Uvicorn without its signal handlers, and without the loop that wakes it ten times a second."""

    def __init__(self, app: ASGIApp, tls: RemoteConfig | None = None) -> None:
        config = uvicorn.Config(
            app,
            http="h11",
            ws="websockets-sansio",
            ws_max_size=MAX_MESSAGE_BYTES,
            ws_ping_timeout=None,  # a pong waits behind any audio that is being held back
            ws_per_message_deflate=False,
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=1,
            ssl_certfile=tls.certificate if tls else None,
            ssl_keyfile=tls.key if tls else None,
        )
        config.load()
        super().__init__(config)
        self.up, self.down = asyncio.Event(), asyncio.Event()

    def capture_signals(self) -> Any:
        return nullcontext()

    async def main_loop(self) -> None:
        self.up.set()
        await self.down.wait()

    def disconnect_all(self) -> None:
        for connection in list(self.server_state.connections):
            connection.shutdown()


class Daemon:
    """Its event loop has a thread, leaving the main one to the desktop. Make it on the main thread; any may call it."""

    def __init__(self, instance: Instance, files: ConfigFiles, backend: Backend, source: AudioSource | None) -> None:
        self.stopped: Future[None] = Future()  # its result raises what stopped the daemon, if that was a failure
        self._instance, self._first_config, self._loop = instance, files.config, uvloop.new_event_loop()
        self._soon = self._loop.call_soon_threadsafe
        self._source = source or Microphone(lambda: self.stop(UserError("the sound system has stopped answering")))
        self._dictations = Dictations(backend, self._source, files, self._loop)
        self._stop = asyncio.Event()
        self._ready: Future[bool] = Future()
        self._failure: BaseException | None = None
        self._servers: dict[HttpServer, socket.socket] = {}
        # Python runs signal handlers only on the main thread, which may be deep in a desktop's own loop.
        self._wakeup = reader, writer = socket.socketpair()
        writer.setblocking(False)
        signal.set_wakeup_fd(writer.fileno())
        on_signal(lambda *_: None)
        self._loop.add_reader(reader, lambda: None if set(reader.recv(64)).isdisjoint(ENDINGS) else self._stop.set())

    @property
    def config(self) -> Config:
        return self._dictations.settings.current()

    def subscribe(self, callback: Callable[[Any], None]) -> None:
        """`callback` gets each `Message`. It runs on the loop's thread, and must not block."""

        def deliver(message: Message, _: str) -> None:
            try:
                callback(message)
            except Exception:
                log.exception("a subscriber failed")

        self._soon(self._dictations.broadcast.subscribe, deliver)

    def command(self, verb: Verb | Gesture) -> None:
        def carry_out() -> None:
            try:
                if verb == "discard":
                    self._dictations.discard()
                elif verb == "hold" or verb == "release":
                    self._dictations.hold(verb == "hold")
                elif self._dictations.current or verb not in ("stop", "cancel"):  # no key ends captions
                    self._dictations.handle({"type": verb})
            except UserError as error:
                self._dictations.report(*refusal(error))

        self._soon(carry_out)

    def report(self, severity: Severity, code: str, message: str) -> None:
        self._soon(self._dictations.report, severity, code, message)

    def type_through(self, typing: Typing) -> None:
        """Its methods are called on the loop's thread, and must not block."""
        self._soon(self._dictations.type_through, typing)

    def soon(self, function: Callable[[], None]) -> None:
        """Calls it on the loop's thread."""
        self._soon(function)

    def publish(self, message: Message) -> None:
        self._soon(self._dictations.broadcast.publish, message)

    def start(self, diagnose: Callable[[], Any] = lambda: None) -> bool:
        """Returns True when ready, or False if it stopped before that."""
        threading.Thread(target=self._run, args=[diagnose], name="server", daemon=True).start()
        return self._ready.result()

    def stop(self, failure: Exception | None = None) -> None:
        self._failure = self._failure or failure
        self._soon(self._stop.set)

    def _run(self, diagnose: Callable[[], Any]) -> None:
        try:
            self._loop.run_until_complete(self._serve(diagnose))
        except BaseException as error:
            self._failure = error
        self._instance.withdraw()
        self.stopped.set_exception(self._failure) if self._failure else self.stopped.set_result(None)
        if not self._ready.done():
            self._ready.set_result(False)

    async def _serve(self, diagnose: Callable[[], Any]) -> None:
        config, instance, dictations = self._first_config, self._instance, self._dictations
        sockets, model = Sockets(dictations), dictations.backend.model
        app = build_app(dictations, sockets, diagnose, self._replace_token)
        guard = Guard(app, lambda: instance.token, lambda: dictations.settings.current().access)
        self._servers[HttpServer(guard)] = instance.local
        if instance.remote:
            self._servers[HttpServer(guard, config.remote)] = instance.remote
        async with AsyncExitStack() as stack:
            if config.wyoming.enabled:
                await self._start_wyoming(stack, config)
            serving = [asyncio.create_task(server.serve([port])) for server, port in self._servers.items()]
            for server in self._servers:
                await server.up.wait()
            instance.announce()
            log.info("ready at %s with %s (%s)", instance.url, model.name, model.engine)
            if instance.remote:
                log.info("listening to other machines on %s port %d, with TLS", *instance.remote.getsockname()[:2])
            self._ready.set_result(True)
            if isinstance(self._source, Microphone):
                self._source.prepare()

            await self._stop.wait()
            instance.withdraw()
            await asyncio.gather(dictations.close(FINISH_S), sockets.close(sockets.senders, FINISH_S))
            await sockets.close(sockets.subscribers, 1)
            for server in self._servers:
                server.down.set()
            await asyncio.gather(*serving)
            with suppress(TimeoutError):
                await asyncio.wait_for(stack.aclose(), 1)

    async def _start_wyoming(self, stack: AsyncExitStack, config: Config) -> None:
        from parakeet_live.daemon.server import wyoming

        if not (worker := self._dictations.backend.local):
            raise UserError("wyoming needs a daemon with a model of its own; turn it off, or remove connect")
        host, port = config.wyoming.host, config.wyoming.port
        try:
            await stack.enter_async_context(wyoming.serve(worker, lambda: self.config, host, port))
        except OSError as error:
            raise UserError(f"cannot listen for Wyoming on {host} port {port}: {error.strerror}") from None

    def _replace_token(self) -> str:
        self._instance.token = access.replace_token()
        for server in self._servers:
            self._soon(server.disconnect_all)
        self._instance.announce()
        return self._instance.token
