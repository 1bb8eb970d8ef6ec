"""A change to a stage, its lowering or its preparation must raise GRAPH_VERSION, or stale conversions would stay.

After raising it, record the new version's graphs with: python -m tests.models.test_graphs
"""

import hashlib
import json
from functools import partial
from pathlib import Path

import mlx.core as mx
import numpy as np
import pytest
from onnx import helper, numpy_helper

from parakeet_live.models import blueprint, engine_mlx
from parakeet_live.models.checkpoints import locate, read
from parakeet_live.models.layers import Layers
from parakeet_live.models.loading import GRAPH_VERSION
from parakeet_live.models.lower import lower
from parakeet_live.models.prepared import Prepared
from tests.fixtures import CHECKPOINTS, HERE

RECORD = Path(HERE, "expected", f"graphs-v{GRAPH_VERSION}.json")
ADVICE = "the conversion has changed: raise GRAPH_VERSION, then run python -m tests.models.test_graphs"


def fingerprint(name):
    """A hash of the graphs' structure, and a sum over their numbers, whose last bits may differ between machines."""
    checkpoint = read(locate(str(CHECKPOINTS[name])))
    make, structure, total = Layers(checkpoint.weights, mx.float32), [], 0.0
    arrays = {name: np.asarray(build()) for name, build in blueprint.tables(checkpoint.spec, make).items()}
    for stage_name, build in blueprint.stages(checkpoint.spec, make).items():
        stage = build()
        for precision in ("float32", "int8", "uint8"):
            graph = lower(stage, precision).graph
            for node in graph.node:
                attributes = sorted((each.name, helper.get_attribute_value(each)) for each in node.attribute)
                structure.append([node.domain, node.op_type, *node.input, attributes])
            structure.append([each.name for each in graph.output])
            arrays |= {f"{stage_name} {precision} {x.name}": numpy_helper.to_array(x) for x in graph.initializer}
    for key, array in arrays.items():
        is_weight = array.ndim and array.dtype != np.int64
        exact = None if is_weight else [f"{value:.4g}" for value in array.ravel().tolist()]
        structure.append([key, array.dtype.name, array.shape, exact])
        if is_weight and array.dtype == np.float32:  # weighted by place, so that a new order shows too
            total += float(np.abs(array).ravel() @ np.linspace(1, 2, array.size))
    return {"structure": hashlib.sha256(json.dumps(structure).encode()).hexdigest()[:16], "sum": round(total, 3)}


def prepared_fingerprint(name):
    """The same for the MLX engine's weights, which are known by their order."""
    prepared = Prepared(read(locate(str(CHECKPOINTS[name]))), mx.bfloat16, True)
    engine_mlx.MlxEngine(prepared)
    structure = [[key, str(array.dtype), array.shape] for key, array in prepared.arrays.items()]
    floats = [array.astype(mx.float32) for array in prepared.arrays.values() if array.dtype != mx.uint32]
    values = np.abs(np.concatenate([np.array(array).ravel() for array in floats]))
    total = float(values @ np.linspace(1, 2, values.size))
    return {"structure": hashlib.sha256(json.dumps(structure).encode()).hexdigest()[:16], "sum": round(total, 3)}


FINGERPRINTS = {name: partial(fingerprint, name) for name in CHECKPOINTS} | {
    f"{name}, prepared": partial(prepared_fingerprint, name)
    for name in ("nemo-tdt-ctc", "transformers-nemotron-prompt")
}


@pytest.mark.parametrize("name", FINGERPRINTS)
def test_the_graphs_are_those_of_this_version(name):
    recorded = json.loads(RECORD.read_text())[name]
    assert FINGERPRINTS[name]() == recorded | {"sum": pytest.approx(recorded["sum"], rel=1e-5)}, ADVICE


if __name__ == "__main__":
    recorded = json.loads(RECORD.read_text()) if RECORD.exists() else {}
    added = {name: make() for name, make in FINGERPRINTS.items() if name not in recorded}  # never over an earlier one
    RECORD.write_text(json.dumps(recorded | added, indent=2) + "\n")
