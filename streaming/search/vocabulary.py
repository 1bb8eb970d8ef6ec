"""A custom vocabulary: a bonus for the paths that spell an entry, and the entry's own spelling in the text.

Entries match on letters, not tokens, so any case and any tokenisation count. The bonus grows with each letter and is
taken back unless the entry is finished and followed by a word boundary. What an entry was once heard as earns the
bonus too, and what the search still spells another way is matched by sound.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from parakeet_live.streaming.policy import POLICY
from parakeet_live.streaming.search.frequency import is_everyday
from parakeet_live.streaming.search.sounds import Sounds, starts_sentence
from parakeet_live.streaming.words import Word

COMMAND = "\0"  # in the place of an entry: it is favoured, but neither respelt nor waited for


@dataclass(eq=False)
class TrieNode:
    """The start of one or more entries. The tree grows only where it is walked: whole, it can take gigabytes."""

    forms: dict[str, str]  # each spoken form that starts so, and its entry, which is COMMAND for a spoken command
    start: str = ""
    tokens: NDArray[np.intp] | None = None  # those that continue it, once asked for

    def __post_init__(self) -> None:
        self.begins_entry = any(entry != COMMAND for entry in self.forms.values())
        most = POLICY.max_bonus if self.begins_entry else POLICY.command_bonus
        self.bonus = min(POLICY.letter_bonus * max(len(self.start) - 1 - POLICY.free_letters, 0), most)
        self.written = self.forms.get(self.start)  # set where an entry ends

    @cached_property
    def following(self) -> dict[str, "TrieNode"]:
        groups: dict[str, dict[str, str]] = defaultdict(dict)
        for form, entry in self.forms.items():
            if form != self.start:
                groups[form[len(self.start)]][form] = entry
        return {letter: TrieNode(forms, self.start + letter) for letter, forms in groups.items()}

    def after(self, text: str) -> "TrieNode | None":
        match: TrieNode | None = self
        for letter in text:
            if match is None:
                break
            match = match.following.get(letter)
        return match


def _spoken_forms(entry: str) -> set[str]:
    """`useEffect`, `use_effect` and `use-effect` may each be heard as one word, as two, or with a hyphen."""
    parts = re.findall(r"(?:[^\W_]|')+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", entry).lower())
    joined = [gap.join(parts) for gap in (" ", "-", "")] if len(parts) > 1 else []
    return {" " + form for form in (entry.lower(), *joined) if parts}


class Vocabulary:
    def __init__(
        self,
        entries: Sequence[str],
        texts: Sequence[str],
        sounds_like: Sequence[tuple[str, str]] = (),
        languages: Sequence[str] = ("en",),
        commands: Sequence[str] = (),
    ) -> None:
        """`texts` has each token's text, with a space where it starts a word."""
        taught = [(" ".join(heard.split()), " ".join(entry.split())) for heard, entry in sounds_like]
        tidy = list(dict.fromkeys([*(" ".join(entry.split()) for entry in entries), *(entry for _, entry in taught)]))
        self._spellings = {form: entry for entry in tidy for form in _spoken_forms(entry)}
        rare = [(heard, entry) for heard, entry in taught if not is_everyday(heard, languages[0])]
        forms = {f" {command.lower()}": COMMAND for command in commands}
        forms |= {form: entry for heard, entry in rare for form in _spoken_forms(heard)}
        self.root = TrieNode(forms | self._spellings)
        self._sounds = Sounds(tidy, taught, languages)
        self._taught = {entry for _, entry in taught}
        self._texts = [text.lower() for text in texts]
        self._starts = {text[:end] for text in self._texts for end in range(1, len(text))}
        self._ids: dict[str, list[int]] = defaultdict(list)
        for token, text in enumerate(self._texts):
            self._ids[text].append(token)
        self._commonest = frozenset(texts[: int(len(texts) * POLICY.commonest_share)])

    def favoured(self, match: TrieNode) -> NDArray[np.intp]:
        """The tokens that continue `match`."""
        if match.tokens is None:
            match.tokens = np.fromiter(self._continuations(match, ""), np.intp)
        return match.tokens

    def step(self, match: TrieNode, token: int) -> tuple[TrieNode, float]:
        """The match after `token`, and the change in the path's bonus."""
        text = self._texts[token]
        if not text:
            return match, 0.0
        if longer := match.after(text):
            return longer, longer.bonus - match.bonus
        fresh = self.root.after(text) or self.root
        return fresh, fresh.bonus - (match.bonus if text[0].isalnum() else self.unearned(match))

    def continues(self, match: TrieNode, token: int) -> bool:
        return match.after(self._texts[token]) is not None

    def finishes(self, match: TrieNode, token: int) -> bool:
        """Whether `match` is a whole entry, and `token` ends its last word."""
        return bool(match.written and self._texts[token] and not self._texts[token][0].isalnum())

    @staticmethod
    def unearned(match: TrieNode) -> float:
        """What to take back if the word ends here."""
        return 0.0 if match.written else match.bonus

    def respell(self, words: Sequence[Word]) -> list[Word]:
        """Writes the entries as the user did, and marks the last words as `tentative` if they may yet become one."""
        spans, unfinished = self._spelt(words)
        taken = {index for start, (end, _) in spans.items() for index in range(start, end)}
        spans |= {match.start: (match.end, match.written) for match in self._sounds.find(words, taken)}
        result: list[Word] = []
        start = 0
        while start < len(words):
            end, written = spans.get(start, (start + 1, ""))
            word = words[start]
            opens = written.islower() and word.text.istitle() and starts_sentence(words, start)
            if opens and written not in self._taught:  # a listed word may be any noun, but a correction is exact
                written = written[0].upper() + written[1:]
            if written and (end > start + 1 or word.text != " " + written):
                word = Word.spanning(words[start:end], " " + written)
            result.append(replace(word, tentative=True) if start in unfinished else word)
            start = end
        return result

    def _spelt(self, words: Sequence[Word]) -> tuple[dict[int, tuple[int, str]], set[int]]:
        """The end and the entry for each start of words that have an entry's letters; and where one may be starting."""
        spans: dict[int, tuple[int, str]] = {}
        unfinished: set[int] = set()
        start = 0
        while start < len(words):
            match: TrieNode | None = self.root
            end, written = start + 1, None
            for index in range(start, len(words)):
                if not (match := match and match.after(words[index].text.lower())):
                    break
                if match.start in self._spellings:
                    end, written = index + 1, match.written
            if match and (match.written or start == len(words) - 1):  # else its last word may still grow
                match = match.following.get(" ")
            if match and match.begins_entry:
                unfinished.add(start)
            if written and self._is_meant(written, words[start:end]):
                spans[start] = end, written
            start = end if start in spans else start + 1
        return spans, unfinished

    def _is_meant(self, entry: str, words: Sequence[Word]) -> bool:
        """Whether `words` are the entry, and not everyday words with the same letters: "us" for `US`."""
        first, *rest = words
        if first.text == " " + entry and not rest:
            return True
        text = "".join(word.text for word in words).strip()
        if text[1:] != text[1:].lower() or any(map(str.isdigit, text)):
            return True  # the model itself wrote it as a name
        if not rest and first.text.lower() in self._ids:  # a tokeniser gives only common words a piece of their own
            return False
        if any(
            word.confidence < POLICY.everyday_confidence or len(word.pieces) > POLICY.everyday_tokens for word in words
        ):
            return True
        if rest:  # "is open" and "log in" are grammar, where "use effect" is a name
            return not any(word.text.lower() in self._commonest for word in words)
        return not (entry.istitle() or entry.isupper())

    def _continuations(self, match: TrieNode, text: str) -> Iterator[int]:
        for letter, longer in match.following.items():
            yield from self._ids.get(text + letter, ())
            if text + letter in self._starts:
                yield from self._continuations(longer, text + letter)
