"""The conversion to ONNX, and its cache."""

from concurrent.futures import ThreadPoolExecutor

import mlx.core as mx
import numpy as np
import pytest

from parakeet_live.models import convert
from parakeet_live.models.engine_onnx import open_session
from parakeet_live.models.layers import Layers, Stage
from parakeet_live.models.loading import byte_precision, load_network
from parakeet_live.models.lower import lower
from tests.fixtures import CHECKPOINTS, expected

TDT = str(CHECKPOINTS["transformers-tdt"])


def run(stage, precision, x):
    return open_session(lower(stage, precision).SerializeToString()).run(None, {"input0": x})[0]


@pytest.mark.parametrize("activation", [Layers({}, mx.float32).silu, mx.tanh])
def test_byte_products_are_close_and_each_row_stands_alone(activation):
    rng, make = np.random.default_rng(0), Layers({}, mx.float32)
    layer = make.affine(rng.standard_normal((48, 256), np.float32))
    stage = Stage(lambda x: (layer(activation(x)),), [make.example(3, 256)])
    x = rng.standard_normal((9, 256), np.float32) * np.float32([[0.3], [1], [1000]] * 3)
    exact, unsigned = np.array(stage.function(mx.array(x))[0]), run(stage, "uint8", x)
    assert (np.linalg.norm(unsigned - exact, axis=1) < 0.02 * np.linalg.norm(exact, axis=1)).all()
    np.testing.assert_array_equal(run(stage, "uint8", x[3:5]), unsigned[3:5])
    np.testing.assert_allclose(run(stage, byte_precision(), x), unsigned, rtol=1e-5, atol=1e-5)


def test_an_unknown_primitive_is_refused_by_name():
    with pytest.raises(NotImplementedError, match="ArcTan"):
        lower(Stage(lambda x: (mx.arctan(x),), [mx.zeros((2, 2))]), "int8")


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: bytes(len(data))])
@pytest.mark.parametrize("name", ["rows1.onnx", "positions0.npy", "index.json"])
def test_a_damaged_conversion_is_made_again(scratch_conversions, tmp_path, name, damage):
    features = expected("transformers-tdt")["features"]
    before = load_network(TDT, "onnx").encode(features)
    (path,) = tmp_path.rglob(name)
    content = damage(path.read_bytes())
    path.unlink()
    path.write_bytes(content)
    np.testing.assert_array_equal(load_network(TDT, "onnx").encode(features), before)


def test_two_first_starts_at_once_share_one_conversion_despite_a_killed_one(scratch_conversions, tmp_path, monkeypatch):
    converted, real = [], convert.convert

    def after_a_kill(checkpoint, precision, folder):
        converted.append(folder)
        folder.with_name(f"{folder.name}.partial").mkdir()
        (folder.with_name(f"{folder.name}.partial") / "rows9.onnx").write_bytes(b"half")
        real(checkpoint, precision, folder)

    monkeypatch.setattr(convert, "convert", after_a_kill)
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: load_network(TDT, "onnx"), range(2))
    features = expected("transformers-tdt")["features"]
    np.testing.assert_array_equal(first.encode(features), second.encode(features))
    assert len(converted) == 1 and not list(tmp_path.rglob("rows9.onnx"))
