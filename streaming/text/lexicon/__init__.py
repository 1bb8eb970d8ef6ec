"""The words that the stages look for. To add a language, write a `Lexicon` and list it here."""

from parakeet_live.streaming.text.lexicon.english import ENGLISH
from parakeet_live.streaming.text.lexicon.others import OTHERS
from parakeet_live.streaming.text.lexicon.schema import Lexicon

_LEXICONS = {"en": ENGLISH, **OTHERS}
_EMPTY = Lexicon()


def base_language(code: str | None) -> str | None:
    return code.replace("_", "-").partition("-")[0].lower() if code else None


def lexicon_for(language: str | None) -> Lexicon:
    """With no language set, the commands are English."""
    return _LEXICONS.get(base_language(language) or "en", _EMPTY)
