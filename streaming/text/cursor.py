"""What the text around the cursor asks of a dictation's first and last characters."""

import re
from dataclasses import dataclass
from functools import cached_property

CONTEXT_CHARACTERS = 4000
_OPENS = r"""(?:^|[\s(\[{=])["'`]$|[“‘«„]$"""
_ENDS = r"""[.!?…]["'”’)\]*_]*\s*$"""


@dataclass(frozen=True)
class Cursor:
    """`before` and `after` may hold several lines."""

    before: str = ""
    after: str = ""

    @cached_property
    def _line(self) -> str:
        return self.before[-CONTEXT_CHARACTERS:].rpartition("\n")[2]

    @property
    def needs_space(self) -> bool:
        return not re.search(rf"(?:^|[\s(\[{{¿¡])$|{_OPENS}", self._line)

    @property
    def starts_sentence(self) -> bool:
        """A line with no word yet, such as `// ` or `- `, counts."""
        opens_quote = self._line.endswith(tuple('"“«„')) and not self.needs_space
        return opens_quote or not any(map(str.isalpha, self._line)) or bool(re.search(_ENDS, self._line))

    @property
    def sentence_goes_on(self) -> bool:
        following = self.after[:CONTEXT_CHARACTERS].lstrip(" \t")[:1]
        return following.islower() or following in tuple(".,;:!?")

    @property
    def needs_space_after(self) -> bool:
        return self.after[:1].isalnum()

    def has_in_mid_sentence(self, word: str) -> bool:
        near = f"{self.before[-CONTEXT_CHARACTERS:]}\n{self.after[:CONTEXT_CHARACTERS]}"
        return bool(re.search(rf"[\w,] {re.escape(word)}(?!\w)", near))
