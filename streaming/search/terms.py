"""The names and rare words of a text, such as a client's prompt: a list, prose or an earlier transcript."""

import unicodedata
from collections.abc import Sequence
from itertools import groupby

from parakeet_live.streaming.options import MAX_PHRASE_CHARACTERS
from parakeet_live.streaming.policy import POLICY
from parakeet_live.streaming.search.edits import TOKEN, opens_sentence
from parakeet_live.streaming.search.frequency import frequency, language_of
from parakeet_live.streaming.search.sounds import POSSESSIVE
from parakeet_live.streaming.words import UNSPACED


def terms(text: str, languages: Sequence[str]) -> list[str]:
    tokens = [POSSESSIVE.sub("", token) for token in TOKEN.findall(unicodedata.normalize("NFC", text))]
    language = language_of(tokens, tuple(languages))

    def zipf(index: int) -> float:
        return frequency(tokens[index].split("-"), language)

    def is_name(index: int) -> bool:
        token = tokens[index]
        if token[1:] != token[1:].lower():
            return zipf(index) < POLICY.name_zipf or not token.isupper()  # capitals may be stress
        if not token[0].isupper():
            return False
        listed = tokens[index + 1 : index + 2] in ([], [","], [";"], ["\n"])
        if opens_sentence(tokens, index):
            return zipf(index) < (POLICY.name_zipf if listed else POLICY.everyday_zipf)
        return zipf(index) < POLICY.grammar_zipf

    found: list[str] = []
    for named, group in groupby(range(len(tokens)), is_name):
        run = list(group)
        if named and 1 < len(run) <= POLICY.sound_words:
            found.append(" ".join(tokens[index] for index in run))
        bar = POLICY.name_zipf if named else POLICY.jargon_zipf
        found += [tokens[index] for index in run if zipf(index) < bar or (named and not tokens[index].istitle())]
    return [term for term in dict.fromkeys(found) if _can_be_entry(term)]


def _can_be_entry(term: str) -> bool:
    return 1 < len(term) <= MAX_PHRASE_CHARACTERS and any(map(str.isalpha, term)) and not UNSPACED.search(term)
