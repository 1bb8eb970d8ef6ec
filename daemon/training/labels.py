"""Gives a label the capitals, marks and digits that the base model wrote, or training would teach it to drop them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise

from rapidfuzz.distance import Levenshtein, Opcode

from parakeet_live.daemon.evaluation.normalisers import unicode, whisper
from parakeet_live.streaming.words import SENTENCE_ENDS

ANNOTATION = re.compile(r"\[[^\[\]]{1,40}\]|<[^<>]{1,40}>")  # such as [noise] and <unk>
WORD = re.compile(r"([¿¡]*)(.*?)([.,?!;:…。、！？]*)")  # opening marks, letters, closing marks
# The share of letters that a label and the base model's reading must have in common. Of 600 clips of learners'
# English, 99% reach it with their own label, and 5% with another clip's.
LEAST_LIKENESS = 0.3


@dataclass(frozen=True)
class Manner:
    """What a transcript has of its own."""

    cased: bool
    marked: bool

    @classmethod
    def of(cls, text: str) -> "Manner":
        return cls(text not in (text.lower(), text.upper()), bool(re.search(r"[,?!;]\s|[.?!…。！？]\W*$", text)))


def spoken_words(text: str) -> list[str]:
    return ANNOTATION.sub(" ", text).split()


def key(word: str) -> str:
    return "".join(unicode(word))


def could_be(label: str, heard: str, language: str) -> bool:
    """Either normaliser may bring them together: one keeps "four one" near "for one", the other near "41"."""
    pairs = (["".join(normalise(text, language)) for text in (label, heard)] for normalise in (unicode, whisper))
    return any(Levenshtein.normalized_similarity(a, b) >= LEAST_LIKENESS for a, b in pairs)


def usual_cases(readings: Iterable[str]) -> dict[str, str]:
    """How the base model most often wrote each word inside a sentence, such as "I" and "Japan"."""
    forms: dict[str, Counter[str]] = defaultdict(Counter)
    for reading in readings:
        for before, word in pairwise(reading.split()):
            if not before.endswith(SENTENCE_ENDS):
                letters = _parts(word)[1]
                forms[letters.lower()][letters] += 1
    return {word: counts.most_common(1)[0][0] for word, counts in forms.items()}


def restyled(label: str, manner: Manner, reading: str, cases: Mapping[str, str], language: str) -> str:
    """The words stay the label's. What its `manner` lacks comes from the base model's `reading` of the same audio."""
    said, heard = label.split(), reading.split()
    if (manner.cased and manner.marked) or not said:
        return label
    words, opens = [], bool(heard) and heard[0] != heard[0].lower()
    for word, match, mark in _paired(said, heard, language):
        opening, letters, closing = _parts(word)
        if not manner.marked and not closing:
            opening, closing = _parts(heard[match])[0] if match is not None else "", mark
        if not manner.cased:
            inside = _parts(heard[match])[1] if match and not heard[match - 1].endswith(SENTENCE_ENDS) else ""
            guess = _capital(letters.lower(), inside[1:] != "" and inside.istitle())  # a name that was misheard
            letters = inside if inside.lower() == letters.lower() else cases.get(letters.lower(), guess)
        words.append(opening + _capital(letters, opens) + closing)
        opens = closing.endswith(SENTENCE_ENDS) and reading != reading.lower()
    return " ".join(words)


def _paired(said: list[str], heard: list[str], language: str) -> list[tuple[str, int | None, str]]:
    """Each word to write, the heard word that stands for it if one does, and the base model's mark after it."""
    words: list[tuple[str, int | None, str]] = []
    steps = Levenshtein.opcodes(list(map(key, said)), list(map(key, heard)))
    for agreed, ours, theirs in _stretches(steps):
        a, b = " ".join(said[i] for i in ours), " ".join(heard[i] for i in theirs)
        rewritten = re.search(r"\d|\w\.", b) and (form := whisper(b, language)) and whisper(a, language) == form
        if not agreed and (rewritten or unicode(a) == unicode(b) != []):  # "15%", "Dr." or "wake-up"
            words += [("".join(_parts(heard[i])[:2]), i, _parts(heard[i])[2]) for i in theirs]
            continue
        for place, index in enumerate(ours):
            match = theirs[place] if len(ours) == len(theirs) else None
            before = theirs[place] if agreed else theirs[-1] if theirs and index == ours[-1] else None
            words.append((said[index], match, "" if before is None else _parts(heard[before])[2]))
    words[-1] = (*words[-1][:2], _parts(heard[-1])[2] if heard else "")
    return words


def _stretches(steps: Iterable[Opcode]) -> list[tuple[bool, range, range]]:
    """Runs of words that agree and that do not, in turn."""
    stretches: list[tuple[bool, range, range]] = []
    for step in steps:
        starts, agreed = (step.src_start, step.dest_start), step.tag == "equal"
        if stretches and not agreed and not stretches[-1][0]:
            _, ours, theirs = stretches.pop()
            starts = ours.start, theirs.start
        stretches.append((agreed, range(starts[0], step.src_end), range(starts[1], step.dest_end)))
    return stretches


def _parts(word: str) -> tuple[str, ...]:
    return match.groups() if (match := WORD.fullmatch(word)) else ("", word, "")


def _capital(letters: str, wanted: bool) -> str:
    return letters[:1].upper() + letters[1:] if wanted else letters
