import pytest
from starlette.applications import Starlette
from starlette.testclient import TestClient, WebSocketDenialResponse

from parakeet_live.daemon.config.schema import Config
from parakeet_live.daemon.server import apis


def test_a_daemon_with_no_model_of_its_own_has_the_page_and_says_where_the_api_is():
    http = TestClient(Starlette(routes=apis.routes(None, Config)))
    assert "<script>" in http.get("/captions").text
    for response in (http.get("/v1/models"), http.post("/v1/audio/transcriptions", files={"file": b"audio"})):
        assert response.status_code == 404 and "that daemon" in response.json()["error"]["message"]
    with pytest.raises(WebSocketDenialResponse) as refusal, http.websocket_connect("/v1/realtime"):
        pass
    assert refusal.value.json()["error"]["code"] == "no_model"
