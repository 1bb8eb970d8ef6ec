"""GET /captions: the caption page."""

import base64
import hashlib
import re
from importlib.resources import files

from starlette.responses import HTMLResponse
from starlette.routing import Route


def page_route() -> Route:
    html = files("parakeet_live.daemon.server").joinpath("captions.html").read_text(encoding="utf-8")

    def digest(tag: str) -> str:
        (inline,) = re.findall(f"<{tag}>(.*)</{tag}>", html, re.DOTALL)
        return f"'sha256-{base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()}'"

    policy = f"default-src 'none'; script-src {digest('script')}; style-src {digest('style')}; img-src data:"
    headers = {
        "Content-Security-Policy": f"{policy}; connect-src 'self'; frame-ancestors 'none'",
        "Referrer-Policy": "no-referrer",  # the address holds the token
        "Cache-Control": "no-store",
    }
    return Route("/captions", HTMLResponse(html, headers=headers), methods=["GET"])
