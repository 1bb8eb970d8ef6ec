"""A GPU compiles each kernel at its first use, and picks it by the sizes at hand. This uses them before any speech."""

import numpy as np

from parakeet_live.models.network import EncoderInput, complete
from parakeet_live.streaming.options import Options
from parakeet_live.streaming.resources import Resources
from parakeet_live.streaming.search.tasks import Task, run_together

BATCHES = ([2], [2, 33])  # the frames of each stream: one stream and several, few rows and many


def warm_up(resources: Resources) -> None:
    """Raises if the GPU does, or if its numbers make no sense."""
    for batch in BATCHES:
        complete(run_together(resources.network, [_rehearse(resources, count) for count in batch]))


def _rehearse(resources: Resources, count: int) -> Task[None]:
    """A live pass with each decoder, and its search again with a path to expect."""
    network, spec = resources.network, resources.network.spec
    features = np.random.default_rng(0).standard_normal((count * spec.subsampling, spec.mels), np.float32)
    frames = network.subsample(features, 0, count)
    frames = yield EncoderInput(frames, resources.cache(None, count), resources.context(Options()))
    if not np.isfinite(network.engine.fetch(frames)).all():
        raise FloatingPointError("the encoder's output is not finite")
    for options in (Options(), Options(decoder="ctc"))[: 1 + spec.ctc]:
        decoder = resources.decoder(options, live=True)
        best = yield from decoder.search(frames, origin := decoder.start())
        yield from decoder.search(frames, origin, expected=best.steps())
