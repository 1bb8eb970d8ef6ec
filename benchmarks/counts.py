"""What decides the MLX engine's speed on a GPU, counted on any machine, beside parakeet-mlx for the same audio.

    python -m venv peers && peers/bin/pip install parakeet-mlx
    python -m benchmarks.counts --peer peers/bin/python mlx-community/parakeet-tdt-0.6b-v3

`primitives` are the nodes of MLX's graphs, and `kernels` those that are more than a view. `waits` are the times that
the host needs a result. `weights_mb` is what the products read, with the peer's in its default bfloat16. All four are
counts. `host_ms` is a time: the CPU time of the thread that drives MLX, whose own work runs on another.

On a CPU it takes some minutes, with OpenBLAS in LD_PRELOAD: MLX's own BLAS would take an hour.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import mlx.core as mx
import numpy as np

from benchmarks.counter import Counter
from benchmarks.speakers import report, save, talk
from parakeet_live.daemon import load
from parakeet_live.models import prepared
from parakeet_live.models.greedy import Greedy
from parakeet_live.models.network import Network
from parakeet_live.models.spec import RATE

PEER = Path(__file__).with_name("counter.py")


def expand_products():
    """MLX's quantised product is far too slow on a CPU. The same weights, expanded, are also one primitive."""

    def product(layers, arrays, quantisation):
        if quantisation[:2] != ("affine", 8):
            return quantised(layers, arrays, quantisation)
        levels, scales, offsets = map(np.asarray, arrays)
        groups = levels.view(np.uint8).reshape(*scales.shape, -1) * scales[..., None]
        groups += offsets[..., None]
        mx.eval(matrix := mx.asarray(groups.reshape(len(levels), -1)).T)
        return lambda x: x @ matrix

    quantised = prepared.PreparedLayers._quantised_product
    prepared.PreparedLayers._quantised_product = product


def watch(network, counter, arrays):
    """Counts the passes, and the weights of each stage that runs. Scales count as a GPU holds them."""
    sizes = dict.fromkeys(network.engine.stages, 0)
    for key, array in arrays.items():
        if (stage := key.partition(".")[0]) in sizes:
            sizes[stage] += array.nbytes if array.dtype == mx.uint32 or stage in prepared.HEADS else 2 * array.size
    run, follow, encoding = network.engine.run, Greedy.follow, Network.encoding

    def counted_run(stage, *inputs):
        counter.bytes += sizes[stage] + (2 * inputs[4].size if stage == "attend" else 0)
        return run(stage, *inputs)

    def counted_follow(greedy, frames, at, symbols, state, steps, brief):
        counter.bytes += steps * (sizes["predict"] + sizes["joint"])
        return follow(greedy, frames, at, symbols, state, steps, brief)

    network.engine.run, Greedy.follow = counted_run, counted_follow
    Network.encoding = lambda *arguments: (counter.begin_pass(), encoding(*arguments))[1]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model")
    parser.add_argument("--peer", nargs=2, metavar=("PYTHON", "MODEL"), help="an environment with parakeet-mlx")
    parser.add_argument("--live", type=float, default=12, metavar="SECONDS")
    parser.add_argument("--file", type=float, default=60, metavar="SECONDS")
    arguments = parser.parse_args()
    if mx.default_device() == mx.cpu:
        expand_products()
    opened, open_prepared = [], prepared.open_prepared
    prepared.open_prepared = lambda *given: (opened.append(open_prepared(*given)), opened[-1])[1]
    recognizer, counter = load(arguments.model, "mlx"), Counter()
    watch(recognizer._resources.network, counter, opened[-1].arrays)
    live, whole = (talk(seconds) / np.float32(32768) for seconds in (arguments.live, arguments.file))
    with counter.counting():
        recognizer.stream().feed(live, end=True)
    report(library="parakeet-live", job="live", **counter.figures(len(live) / RATE))
    with counter.counting():
        list(recognizer.transcribe([[whole]]))
    report(library="parakeet-live", job="file", **counter.figures(len(whole) / RATE))
    if arguments.peer:
        with tempfile.TemporaryDirectory() as folder:
            paths = [save(Path(folder, f"{job}.wav"), talk(getattr(arguments, job))) for job in ("live", "file")]
            for line in subprocess.check_output([arguments.peer[0], PEER, arguments.peer[1], *paths]).splitlines():
                report(library="parakeet-mlx", **json.loads(line))


if __name__ == "__main__":
    sys.exit(main())
