"""Reads a stretch of audio in one pass, and reads again the speech that gave no words.

The model can fall silent on audio that does not look like a whole utterance. The primer makes that rare, and a second
reading of the silent stretch alone, normalised by itself, catches most of the rest.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from parakeet_live.models.network import Passage
from parakeet_live.models.spec import Floats
from parakeet_live.streaming.audio.features import normalised
from parakeet_live.streaming.resources import Reader
from parakeet_live.streaming.search.decoding import Decoder, Emission, emissions
from parakeet_live.streaming.search.tasks import Task
from parakeet_live.streaming.words import Word

LONE_WORD_MEL = 120  # frames


def read_whole(reader: Reader, decoder: Decoder, mel: Floats, primed: bool = True) -> Task[list[Emission]]:
    network, language = reader.network, decoder.options.language
    if len(mel) < 2:
        return []
    frames = network.subsample(normalised(network.spec, mel))
    passage = Passage(frames, language=language, primer=reader.primer(language) if primed else None)
    return emissions((yield from decoder.search((yield passage), decoder.start())).steps())


def readings(
    reader: Reader, decoder: Decoder, mel: Floats, first: int, is_part: bool, insist: bool
) -> Iterator[Task[list[Word]]]:
    """Ways to read `mel`, which begins at frame `first`. Unless it `is_part` of more, the usual one has failed."""
    decoder = replace(decoder, options=replace(decoder.options, beam=1))  # a beam favours saying nothing when in doubt

    def placed(reading: Task[list[Emission]]) -> Task[list[Word]]:
        found = yield from reading
        return reader.words(decoder, [one._replace(start=one.start + first, end=one.end + first) for one in found])

    if is_part or first:
        yield placed(read_whole(reader, decoder, mel))
    if insist:
        yield placed(read_whole(reader, decoder, mel, primed=False))
    if insist and len(mel) <= LONE_WORD_MEL:
        yield placed(_read_doubled(reader, decoder, mel))


def _read_doubled(reader: Reader, decoder: Decoder, mel: Floats) -> Task[list[Emission]]:
    """A very short word that gives nothing alone is usually read when it is said twice. Keeps the second, if any."""
    found = yield from read_whole(reader, decoder, np.tile(mel, (2, 1)))
    half = reader.network.spec.frames_in(len(mel))
    starts = [index for index, emission in enumerate(found) if reader.texts[emission.token].startswith(" ")]
    second = found[starts[len(starts) // 2] :] if starts else []
    shift = min(half, second[0].start) if second else 0
    return [emission._replace(start=emission.start - shift, end=emission.end - shift) for emission in second]
