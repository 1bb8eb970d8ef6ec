"""Unified models, streamed in the windows that they were trained with."""

import numpy as np
import pytest

from parakeet_live.models import loading
from parakeet_live.models.checkpoints import locate, read, sources
from parakeet_live.models.network import complete
from parakeet_live.streaming.live.buffered import BufferedEncoder
from parakeet_live.streaming.options import Options
from parakeet_live.streaming.resources import Resources
from parakeet_live.streaming.search.tasks import run_together
from tests.fixtures import CHECKPOINTS, expected, signal
from tests.support import finals


@pytest.fixture(scope="module")
def resources(tmp_path_factory):
    root = tmp_path_factory.mktemp("converted")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sources, "conversions_root", lambda: root)
        patch.setattr(loading, "byte_precision", lambda: "float32")
        return Resources(loading.load_network(str(CHECKPOINTS["nemo-unified"]), "onnx"), lambda language: None)


@pytest.mark.parametrize("pieces", [1, 23])
@pytest.mark.parametrize(("latency", "window"), [("low", "9-1-3"), ("balanced", "9-2-3"), ("battery", "9-4-5")])
def test_the_settled_tokens_are_those_of_nemos_buffered_streaming(resources, latency, window, pieces):
    encoder, settled = BufferedEncoder(resources, resources.decoder(Options(latency=latency), live=True)), []
    for index, piece in enumerate(np.array_split(signal(), pieces)):
        encoder.push(piece)
        settled += complete(run_together(resources.network, [encoder.run_pass(urgent=index % 3 == 1)]))[0][0]
    assert [emission.token for emission in settled] == expected("nemo-unified")[f"window-{window}"].tolist()


def test_audio_that_fills_no_window_waits_but_is_not_lost(resources):
    encoder = BufferedEncoder(resources, resources.decoder(Options(latency="battery"), live=True))
    encoder.push(signal()[:11_000])
    assert complete(run_together(resources.network, [encoder.run_pass()])) == [([], [])]
    assert encoder.pending_samples
    ((settled, provisional),) = complete(run_together(resources.network, [encoder.run_pass(urgent=True)]))
    assert provisional and not settled and encoder.frames == 9 and not encoder.pending_samples


def test_a_stream_runs_one_window_for_each_chunk(tiny, speech, monkeypatch):
    recognizer, samples, stages = tiny("mlx-unified"), speech["long"].samples, []
    engine = recognizer._resources.network.engine
    monkeypatch.setattr(engine, "run", lambda stage, *x, run=engine.run: (stages.append(stage), run(stage, *x))[1])
    assert finals(recognizer.stream().feed(samples, end=True))[0].text
    assert 0.9 < stages.count("rows0") / (len(samples) / 16_000 / 0.56) < 1.5


def test_nvidias_trained_sizes_give_its_recommended_windows():
    spec = read(locate(str(CHECKPOINTS["mlx-unified"]))).spec
    assert spec.contexts == [[70, 1, 3], [70, 2, 4], [70, 7, 7], [70, 13, 13]]
