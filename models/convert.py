"""Writes a model's stages as ONNX graphs, once."""

from pathlib import Path

import mlx.core as mx
import numpy as np
import onnx

from parakeet_live.models import blueprint
from parakeet_live.models.conversions import with_progress, writing
from parakeet_live.models.layers import Layers
from parakeet_live.models.lower import Precision, lower
from parakeet_live.models.spec import Checkpoint


def convert(checkpoint: Checkpoint, precision: Precision, folder: Path) -> None:
    spec, make = checkpoint.spec, Layers(checkpoint.weights, mx.float32)
    with writing(folder, spec) as scratch:
        for name, build in with_progress(blueprint.stages(spec, make).items(), "CPU"):
            graph = lower(build(), precision)
            onnx.save(graph, scratch / f"{name}.onnx", save_as_external_data=True, location=f"{name}.weights")
        for name, table in blueprint.tables(spec, make).items():
            np.save(scratch / f"{name}.npy", np.ascontiguousarray(table()))
