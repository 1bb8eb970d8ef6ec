"""Every architecture and layout, on both engines, against what transformers and NeMo computed."""

import numpy as np
import pytest

from parakeet_live.models import loading
from parakeet_live.models.checkpoints import locate, read
from parakeet_live.streaming.audio.features import whole_features
from parakeet_live.streaming.search.decoding import greedy_ids
from tests.fixtures import CHECKPOINTS, expected, signal

pytestmark = pytest.mark.parametrize("name", CHECKPOINTS)


def test_features_match(name):
    features = whole_features(read(locate(str(CHECKPOINTS[name]))).spec, signal())
    np.testing.assert_allclose(features, expected(name)["features"], atol=1e-3)


@pytest.mark.parametrize("engine", ["mlx", "onnx"])
def test_encoder_output_and_greedy_tokens_match(name, engine, scratch_conversions, monkeypatch):
    monkeypatch.setattr(loading, "byte_precision", lambda: "float32")
    network, oracle = loading.load_network(str(CHECKPOINTS[name]), engine), expected(name)
    np.testing.assert_allclose(network.encode(oracle["features"]), oracle["encoded"], atol=1e-4)
    heads = {"transducer": network.spec.predictor_layers, "ctc": network.spec.ctc}
    decoded = {head: greedy_ids(network, oracle["features"], ctc=head == "ctc") for head in heads if heads[head]}
    assert decoded == {head: oracle[head].tolist() for head in heads if head in oracle}
