"""The token, Origin and Host, the listener for other machines, and using another daemon's model."""

import http.client
import json
import re
import socket
import subprocess

import psutil
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from parakeet_live.daemon.client import Client, Disconnected
from parakeet_live.models.errors import UserError
from tests.daemon.tones import COMMAND, save, tones


def get(daemon, path, **headers):
    connection = http.client.HTTPConnection(daemon.url.removeprefix("ws://"))
    connection.request("GET", path, headers=headers)
    with connection.getresponse() as response:
        return response.status, json.load(response)


@pytest.mark.parametrize("path", ["/v1/status", "/v1/last", "/v1/models", "/nowhere"])
@pytest.mark.parametrize("offer", [None, "Bearer ", "Bearer wrong", "Bearer é", "Basic {}", "Bearer {}0"])
def test_no_route_answers_without_the_token(toned, path, offer):
    status, body = get(toned, path, **({"Authorization": offer.format(toned.token)} if offer else {}))
    assert (status, body["error"]["code"]) == (401, "invalid_api_key")


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        ({}, 200),
        ({"Host": "localhost:9"}, 200),
        ({"Host": "[::1]:9", "Origin": "http://localhost:3000"}, 200),
        *[({"Host": host}, 403) for host in ("site.invalid", "localhost.site.invalid", "127.0.0.1.invalid", "[", "")],
        *[({"Origin": origin}, 403) for origin in ("https://site.invalid", "http://localhost.invalid", "null", "")],
    ],
)
def test_only_this_machines_names_pass_as_host_and_origin(toned, headers, expected):
    assert get(toned, f"/v1/status?token={toned.token}", **headers)[0] == expected


@pytest.mark.parametrize("path", ["/v1/events", "/v1/stream", "/v1/realtime"])
def test_websockets_are_guarded_alike(toned, path):
    for token, origin, status in (("wrong", None, 401), (toned.token, "https://site.invalid", 403)):
        with (
            pytest.raises(InvalidStatus, match=str(status)),
            connect(f"{toned.url}{path}?token={token}", origin=origin, proxy=None),
        ):
            pass


def test_it_listens_on_loopback_alone_and_its_secrets_are_the_owners(toned):
    sockets = psutil.Process(toned.pid).net_connections()
    assert [found.laddr.ip for found in sockets if found.status == "LISTEN"] == ["127.0.0.1"]
    assert {(toned.home / name).stat().st_mode & 0o777 for name in ("daemon.json", "token")} == {0o600}
    assert toned.token not in toned.log


def test_replacing_the_token_shuts_out_whoever_had_the_old_one(start_toned):
    daemon = start_toned()
    events = daemon.subscribe()
    assert daemon.run("token").stdout == daemon.token + "\n"
    fresh = daemon.run("token", "--replace").stdout.strip()
    with pytest.raises(Disconnected):
        events.rest()
    with pytest.raises(UserError, match="token"):
        daemon.client.status()
    assert Client(daemon.url, fresh).status()["state"] == "idle"
    assert json.loads((daemon.home / "daemon.json").read_text())["token"] == fresh
    daemon.stop()
    assert daemon.run("token", "--replace").stdout.strip() == daemon.start().token != fresh


@pytest.mark.parametrize(
    ("url", "named"),
    [
        ("ws://desk.invalid:1?token=x", "unencrypted"),
        ("wss://desk.invalid:1", "PARAKEET_LIVE_TOKEN"),
        *[(url, "must look like") for url in ("desk.invalid:1", "wss://", "wss://[", "wss://desk.invalid:port")],
    ],
)
def test_a_bad_url_is_refused_before_anything_is_sent(url, named, monkeypatch):
    monkeypatch.delenv("PARAKEET_LIVE_TOKEN", raising=False)
    monkeypatch.setattr(socket, "getaddrinfo", None)
    with pytest.raises(UserError, match=named):
        Client.find(url)


def test_a_machine_with_no_model_captions_and_dictates_through_tls(start_toned, tmp_path):
    words = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=desk -addext"
    subprocess.run([*words.split(), "subjectAltName=IP:127.0.0.1"], cwd=tmp_path, check=True, capture_output=True)
    config = '[remote]\nhost = "127.0.0.1"\nport = 0\ncertificate = "cert.pem"\nkey = "key.pem"'
    strong = start_toned(home=tmp_path, config=config)
    url = "wss://127.0.0.1:" + re.search(r"port (\d+), with TLS", strong.log)[1]
    assert "certificate verify failed" in strong.run("status", "--connect", f"{url}?token={strong.token}").stderr

    clip = save(tmp_path / "clip.wav", tones(400, 500, each_s=0.1))
    trust = {"SSL_CERT_FILE": str(tmp_path / "cert.pem"), "PARAKEET_LIVE_TOKEN": strong.token}
    small = start_toned("--connect", url, "--input", clip, environment=trust)
    assert small.run("--connect", url, "--input", clip).stdout == "400 500\n"
    events = small.subscribe()
    small.client.command("start")
    events.until(state="idle")
    assert events.text == small.client.last() == "400 500"
    assert (small.client.status()["model"], small.client.status()["engine"]) == ("tones", "remote")

    strong.stop()
    events.send({"type": "start"})
    assert "does not answer" in events.until(type="error")["message"]
    events.until(state="idle")

    (tmp_path / "key.pem").write_text("not a key")
    refusal = subprocess.run([*COMMAND, "serve", "--port", "0"], env=strong.environment, capture_output=True, text=True)
    assert refusal.returncode == 1 and "cannot use remote.certificate" in refusal.stderr
