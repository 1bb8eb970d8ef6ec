"""The cache of conversions, through a crash, a full disk, damage and an upgrade."""

import gzip
import os
import resource
import subprocess
import sys

import numpy as np
import pytest

from parakeet_live.models import engine_onnx, loading
from parakeet_live.models.checkpoints import store
from parakeet_live.models.errors import UserError
from tests.fixtures import CHECKPOINTS, expected

pytestmark = pytest.mark.usefixtures("scratch_conversions")

CTC = str(CHECKPOINTS["transformers-ctc"])
KILLED_MIDWAY = """
import os, pathlib, sys
from parakeet_live.models import convert
from parakeet_live.models import loading
from parakeet_live.models.checkpoints import sources
sources.conversions_root = lambda: pathlib.Path(sys.argv[2])
convert.np.save = lambda *_: os.kill(os.getpid(), 9)
loading.load_network(sys.argv[1], "onnx")
"""


def versions(tmp_path):
    return sorted(folder.name.partition("-")[2] for folder in tmp_path.glob("converted/*/*/*/"))


def test_after_a_kill_the_next_start_works_and_nothing_is_left_over(tmp_path):
    (model := tmp_path / "old.nemo").write_bytes(gzip.compress(CHECKPOINTS["nemo-striding-x4"].read_bytes(), 1))
    (temporary := tmp_path / "tmp").mkdir()
    words = [sys.executable, "-c", KILLED_MIDWAY, model, tmp_path / "converted"]
    assert subprocess.run(words, env={**os.environ, "TMPDIR": str(temporary)}).returncode == -9
    assert versions(tmp_path) == [f"v{loading.GRAPH_VERSION}.partial"]
    assert not [file for file in temporary.rglob("*") if file.stat().st_size > 100_000]
    assert loading.load_network(str(model), "onnx").encode(expected("nemo-striding-x4")["features"]).any()
    assert versions(tmp_path) == [f"v{loading.GRAPH_VERSION}"]


def test_an_older_version_goes_once_the_new_one_is_in_place_and_a_newer_one_stays(tmp_path, monkeypatch):
    def load(version):
        monkeypatch.setattr(loading, "GRAPH_VERSION", version)
        loading.load_network(CTC, "onnx")

    load(9)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(UserError, match=f"cannot write the converted model in {tmp_path}"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
        try:
            load(10)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert versions(tmp_path) == ["v9"]
    load(10)
    assert versions(tmp_path) == ["v10"]
    load(9)
    assert versions(tmp_path) == ["v10", "v9"]


def test_fetching_repairs_a_conversion_that_looks_whole(tmp_path):
    features = expected("transformers-ctc")["features"]
    before = loading.load_network(CTC, "onnx").encode(features)
    (weights,) = tmp_path.rglob("rows1.weights")
    weights.write_bytes(bytes(weights.stat().st_size))
    store.fetch(CTC)
    np.testing.assert_array_equal(loading.load_network(CTC, "onnx").encode(features), before)


@pytest.mark.parametrize("error", [MemoryError(), PermissionError(13, "denied"), OSError(24, "Too many open files")])
def test_a_failure_that_is_not_damage_leaves_the_conversion(tmp_path, monkeypatch, error):
    def fail(*_):
        raise error

    loading.load_network(CTC, "onnx")
    (index,) = tmp_path.rglob("index.json")
    before = index.stat().st_mtime_ns
    monkeypatch.setattr(engine_onnx, "open_session", fail)
    with pytest.raises(UserError, match="cannot open the converted model"):
        loading.load_network(CTC, "onnx")
    assert index.stat().st_mtime_ns == before
