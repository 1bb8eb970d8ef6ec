"""What other tools already speak: OpenAI's transcription APIs, Wyoming, and a web page of captions."""

import time
from collections.abc import Callable

from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.websockets import WebSocket

from parakeet_live.daemon.config.schema import Config
from parakeet_live.daemon.inference.worker import Worker
from parakeet_live.daemon.server.openai import realtime
from parakeet_live.daemon.server.openai.uploads import Uploads
from parakeet_live.daemon.server.page import page_route
from parakeet_live.daemon.server.responses import error_response

UPLOADS, MODELS, REALTIME = "/v1/audio/transcriptions", "/v1/models", "/v1/realtime"
NO_MODEL = "this daemon uses another one's model (connect); send OpenAI's requests to that daemon"


def routes(worker: Worker | None, config: Callable[[], Config]) -> list[BaseRoute]:
    """`config` gives the settings as they are now. The application checks the token."""
    if worker is None:
        refusal = error_response(404, NO_MODEL, "no_model")
        return [page_route(), *(Route(path, refusal) for path in (UPLOADS, MODELS)), WebSocketRoute(REALTIME, refusal)]
    started = int(time.time())

    async def models(request: Request) -> JSONResponse:
        # Any name is served by the one loaded model, so a tool that checks its own default first goes on.
        model = {"id": worker.model.name, "object": "model", "created": started, "owned_by": "parakeet-live"}
        return JSONResponse(model if request.path_params else {"object": "list", "data": [model]})

    async def session(socket: WebSocket) -> None:
        await realtime.serve(socket, worker, config())

    return [
        Route(UPLOADS, Uploads(worker, config), methods=["POST"]),
        Route(MODELS, models),
        Route(MODELS + "/{name:path}", models),
        WebSocketRoute(REALTIME, session),
        page_route(),
    ]
