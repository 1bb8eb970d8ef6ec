"""Keeps dictated text and file names from commanding a terminal."""

import re


def printable(text: str) -> str:
    """Without the control characters through which text could command a terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)


def one_line(text: str) -> str:
    """File names and manifests may hold control characters, which a terminal would obey."""
    return "".join(character if character.isprintable() else " " for character in text)
