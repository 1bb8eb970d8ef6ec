"""What there is to show of the microphone, worked out from its events. It does no I/O."""

import re
import sys
from dataclasses import dataclass
from typing import Literal

from parakeet_live.daemon.printable import one_line
from parakeet_live.daemon.protocol import Message, StateMessage

Mode = Literal["idle", "starting", "listening", "asleep", "finishing", "held", "captions"]

TITLES: dict[Mode, str] = {
    "idle": "Microphone off",
    "starting": "Starting",
    "listening": "Listening",
    "asleep": "Asleep",
    "finishing": "Finishing",
    "held": "Not typed yet",
    "captions": "Captions",
}
WORDS_STAY_S = 4.0
NOTE_STAYS_S = 3.0
LATE_S = 2.0
QUIET_DBFS, LOUD_DBFS = -60.0, -15.0
SHOWN_CHARACTERS = 120  # more than fit
_UTTERANCES = 16  # so that there is text left to show after an erase
_CONCEALED = "words are hidden, in case they are a password"
_PASSING = {
    "distant_voice": "leaving out a distant voice",
    "faint_speech": "that was too faint to write",
    "no_words": "some words were missed",
    "audio_dropped": "some sound was lost",
}
_LASTING = {
    "microphone_lost": "the microphone was lost",
    "microphone_silent": "the microphone gives no sound",
    "link_lost": "waiting for the other machine",
    "typing_failed": "typing has stopped",
}


@dataclass(frozen=True)
class View:
    mode: Mode = "idle"
    note: str = ""
    alert: bool = False  # the note needs the user's attention
    level: float = 0.0  # from 0 to 1
    committed: str = ""
    draft: str = ""

    @property
    def dictating(self) -> bool:
        return self.mode not in ("idle", "captions")

    @property
    def status(self) -> str:
        return TITLES[self.mode] + (f": {self.note}" if self.note else "")


class Follower:
    """Words and notes expire at the next event, which an open microphone sends every second. So there is no timer."""

    def __init__(self) -> None:
        self._mode: Mode = "idle"
        self._owned = False
        self._held: str | None = None
        self._level = self._lag_s = 0.0
        self._trouble: str | None = None  # a key of _LASTING
        self._note, self._note_until = "", 0.0
        self._texts: dict[int, str] = {}
        self._draft, self._words_until = "", 0.0
        self._utterance = self._concealed = -1

    def follow(self, message: Message, now: float) -> None:
        if now > self._words_until and not self._held:
            self._clear_words()
        if now > self._note_until:
            self._note = ""
        if message["type"] == "state":
            self._enter(message)
        elif message["type"] == "level":
            self._level = min(max((message["dbfs"] - QUIET_DBFS) / (LOUD_DBFS - QUIET_DBFS), 0), 1)
            self._lag_s = message["lag_s"]
            if message["dbfs"] > -100:
                self._resolve("microphone_silent")
        elif message["type"] == "partial":
            self._resolve("link_lost")
            self._utterance, self._words_until = message["utterance"], float("inf")
            if not (self._owned or self._utterance <= self._concealed):
                self._add("".join(token["text"] for token in message["tokens"]), message["draft"])
        elif message["type"] == "final":
            self._draft, self._words_until = "", now + WORDS_STAY_S
            if self._note == _CONCEALED:
                self._note = ""
        elif message["type"] == "erase":
            self._erase(message["utterance"], message["keep"])
        elif message["type"] == "typing":
            self._held = message["held"]
        elif message["type"] == "ignored":
            self._notice(message["reason"], now)
        elif message["type"] == "warning" or message["type"] == "error":
            self._notice(message["code"], now)

    def conceal(self) -> None:
        """The words so far are never shown again, nor the rest of their utterance."""
        self._concealed = self._utterance
        self._clear_words()
        self._note, self._note_until = _CONCEALED, float("inf")

    @property
    def view(self) -> View:
        committed = _one_line("".join(text[-SHOWN_CHARACTERS:] for text in self._texts.values()))
        committed = committed[-SHOWN_CHARACTERS:].lstrip()
        draft = _one_line(self._draft if committed else self._draft.lstrip())[-SHOWN_CHARACTERS:]
        if self._mode == "idle" and not self._held:
            return View()
        if self._trouble:
            return View(self._mode, _LASTING[self._trouble], True, self._level, committed, draft)
        if self._mode == "asleep":
            return View("asleep", "say “wake up”")
        if self._held:
            return View("held", self._held, True, self._level, committed, draft)
        note = self._note or (f"{self._lag_s:.0f} s behind" if self._lag_s >= LATE_S else "")
        return View(self._mode, note, False, self._level, committed, draft)

    def _enter(self, message: StateMessage) -> None:
        state = message["state"]
        if (self._mode == "idle" and state != "idle") or message.get("cancelled") or message.get("asleep"):
            self._clear_words()
            self._note = ""
        if state == "idle" or self._mode == "idle":
            self._trouble, self._concealed = None, -1
        if state == "listening":
            self._resolve("microphone_lost")
        else:
            self._level = self._lag_s = 0.0
        self._owned = message["owner"] is not None  # an owner shows the words itself
        self._mode = "captions" if message.get("verbatim") else "asleep" if message.get("asleep") else state

    def _notice(self, code: str, now: float) -> None:
        if code in ("password_field", "screen_locked"):
            self._concealed = sys.maxsize  # the last words may begin another utterance
            self._clear_words()
        elif code in _LASTING and self._mode != "idle":
            self._trouble = code
        elif code in _PASSING:
            self._note, self._note_until = _PASSING[code], now + NOTE_STAYS_S

    def _resolve(self, code: str) -> None:
        if self._trouble == code:
            self._trouble = None

    def _add(self, text: str, draft: str) -> None:
        self._texts[self._utterance] = self._texts.get(self._utterance, "") + text
        self._draft = draft
        if len(self._texts) > _UTTERANCES:
            del self._texts[next(iter(self._texts))]

    def _erase(self, utterance: int, keep: int) -> None:
        text = self._texts.get(utterance, "")
        self._texts = {number: earlier for number, earlier in self._texts.items() if number < utterance}
        if keep:  # which does not count the space before the utterance
            self._texts[utterance] = text[: keep + len(text) - len(text.lstrip(" "))]

    def _clear_words(self) -> None:
        self._texts, self._draft = {}, ""


def _one_line(text: str) -> str:
    return one_line(re.sub(r"\s*\n\s*", " ↵ ", text))
