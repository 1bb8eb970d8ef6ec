"""Applies the text rules to a dictation's events, holding back only words that the next one could change."""

from copy import copy
from dataclasses import replace
from typing import Literal

from parakeet_live.streaming.events import Event, Final, Partial, Span, Token
from parakeet_live.streaming.text.languages import ENGLISH, NOT_ENGLISH, NOT_ONLY_ENGLISH
from parakeet_live.streaming.text.pieces import STOPS, Piece, cut
from parakeet_live.streaming.text.rules import Match, Phrases, TextRules, phrases_for
from parakeet_live.streaming.text.writer import Writer

Tongue = Literal["English", "other"] | None


class Polisher:
    """One for each dictation: capitals and spacing carry over from one utterance to the next."""

    def __init__(self, rules: TextRules) -> None:
        self.rules = rules  # may be replaced at any time
        self._writer = Writer(rules.fragment)
        self._language: str | None = None
        self._phrases: Phrases = phrases_for(rules, None)
        self._held: tuple[Piece, ...] = ()
        self._before: tuple[str, ...] = ()  # the last words since a mark
        self._latest = ""  # the last word, marks or not
        self._says_marks = False
        self._cased = False  # the model has written a capital
        self._english = False  # this utterance has had an English word
        self._tongue: Tongue = None  # what this utterance seems to be
        self._utterance: list[Token] = []

    def process(self, event: Event, language: str | None) -> list[Event]:
        language = language.replace("_", "-").partition("-")[0].lower() if language else None
        self._language, self._phrases = language, phrases_for(self.rules, language)
        self._writer.fragment = self.rules.fragment
        if isinstance(event, Partial):
            tokens = self._read(event.tokens, complete=event.paused)
            self._utterance += tokens
            return [replace(event, tokens=tokens, draft=self._preview(event.draft))]
        if isinstance(event, Final):
            tokens = self._read((), complete=True)
            self._writer.end_utterance()
            tokens += self._writer.take()
            whole, self._utterance, self._before = [*self._utterance, *tokens], [], ()
            self._english, self._tongue = False, None
            final = replace(event, text="".join(token.text for token in whole).strip(" "), words=_words(whole))
            return [Partial(event.utterance, tokens, "", paused=True), final] if tokens else [final]
        return [event]

    def _preview(self, draft: str) -> str:
        """What would be written if the draft turned out right."""
        trial = copy(self)
        trial._writer = copy(self._writer)
        tokens = trial._read((Token(draft, 0, 0, 0),), complete=True)
        trial._writer.end_utterance()
        return "".join(token.text for token in tokens + trial._writer.take())

    def _read(self, tokens: tuple[Token, ...], complete: bool) -> tuple[Token, ...]:
        self._held += tuple(cut(tokens))
        while self._held and (used := self._write_next(complete)):
            self._held = self._held[used:]
        return self._writer.take()

    def _write_next(self, complete: bool) -> int:
        """Returns how many held pieces were used: none if it takes the next word to decide."""
        piece = self._held[0]
        self._cased |= piece.text != piece.text.lower()
        if piece.is_mark:
            self._writer.model_mark(piece)
            self._before = ()
            return 1
        match, may_grow = self._phrases.find(self._held)
        if may_grow and not complete:
            return 0
        if not match and piece.key == "um" and not self._language and self.rules.remove_fillers:
            match = Match("filler", "", 1)
        meant = match and self._is_meant(match, complete)
        if match and meant is None and not complete:
            return 0
        self._english |= piece.key in ENGLISH
        if tongue := _tongue(piece):  # a single word of another kind, such as "café", only raises a doubt
            self._tongue = tongue if self._tongue in (None, tongue) else None
        if match is None or meant is False:
            self._writer.word(piece, english=self._language == "en" or not (self._language or self._cased))
            self._before, self._latest = (*self._before[-2:], piece.key), piece.key
            return 1
        heard = replace(piece, token=replace(piece.token, end=self._held[match.length - 1].token.end))
        if match.kind == "mark":
            self._writer.spoken_mark(heard, match.written)
            self._before = ()
            self._says_marks |= match.written in STOPS
        elif match.written:
            self._writer.phrase(heard, match.written)
            self._before = (*self._before[-2:], piece.key)
        else:
            commands = self._phrases.commands
            self._writer.drop(heard, mid_phrase=self._latest in commands.articles | commands.links)
        return match.length

    def _is_meant(self, match: Match, complete: bool) -> bool | None:
        """Whether a rule applies to the phrase that it matches. None if the next pieces will tell."""
        piece = self._held[0]
        if match.kind != "replacement" and piece.lead.strip():  # in quotes, it is being talked about
            return False
        if match.kind == "mark":
            return self._is_command(match, complete)
        if match.kind == "filler" and piece.text.isupper():  # an acronym, such as HMM
            return False
        if match.kind == "filler" and piece.key == "um" and not self._language:
            return self._is_english_hesitation(complete)
        return match.kind != "words"

    def _is_command(self, match: Match, complete: bool) -> bool | None:
        """Whether a mark's name is meant as the mark. None if the next word will tell.

        The signs are a break before the name, a break after it, and a speaker who has been saying their marks.
        """
        name, commands = " ".join(each.key for each in self._held[: match.length]), self._phrases.commands
        if name in NOT_ONLY_ENGLISH and not self._language and self._tongue == "other":
            return False
        if not commands.articles.isdisjoint(self._before[-1:]):
            return False
        if not (doubt := commands.doubt.get(name, 0)):
            return True
        if not commands.articles.isdisjoint(self._before[-2:]):
            doubt = 2  # "a missing comma"
        following = self._held[match.length :]
        if not following and not complete:
            return None
        break_after = not following or following[0].is_mark or following[0].text.istitle()
        openers = commands.openers | {spoken.split()[0] for spoken in commands.marks}
        break_after = break_after or following[0].key in openers
        return (break_after or self._says_marks) and break_after + self._says_marks + (not self._before) >= doubt

    def _is_english_hesitation(self, complete: bool) -> bool | None:
        """Whether an "um" stands among English words. A comma after it makes any of them enough."""
        following = self._held[1:3]
        keys = [each.key for each in following]
        if "English" in (self._tongue, *map(_tongue, following)):
            return True
        if keys[:1] == [","] and (self._english or not ENGLISH.isdisjoint(keys)):
            return True
        return None if len(following) < 2 and not complete else False


def _tongue(piece: Piece) -> Tongue:
    """A capital may belong to a name or a title, as in "Thanks, José" and "Es geht um The Office"."""
    if piece.key.partition("'")[0] == "i":
        return None if piece.text == "i" else "English"
    if piece.key in NOT_ENGLISH or (piece.text.islower() and not piece.key.isascii()):
        return "other"
    return "English" if piece.key in ENGLISH and piece.text.islower() else None


def _words(tokens: list[Token]) -> tuple[Span, ...]:
    """Joins marks to their words. A line break separates words and is not one."""
    words: list[Span] = []
    joins = False
    for token in tokens:
        if text := token.text.strip():
            if joins and not token.text[0].isspace():
                words[-1] = replace(words[-1], text=words[-1].text + text)
            else:
                words.append(Span(text, token.start, token.end, token.confidence))
        joins = not token.text[-1].isspace()
    return tuple(words)
