"""Finding models, and the safetensors layouts: what is read from them and what is refused."""

import json
import os
import shutil

import mlx.core as mx
import numpy as np
import pytest

from parakeet_live.models.checkpoints import converted_folder, hub, locate, make_converted_folder, read
from parakeet_live.models.errors import UserError
from tests.fixtures import CHECKPOINTS
from tests.fixtures.repack import write_mlx


def opened(path):
    return read(locate(str(path)))


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(CHECKPOINTS["transformers-tdt"], tmp_path / "model")


@pytest.mark.parametrize("name", ["tdt-ctc", "cache-aware"])
def test_an_mlx_conversion_equals_the_archive_that_it_was_made_from(name):
    converted, archive = opened(CHECKPOINTS[f"mlx-{name}"]), opened(CHECKPOINTS[f"nemo-{name}"])
    assert converted.spec == archive.spec
    np.testing.assert_equal(dict(converted.weights), dict(archive.weights))


def test_a_cache_aware_model_keeps_its_contexts_and_languages():
    spec = opened(CHECKPOINTS["transformers-nemotron-prompt"]).spec
    assert spec.contexts == [[8, 1], [8, 0], [8, 3]]
    assert (spec.prompts["auto"], spec.prompts["de"]) == (5, 2)


@pytest.mark.parametrize(
    ("dtype", "quantisation", "tolerance"),
    [
        (mx.float16, {}, 0.001),
        (mx.bfloat16, {}, 0.005),
        (mx.float32, {"group_size": 32, "bits": 8}, 0.01),
        (mx.bfloat16, {"group_size": 32, "bits": 6}, 0.04),
        (mx.float16, {"group_size": 32, "bits": 4}, 0.15),
        (mx.bfloat16, {"group_size": 32, "bits": 4, "mode": "mxfp4"}, 0.25),
    ],
)
def test_small_and_quantised_weights_come_back_close(tmp_path, dtype, quantisation, tolerance):
    original = opened(CHECKPOINTS["transformers-tdt"])
    again = opened(write_mlx(original, tmp_path / "mlx", dtype, **quantisation))
    assert again.spec == original.spec
    errors = [
        np.linalg.norm(again.weights[name] - array) / np.linalg.norm(array) for name, array in original.weights.items()
    ]
    assert 0 < max(errors) < tolerance


def edit_config(folder, change):
    config = json.loads((folder / "config.json").read_text())
    change(config)
    (folder / "config.json").write_text(json.dumps(config))


def edit_weights(folder, change):
    tensors = mx.load(str(folder / "model.safetensors"))
    mx.eval(tensors)
    change(tensors)
    mx.save_safetensors(str(folder / "model.safetensors"), tensors)


def test_parakeet_ultras_speech_head_is_set_aside(folder):
    """Its repository has half-precision weights, six more tensors, and need not have a processor's config."""
    shapes = {"proj": (128, 32, 1), "ctx": (128, 128, 5), "out": (1, 128, 1)}
    head = {f"vad_head.{name}.weight": mx.ones(shape) for name, shape in shapes.items()}
    head |= {f"vad_head.{name}.bias": mx.ones(shape[:1]) for name, shape in shapes.items()}
    edit_weights(folder, lambda tensors: tensors.update({k: v.astype(mx.float16) for k, v in (tensors | head).items()}))
    (folder / "processor_config.json").unlink()
    ultra, plain = opened(folder), opened(CHECKPOINTS["transformers-tdt"])
    assert ultra.spec == plain.spec and set(ultra.weights) == set(plain.weights)
    for name, array in plain.weights.items():
        np.testing.assert_allclose(ultra.weights[name], array, rtol=1e-3, atol=1e-3)


FAULTS = {
    "truncated": lambda folder: os.truncate(folder / "model.safetensors", 100_000),
    "Git LFS": lambda folder: (folder / "model.safetensors").write_text("version https://git-lfs.github.com/spec/v1"),
    "needs a .nemo file, or config.json": lambda folder: (folder / "config.json").unlink(),
    "lacks tokenizer.json": lambda folder: (folder / "tokenizer.json").unlink(),
    "config.json is damaged": lambda folder: os.truncate(folder / "config.json", 99),
    "not a Parakeet model": lambda folder: edit_config(folder, lambda config: config.update(model_type="bert")),
    "ternary": lambda folder: edit_config(folder, lambda config: config.update(ternary_modules=["joint.head"])),
    "joint.head.weight has the shape": lambda folder: edit_config(folder, lambda config: config.update(durations=[0])),
    "lack encoder.layers.1.norm_out.bias": lambda folder: edit_weights(
        folder, lambda tensors: tensors.pop("encoder.layers.1.norm_out.bias")
    ),
    "such as 'encoder.adapter.weight'": lambda folder: edit_weights(
        folder, lambda tensors: tensors.update({"encoder.adapter.weight": mx.ones(2)})
    ),
    "joint.head.bias holds NaN": lambda folder: edit_weights(
        folder, lambda tensors: tensors.update({"joint.head.bias": mx.full(38, mx.nan)})
    ),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_fault_is_named_in_one_line(folder, cause):
    FAULTS[cause](folder)
    with pytest.raises(UserError) as raised:
        dict(opened(folder).weights)
    assert cause in str(raised.value) and str(folder) in str(raised.value) and "\n" not in str(raised.value)


def test_every_way_of_naming_a_folder_finds_the_same_model(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    monkeypatch.setenv("HOME", str(folder.parent))
    assert {locate(name) for name in ("model", "./model/", "~/model", "model/model.safetensors")} == {
        locate(str(folder))
    }


@pytest.mark.parametrize("name", ["tuned.nemo", "runs/tuned.nemo", "./a/b", "/a/b", "../a/b", "a/b/c", "a b/c"])
def test_a_mistyped_path_is_not_sent_to_the_hub(name, monkeypatch):
    monkeypatch.setattr(hub, "download", pytest.fail)
    with pytest.raises(UserError, match="no model at"):
        locate(name)


def test_saving_a_model_again_replaces_its_conversions(folder, scratch_conversions):
    def made():
        make_converted_folder(source := locate(str(folder)))
        return converted_folder(source)

    (before := made() / "graphs").mkdir()
    assert made() == before.parent and before.exists()
    edit_weights(folder, lambda tensors: tensors.update({"joint.head.bias": mx.zeros(38)}))
    assert made() != before.parent and not before.parent.exists()
