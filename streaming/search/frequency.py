"""How common a phrase is, on the Zipf scale, and which language it is likely to be in."""

from collections.abc import Sequence
from functools import cache, lru_cache

from parakeet_live.models.word_lists import CERTAIN, WordList
from parakeet_live.streaming.policy import POLICY


def frequency(words: Sequence[str], language: str) -> float:
    """Of a phrase, going by its words. One that is not in the language's list counts as the rarest that is."""
    each = [_zipf(word, language) for word in words]
    together = sum(each) - (CERTAIN - POLICY.collocation_zipf) * (len(each) - 1)
    return max(min(together, *each), _zipf("", language))


def is_everyday(phrase: str, language: str) -> bool:
    return frequency(phrase.split(), language) >= POLICY.everyday_zipf


def language_of(words: Sequence[str], languages: tuple[str, ...]) -> str:
    """The one whose commonest words fit best, or else the first."""
    if len(languages) == 1:
        return languages[0]
    votes: dict[str, float] = dict.fromkeys(languages, 0.0)
    for word in words:
        for language, zipf in _common_in(word, languages):
            votes[language] += zipf
    return max(languages, key=votes.__getitem__)


@lru_cache(POLICY.remembered_phrases)
def _zipf(word: str, language: str) -> float:
    known = _all_words(language)
    return known.zipf(word) or (POLICY.rarest_zipf if known else POLICY.unlisted_zipf)


@lru_cache(POLICY.remembered_phrases)
def _common_in(word: str, languages: tuple[str, ...]) -> list[tuple[str, float]]:
    return [(language, zipf) for language in languages if (zipf := _commonest_words(language).zipf(word))]


@lru_cache(4)
def _all_words(language: str) -> WordList:
    return WordList(language, POLICY.rarest_zipf)


@cache
def _commonest_words(language: str) -> WordList:
    return WordList(language, POLICY.telling_zipf, "small")
