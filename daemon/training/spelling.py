"""Text to a model's own tokens."""

import math
import unicodedata
from functools import cache
from itertools import pairwise

from parakeet_live.models.spec import Spec
from parakeet_live.streaming.words import token_texts

PLAINER = str.maketrans({"’": "'", "‘": "'", "ʼ": "'", "“": '"', "”": '"', "‐": "-"})


class UnwritableError(Exception):
    """Its argument is the letter or digit that the model has no token for."""


class Speller:
    """Not every layout has its tokenizer, but SentencePiece lists pieces best first, and that order is enough."""

    def __init__(self, spec: Spec) -> None:
        self._ids = {text: token for token, text in reversed(list(enumerate(token_texts(spec)))) if text}
        self._alphabet = set("".join(self._ids))
        self._cased = any(map(str.isupper, self._alphabet))
        self._longest = max(map(len, self._ids))
        # Each piece of a BPE vocabulary joins two others. Many of a unigram vocabulary's do not.
        joined = [
            any({text[:at], text[at:]} <= self._ids.keys() for at in range(len(text))) for text in self._ids if text[1:]
        ]
        self._word = cache(self._merged if sum(joined) > 0.95 * len(joined) else self._likeliest)

    def tokens(self, text: str) -> list[int]:
        """Capitals and marks that the model cannot write are dropped. A letter or digit raises UnwritableError."""
        text = unicodedata.normalize("NFKC", text).translate(PLAINER)
        words = "".join(map(self._writable, text if self._cased else text.lower())).split()
        return [token for word in words for token in self._word(f" {word}")]

    def _writable(self, character: str) -> str:
        kind = unicodedata.category(character)
        if character in self._alphabet:
            return character
        if character.lower() in self._alphabet:
            return character.lower()
        if kind[0] in "LMN":
            raise UnwritableError(character)
        return "" if kind == "Cf" or character == "'" else " "

    def _merged(self, word: str) -> list[int]:
        parts = list(word)
        while pairs := [(self._ids[a + b], at) for at, (a, b) in enumerate(pairwise(parts)) if a + b in self._ids]:
            at = min(pairs)[1]
            parts[at : at + 2] = [parts[at] + parts[at + 1]]
        return [self._ids[part] for part in parts] if set(parts) <= self._ids.keys() else self._likeliest(word)

    def _likeliest(self, word: str) -> list[int]:
        """By Zipf's law, a piece's probability is about the inverse of its rank."""
        best: dict[int, tuple[float, list[int]]] = {0: (0, [])}
        for end in range(1, len(word) + 1):
            ways = [
                (best[start][0] + math.log(10 * (token + 1)), [*best[start][1], token])
                for start in range(max(end - self._longest, 0), end)
                if start in best and (token := self._ids.get(word[start:end])) is not None
            ]
            if ways:
                best[end] = min(ways)
        if len(word) not in best:
            raise UnwritableError(word[max(*best, 1)])
        return best[len(word)][1]
