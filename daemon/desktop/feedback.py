"""Sounds and notifications. They are played on a thread of their own, and never carry dictated text."""

import html
import io
import logging
import math
import queue
import shutil
import struct
import subprocess
import sys
import tempfile
import threading
import wave
from collections.abc import Callable
from typing import Literal

from parakeet_live.daemon.protocol import Message, ProblemMessage
from parakeet_live.daemon.system.programs import TIMEOUT_S, run
from parakeet_live.models.errors import UserError

log = logging.getLogger(__name__)

Cue = Literal["start", "stop", "failure"]
TITLE = "Parakeet Live"
_WORDS = {"start": "Listening", "stop": "Stopped"}
_MAC_SOUNDS = {"start": "Tink", "stop": "Pop", "failure": "Basso"}
_NOTES_HZ = {"start": (660, 880), "stop": (880, 660), "failure": (233, 220, 233)}
_PLAYERS = ("paplay", "pw-play", "aplay")
# Only warnings, but a hidden notification would leave a person talking.
_DEAF = ("no_text", "no_speech", "link_lost", "backlog_limit", "microphone_silent", "microphone_lost")
# A notification would be read too late to act on. The indicator shows these as they happen.
_FLEETING = ("faint_speech", "no_words", "audio_dropped", "behind")
_STANDING = ("history_failed",)  # every dictation meets the same cause


class Feedback:
    def __init__(self) -> None:
        self._tasks: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        threading.Thread(target=self._work, name="feedback", daemon=True).start()

    def mark(self, cue: Literal["start", "stop"], style: str) -> None:
        if style == "sound" and player():
            self._tasks.put(lambda: play(cue))
        elif style != "none":
            self._tasks.put(lambda: notify(_WORDS[cue]))

    def problem(self, message: str, audible: bool) -> None:
        self._tasks.put(lambda: notify(message))
        if audible and player():
            self._tasks.put(lambda: play("failure"))

    def _work(self) -> None:
        logged: set[str] = set()
        while True:
            try:
                self._tasks.get()()
            except (UserError, OSError, subprocess.SubprocessError) as error:
                if str(error) not in logged:
                    logged.add(str(error))
                    log.warning("no sound or notification: %s", error)


class Alerts:
    """Picks the problems that are worth interrupting a person for, and tells each once in a dictation."""

    def __init__(self, feedback: Feedback) -> None:
        self._feedback = feedback
        self._told: dict[str, str] = {}  # messages, with their codes
        self._idle, self._owned = True, False

    def follow(self, message: Message) -> None:
        if message["type"] == "state":
            if self._idle and message["state"] != "idle":
                self._forget()
            self._idle, self._owned = message["state"] == "idle", message["owner"] is not None
        elif message["type"] == "erase":  # each one that fails is news
            self._forget()
        elif message["type"] == "warning" or message["type"] == "error":
            self._tell(message)

    def _tell(self, problem: ProblemMessage) -> None:
        code, text, failed = problem["code"], problem["message"], problem["type"] == "error"
        shown_by_owner = self._owned and code in _DEAF
        if not (code in _FLEETING or shown_by_owner or text in self._told):
            self._told[text] = code
            self._feedback.problem(text, audible=failed or code in _DEAF)

    def _forget(self) -> None:
        self._told = {text: code for text, code in self._told.items() if code in _STANDING}


def player() -> str | None:
    return next(filter(shutil.which, ("afplay",) if sys.platform == "darwin" else _PLAYERS), None)


def play(cue: Cue) -> None:
    if sys.platform == "darwin":
        run("afplay", f"/System/Library/Sounds/{_MAC_SOUNDS[cue]}.aiff")
    elif program := player():
        with tempfile.TemporaryFile(buffering=0) as file:  # the players seek, so a pipe will not do
            file.write(_chime(_NOTES_HZ[cue]))
            file.seek(0)
            subprocess.run([program, "/dev/stdin"], stdin=file, capture_output=True, timeout=TIMEOUT_S, check=True)


def notify(message: str) -> None:
    if sys.platform == "darwin":
        from parakeet_live.daemon.desktop.macos import notifications

        if notifications.post(TITLE, message):
            return
        script = ("on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run")
        run("osascript", *(word for line in script for word in ("-e", line)), TITLE, message)
    else:
        body = html.escape(message, quote=False).replace("\\", "\\\\")  # it is read as markup, with C escapes
        run("notify-send", "--app-name", TITLE, "--", TITLE, body)


def _chime(notes_hz: tuple[int, ...], rate: int = 22_050, note_s: float = 0.06) -> bytes:
    count = int(rate * note_s)
    envelope = [5000 * math.sin(math.pi * index / count) for index in range(count)]
    samples = [int(peak * math.sin(math.tau * hz * at / rate)) for hz in notes_hz for at, peak in enumerate(envelope)]
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, rate, len(samples), "NONE", ""))
        file.writeframes(struct.pack(f"<{len(samples)}h", *samples))
    return buffer.getvalue()
