"""Web pages and containers as clients: CORS, and the origins and hosts that the user lists."""

import base64
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from websockets.sync.client import connect

from parakeet_live.daemon.config.access import AccessConfig
from parakeet_live.daemon.config.schema import parse_config
from parakeet_live.models.errors import UserError
from tests.browser import chromium
from tests.daemon import tones
from tests.daemon_fixtures import Daemon

UPLOADS = "/v1/audio/transcriptions"
CONFIG = '[access]\norigins = ["App://Obsidian.md/", "https://notes.invalid:443"]\nhosts = ["Box.invalid:17860"]\n'
ASKING = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization,x-stainless-os"}
ALLOWED = "access-control-allow-origin"


@pytest.fixture(scope="module")
def listing():
    with Daemon(command=tones.COMMAND, config=CONFIG) as daemon:
        yield daemon


@pytest.fixture(scope="module")
def http(listing):
    with httpx2.Client(base_url=listing.http_url, trust_env=False, timeout=60) as client:
        yield client


@pytest.mark.parametrize("origin", ["http://localhost:3000", "app://obsidian.md", "https://notes.invalid"])
def test_a_page_that_is_let_in_passes_the_preflight_and_still_needs_the_token(listing, http, origin):
    preflight = http.options(UPLOADS, headers={"Origin": origin, **ASKING})
    assert (preflight.status_code, preflight.headers[ALLOWED]) == (200, origin)
    assert "x-stainless-os" in preflight.headers["access-control-allow-headers"]
    assert "access-control-allow-credentials" not in preflight.headers
    for token, status in (("wrong", 401), (listing.token, 200)):
        reply = http.get("/v1/models", headers={"Origin": origin, "Authorization": f"Bearer {token}"})
        assert (reply.status_code, reply.headers[ALLOWED]) == (status, origin)
    assert http.options("/v1/last", headers={"Origin": origin}).status_code == 401
    with connect(f"{listing.url}/v1/events?token={listing.token}", origin=origin, proxy=None) as events:
        assert events.recv(60)


@pytest.mark.parametrize(
    "headers",
    [
        *({"Origin": origin} for origin in ("null", "http://notes.invalid", "https://notes.invalid:8443")),
        *({"Origin": origin} for origin in ("https://a.notes.invalid", "app://obsidian.md.invalid")),
        {"Host": "box.invalid", "Origin": "https://box.invalid"},
        {"Host": "notes.invalid", "Origin": "https://notes.invalid"},
        {"Host": "a.box.invalid", "Origin": "http://localhost"},
    ],
)
def test_nothing_else_is_let_in_even_with_the_token(listing, http, headers):
    for method in ("OPTIONS", "GET"):
        reply = http.request(method, f"/v1/models?token={listing.token}", headers=headers | ASKING)
        assert reply.status_code == 403 and ALLOWED not in reply.headers


def test_a_listed_host_needs_the_token_on_any_port(listing, http):
    for token, status in (("", 401), (listing.token, 200)):
        assert http.get(f"/v1/models?token={token}", headers={"Host": "box.invalid:80"}).status_code == status


@pytest.mark.parametrize(
    "line", ['origins = ["*"]', 'origins = ["null"]', 'origins = ["https://a.invalid/x"]', 'hosts = ["http://box"]']
)
def test_a_pattern_or_a_wrong_form_is_refused(line):
    with pytest.raises(UserError, match=r"each entry of access\."):
        parse_config(f"[access]\n{line}", Path("config.toml"))


@given(st.sampled_from(["", "http://"]), st.text("aB1.:/[]*@ \n"))
def test_an_entry_is_refused_or_stays_as_it_was_first_read(scheme, text):
    try:
        access = AccessConfig(origins=(scheme + text,))
    except UserError:
        return
    assert AccessConfig(access.origins) == access and not set("*@ \n") & set(access.origins[0])


def test_chromium_uploads_from_a_page_on_another_port(listing, tmp_path):
    clip = Path(tones.save(tmp_path / "clip.wav", tones.tones(400, 500, each_s=0.1)))
    script = """async ([url, key, audio]) => {
        const body = new FormData();
        body.append("file", new Blob([Uint8Array.from(atob(audio), each => each.charCodeAt(0))]), "clip.wav");
        const reply = await fetch(url, {method: "POST", body, headers: {Authorization: `Bearer ${key}`}});
        const {text, error} = await reply.json();
        return text ?? error.code;
    }"""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        try:
            with chromium() as browser:
                (page := browser.new_page()).goto(f"http://127.0.0.1:{site.server_port}/")
                url, audio = listing.http_url + UPLOADS, base64.b64encode(clip.read_bytes()).decode()
                replies = [page.evaluate(script, [url, key, audio]) for key in (listing.token, "wrong")]
        finally:
            site.shutdown()
    assert replies == ["400 500", "invalid_api_key"]
