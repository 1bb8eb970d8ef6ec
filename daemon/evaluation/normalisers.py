"""Text to the words that are compared. Each normaliser also takes the clip's language, which may be empty."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

from parakeet_live.models.languages import base
from parakeet_live.streaming.words import UNSPACED

Normaliser = Callable[[str, str], list[str]]


def plain(text: str, language: str = "") -> list[str]:
    """What the cards of fine-tuned models use."""
    return re.sub("[^a-z0-9]", " ", text.lower()).split()


def unicode(text: str, language: str = "") -> list[str]:
    """Keeps every alphabet's letters, digits and marks, and equals `plain` on ASCII."""
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
    folded = folded.replace("i\u0307", "i").replace("\u02bc", "'")  # Turkish İ; the apostrophe that counts as a letter
    kinds = ((character, unicodedata.category(character)) for character in folded)
    kept = "".join(character if kind[0] in "LMN" else " " for character, kind in kinds if kind != "Cf")
    return UNSPACED.sub(r" \g<0> ", kept).split()


def whisper(text: str, language: str = "") -> list[str]:
    """Whisper's English rules, which unify numbers, spellings and contractions; for other languages its basic ones."""
    return _whisper(english=base(language) in ("", "en"))(text).split()


@cache
def _whisper(english: bool) -> Callable[[str], str]:
    from whisper_normalizer.basic import BasicTextNormalizer
    from whisper_normalizer.english import EnglishTextNormalizer

    normaliser: Callable[[str], str] = EnglishTextNormalizer() if english else BasicTextNormalizer()
    return normaliser


NORMALISERS: dict[str, Normaliser] = {"unicode": unicode, "plain": plain, "whisper": whisper}
