"""The conversion to ONNX, its cache, and what the MLX engine asks of a GPU."""

from concurrent.futures import ThreadPoolExecutor

import mlx.core as mx
import numpy as np
import pytest

from parakeet_live.daemon.primers import read_primer
from parakeet_live.models import blueprint, checkpoints, convert, engine_mlx
from parakeet_live.models.engine_onnx import open_session
from parakeet_live.models.layers import Layers, Stage
from parakeet_live.models.loading import byte_precision, load_network
from parakeet_live.models.lower import lower
from parakeet_live.models.network import Network
from parakeet_live.streaming.recognizer import Recognizer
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


@pytest.mark.parametrize("name", ["transformers-tdt", "nemo-rnnt-ctc", "transformers-nemotron"])
def test_half_precision_stays_close_on_the_gpu_if_there_is_one(name):
    checkpoint, oracle = checkpoints.read(checkpoints.locate(str(CHECKPOINTS[name]))), expected(name)

    def outputs(dtype):
        network = Network(checkpoint.spec, engine_mlx.MlxEngine(checkpoint, dtype))
        frame = network.project(network.engine.array(oracle["encoded"][:1]))
        return network.encode(oracle["features"]), network.joint([frame], network.predict([1], [None]))

    exact = outputs(mx.float32)
    with mx.stream(mx.gpu if mx.is_available(mx.gpu) else mx.cpu):
        for half, full in zip(outputs(mx.bfloat16), exact, strict=True):
            assert 0 < np.linalg.norm(half - full) < 0.05 * np.linalg.norm(full)


@pytest.mark.parametrize("name", ["transformers-ctc", "nemo-tdt-ctc", "transformers-nemotron-prompt"])
def test_every_mlx_stage_has_run_before_the_first_words(name):
    network, ran = load_network(str(CHECKPOINTS[name]), "mlx"), set()
    run = network.engine.run
    network.engine.run = lambda stage, *inputs: (ran.add(stage), run(stage, *inputs))[1]
    Recognizer("tiny", network, read_primer)
    assert ran == set(network.engine._stages)


def test_mlx_caps_its_cache_compiles_each_stage_once_and_seldom_waits(speech, monkeypatch):
    traces, stages = [], blueprint.stages

    def counted(name, build):
        stage = build()
        return Stage(lambda *inputs: (traces.append(name), stage.function(*inputs))[1], stage.examples)

    monkeypatch.setattr(
        blueprint, "stages", lambda *a: {k: (lambda k=k, b=b: counted(k, b)) for k, b in stages(*a).items()}
    )
    network = load_network(str(CHECKPOINTS["transformers-ctc"]), "mlx")
    assert mx.set_cache_limit(engine_mlx.CACHE_LIMIT_BYTES) == engine_mlx.CACHE_LIMIT_BYTES
    fetch, run, calls = network.engine.fetch, network.engine.run, []
    network.engine.fetch = lambda array: (calls.append("fetch"), fetch(array))[1]
    network.engine.run = lambda stage, *inputs: (calls.append(stage), run(stage, *inputs))[1]
    Recognizer("tiny", network, read_primer).stream().feed(speech["long"].samples, end=True)
    compiled = [name for name in traces if name != "attend"]
    assert len(compiled) == len(set(compiled)) > 2
    assert calls.count("fetch") == calls.count("rows0") > 50
