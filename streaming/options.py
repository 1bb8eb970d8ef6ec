"""The choices that a user has over recognition."""

from dataclasses import dataclass
from itertools import chain
from typing import Literal, get_args

from parakeet_live.models.errors import UserError

Latency = Literal["low", "balanced", "battery"]
LATENCIES: tuple[Latency, ...] = get_args(Latency)  # from the heaviest schedule to the lightest

MAX_VOCABULARY = 10_000
MAX_SOUNDS_LIKE = 20_000
MAX_COMMANDS = 200
MAX_PHRASE_CHARACTERS = 200
MAX_BEAM = 64


@dataclass(frozen=True)
class Options:
    language: str | None = None  # an ISO 639-1 code, perhaps with a region; None follows the speaker
    vocabulary: tuple[str, ...] = ()  # phrases to favour, as they should be written
    sounds_like: tuple[tuple[str, str], ...] = ()  # what the model has heard, and the entry that was meant
    commands: tuple[str, ...] = ()  # spoken commands, which are favoured a little and written as they are heard
    decoder: Literal["auto", "ctc"] = "auto"
    latency: Latency = "balanced"
    speech_threshold: float = 0.5  # the detector's probability at which speech begins
    end_pause_s: float = 1.5  # the silence that ends an utterance
    keep_context: bool = False  # for dictation: a pause ends no sentence, and a closing mark waits for the next word
    # The rest is for whole files; live text is decoded greedily.
    beam: int = 1
    length_penalty: float = 0.0
    patience: float = 1.0
    duration_reward: float = 0.7

    def __post_init__(self) -> None:
        rules = {
            f"latency must be one of {', '.join(LATENCIES)}": self.latency in LATENCIES,
            "decoder must be auto or ctc": self.decoder in ("auto", "ctc"),
            "the speech threshold must be above 0 and below 1": 0 < self.speech_threshold < 1,
            "the pause that ends an utterance must be from 0.2 to 10 seconds": 0.2 <= self.end_pause_s <= 10,
            f"beam must be from 1 to {MAX_BEAM}": 1 <= self.beam <= MAX_BEAM,
            "the length penalty must be from 0 to 2": 0 <= self.length_penalty <= 2,
            "patience must be from 1 to 10": 1 <= self.patience <= 10,
            "the duration reward must be at least 0 and below 1": 0 <= self.duration_reward < 1,
            f"the vocabulary may hold at most {MAX_VOCABULARY} entries": len(self.vocabulary) <= MAX_VOCABULARY,
            f"at most {MAX_SOUNDS_LIKE} sounds-like forms can be used": len(self.sounds_like) <= MAX_SOUNDS_LIKE,
            f"at most {MAX_COMMANDS} commands can be favoured": len(self.commands) <= MAX_COMMANDS,
            f"a vocabulary entry may have at most {MAX_PHRASE_CHARACTERS} characters": all(
                len(phrase) <= MAX_PHRASE_CHARACTERS
                for phrase in chain(self.vocabulary, self.commands, *self.sounds_like)
            ),
        }
        for rule, holds in rules.items():
            if not holds:
                raise UserError(rule)
