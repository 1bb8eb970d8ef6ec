"""What a stream reports. Times are seconds of audio since the stream began, pauses included."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Token:
    """A word or a part of one. It starts with a space when it starts a word."""

    text: str
    start: float
    end: float
    confidence: float
    submit: bool = False  # a line break that stands for the Return key, which sends a message or runs a command


@dataclass(frozen=True)
class Span:
    """A word, a sentence or a subtitle cue. It has no outer spaces."""

    text: str
    start: float
    end: float
    confidence: float
    speaker: str | None = None  # only in a transcript of several voices


@dataclass(frozen=True)
class SpeechStarted:
    utterance: int
    time: float


@dataclass(frozen=True)
class Partial:
    """`tokens` were committed since the last event and never change. Together they make whole words and marks.

    An utterance's first token starts with a space, like any other word. `draft` replaces the previous draft.
    """

    utterance: int
    tokens: tuple[Token, ...]
    draft: str
    paused: bool = False  # the speaker has stopped, so a later stage should hold no word back


@dataclass(frozen=True)
class Final:
    """Ends an utterance. Every token of it has been in a `Partial` before. `words` carry their punctuation."""

    utterance: int
    text: str
    words: tuple[Span, ...]
    start: float = 0.0
    end: float = 0.0
    tokens: tuple[Token, ...] = ()


@dataclass(frozen=True)
class Erase:
    """Takes back all but the first `keep` characters of a finished utterance's text, and every later utterance."""

    utterance: int
    keep: int


@dataclass(frozen=True)
class Notice:
    """Something that the speaker should know, such as speech that gave no words."""

    code: str
    message: str


Event = SpeechStarted | Partial | Final | Erase | Notice
