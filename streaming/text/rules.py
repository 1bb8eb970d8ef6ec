"""The user's choices about written text."""

from dataclasses import dataclass
from typing import Literal, get_args

from parakeet_live.models.errors import UserError
from parakeet_live.streaming.text.units import phrase_keys

Style = Literal["spoken", "written", "dictation"]
STYLES: tuple[Style, ...] = get_args(Style)

JOIN = "{join}"  # at either end of a replacement, it leaves out the space on that side
MAX_REPLACEMENTS = 10_000
MAX_SPOKEN_CHARACTERS = 200
MAX_WRITTEN_CHARACTERS = 10_000


@dataclass(frozen=True)
class TextRules:
    """The `written` style heeds only `written_forms`."""

    written_forms: bool = True
    spoken_punctuation: bool = True  # marks, symbols, spelling and the case commands
    remove_fillers: bool = True
    corrections: bool = True  # stutters, false starts and "no wait"
    commands: bool = True  # "scratch that" and "press enter"
    literal: bool = False  # for code and terminals: no capital or mark that was not spoken
    fragment: bool = False  # for the middle of a line: no opening capital and no closing full stop
    replacements: tuple[tuple[str, str], ...] = ()  # (spoken, written)

    def __post_init__(self) -> None:
        if len(self.replacements) > MAX_REPLACEMENTS:
            raise UserError(f"there may be at most {MAX_REPLACEMENTS} replacements")
        seen: dict[tuple[str, ...], tuple[str, str]] = {}
        for spoken, written in self.replacements:
            if len(spoken) > MAX_SPOKEN_CHARACTERS or len(written) > MAX_WRITTEN_CHARACTERS:
                raise UserError(
                    f"the replacement for {spoken[:40]!r} is too long: at most {MAX_SPOKEN_CHARACTERS} characters "
                    f"may become at most {MAX_WRITTEN_CHARACTERS}"
                )
            if not (keys := phrase_keys(spoken)):
                raise UserError(f"the replacement for {spoken!r} has no word to listen for")
            other_spoken, other_written = seen.setdefault(keys, (spoken, written))
            if other_written != written:
                raise UserError(f"the replacements for {other_spoken!r} and {spoken!r} sound the same; keep one")
