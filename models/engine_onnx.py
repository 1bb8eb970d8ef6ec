"""Runs converted stages in ONNX Runtime, where MLX has no GPU: its own CPU products are a hundred times slower."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import psutil
from numpy.typing import NDArray
from onnxruntime.capi.onnxruntime_pybind11_state import InvalidArgument, InvalidGraph, InvalidProtobuf

from parakeet_live.models import conversions
from parakeet_live.models.network import Network
from parakeet_live.models.spec import Floats, Spec

MAX_THREADS = 4  # a pass is too small to keep more busy
MAX_WORKERS = 8
SMALL = ("predict", "joint", "project", "prompt")  # stages that end before a second thread would wake
DAMAGE = (*conversions.DAMAGE, InvalidArgument, InvalidGraph, InvalidProtobuf)


def open_converted(folder: Path, batch: bool) -> Network | None:
    """None if it is missing or damaged. Any other failure, such as a lack of memory, is no reason to convert again."""
    try:
        return Network(Spec(**conversions.read_index(folder)["spec"]), OnnxEngine(folder, batch))
    except DAMAGE:
        return None
    except Exception as error:  # ONNX Runtime's errors have no narrower base class
        raise conversions.cannot_open(folder, error) from None


@cache
def share_one_arena() -> None:
    memory = onnxruntime.OrtMemoryInfo(
        "Cpu", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    )
    onnxruntime.create_and_register_allocator(memory, onnxruntime.OrtArenaCfg({}))


def _allowed_cpus() -> list[int]:
    """Empty on macOS, which does not say."""
    return sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []


def usable_cores() -> int:
    return min(psutil.cpu_count(logical=False) or 1, len(_allowed_cpus()) or MAX_WORKERS, MAX_WORKERS)


def open_session(model: Path | bytes, threads: int = 1) -> Any:
    """Each session has its own threads: those of ONNX Runtime's shared pool spin for 50 ms after every pass."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    if 1 < threads == len(cpus := _allowed_cpus()):
        # A virtual machine's kernel often wakes a helper on the caller's core, where it waits for a tick.
        options.add_session_config_entry("session.intra_op_thread_affinities", ";".join(str(n + 1) for n in cpus[1:]))
    options.enable_mem_pattern = False  # lengths change at every call
    options.log_severity_level = 4  # failures are raised; they need not be printed too
    for switch in ("force_spinning_stop", "use_env_allocators", "use_device_allocator_for_initializers"):
        options.add_session_config_entry(f"session.{switch}", "1")
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


class OnnxEngine:
    """The cores share each call, for the least latency; or for a `batch` each makes its own calls, which does more."""

    name = "onnx"

    def __init__(self, folder: Path, batch: bool) -> None:
        cores = usable_cores()
        self.workers = cores if batch else 1
        threads = 1 if batch else min(cores, MAX_THREADS)
        paths = sorted(folder.glob("*.onnx"))
        share_one_arena()
        with ThreadPoolExecutor(cores) as pool:
            sessions = list(pool.map(lambda path: open_session(path, 1 if path.stem in SMALL else threads), paths))
        self._stages = {
            path.stem: (session, [x.name for x in session.get_inputs()], [y.name for y in session.get_outputs()])
            for path, session in zip(paths, sessions, strict=True)
        }
        self.tables: Mapping[str, Floats] = {
            path.stem: np.asarray(np.load(path, mmap_mode="r")) for path in folder.glob("*.npy")
        }

    def run(self, stage: str, *inputs: NDArray[Any]) -> Sequence[Floats]:
        session, input_names, output_names = self._stages[stage]
        outputs: list[Floats] = session.run(output_names, dict(zip(input_names, inputs, strict=True)))
        return outputs

    def array(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.ascontiguousarray(values, np.float32 if values.dtype.kind == "f" else np.int32)

    def zeros(self, rows: int, columns: int) -> Floats:
        return np.zeros((rows, columns), np.float32)

    def join(self, parts: Sequence[Floats]) -> Floats:
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def start(self, *arrays: Floats) -> None:
        """`run` has done the work already."""

    def fetch(self, array: Floats) -> Floats:
        return array
