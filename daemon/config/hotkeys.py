"""The [hotkey] section, which is also the table of hotkeys."""

import sys
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from parakeet_live.daemon.config.chords import Chord
from parakeet_live.models.errors import UserError

AUTO = "auto"  # this system's default


def _hotkey(purpose: str, linux: str, mac: str) -> Any:
    return field(default=AUTO, metadata={"purpose": purpose, "linux": linux, "mac": mac})


@dataclass(frozen=True)
class HotkeyConfig:
    """A further hotkey is a row here, and a function of the same name given to `Bindings`.

    On a Mac, VoiceOver has every Control+Option chord, and the system has Control+Command with D, F, Q and Space.
    Linux desktops have Ctrl+Alt with D, L and T.
    """

    key: str | None = _hotkey("Hold to dictate, or tap to start and stop", "ctrl+alt+space", "right option")
    cancel: str | None = _hotkey("Cancel the dictation", "escape", "escape")
    undo: str | None = _hotkey("Take back the last phrase", "ctrl+alt+z", "ctrl+cmd+z")
    again: str | None = _hotkey("Type the last dictation again", "ctrl+alt+a", "ctrl+cmd+a")
    learn: str | None = _hotkey("Learn the selected text", "ctrl+alt+w", "ctrl+cmd+l")
    feedback: Literal["sound", "notification", "none"] = "sound"  # of start and stop; failures are always shown

    def __post_init__(self) -> None:
        owners: dict[Chord, str] = {}
        # The user's own choices come first, so that a default gives way to them.
        for name in sorted(PURPOSES, key=lambda name: getattr(self, name) == AUTO):
            chosen = getattr(self, name)
            text = default_key(name) if chosen == AUTO else chosen
            if text:
                chord = Chord.parse(text, lone=name == "key")
                if chord.is_text:
                    raise UserError(f"a hotkey needs ctrl, alt or super, or {chord} could no longer be typed")
                if owners.setdefault(chord, name) != name:
                    if chosen != AUTO or name in ("key", "cancel"):
                        raise UserError(f"hotkey.{owners[chord]} and hotkey.{name} must differ")
                    text = None
            object.__setattr__(self, name, text)


_ROWS = {row.name: row.metadata for row in fields(HotkeyConfig) if row.metadata}
PURPOSES: dict[str, str] = {name: row["purpose"] for name, row in _ROWS.items()}


def default_key(name: str) -> str:
    return str(_ROWS[name]["mac" if sys.platform == "darwin" else "linux"])
