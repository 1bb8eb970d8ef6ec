"""A change to a stage or its lowering must raise GRAPH_VERSION, or users would keep their stale conversions.

After raising it, record the new version's graphs with: python -m tests.models.test_graphs
"""

import hashlib
import json
from pathlib import Path

import mlx.core as mx
import numpy as np
import pytest
from onnx import helper, numpy_helper

from parakeet_live.models import blueprint
from parakeet_live.models.checkpoints import locate, read
from parakeet_live.models.layers import Layers
from parakeet_live.models.loading import GRAPH_VERSION
from parakeet_live.models.lower import lower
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


@pytest.mark.parametrize("name", CHECKPOINTS)
def test_the_graphs_are_those_of_this_version(name):
    recorded = json.loads(RECORD.read_text())[name]
    assert fingerprint(name) == recorded | {"sum": pytest.approx(recorded["sum"], rel=1e-5)}, ADVICE


if __name__ == "__main__":
    recorded = json.loads(RECORD.read_text()) if RECORD.exists() else {}
    added = {name: fingerprint(name) for name in CHECKPOINTS if name not in recorded}  # never over an earlier one
    RECORD.write_text(json.dumps(recorded | added, indent=2) + "\n")
