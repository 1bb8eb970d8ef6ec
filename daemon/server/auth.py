"""Checks the Host, the Origin and the token of every request, whatever its route."""

import hmac
from collections.abc import Callable
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from parakeet_live.daemon.server.responses import error_response
from parakeet_live.daemon.storage.access import is_loopback


class Guard:
    def __init__(self, app: ASGIApp, token: Callable[[], str]) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._refusal(HTTPConnection(scope)) or self._app)(scope, receive, send)

    def _refusal(self, request: HTTPConnection) -> Response | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        # A page can point its own name at 127.0.0.1. Under TLS the certificate rules that out.
        if request.scope["scheme"] in ("http", "ws") and not _names_loopback(f"//{host}"):
            return error_response(403, "the Host must be 127.0.0.1 or localhost", "forbidden_host")
        if origin is not None and origin != f"https://{host}" and not _names_loopback(origin):
            return error_response(403, "web pages from other sites may not use the daemon", "forbidden_origin")
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        offered = bearer.strip() if scheme.lower() == "bearer" else request.query_params.get("token", "")
        if not hmac.compare_digest(offered.encode(errors="replace"), self._token().encode()):
            return error_response(401, "the token is missing or wrong; see `parakeet-live token`", "invalid_api_key")
        return None


def _names_loopback(url: str) -> bool:
    try:
        return is_loopback(urlsplit(url).hostname)
    except ValueError:
        return False
