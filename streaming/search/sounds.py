"""Finds the vocabulary's entries in words that the model spelt another way: "Shivon", or "cube control".

A few words are taken for an entry when they sound like it, or like something that it was once heard as. The more the
model doubts them, the rarer they are and the more they look like a name, the less close the sound need be.
"""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from anyascii import anyascii
from jellyfish import metaphone, nysiis
from rapidfuzz import process
from rapidfuzz.distance import Indel, Levenshtein

from parakeet_live.streaming.policy import POLICY
from parakeet_live.streaming.search.frequency import frequency, language_of
from parakeet_live.streaming.words import SENTENCE_ENDS, UNSPACED, Word

POSSESSIVE = re.compile(r"(?<=\w)['’]s$")


class Sound(NamedTuple):
    letters: str
    consonants: str  # as they are pronounced
    syllables: str  # with every vowel alike

    @classmethod
    def of(cls, text: str) -> "Sound":
        letters = re.sub(r"[^a-z0-9]", "", anyascii(text).lower())
        return cls(letters, re.sub(r"^[AEIOU]", "A", metaphone(letters)), nysiis(letters))

    def likeness(self, other: "Sound") -> float:
        """From 0 to 1. Different numbers are never alike."""
        if re.findall(r"\d", self.letters) != re.findall(r"\d", other.letters):
            return 0.0
        spelt = Indel.normalized_similarity(self.letters, other.letters)
        said = Levenshtein.normalized_similarity(self.consonants, other.consonants)
        return (spelt + said + Indel.normalized_similarity(self.syllables, other.syllables)) / 3


class Form(NamedTuple):
    sound: Sound
    written: str
    taught: bool  # it is what the entry was heard as, and not its spelling


class Match(NamedTuple):
    start: int
    end: int
    written: str
    likeness: float


def starts_sentence(words: Sequence[Word], index: int) -> bool:
    earlier = (words[at] for at in reversed(range(index)))
    before = next((word for word in earlier if not word.is_mark or word.text in SENTENCE_ENDS), None)
    return before is None or before.is_mark


def _may_be_name(entry: str) -> bool:
    """Several words in lower case are a phrase to favour, and must be heard as they are."""
    return not (UNSPACED.search(entry) or (" " in entry and entry.islower()))


def _is_whole(heard: Sequence[str], form: Form, likeness: float) -> bool:
    """Whether the words are all needed for the sound. An entry's own letters are judged elsewhere: "log in"."""
    if not form.taught and "".join(heard).lower() == re.sub(r"[\W_]", "", form.written).lower():
        return False
    return all(Sound.of("".join(part)).likeness(form.sound) < likeness for part in (heard[1:], heard[:-1]) if part)


class Sounds:
    def __init__(self, entries: Sequence[str], taught: Iterable[tuple[str, str]], languages: Sequence[str]) -> None:
        """`taught` has pairs of what was heard and what to write. `languages` are those that may be spoken."""
        forms = [Form(Sound.of(heard), written, True) for heard, written in taught]
        forms += [Form(Sound.of(entry), entry, False) for entry in entries if _may_be_name(entry)]
        self._forms = [form for form in forms if form.sound.letters]
        self._consonants = [form.sound.consonants for form in self._forms]
        self._languages = tuple(languages)
        self._crowding = POLICY.crowding * math.log10(max(len(entries) / POLICY.few_entries, 1))
        self._nearest = lru_cache(POLICY.remembered_phrases)(self._search)  # each live pass has much the same words

    def find(self, words: Sequence[Word], taken: set[int]) -> list[Match]:
        """Matches that overlap neither each other nor the `taken` indices."""
        found: list[Match] = []
        used = set(taken)
        candidates = self._candidates(words, taken) if self._forms else ()
        for match in sorted(candidates, key=lambda match: (-match.likeness, match.start - match.end)):
            if used.isdisjoint(span := range(match.start, match.end)):
                used.update(span)
                found.append(match)
        return found

    def _candidates(self, words: Sequence[Word], taken: set[int]) -> Iterator[Match]:
        texts = [word.text.strip() for word in words]
        language = language_of(texts, self._languages)
        breaks = taken | {index for index, word in enumerate(words) if word.is_mark}
        for start in range(len(words)):
            named, confidence = False, 1.0
            for last in range(start, min(start + POLICY.sound_words, len(words))):
                if last in breaks:
                    break
                bare = POSSESSIVE.sub("", texts[last])
                heard = [*texts[start:last], bare]
                cased = bare[1:] if bare == "I" or (last == start and starts_sentence(words, start)) else bare
                named, confidence = named or cased != cased.lower(), min(confidence, words[last].confidence)
                slack = self._slack(frequency(heard, language), confidence, named)
                if (named or slack + POLICY.taught_slack > 0) and (near := self._nearest("".join(heard))):
                    form, likeness = near
                    slack += POLICY.taught_slack * form.taught + POLICY.exact_slack * named * (likeness == 1)
                    slack -= POLICY.gap_slack * (last - start)
                    slack *= min(len(form.sound.letters) / POLICY.full_letters, 1)
                    if 1 - likeness < slack and _is_whole(heard, form, likeness):
                        yield Match(start, last + 1, form.written + texts[last][len(bare) :], likeness)

    def _slack(self, zipf: float, confidence: float, named: bool) -> float:
        """How unlike an entry such words may sound. Below zero they stay as they are, however close."""
        return (
            POLICY.slack
            + POLICY.doubt_slack * min(1 - confidence, POLICY.full_doubt)
            + POLICY.name_slack * named
            - POLICY.zipf_slack * (zipf - POLICY.rarest_zipf)
            - self._crowding
        )

    def _search(self, heard: str) -> tuple[Form, float] | None:
        sound = Sound.of(heard)
        near = process.extract(
            sound.consonants,
            self._consonants,
            scorer=Indel.normalized_similarity,
            score_cutoff=POLICY.least_likeness,
            limit=POLICY.rival_forms,
        )
        scored = [(self._forms[index], sound.likeness(self._forms[index].sound)) for _, _, index in near]
        best = max(scored, key=lambda pair: pair[1], default=None)
        if best and best[1] < 1 and sound.letters.startswith(Sound.of(best[0].written).letters):
            return None  # the entry with an ending, or with another word
        return best
