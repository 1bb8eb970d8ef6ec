"""Key combinations as people write them, such as `ctrl+alt+space` or `right option`."""

import re
import string
from dataclasses import dataclass

from parakeet_live.models.errors import UserError

_MODIFIERS = {
    **dict.fromkeys(("ctrl", "control"), "ctrl"),
    **dict.fromkeys(("alt", "option", "opt"), "alt"),
    **dict.fromkeys(("super", "cmd", "command", "win"), "super"),
    "shift": "shift",
}
_LONE_KEYS = {
    **{f"{side} {name}": f"{side} {modifier}" for side in ("left", "right") for name, modifier in _MODIFIERS.items()},
    **{"altgr": "right alt", "alt gr": "right alt", "fn": "fn", "globe": "fn"},
}
_MARKS = ("space", "comma", "period", "slash", "backslash", "semicolon")
# The values are X keysym names, which xdotool and wtype take too.
KEYSYMS = {
    **{character: character for character in string.ascii_lowercase + string.digits},
    **{f"f{number}": f"F{number}" for number in range(1, 21)},
    **{name: name.title() for name in ("escape", "return", "tab", "insert", "pause", "menu", "home", "end")},
    **{name: name for name in ("grave", *_MARKS)},
}


@dataclass(frozen=True)
class Chord:
    modifiers: frozenset[str]
    key: str

    @classmethod
    def parse(cls, text: str, lone: bool = False) -> "Chord":
        """With `lone`, it may be a modifier by itself."""
        name = re.sub(r"[\s_-]+", " ", text.lower()).strip()
        if name in _LONE_KEYS:
            if not lone:
                raise UserError(f"{name!r} is a modifier, and only hotkey.key may be one by itself")
            return cls(frozenset(), _LONE_KEYS[name])
        if lone and name in _MODIFIERS:
            raise UserError(f'a modifier by itself needs its side, as in "right {name}"')
        *modifiers, key = (part.strip() for part in text.lower().split("+"))
        key = "escape" if key == "esc" else key
        for modifier in modifiers:
            if modifier not in _MODIFIERS:
                raise UserError(f"{modifier[:40]!r} is not a modifier; use ctrl, alt (option), shift or super (cmd)")
        if key not in KEYSYMS:
            named = ", ".join(name for name in KEYSYMS if name.isalpha() and len(name) > 1)
            raise UserError(f"{text[:40]!r} must end with a key: a letter, a digit, f1 to f20, {named}")
        return cls(frozenset(_MODIFIERS[modifier] for modifier in modifiers), key)

    @property
    def is_lone(self) -> bool:
        return self.key not in KEYSYMS

    @property
    def held_modifiers(self) -> frozenset[str]:
        """Those that other keys arrive with while this is held."""
        return frozenset(self.key.split()[1:]) if self.is_lone else self.modifiers

    @property
    def is_text(self) -> bool:
        """Whether typing a dictation could press it."""
        return self.modifiers <= {"shift"} and (len(self.key) == 1 or self.key in ("return", "tab", *_MARKS))

    def __str__(self) -> str:
        return "+".join([*sorted(self.modifiers, key=["ctrl", "alt", "shift", "super"].index), self.key])
