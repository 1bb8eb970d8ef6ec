"""What a user's edit of a transcript teaches: names and spellings, but not rewording, marks or a sentence's capital."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache
from typing import NamedTuple

from parakeet_live.streaming.policy import POLICY
from parakeet_live.streaming.search.frequency import frequency, language_of
from parakeet_live.streaming.search.sounds import POSSESSIVE, Sound
from parakeet_live.streaming.words import SENTENCE_ENDS, UNSPACED

TOKEN = re.compile(r"\w+(?:['’./-]\w+)*(?:\+\+|#)?|\S|\n")


class Correction(NamedTuple):
    heard: str  # empty if it sounds too unlike to be looked for again
    written: str


class _Pair(NamedTuple):
    heard: str
    written: str
    place: int  # of the written word


def corrections(before: str, after: str, languages: Sequence[str]) -> list[Correction]:
    old, new = (TOKEN.findall(unicodedata.normalize("NFC", text)) for text in (before, after))
    language = language_of(new, tuple(languages))
    found = []
    for kind, start, end, first, last in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        heard = [token for token in old[start:end] if _is_word(token)]
        written = [index for index in range(first, last) if _is_word(new[index])]
        if kind == "replace" and max(len(heard), len(written)) <= POLICY.corrected_words:
            pairs = _aligned(_unglued(heard, new[max(first - 1, 0) : last + 1]), written, new)
            for pair in _with_whole_names(pairs, new, language):
                was, now = POSSESSIVE.sub("", pair.heard), POSSESSIVE.sub("", pair.written)
                if lesson := _lesson(was, now, opens_sentence(new, pair.place), language):
                    found.append(lesson)
    return list(dict.fromkeys(found))


def as_said(unaltered: str, before: str, after: str) -> str:
    """Carries an edit over to the words as heard, fillers and spoken marks included, but not its rewording."""
    heard, old, new = ([t for t in TOKEN.finditer(text) if _is_word(t[0])] for text in (unaltered, before, after))
    same = SequenceMatcher(None, [t[0].lower() for t in old], [t[0].lower() for t in heard], autojunk=False)
    places = {a + step: heard[b + step] for a, b, size in same.get_matching_blocks() for step in range(size)}
    edit = SequenceMatcher(None, [t[0] for t in old], [t[0] for t in new], autojunk=False)
    for kind, start, end, first, last in reversed(edit.get_opcodes()):
        was, now = (" ".join(token[0] for token in tokens) for tokens in (old[start:end], new[first:last]))
        if kind == "insert" and last - first == 1 and start in places:
            at = places[start].start()
            unaltered = f"{unaltered[:at]}{now} {unaltered[at:]}"
        elif (
            start in places
            and end - 1 in places
            and (
                (kind == "delete" and end - start == 1)
                or (kind == "replace" and Sound.of(was).likeness(Sound.of(now)) >= POLICY.name_likeness)
            )
        ):
            written = after[new[first].start() : new[last - 1].end()] if now else ""
            unaltered = unaltered[: places[start].start()] + written + unaltered[places[end - 1].end() :]
    return " ".join(unaltered.split())


def _lesson(heard: str, written: str, starts_sentence: bool, language: str) -> Correction | None:
    heard_zipf, zipf = _zipf(heard, language), _zipf(written, language)
    guessed = heard_zipf <= POLICY.rarest_zipf
    named = written[starts_sentence:] != written[starts_sentence:].lower()
    was, now = Sound.of(heard), Sound.of(written)
    likeness = was.likeness(now)
    if heard == written or zipf >= POLICY.grammar_zipf or not now.syllables or not any(map(str.isalpha, written)):
        return None
    if heard.lower() == written.lower():
        common = min(_zipf(word, language) for word in written.split()) >= POLICY.name_zipf
        lowered = heard[1:] != heard[1:].lower()  # "UV" for `uv`
        teaches = (named and not written.isupper()) or ((named or lowered) and not common)  # capitals may be stress
    elif heard.removesuffix("s") == written.removesuffix("s") or UNSPACED.search(written):
        teaches = False
    elif written.islower():  # jargon, or else a better word
        inflected = not guessed and (written.startswith(heard) or heard.startswith(written))
        rare = zipf < (POLICY.everyday_zipf if guessed else POLICY.jargon_zipf)
        teaches = rare and not inflected and likeness >= POLICY.misheard_likeness
    elif zipf < POLICY.everyday_zipf or (guessed and (named or zipf < POLICY.name_zipf)):
        rival = heard_zipf >= POLICY.everyday_zipf and not heard.islower()  # it may be a change of person
        teaches = likeness >= (POLICY.misheard_likeness if rival else POLICY.name_likeness)
        if named and not teaches:
            return Correction("", written)
    else:  # "Steven" for "Stephen", but not "Monday" for "Sunday"
        teaches = named and (was.consonants == now.consonants or likeness >= POLICY.respelt_likeness)
    return Correction(heard, written) if teaches else None


def _unglued(heard: Sequence[str], written: Sequence[str]) -> list[str]:
    """Parts a name from a neighbour that the model ran it into: "Zintramoved" for "Zyntra moved"."""

    def parts(word: str) -> Sequence[str]:
        for other in written:
            if len(other) > POLICY.free_letters < len(word) - len(other) and other not in heard and len(written) > 1:
                if word.endswith(other):
                    return word.removesuffix(other), other
                if word.startswith(other) and other.islower():
                    return other, word.removeprefix(other)
        return (word,)

    return [part for word in heard for part in parts(word)]


def _aligned(heard: Sequence[str], indices: Sequence[int], tokens: Sequence[str]) -> Sequence[_Pair]:
    """Gives each written word the heard words that sound most like it. Any word may have no counterpart."""

    @cache
    def best(start: int, at: int) -> tuple[float, tuple[_Pair, ...]]:
        if start == len(heard) or at == len(indices):
            return 0.0, ()
        ways = [best(start + 1, at), best(start, at + 1)]
        for end in range(start + 1, min(start + POLICY.sound_words, len(heard)) + 1):
            pair = _Pair(" ".join(heard[start:end]), tokens[indices[at]], indices[at])
            score, rest = best(end, at + 1)
            likeness = Sound.of(pair.heard).likeness(Sound.of(pair.written))
            ways.append((score + likeness + POLICY.pairing_bonus * (end - start), (pair, *rest)))
        return max(ways, key=lambda way: way[0])

    return best(0, 0)[1]


def _with_whole_names(pairs: Sequence[_Pair], tokens: Sequence[str], language: str) -> Iterator[_Pair]:
    """An everyday word that was given a capital is a name only with its neighbour: "Claude Code"."""
    held: _Pair | None = None
    for pair in pairs:
        if (
            held
            and pair.place == held.place + len(held.written.split())
            and held.written[0].isupper()
            and pair.written[0].isupper()
            and (
                _zipf(pair.written, language) >= POLICY.name_zipf
                or (_zipf(held.written, language) >= POLICY.name_zipf and not opens_sentence(tokens, held.place))
            )
        ):
            held = _Pair(f"{held.heard} {pair.heard}", f"{held.written} {pair.written}", held.place)
            continue
        if held:
            yield held
        held = pair
    if held:
        yield held


def opens_sentence(tokens: Sequence[str], index: int) -> bool:
    return index == 0 or tokens[index - 1] in (*SENTENCE_ENDS, *'\n:"“-*')


def _is_word(token: str) -> bool:
    return any(map(str.isalnum, token))


def _zipf(phrase: str, language: str) -> float:
    return frequency(re.split(r"[ -]", phrase), language)
