"""From a model's name to a running network. Heavy imports wait until they are needed, to keep a warm start short."""

import platform
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from parakeet_live.models import checkpoints
from parakeet_live.models.errors import UserError
from parakeet_live.models.network import Network

if TYPE_CHECKING:
    from parakeet_live.models.lower import Precision

EngineName = Literal["auto", "mlx", "onnx"]

GRAPH_VERSION = 2  # cached conversions of a lower one are made again; tests/models/test_graphs.py says when to raise it


def load_network(model: str, engine: EngineName = "auto", *, batch: bool = False) -> Network:
    source = checkpoints.locate(model)
    if engine == "mlx" or (engine == "auto" and has_gpu()):
        from parakeet_live.models.engine_mlx import MlxEngine

        checkpoint = checkpoints.read(source)
        return Network(checkpoint.spec, MlxEngine(checkpoint))
    return _load_converted(source, byte_precision(), batch)


def has_gpu() -> bool:
    if sys.platform != "darwin" and not find_spec("nvidia"):  # MLX's CUDA build brings that package
        return False
    import mlx.core as mx

    return bool(mx.default_device() == mx.gpu)


def byte_precision() -> "Precision":
    """x86 without VNNI adds pairs of products with signed weights in 16 bits, which saturates; unsigned ones do not."""
    saturates = platform.machine() == "x86_64" and "avx512_vnni" not in Path("/proc/cpuinfo").read_text()
    return "uint8" if saturates else "int8"


def _load_converted(source: checkpoints.Location, precision: "Precision", batch: bool) -> Network:
    from parakeet_live.models.engine_onnx import open_converted

    folder = checkpoints.converted_folder(source) / f"{precision}-v{GRAPH_VERSION}"
    if network := open_converted(folder, batch):
        return network

    from filelock import FileLock

    from parakeet_live.models.convert import convert

    checkpoint = checkpoints.read(source)
    try:
        checkpoints.make_converted_folder(source)
        with FileLock(folder.with_name(f"{folder.name}.lock")):
            if network := open_converted(folder, batch):  # another process converted it while this one waited
                return network
            convert(checkpoint, precision, folder)
    except OSError as error:
        raise UserError(f"cannot write the converted model in {folder.parent}: {error.strerror or error}") from None
    _remove_older_versions(folder.parent)
    if network := open_converted(folder, batch):
        return network
    raise UserError(f"the model was converted, but {folder} cannot be read back")


def _remove_older_versions(conversions: Path) -> None:
    """Newer ones stay, or two releases on one machine would remove each other's at every start."""
    for version in range(GRAPH_VERSION):
        for older in (*conversions.glob(f"*-v{version}"), *conversions.glob(f"*-v{version}.partial")):
            shutil.rmtree(older, ignore_errors=True)
