"""The memory and disk that a run needs, worked out before it starts."""

import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from parakeet_live.daemon.training.recipes import MAX_CLIP_S, Recipe
from parakeet_live.models.errors import UserError
from parakeet_live.models.spec import RATE, Spec

PROGRAM_BYTES = 600 * 10**6
ACTIVATION_BYTES = 450  # that a pass keeps for each channel of each frame in each layer
CGROUP_LIMIT = Path("/sys/fs/cgroup/memory.max")  # a container's


class Needs(NamedTuple):
    memory: float
    disk: float


def estimate(spec: Spec, recipe: Recipe, speech_s: float, gpu: bool) -> Needs:
    weights = (24 * spec.layers + 16) * spec.width**2 + 2 * spec.blank * spec.width
    layers, frames_per_s = spec.layers - (recipe.cut(spec.layers) or 0), RATE / spec.frame_samples
    activations = ACTIVATION_BYTES * spec.width * layers * frames_per_s * (recipe.batch_s + MAX_CLIP_S / 2)
    if recipe.rank:
        trained = 33 * recipe.rank * spec.width * layers
        frozen = weights * layers / spec.layers * (4 if gpu else 2)  # in 8 bits, once for each direction
    else:
        trained, frozen = weights, 0
    # In memory: the parameters, two moments, and two gradients. On disk: the first three twice over, and the best.
    memory = PROGRAM_BYTES + frozen + activations + 4 * 5 * trained
    inputs = 4 * recipe.variants * speech_s * frames_per_s * max(spec.width, spec.mels * spec.subsampling)
    return Needs(memory, inputs + 4 * 7 * trained + weights * (2 if gpu else 3))  # the result, and its conversion


def check(needs: Needs, folder: Path, advice: str) -> None:
    if needs.memory > (free := free_memory()):
        raise UserError(f"training needs about {_gb(needs.memory)} of memory, and {_gb(free)} is free; {advice}")
    place = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
    if needs.disk > (free := shutil.disk_usage(place).free):
        raise UserError(f"training needs about {_gb(needs.disk)} of disk in {place}, and {_gb(free)} is free")


def free_memory() -> int:
    """macOS compresses other programs to make room, so what it calls available says little."""
    memory = psutil.virtual_memory()
    free = max(memory.available, memory.total * 3 // 4) if sys.platform == "darwin" else memory.available
    with suppress(OSError, ValueError):
        free = min(free, int(CGROUP_LIMIT.read_text()))
    return free


def _gb(size: float) -> str:
    return f"{size / 1e9:.1f} GB"
