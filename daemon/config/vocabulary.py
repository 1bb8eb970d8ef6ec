"""The entries of a vocabulary file, as people write lists."""

import re
import unicodedata
from collections.abc import Iterator

from parakeet_live.daemon.printable import printable

BULLET = re.compile(r"[-*+•–]\s+")
NUMBER = re.compile(r"(\d{1,5})[.)]\s+(?=\S)")
# A note, a quoted entry, or a plain one. A comma between digits and a # that touches a word belong to the entry.
CELL = re.compile(
    r"""(?<!\S)\#(?!\S).*
    | ["“](?P<quoted>(?:[^"“”]|"")*)["”](?=\ *(?:[,;\t]|\ \#|$))
    | (?P<plain>[^\s,;](?:(?<=\d),(?=\d)|(?!\ \#(?!\S))[^,;\t])*)""",
    re.VERBOSE,
)


def entries(text: str) -> Iterator[str]:
    lines = [printable(line).strip() for line in unicodedata.normalize("NFC", text).splitlines()]
    numbers = [int(found[1]) for found in map(NUMBER.match, lines) if found]
    numbered = len(numbers) > 1 or numbers == [1]  # a lone "3. Liga" is a name
    for line in lines:
        if line.startswith("#"):
            continue
        marker = BULLET.match(line) or (NUMBER.match(line) if numbered else None)
        for cell in CELL.finditer(line, marker.end() if marker else 0):
            entry = (cell["quoted"] or "").replace('""', '"') or (cell["plain"] or "").strip('"“” ')
            if words := entry.split():
                yield " ".join(words)
