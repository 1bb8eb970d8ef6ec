"""The MLX engine's weights: prepared once, quantised, and read back with nothing to convert."""

import resource
from dataclasses import replace

import mlx.core as mx
import numpy as np
import pytest

from parakeet_live.models import checkpoints, engine_mlx, loading, prepared
from parakeet_live.models.checkpoints import store
from parakeet_live.models.errors import UserError
from parakeet_live.models.network import Row
from tests.fixtures import CHECKPOINTS, expected
from tests.fixtures.repack import write_mlx

pytestmark = pytest.mark.usefixtures("scratch_conversions")

TDT = str(CHECKPOINTS["transformers-tdt"])
FEATURES = expected("transformers-tdt")["features"]


def opened(path):
    return checkpoints.read(checkpoints.locate(str(path)))


def network(checkpoint, dtype=mx.float32, quantise=True):
    return engine_mlx.network_of(prepared.Prepared(checkpoint, dtype, quantise))


def distance(found, exact):
    return np.linalg.norm(found - exact) / np.linalg.norm(exact)


def test_a_warm_start_converts_nothing_and_gives_the_same(monkeypatch):
    cold = network(opened(TDT), engine_mlx.encoder_type()).encode(FEATURES)
    loading.load_network(TDT, "mlx")
    for owner, name in [(checkpoints, "read"), (prepared.PreparedLayers, "floats")]:
        monkeypatch.setattr(owner, name, None)
    np.testing.assert_array_equal(loading.load_network(TDT, "mlx").encode(FEATURES), cold)
    assert mx.set_cache_limit(engine_mlx.CACHE_LIMIT_BYTES) == engine_mlx.CACHE_LIMIT_BYTES


@pytest.mark.parametrize("name", ["transformers-tdt", "transformers-nemotron-prompt"])
def test_eight_bits_and_half_precision_stay_close_and_the_logits_are_float32(name):
    oracle = expected(name)

    def outputs(*precision):
        model = network(opened(CHECKPOINTS[name]), *precision)
        frame = Row([model.project(model.engine.array(oracle["encoded"][:1]))], 0)
        states = model.predict([1], [None])
        logits = model.joint([frame], states)
        assert {array.dtype for array in (logits, *states[0].arrays)} == {mx.float32}
        return model.encode(oracle["features"]), model.engine.fetch(logits)

    exact = outputs(mx.float32, False)
    with mx.stream(mx.gpu if mx.is_available(mx.gpu) else mx.cpu):
        for found, full in zip(outputs(mx.bfloat16, True), exact, strict=True):
            assert 0 < distance(found, full) < 0.05


def test_rounded_scales_do_not_shift_a_product():
    rng = np.random.default_rng(0)
    weight, x = rng.standard_normal((256, 256), np.float32), rng.standard_normal((8, 256), np.float32) + 3
    weight[0] = 0
    make = prepared.Prepared(opened(TDT), mx.bfloat16, True)._layers("test")
    assert distance(np.array(make.affine(weight)(mx.array(x)).astype(mx.float32)), x @ weight.T) < 0.01


@pytest.mark.parametrize("settings", [{"bits": 4}, {"bits": 6}, {"bits": 4, "mode": "mxfp4"}], ids=str)
def test_a_quantised_checkpoint_stays_as_it_was_stored(tmp_path, monkeypatch, settings):
    folder = write_mlx(opened(TDT), tmp_path / "small", group_size=32, **settings)
    checkpoint = opened(folder)
    expanded = network(replace(checkpoint, packed={}), quantise=False)
    monkeypatch.setattr(loading, "byte_precision", lambda: "float32")  # so that no other matrix is quantised
    assert distance(loading.load_network(str(folder), "mlx").encode(FEATURES), expanded.encode(FEATURES)) < 1e-4
    (file,) = (tmp_path / "converted").rglob(prepared.FILE)
    levels = checkpoint.packed["encoder.layers.0.feed_forward1.linear1.weight"].load()[0]
    assert any(np.array_equal(array, levels) for array in mx.load(str(file)).values())


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: bytes(len(data))])
@pytest.mark.parametrize("name", [prepared.FILE, "index.json"])
def test_damaged_weights_are_prepared_again(tmp_path, name, damage):
    before = loading.load_network(TDT, "mlx").encode(FEATURES)
    (path,) = tmp_path.rglob(name)
    path.write_bytes(damage(path.read_bytes()))
    np.testing.assert_array_equal(loading.load_network(TDT, "mlx").encode(FEATURES), before)


def test_a_full_disk_is_named_and_leaves_nothing_behind(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(UserError, match=r"cannot write the converted model .* too large"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
        try:
            loading.load_network(TDT, "mlx")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not list(tmp_path.glob("converted/*/*/*/"))


def test_they_are_listed_and_removed_with_the_model(tmp_path):
    loading.load_network(TDT, "mlx")
    (file,) = tmp_path.rglob(prepared.FILE)
    (listed,) = [model for model in store.stored_models() if model.name == TDT]
    assert listed.converted_bytes >= file.stat().st_size
    assert store.remove(TDT) == listed.converted_bytes and not file.exists()
