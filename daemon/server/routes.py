"""The daemon's routes."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any, get_args

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route, WebSocketRoute

from parakeet_live.daemon.dictation.controller import Dictations
from parakeet_live.daemon.protocol import Latest, Status, Verb
from parakeet_live.daemon.server import apis
from parakeet_live.daemon.server.responses import error_response
from parakeet_live.daemon.server.sockets import Sockets
from parakeet_live.daemon.validation import checked
from parakeet_live.models.errors import UserError
from parakeet_live.streaming.text import Style

WAIT_S = 15.0


def build_app(
    dictations: Dictations, sockets: Sockets, diagnose: Callable[[], Any], replace_token: Callable[[], str]
) -> Starlette:
    worker = dictations.backend.local

    def status() -> Status:
        dictations.settings.current()
        state, model = dictations.broadcast.state, dictations.backend.model
        return {
            "state": state["state"],
            "owner": state["owner"],
            "device": state["device"],
            "model": model.name,
            "engine": model.engine,
            "languages": list(model.languages),
            "cased": model.cased,
            "pid": os.getpid(),
            "subscribers": len(sockets.subscribers),
            "streams": worker.count("stream") if worker else 0,
            "uploads": worker.count("upload") if worker else 0,
            "config_error": dictations.settings.error,
            "asleep": state.get("asleep", False),
            "captions": dictations.caption_broadcast.state.get("source"),
        }

    def command(verb: Verb) -> Callable[[Request], Awaitable[Response]]:
        async def carry_out(request: Request) -> Response:
            try:
                style = checked(request.query_params.get("style"), Style | None, "style")
            except UserError as error:
                return error_response(400, str(error), "bad_request")
            dictation = dictations.handle({"type": verb, "style": style})
            if dictation and request.query_params.get("wait") == "true":
                with suppress(TimeoutError):
                    async with asyncio.timeout(WAIT_S):
                        await (dictation.settled.wait() if dictation.active else asyncio.wait([dictation.task]))
                if dictation.failure:
                    return error_response(503, dictation.failure, "dictation_failed")
            return JSONResponse(status())

        return carry_out

    async def get_status(_: Request) -> Response:
        return JSONResponse(status())

    async def get_last(_: Request) -> Response:
        history = dictations.history
        return JSONResponse(Latest(text=history.last, unaltered=history.last_unaltered, dictated=history.begun))

    async def get_diagnostics(_: Request) -> Response:
        return JSONResponse(await asyncio.to_thread(diagnose))

    async def post_token(_: Request) -> Response:
        return JSONResponse({"token": replace_token()})

    routes: list[BaseRoute] = [
        WebSocketRoute("/v1/events", sockets.events),
        WebSocketRoute("/v1/captions", partial(sockets.events, captions=True)),
        WebSocketRoute("/v1/stream", sockets.stream),
        Route("/v1/status", get_status),
        Route("/v1/last", get_last),
        Route("/v1/diagnostics", get_diagnostics),
        Route("/v1/token", post_token, methods=["POST"]),
        *(Route(f"/v1/dictation/{verb}", command(verb), methods=["POST"]) for verb in get_args(Verb)),
    ]
    routes += apis.routes(worker, dictations.settings.current)
    return Starlette(routes=routes, exception_handlers={HTTPException: _refuse, UserError: _refuse})


async def _refuse(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return error_response(error.status_code, error.detail, "bad_request")
    return error_response(409, str(error), "refused")
