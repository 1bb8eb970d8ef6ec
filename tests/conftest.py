import json
from dataclasses import dataclass
from pathlib import Path

import mlx.core as mx
import numpy as np
import pytest
from hypothesis import settings

from parakeet_live.daemon import load
from parakeet_live.daemon.audio import read_blocks

pytest_plugins = ["tests.daemon_fixtures", "tests.workers"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Exact comparisons need float32, and products that do not depend on the batch. Daemons that tests start use the GPU.
mx.set_default_device(mx.cpu)
mx.disable_compile()  # on a CPU each kernel takes a run of the C++ compiler; one test turns it on

SPEECH = Path(__file__).parent / "speech"


@dataclass(frozen=True)
class Clip:
    path: Path
    text: str
    samples: np.ndarray


@pytest.fixture(scope="session")
def recognizer():
    return load()


@pytest.fixture(scope="session")
def speech():
    clips = json.loads((SPEECH / "clips.json").read_text("utf-8"))
    paths = {name: SPEECH / f"{name}.flac" for name in clips}
    return {name: Clip(path, clips[name]["text"], np.concatenate([*read_blocks(path)])) for name, path in paths.items()}
