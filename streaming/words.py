"""From the decoder's tokens to words and marks."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from parakeet_live.streaming.events import Final, Span, Token

if TYPE_CHECKING:  # the config reads this module, and must not load NumPy
    from parakeet_live.models.spec import Spec

CONTROL = re.compile(r"<[^<>\s]+>")
# Thai, Lao, Myanmar, Khmer, kana and Han, where spaces do not divide words.
UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003134f]")
CLOSING_MARKS = ".,?!;:"
SENTENCE_ENDS = tuple(".!?…。！？")


class Piece(NamedTuple):
    """A token, timed in encoder frames."""

    text: str
    start: int
    end: int
    confidence: float


@dataclass(frozen=True)
class Word:
    """A word, or a mark that follows one. It is the unit that is committed."""

    pieces: tuple[Piece, ...]
    tentative: bool = False  # not to be committed early, as it may be the start of a vocabulary entry, or no speech

    @classmethod
    def spanning(cls, words: Sequence["Word"], text: str) -> "Word":
        piece = Piece(text, words[0].start, words[-1].end, min(word.confidence for word in words))
        return cls((piece,), any(word.tentative for word in words))

    @property
    def text(self) -> str:
        return "".join(piece.text for piece in self.pieces)

    @property
    def key(self) -> str:
        return self.text.strip().lower()

    @property
    def start(self) -> int:
        return self.pieces[0].start

    @property
    def end(self) -> int:
        return self.pieces[-1].end

    @property
    def confidence(self) -> float:
        return min(piece.confidence for piece in self.pieces)

    @property
    def is_mark(self) -> bool:
        return not any(map(str.isalnum, self.text))


def token_texts(spec: "Spec") -> list[str]:
    """Control tokens, such as `<unk>` and language tags, have no text."""
    return ["" if CONTROL.fullmatch(piece) else piece.replace("\u2581", " ") for piece in spec.pieces]


def into_words(pieces: Iterable[Piece]) -> list[Word]:
    groups: list[list[Piece]] = []
    space = " "
    for piece in pieces:
        text = piece.text.strip()
        if piece.text.startswith(" "):
            space = " "
        if not text:
            continue
        if text[0] in CLOSING_MARKS and not text[1:2].isalnum():
            space = ""
        opened = groups and groups[-1][0].text.startswith(" ") and Word(tuple(groups[-1])).is_mark  # as by a quote
        joins = (text[0].isalnum() or text[0] in "'-" or opened) and not UNSPACED.match(text)
        if space or not joins or not groups:
            groups.append([])
        groups[-1].append(piece._replace(text=space + text))
        space = ""
    return [Word(tuple(group)) for group in groups]


def capitalised(words: Sequence[Word]) -> Sequence[Word]:
    if not words or not words[0].text.islower():
        return words
    first, *rest = words[0].pieces
    return [Word((first._replace(text=first.text[:2].upper() + first.text[2:]), *rest)), *words[1:]]


def closed(words: list[Word]) -> list[Word]:
    """The model hears too little of the pause that ends an utterance, and so may take it for a comma."""
    return [*words[:-1], Word.spanning(words[-1:], ".")] if words and words[-1].text == "," else words


def timed(words: Iterable[Word], seconds: Callable[[int, int], tuple[float, float]], since: float = 0) -> list[Token]:
    """`seconds` places a span of frames in the stream. Times never run backwards, though a pass may shift them."""
    tokens = []
    for piece in (piece for word in words for piece in word.pieces):
        start, end = seconds(piece.start, piece.end)
        since = max(start, since)
        tokens.append(Token(piece.text, round(since, 3), round(max(end, since), 3), round(piece.confidence, 3)))
    return tokens


def final(utterance: int, tokens: Sequence[Token], start: float, end: float) -> Final:
    """A word takes the lowest confidence of its tokens. Marks go with it, but count for neither that nor its end."""
    words: list[Span] = []
    joins = False
    for token in tokens:
        text = token.text.strip()  # a line break is not a word
        if text and joins and not token.text[0].isspace():
            last = words[-1]
            spoken = token if any(map(str.isalnum, text)) else last
            words[-1] = Span(last.text + text, last.start, spoken.end, min(last.confidence, spoken.confidence))
        elif text:
            words.append(Span(text, token.start, token.end, token.confidence))
        joins = bool(text) and not token.text[-1].isspace()
    whole = "".join(token.text for token in tokens).strip(" ")
    return Final(utterance, whole, tuple(words), round(start, 3), round(end, 3), tuple(tokens))
