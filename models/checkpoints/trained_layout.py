"""The folder that `parakeet-live train` writes: a whole model, which needs nothing of its base.

config.json holds the format's version, the settings that the tensors cannot tell, and a record of the training.
model.safetensors holds the weights under the names of `Checkpoint`.
"""

import json
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from parakeet_live.models.checkpoints.files import CONFIG, WEIGHTS
from parakeet_live.models.errors import UserError
from parakeet_live.models.spec import Floats, Spec

KEY = "parakeet_live_format"
VERSION = 1
SETTINGS = (
    *("pieces", "mels", "subsampling", "separable_subsampling", "causal_subsampling", "scale_input", "conv_left"),
    *("attention", "contexts", "global_tokens", "preemphasis", "normalise", "joint_activation", "durations"),
    *("max_symbols", "prompts"),
)
INDEX_BYTES_EACH = 256  # room for one tensor's entry


def behaviour(config: dict[str, Any]) -> dict[str, Any]:
    if config[KEY] != VERSION:
        raise UserError(f"it has format {config[KEY]!r:.20}, and this release reads {VERSION}; upgrade parakeet-live")
    return {name: config["model"][name] for name in SETTINGS}


def write(
    folder: Path, spec: Spec, names: Iterable[str], weight: Callable[[str], Floats], record: dict[str, Any]
) -> None:
    """One tensor is in memory at a time. The config comes last, so a folder that has one is whole.

    Matrices take half precision, which is still eight times as fine as either engine's.
    """
    names, index = list(names), {}
    room, scratch = INDEX_BYTES_EACH * len(names), folder / f"{CONFIG}.partial"
    with (folder / WEIGHTS).open("wb") as file:
        start = file.seek(8 + room)
        for name in names:
            values, offset = weight(name), file.tell() - start
            half = values.ndim > 1 and np.abs(values).max() < np.finfo(np.float16).max
            size = file.write(values.astype("<f2" if half else "<f4").tobytes())
            kind = "F16" if half else "F32"
            index[name] = {"dtype": kind, "shape": values.shape, "data_offsets": [offset, offset + size]}
        file.seek(0)
        file.write(room.to_bytes(8, "little") + json.dumps(index).encode().ljust(room))
        file.flush()
        os.fsync(file.fileno())
    config = {KEY: VERSION, "training": record, "model": {name: getattr(spec, name) for name in SETTINGS}}
    scratch.write_text(json.dumps(config, indent=1))
    scratch.replace(folder / CONFIG)
