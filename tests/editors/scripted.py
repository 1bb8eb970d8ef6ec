"""A stand-in for the daemon's /v1/events that says exactly what a test tells it to."""

import json
import os
import queue
import secrets
import threading

from websockets.sync.server import serve


class ScriptedDaemon:
    def __init__(self, home):
        self.address = home / "daemon.json"
        self.token, self.commands, self.sockets, self.owner = secrets.token_urlsafe(), queue.Queue(), set(), None

    def __enter__(self):
        self.server = serve(self.subscribe, "127.0.0.1", 0, close_timeout=0.2)
        threading.Thread(target=self.server.serve_forever, daemon=True).start()
        url = f"ws://127.0.0.1:{self.server.socket.getsockname()[1]}"
        self.address.write_text(json.dumps({"url": url, "token": self.token, "pid": os.getpid()}))
        return self

    def __exit__(self, *_):
        self.address.unlink()
        self.server.shutdown()
        for socket in list(self.sockets):
            socket.close()

    def subscribe(self, socket):
        assert socket.request.path == f"/v1/events?token={self.token}"
        self.sockets.add(socket)
        try:
            socket.send(json.dumps({"type": "state", "state": "idle", "owner": None}))
            for message in socket:
                self.commands.put(json.loads(message))
        finally:
            self.sockets.discard(socket)

    def send(self, type, **fields):
        for socket in list(self.sockets):
            socket.send(json.dumps({"type": type, "owner": self.owner, **fields}, ensure_ascii=False))

    def begin(self, owner):
        self.owner, self.utterance = owner, 0
        self.send("state", state="starting")
        self.send("state", state="listening")

    def commit(self, *texts, draft=""):
        tokens = [{"text": text, "start": 0, "end": 1, "confidence": 1} for text in texts]
        self.send("partial", utterance=self.utterance, tokens=tokens, draft=draft)

    def say(self, *pieces):
        for piece in pieces:
            self.commit(piece)
        self.send("final", utterance=self.utterance, text="".join(pieces).strip(" "), words=[])
        self.utterance += 1

    def erase(self, utterance, keep, **fields):
        self.send("erase", utterance=utterance, keep=keep, **fields)

    def end(self):
        self.owner = None
        self.send("state", state="idle")
