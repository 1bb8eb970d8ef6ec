"""From a model's name to a running network. Heavy imports wait until they are needed, to keep a warm start short."""

import platform
import shutil
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar

from parakeet_live.models import checkpoints
from parakeet_live.models.errors import UserError
from parakeet_live.models.network import Network
from parakeet_live.models.pruning import pruned
from parakeet_live.models.spec import Checkpoint

if TYPE_CHECKING:
    from parakeet_live.models.lower import Precision

T = TypeVar("T")
EngineName = Literal["auto", "mlx", "onnx"]

GRAPH_VERSION = 3  # cached conversions of a lower one are made again; tests/models/test_graphs.py says when to raise it


def load_network(model: str, engine: EngineName = "auto", *, batch: bool = False) -> Network:
    source, precision = checkpoints.locate(model), byte_precision()
    if engine == "mlx" or (engine == "auto" and has_gpu()):
        return _load_mlx(source, quantise=precision != "float32")
    return _load_onnx(source, precision, batch)


def has_gpu() -> bool:
    if sys.platform != "darwin" and not find_spec("nvidia"):  # MLX's CUDA build brings that package
        return False
    try:
        import mlx.core as mx
    except ImportError as error:  # the CPU's conversion needs MLX too, so there is nothing to fall back on
        advice = "" if sys.platform == "darwin" else "; the cuda extra needs NVIDIA's driver"
        raise UserError(f"MLX cannot be loaded ({error}){advice}") from None

    return bool(mx.default_device() == mx.gpu)


def leave_gpu() -> None:
    """From now on `has_gpu` is false, and MLX holds no more of the GPU's memory than its live arrays."""
    import mlx.core as mx

    mx.set_default_device(mx.Device(mx.cpu))
    mx.set_cache_limit(0)
    mx.clear_cache()


def byte_precision() -> "Precision":
    """x86 without VNNI adds pairs of products with signed weights in 16 bits, which saturates; unsigned ones do not."""
    saturates = platform.machine() == "x86_64" and "avx512_vnni" not in Path("/proc/cpuinfo").read_text()
    return "uint8" if saturates else "int8"


def _load_mlx(source: checkpoints.Location, quantise: bool) -> Network:
    from parakeet_live.models import engine_mlx, prepared

    dtype = engine_mlx.encoder_type()
    weights = _converted(
        source,
        str(dtype).replace(".core.", "_") + "_int8" * quantise,
        lambda folder: prepared.open_prepared(folder, dtype, quantise),
        lambda checkpoint, folder: prepared.prepare(checkpoint, dtype, quantise, folder),
    )
    return engine_mlx.network_of(weights)


def _load_onnx(source: checkpoints.Location, precision: "Precision", batch: bool) -> Network:
    from parakeet_live.models.engine_onnx import open_converted

    def write(checkpoint: Checkpoint, folder: Path) -> None:
        from parakeet_live.models.convert import convert

        convert(checkpoint, precision, folder)

    return _converted(source, precision, lambda folder: open_converted(folder, batch), write)


def _converted(
    source: checkpoints.Location, kind: str, read: Callable[[Path], T | None], write: Callable[[Checkpoint, Path], None]
) -> T:
    folder = checkpoints.converted_folder(source) / f"{kind}-v{GRAPH_VERSION}"
    if opened := read(folder):
        return opened

    from filelock import FileLock

    checkpoint = checkpoints.read(source)
    try:
        checkpoints.make_converted_folder(source)
        with FileLock(folder.with_name(f"{folder.name}.lock")):
            if opened := read(folder):  # another process converted it while this one waited
                return opened
            write(pruned(checkpoint), folder)
    except OSError as error:
        raise UserError(f"cannot write the converted model in {folder.parent}: {error.strerror or error}") from None
    _remove_older_versions(folder.parent)
    if opened := read(folder):
        return opened
    raise UserError(f"the model was converted, but {folder} cannot be read back")


def _remove_older_versions(conversions: Path) -> None:
    """Newer ones stay, or two releases on one machine would remove each other's at every start."""
    for version in range(GRAPH_VERSION):
        for older in (*conversions.glob(f"*-v{version}"), *conversions.glob(f"*-v{version}.partial")):
            shutil.rmtree(older, ignore_errors=True)
