"""The running daemon: its listeners, its start and its orderly end."""

import asyncio
import logging
import signal
import socket
import ssl
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import AsyncExitStack, contextmanager, suppress
from typing import Any

import uvicorn
import uvloop
from starlette.types import ASGIApp

from parakeet_live.daemon.audio.microphone import Microphone
from parakeet_live.daemon.audio.playback import Source
from parakeet_live.daemon.config.live import LiveConfig
from parakeet_live.daemon.config.schema import Config, RemoteConfig
from parakeet_live.daemon.dictation.controller import Dictations
from parakeet_live.daemon.inference.remote import RemoteWorker
from parakeet_live.daemon.inference.worker import Worker
from parakeet_live.daemon.limits import MAX_MESSAGE_BYTES
from parakeet_live.daemon.protocol import Gesture, Message, Severity, Verb
from parakeet_live.daemon.server.auth import Guard
from parakeet_live.daemon.server.instance import Instance
from parakeet_live.daemon.server.routes import build_app
from parakeet_live.daemon.server.sockets import Sockets
from parakeet_live.daemon.storage import access
from parakeet_live.models.errors import UserError

FINISH_S = 10.0  # for the open utterances, after a signal to stop

log = logging.getLogger(__name__)


class Listener(uvicorn.Server):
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
        try:
            config.load()
        except (OSError, ssl.SSLError) as error:
            raise UserError(f"cannot use remote.certificate and remote.key: {error}") from None
        super().__init__(config)
        self.up, self.down = asyncio.Event(), asyncio.Event()

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield

    async def main_loop(self) -> None:
        self.up.set()
        await self.down.wait()

    def disconnect_all(self) -> None:
        for connection in list(self.server_state.connections):
            connection.shutdown()


class Daemon:
    """Runs its event loop on a thread of its own, leaving the main one to the desktop. Any thread may call it."""

    def __init__(
        self, instance: Instance, settings: LiveConfig, worker: Worker | RemoteWorker, source: Source | None
    ) -> None:
        self.stopped = threading.Event()
        self.diagnose: Callable[[], Any] = lambda: None
        self._instance, self._settings, self._worker, self._source = instance, settings, worker, source
        self._loop = uvloop.new_event_loop()
        self._stop = asyncio.Event()
        self._ready: Future[bool] = Future()
        self._failure: BaseException | None = None
        self._listeners: list[Listener] = []
        self._dictations: Dictations

    @property
    def config(self) -> Config:
        return self._settings.current()

    def subscribe(self, callback: Callable[[Any], None]) -> None:
        """`callback` gets each `Message`. It runs on the loop's thread, and must not block."""

        def deliver(message: Message, _: str) -> None:
            try:
                callback(message)
            except Exception:
                log.exception("a subscriber failed")

        self._soon(lambda: self._dictations.hub.subscribe(deliver))

    def command(self, verb: Verb | Gesture) -> None:
        def carry_out() -> None:
            try:
                if verb == "discard":
                    self._dictations.discard()
                elif verb == "hold" or verb == "release":
                    self._dictations.hold(verb == "hold")
                else:
                    self._dictations.handle({"type": verb})
            except UserError as error:
                self._dictations.report("error", "busy", str(error))

        self._soon(carry_out)

    def report(self, severity: Severity, code: str, message: str) -> None:
        self._soon(lambda: self._dictations.report(severity, code, message))

    def start(self) -> bool:
        """Call it on the main thread. Returns True when ready, or False if it stopped before that."""
        # Python runs signal handlers only on the main thread, which may be deep in a desktop's own loop.
        self._wakeup = reader, writer = socket.socketpair()
        writer.setblocking(False)
        signal.set_wakeup_fd(writer.fileno())
        endings = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
        for number in endings:
            if signal.getsignal(number) != signal.SIG_IGN or number != signal.SIGHUP:  # nohup
                signal.signal(number, lambda *_: None)
        self._loop.add_reader(reader, lambda: None if set(reader.recv(64)).isdisjoint(endings) else self._stop.set())
        threading.Thread(target=self._run, name="server", daemon=True).start()
        return self._ready.result()

    def stop(self, failure: Exception | None = None) -> None:
        self._failure = self._failure or failure
        self._soon(self._stop.set)

    def wait(self) -> None:
        """Returns when it has stopped, or raises what stopped it."""
        self.stopped.wait()
        if self._failure:
            raise self._failure

    def _soon(self, function: Callable[[], object]) -> None:
        self._loop.call_soon_threadsafe(function)

    def _run(self) -> None:
        try:
            self._loop.run_until_complete(self._serve())
        except BaseException as error:
            self._failure = error
        self._instance.withdraw()
        self.stopped.set()
        if not self._ready.done():
            self._ready.set_result(False)

    async def _serve(self) -> None:
        config, instance, worker = self.config, self._instance, self._worker
        guard = Guard(lambda *request: app(*request), lambda: instance.token)
        bound = {Listener(guard): instance.local}
        if instance.remote:
            bound[Listener(guard, config.remote)] = instance.remote
        self._listeners = list(bound)

        loading, stopping = asyncio.create_task(worker.ready()), asyncio.create_task(self._stop.wait())
        await asyncio.wait([loading, stopping], return_when=asyncio.FIRST_COMPLETED)
        if stopping.done():
            return
        await loading
        worker.check(config.recognition)

        source = self._source or Microphone(lambda: self.stop(UserError("the sound system has stopped answering")))
        self._dictations = dictations = Dictations(worker, source, self._settings)
        self._settings.check, self._settings.report = worker.check, self.report
        sockets = Sockets(dictations)
        app: ASGIApp = build_app(dictations, sockets, lambda: self.diagnose(), self._replace_token)
        async with AsyncExitStack() as stack:
            if config.wyoming.enabled:
                await self._start_wyoming(stack, config)
            serving = [asyncio.create_task(listener.serve([port])) for listener, port in bound.items()]
            for listener in bound:
                await listener.up.wait()
            instance.announce()
            log.info("ready at %s with %s (%s)", instance.url, worker.model.name, worker.model.engine)
            if instance.remote:
                log.info("listening to other machines on %s port %d, with TLS", *instance.remote.getsockname()[:2])
            self._ready.set_result(True)
            if isinstance(source, Microphone):
                source.prepare()

            await stopping
            instance.withdraw()
            await asyncio.gather(dictations.close(FINISH_S), sockets.close(sockets.senders, FINISH_S))
            await sockets.close(sockets.subscribers, 1)
            for listener in bound:
                listener.down.set()
            await asyncio.gather(*serving)
            with suppress(TimeoutError):
                await asyncio.wait_for(stack.aclose(), 1)

    async def _start_wyoming(self, stack: AsyncExitStack, config: Config) -> None:
        from parakeet_live.daemon.server import wyoming

        if not isinstance(self._worker, Worker):
            raise UserError("wyoming needs a daemon with a model of its own; turn it off, or remove connect")
        host, port = config.wyoming.host, config.wyoming.port
        try:
            await stack.enter_async_context(wyoming.serve(self._worker, lambda: self.config.recognition, host, port))
        except OSError as error:
            raise UserError(f"cannot listen for Wyoming on {host} port {port}: {error.strerror}") from None

    def _replace_token(self) -> str:
        self._instance.token = access.replace_token()
        for listener in self._listeners:
            self._soon(listener.disconnect_all)
        self._instance.announce()
        return self._instance.token
