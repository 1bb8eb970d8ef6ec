"""How common each word of a language is, on the Zipf scale: 3 is once in a million words, and 4 is ten times that.

The lists are wordfreq's. Its own reader would hold 40 MB for English, where this one holds 1 MB.
"""

import gzip
from importlib.metadata import distribution
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np

CERTAIN = 9.0  # the frequency of a word that is every word
_NAMES = {"hr": "sh", "no": "nb"}


class WordList:
    """The words that are commoner than `rarest`. It is empty for a language that has no list."""

    def __init__(self, language: str, rarest: float, size: Literal["large", "small"] = "large") -> None:
        folder = Path(str(distribution("wordfreq").locate_file("wordfreq/data")))
        files = {path.name.partition(".")[0]: path for path in folder.iterdir()}
        name = _NAMES.get(language, language)
        path = files.get(f"{size}_{name}") or files.get(f"small_{name}")
        # After a header, a file has the words of each hundredth of a step down the scale.
        steps = msgspec.msgpack.decode(gzip.decompress(path.read_bytes()), type=list[msgspec.Raw])[1:] if path else []
        groups = [
            np.fromiter(map(hash, msgspec.msgpack.decode(step)), np.int64)
            for step in steps[: round(100 * (CERTAIN - rarest))]
        ]
        hashes = np.concatenate([np.empty(0, np.int64), *groups])
        order = hashes.argsort()
        self._hashes = hashes[order]
        self._steps = np.repeat(np.arange(len(groups), dtype=np.int16), list(map(len, groups)))[order]

    def __len__(self) -> int:
        return len(self._hashes)

    def zipf(self, word: str) -> float | None:
        key = hash(word.casefold().replace("’", "'"))
        at = self._hashes.searchsorted(key)
        return CERTAIN - int(self._steps[at]) / 100 if at < len(self) and self._hashes[at] == key else None
