"""A client's hints about its audio, laid over the configured options."""

import re
from dataclasses import replace
from functools import lru_cache

from parakeet_live.models.errors import UserError
from parakeet_live.models.languages import base, tag
from parakeet_live.streaming.options import MAX_VOCABULARY, Options
from parakeet_live.streaming.search.scripts import SCRIPTS
from parakeet_live.streaming.search.terms import terms

MAX_PROMPT_CHARACTERS = 16 << 10
LANGUAGE = re.compile(r"[A-Za-z]{2,20}([-_][A-Za-z0-9]{2,8}){0,2}")


def hinted(options: Options, languages: object, phrases: object) -> Options:
    """Both hints are lists as they came from the client, or None. Several languages mean that any may be spoken."""
    codes = [tag(language) for language in _strings(languages, "languages")]
    if not all(LANGUAGE.fullmatch(code) for code in codes):
        raise UserError("a language must be a code such as en or pt-BR")
    language = options.language if not codes else codes[0] if len(codes) == 1 and codes != ["auto"] else None
    vocabulary = dict.fromkeys([*options.vocabulary, *_strings(phrases, "keywords")])
    return replace(options, language=language, vocabulary=tuple(vocabulary))


def prompted(options: Options, prompt: object) -> Options:
    """Clients send their dictionary as a prompt. Its names and rare words join the vocabulary, while there is room."""
    if not isinstance(prompt, str | None) or len(prompt or "") > MAX_PROMPT_CHARACTERS:
        raise UserError(f"prompt must be a string of at most {MAX_PROMPT_CHARACTERS} characters")
    if not prompt:
        return options
    vocabulary = dict.fromkeys([*options.vocabulary, *_terms(prompt, options.language)])
    return replace(options, vocabulary=tuple(vocabulary)[:MAX_VOCABULARY])


@lru_cache(4)  # a session asks for its options often
def _terms(prompt: str, language: str | None) -> list[str]:
    return terms(prompt, [base(language)] if language else ["en", *SCRIPTS])


def _strings(value: object, name: str) -> list[str]:
    items = [] if value is None else value
    if isinstance(items, list) and all(isinstance(item, str) for item in items):
        stripped = [" ".join(item.split()) for item in items]
        if not any(re.search("[\ud800-\udfff]", item) for item in stripped):
            return [item for item in stripped if item]
    raise UserError(f"{name} must be a list of strings")
