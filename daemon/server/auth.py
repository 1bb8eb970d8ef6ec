"""Checks the Host, the Origin and the token of every request, whatever its route."""

import hmac
from collections.abc import Callable
from urllib.parse import urlsplit

from starlette.middleware.cors import CORSMiddleware
from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from parakeet_live.daemon.config.access import AccessConfig
from parakeet_live.daemon.server.page import PAGE, page
from parakeet_live.daemon.server.responses import WARNINGS_HEADER, error_response
from parakeet_live.daemon.storage.access import is_loopback


class Guard:
    """Only a preflight is answered without the token, since browsers send none with it. It reaches no route."""

    def __init__(self, app: ASGIApp, token: Callable[[], str], access: Callable[[], AccessConfig]) -> None:
        self._app, self._token, self._access = app, token, access
        self._admitted = CORSMiddleware(
            self._with_token,
            allow_origin_regex=".*",  # any that `_refusal` has let through
            allow_methods=("GET", "POST"),
            allow_headers=("*",),
            allow_private_network=True,
            expose_headers=(WARNINGS_HEADER, "Retry-After"),
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._refusal(HTTPConnection(scope)) or self._admitted)(scope, receive, send)

    def _refusal(self, request: HTTPConnection) -> Response | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        # A page can point its own name at 127.0.0.1. Under TLS the certificate rules that out.
        plain, name = request.scope["scheme"] in ("http", "ws"), _hostname(f"//{host}")
        if plain and not is_loopback(name) and name not in self._access().hosts:
            return error_response(403, "the Host must be 127.0.0.1, localhost or in access.hosts", "forbidden_host")
        if origin is None or is_loopback(_hostname(origin)) or (not plain and origin == f"https://{host}"):
            return None
        if origin.lower() in self._access().origins:
            return None
        message = "web pages from other sites may not use the daemon, unless they are in access.origins"
        return error_response(403, message, "forbidden_origin")

    async def _with_token(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, app = HTTPConnection(scope), self._app
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        offered = bearer.strip() if scheme.lower() == "bearer" else request.query_params.get("token", "")
        if not hmac.compare_digest(offered.encode(errors="replace"), self._token().encode()):
            app = error_response(401, "the token is missing or wrong; see `parakeet-live token`", "invalid_api_key")
            if (scope["type"], scope["path"]) == ("http", PAGE):
                app = page(401)
        await app(scope, receive, send)


def _hostname(url: str) -> str | None:
    try:
        return urlsplit(url).hostname
    except ValueError:
        return None
