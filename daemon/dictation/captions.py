"""Captions of the microphone, of what the machine plays, or of both sides of a call, on one clock."""

import asyncio
import time
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from parakeet_live.daemon.dictation.broadcast import Broadcast
from parakeet_live.daemon.dictation.dictation import Dictation, Tap
from parakeet_live.daemon.dictation.loudspeakers import Loudspeakers
from parakeet_live.daemon.protocol import Command, LevelMessage, Message, State, StateMessage
from parakeet_live.models.spec import RATE, Floats

NEAR, FAR = "Me", "Them"

Open = Callable[[Command, Tap], Dictation]


class Side:
    """One dictation's part in the captions, and its `Tap`. It moves messages to the captions' clock and numbers."""

    def __init__(self, captions: "Captions", speaker: str | None) -> None:
        self.state: StateMessage | None = None
        self.level: LevelMessage | None = None
        self._captions, self._speaker = captions, speaker
        self._numbers: dict[int, int] = {}
        self._heard_s = 0.0
        self._offsets: list[tuple[float, float]] = []  # from which second of its audio, and how far the clock is ahead

    def hear(self, samples: Floats) -> Floats:
        self._heard_s += len(samples) / RATE
        return self._filtered(samples)

    def flush(self) -> Floats:
        return np.empty(0, np.float32)

    def tell(self, message: Message) -> None:
        if message["type"] == "state":
            if message["state"] == "listening" and not (self.state and self.state["state"] == "listening"):
                self._offsets.append((self._heard_s, self._captions.now_s() - self._heard_s))
            first, self.state, self.level = not self.state, message, None
            if not first:  # that one comes while the side is being opened
                self._captions.report_state()
        elif message["type"] == "level":
            self.level = message
            self._captions.report_level()
        else:
            self._captions.publish(self._placed(message) if "utterance" in message else message)

    def _filtered(self, samples: Floats) -> Floats:
        return samples

    def _placed(self, message: Any) -> Message:
        if (number := message["utterance"]) not in self._numbers:
            self._numbers[number] = self._captions.next_number()
        placed = self._timed(message) | {"utterance": self._numbers[number]}
        placed |= {name: list(map(self._timed, message[name])) for name in ("tokens", "words") if name in message}
        placed |= {"owner": self._captions.owner} if "owner" in message else {}
        return cast(Message, placed | ({"speaker": self._speaker} if self._speaker else {}))

    def _timed(self, fields: dict[str, Any]) -> dict[str, Any]:
        start = fields.get("start", fields.get("time", 0.0))
        offset = next((offset for since, offset in reversed(self._offsets) if since <= start), 0.0)
        times = (name for name in ("time", "start", "end") if name in fields)
        return fields | {name: max(round(fields[name] + offset, 3), 0.0) for name in times}


class FarSide(Side):
    def __init__(self, captions: "Captions", loudspeakers: Loudspeakers) -> None:
        super().__init__(captions, FAR)
        self._loudspeakers = loudspeakers

    def _filtered(self, samples: Floats) -> Floats:
        self._loudspeakers.play(samples)
        return samples


class NearSide(Side):
    def __init__(self, captions: "Captions", loudspeakers: Loudspeakers) -> None:
        super().__init__(captions, NEAR)
        self._loudspeakers = loudspeakers

    def flush(self) -> Floats:
        return self._loudspeakers.flush()

    def _filtered(self, samples: Floats) -> Floats:
        return self._loudspeakers.hear(samples)


class Captions:
    """They lend the microphone to a dictation, and hear nothing of it. Otherwise the end of one side ends them."""

    def __init__(self, command: Command, broadcast: Broadcast, open_microphone: Open, open_monitor: Open) -> None:
        self.owner, self.source = command.get("owner"), command.get("source") or "microphone"
        self.active = True
        self.ended: asyncio.Future[None] = asyncio.Future()
        self.publish, self._broadcast = broadcast.publish, broadcast
        self._open_microphone, self._open_monitor = open_microphone, open_monitor
        self._command: Command = {**command, "owner": self.owner or "captions", "verbatim": True}  # nothing types it
        self._loudspeakers = Loudspeakers() if self.source == "call" else None
        self._sides: dict[Side, Dictation] = {}
        self._near: Dictation | None = None  # until it is asked to give up the microphone
        self._far: Dictation | None = None
        self._begun = self._lent = self._cancelled = False
        self._number = 0
        self._began_at: float | None = None

    def follow(self, dictating: bool) -> None:
        """Opens what should be open, and closes the microphone for a dictation."""
        if not self.active:
            return
        if not self._begun:
            self._begun, self._number = True, self._broadcast.next_utterance
        speakers, self._lent = self._loudspeakers, dictating and self.source != "system"
        if self.source != "microphone" and not self._far:
            self._far = self._open(self._open_monitor, FarSide(self, speakers) if speakers else Side(self, None))
        if self._lent and self._near:
            near, self._near = self._near, None
            near.stop(tail=False)
        elif self.source != "system" and not (self._lent or self._near):
            self._near = self._open(self._open_microphone, NearSide(self, speakers) if speakers else Side(self, None))
        self.report_state()

    def cancel(self) -> None:
        self._cancelled = True
        self.stop()

    def stop(self) -> None:
        if self.ended.done():
            return
        self.active = False
        for dictation in self._sides.values():
            dictation.cancel() if self._cancelled else dictation.stop()
        self.report_state() if self._begun else self.ended.set_result(None)

    def now_s(self) -> float:
        now = time.monotonic()
        self._began_at = self._began_at or now
        return now - self._began_at

    def next_number(self) -> int:
        self._number += 1
        return self._number - 1

    def report_level(self) -> None:
        levels = [side.level for side in self._sides if side.level]
        dbfs, lag_s = max(level["dbfs"] for level in levels), max(level["lag_s"] for level in levels)
        self.publish({"type": "level", "dbfs": dbfs, "lag_s": lag_s})

    def report_state(self) -> None:
        states = [side.state for side in self._sides if side.state]
        message: StateMessage = {
            "type": "state",
            "state": self._state(states),
            "owner": None,
            "device": " + ".join(filter(None, (state["device"] for state in reversed(states)))) or None,
            "model": self._broadcast.state["model"],
        }
        if message["state"] == "idle":
            self.ended.set_result(None)
        else:
            message.update({"owner": self.owner, "verbatim": True, "source": self.source})
            if style := next((state["style"] for state in states if "style" in state), None):
                message["style"] = style
            if self._lent and self.active:
                message["paused"] = True
        if self._cancelled:
            message["cancelled"] = True
        self.publish(message)

    def _state(self, states: list[StateMessage]) -> State:
        if not self.active:
            return "finishing" if self._sides else "idle"
        if any(state["state"] == "starting" for state in states):
            return "starting"
        return "listening"

    def _open(self, start: Open, side: Side) -> Dictation:
        self._sides[side] = dictation = start(self._command, side)
        dictation.task.add_done_callback(lambda _: self._forget(side))
        return dictation

    def _forget(self, side: Side) -> None:
        if self._sides.pop(side) in (self._near, self._far):
            self.stop()
        else:
            self.report_state()
