"""What every job on one model shares: decoders, primers and token texts, each made once."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from parakeet_live.models.cache import EncoderCache
from parakeet_live.models.languages import base
from parakeet_live.models.network import EncoderInput, Network, complete
from parakeet_live.models.spec import RATE, Floats
from parakeet_live.streaming.audio.features import whole_features
from parakeet_live.streaming.options import Options
from parakeet_live.streaming.search import scripts
from parakeet_live.streaming.search.decoding import Decoder, Emission
from parakeet_live.streaming.search.vocabulary import Vocabulary
from parakeet_live.streaming.words import Piece, Word, into_words, token_texts

Primers = Callable[[str], Floats | None]  # a language -> one whole sentence spoken in it, if there is one


class Resources:
    def __init__(self, network: Network, primers: Primers) -> None:
        spec = network.spec
        self.network, self._primers = network, primers
        self.texts = token_texts(spec)
        self.cased = any(text != text.lower() for text in self.texts)
        spoken = scripts.spoken_by(spec)
        self._usual_language = "en" if "en" in spoken else spoken[0] if len(spoken) == 1 else ""
        self._languages = sorted(spoken or ["en"], key=lambda language: language != "en")
        self.cache_aware = spec.attention == "chunked"
        self.trained_to_stream = spec.attention in ("chunked", "unified")
        self.needs_primer = bool(spec.predictor_layers) and not self.trained_to_stream
        # The last third of the layers is where a transducer decides to fall silent. Earlier layers adapt to the voice,
        # and hearing another one there costs accuracy.
        self.primed_from = spec.layers * 2 // 3
        # A cache-aware model needs time after the last word to write it. The others fall silent on added zeros.
        self.closing_silence = np.zeros(RATE // 2 * self.cache_aware, np.float32)
        self._primer = lru_cache(4)(self._encode_primer)
        self._vocabulary = lru_cache(4)(self._make_vocabulary)
        self._barred = lru_cache(4)(lambda language: scripts.other_scripts(language, self.texts))

    def decoder(self, options: Options, live: bool) -> Decoder:
        phrases = options.vocabulary, options.sounds_like, options.commands
        return Decoder(
            self.network,
            options.decoder == "ctc" or not self.network.spec.predictor_layers,
            replace(options, beam=1, length_penalty=0.0) if live else options,
            self._vocabulary(*phrases, options.language) if any(phrases) else None,
            self._barred(options.language) if options.language else None,
        )

    def primer(self, language: str | None) -> EncoderCache | None:
        return self._primer(base(language or self._usual_language)) if self.needs_primer else None

    def cache(self, language: str | None, room: int, earlier: EncoderCache | None = None) -> EncoderCache:
        """Primed, with `room` for more frames. `earlier` speech carries its language over."""
        primers = [primer] if (primer := self.primer(language)) else []
        primers += [earlier] if primers and earlier and not language else []
        return EncoderCache(self.network.spec, self.network.engine, room, self.primed_from, *primers)

    def context(self, options: Options) -> Sequence[int]:
        """Of a cache-aware model's trained look-aheads: the shortest above none, one between, or the longest.

        Of a unified model's windows, one of the longest three: each costs as much, however short its chunk.
        """
        if not self.trained_to_stream:
            return ()
        contexts = self.network.spec.contexts
        if not self.cache_aware:
            return contexts[-{"low": 3, "balanced": 2, "battery": 1}[options.latency] :][0]
        ordered = sorted([context for context in contexts if context[1]] or contexts, key=lambda context: context[1])
        between = ordered[-2] if len(ordered) > 2 and contexts[0] == ordered[-1] else contexts[0]
        return {"low": ordered[0], "balanced": between, "battery": ordered[-1]}[options.latency]

    def words(self, emissions: Sequence[Emission]) -> list[Word]:
        return into_words(Piece(self.texts[e.token], e.start, e.end, e.confidence) for e in emissions)

    def _make_vocabulary(
        self, entries: Sequence[str], taught: Sequence[tuple[str, str]], commands: Sequence[str], language: str | None
    ) -> Vocabulary:
        return Vocabulary(entries, self.texts, taught, [base(language)] if language else self._languages, commands)

    def _encode_primer(self, language: str) -> EncoderCache | None:
        if (samples := self._primers(language)) is None:
            return None
        network = self.network
        frames = network.subsample(whole_features(network.spec, samples))
        cache = EncoderCache(network.spec, network.engine, len(frames), self.primed_from)
        complete(network.encoding([EncoderInput(frames, cache)]))
        return cache.as_primer(len(frames))
