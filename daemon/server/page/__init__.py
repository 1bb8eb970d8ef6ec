"""GET /captions: the caption page. Its files are served as one, so that only one address needs the token."""

import base64
import hashlib
from functools import cache
from importlib.resources import files

from starlette.responses import HTMLResponse
from starlette.routing import Route

PAGE = "/captions"
_SCRIPTS = ("transcript.js", "scrolling.js", "notices.js", "connection.js", "page.js")


def page_route() -> Route:
    return Route(PAGE, page(200), methods=["GET"])


@cache
def page(status: int) -> HTMLResponse:
    """It holds no secret, so it is also the body of a 401, and then explains what is wrong with its address."""
    style, script = _read("page.css"), "".join(map(_read, _SCRIPTS))
    html = _read("page.html").replace("<style>", f"<style>{style}").replace("<script>", f"<script>{script}")
    policy = f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; img-src data:"
    headers = {
        "Content-Security-Policy": f"{policy}; connect-src 'self'; frame-ancestors 'none'",
        "Referrer-Policy": "no-referrer",  # the address holds the token
        "Cache-Control": "no-store",
    }
    return HTMLResponse(html, status, headers)


def _read(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")


def _digest(inline: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()}'"
