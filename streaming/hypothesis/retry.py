"""Decodes a stretch of audio in one pass, and retries speech that gave no words.

The model can fall silent on audio that does not look like a whole utterance. The primer makes that rare, and decoding
the silent stretch alone, normalised by itself, catches most of the rest.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from parakeet_live.models.network import EncoderInput
from parakeet_live.models.spec import Floats
from parakeet_live.streaming.audio.features import mel_frames, normalised
from parakeet_live.streaming.policy import POLICY
from parakeet_live.streaming.resources import Resources
from parakeet_live.streaming.search.decoding import Decoder, Emission, emissions
from parakeet_live.streaming.search.tasks import Task
from parakeet_live.streaming.words import Word


def decode_whole(resources: Resources, decoder: Decoder, mel: Floats, primed: bool = True) -> Task[list[Emission]]:
    network, language = resources.network, decoder.options.language
    if len(mel) < 2:
        return []
    frames = network.subsample(normalised(network.spec, mel))
    item = EncoderInput(frames, language=language, primer=resources.primer(language) if primed else None)
    return emissions((yield from decoder.search((yield item), decoder.start())).steps())


def retries(
    resources: Resources, decoder: Decoder, mel: Floats, first: int, is_part: bool, insist: bool
) -> Iterator[Task[list[Word]]]:
    """Ways to decode `mel`, which begins at frame `first`. Unless it `is_part` of more, the usual one has failed."""
    decoder = replace(decoder, options=replace(decoder.options, beam=1))  # a beam favours saying nothing when in doubt

    def placed(attempt: Task[list[Emission]]) -> Task[list[Word]]:
        found = yield from attempt
        return resources.words([one._replace(start=one.start + first, end=one.end + first) for one in found])

    if is_part or first:
        yield placed(decode_whole(resources, decoder, mel))
    if insist:
        yield placed(decode_whole(resources, decoder, mel, primed=False))
    if insist and len(mel) <= mel_frames(POLICY.lone_word_s):
        yield placed(_decode_doubled(resources, decoder, mel))


def _decode_doubled(resources: Resources, decoder: Decoder, mel: Floats) -> Task[list[Emission]]:
    """A very short word that gives nothing alone is usually decoded when it is said twice. Keeps the second, if any."""
    found = yield from decode_whole(resources, decoder, np.tile(mel, (2, 1)))
    half = resources.network.spec.frames_in(len(mel))
    starts = [index for index, emission in enumerate(found) if resources.texts[emission.token].startswith(" ")]
    second = found[starts[len(starts) // 2] :] if starts else []
    shift = min(half, second[0].start) if second else 0
    return [emission._replace(start=emission.start - shift, end=emission.end - shift) for emission in second]
