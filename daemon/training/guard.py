"""General speech, on which training holds the encoder close to the base model's.

It is synthesised, in few voices, so each piece gets a pitch, a room and a noise of its own. Otherwise the adapters
would learn to spare those voices alone.
"""

from collections.abc import Iterator, Sequence
from importlib.resources import files

import numpy as np

from parakeet_live.daemon.audio import read_blocks
from parakeet_live.daemon.primers import read_primer
from parakeet_live.daemon.training.variation import at_another_speed, in_another_room
from parakeet_live.models.spec import RATE, Floats

PIECE_S = 4


def general_speech(languages: Sequence[str], count: int) -> Iterator[Floats]:
    """Always the same pieces. Every other one is English, and the rest go round the model's other languages."""
    random, recordings = np.random.default_rng(0), {language: _read(language) for language in {"en", *languages}}
    others = sorted(language for language in recordings if language != "en" and len(recordings[language]))
    pieces = {language: -(-len(samples) // (PIECE_S * RATE)) for language, samples in recordings.items()}
    english = [("en", index) for index in range(pieces["en"])]
    foreign = [(language, index) for language in others for index in range(pieces[language])] or english
    orders = [random.permutation(len(pool)) for pool in (english, foreign)]
    for turn in range(count):
        pool, order = (english, foreign)[turn % 2], orders[turn % 2]
        language, index = pool[order[turn // 2 % len(pool)]]
        piece = np.array_split(recordings[language], pieces[language])[index]
        yield in_another_room(at_another_speed(piece, random), random)


def _read(language: str) -> Floats:
    path, primer = files(__package__) / "general" / f"{language}.ogg", read_primer(language)
    if not path.is_file() or primer is None:
        return np.empty(0, np.float32)
    with path.open("rb") as file:
        return np.concatenate([*read_blocks(file), primer])  # type: ignore[arg-type]
