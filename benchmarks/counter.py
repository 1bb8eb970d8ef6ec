"""Counts what a program asks of MLX. As a script it counts parakeet-mlx, in that library's own environment."""

import io
import json
import re
import sys
import time
import wave
from contextlib import contextmanager

import mlx.core as mx
import numpy as np
from mlx.utils import tree_flatten

VIEWS = {"Broadcast", "ExpandDims", "Flatten", "Reshape", "Slice", "Split", "Squeeze", "Transpose", "Unflatten"}
READS = ("__bool__", "__float__", "__int__", "item", "tolist")


class Counter:
    def __init__(self):
        self.primitives = self.kernels = self.bytes = self.host_s = 0
        self.waits = [0]  # before the first pass, and then in each

    def begin_pass(self):
        self.waits.append(0)

    @contextmanager
    def counting(self):
        self.__init__()
        places = [(mx, "async_eval"), (mx, "eval"), (mx, "synchronize"), (np, "array")]
        originals = {place: getattr(*place) for place in [*places, *((mx.array, name) for name in READS)]}
        for (owner, name), function in originals.items():
            setattr(owner, name, self._counted(function, name))
        self.host_s -= time.thread_time()
        try:
            yield
        finally:
            self.host_s += time.thread_time()
            for (owner, name), function in originals.items():
                setattr(owner, name, function)

    def figures(self, seconds):
        totals = {"primitives": self.primitives, "kernels": self.kernels, "waits": sum(self.waits)}
        totals |= {"weights_mb": self.bytes / 1e6, "host_ms": self.host_s * 1e3}
        passes = len(self.waits) - 1
        return {
            "seconds": round(seconds),
            "passes": passes,
            "most_waits_in_a_pass": max(self.waits),
            "a_pass": {name: round(total / passes, 1) for name, total in totals.items()},
            "a_second": {name: round(total / seconds, 2) for name, total in totals.items()},
        }

    def _counted(self, function, name):
        def counted(*arguments, **options):
            if name != "array" or isinstance(arguments[0], mx.array):
                began, graph = time.thread_time(), io.StringIO()
                mx.export_to_dot(graph, *(x for _, x in tree_flatten(arguments) if isinstance(x, mx.array)))
                kinds = re.findall(r'label ="(\w+)"', graph.getvalue())
                self.primitives += len(kinds)
                self.kernels += sum(kind not in VIEWS for kind in kinds)
                # Reading a value that has been computed already is no wait. One that was only started may be.
                self.waits[-1] += name in ("array", "synchronize") or (name != "async_eval" and bool(kinds))
                self.host_s -= time.thread_time() - began
            return function(*arguments, **options)

        return counted


def count_parakeet_mlx(name, live_path, file_path):
    from mlx import nn
    from parakeet_mlx import from_pretrained
    from parakeet_mlx.audio import get_logmel

    model, counter = from_pretrained(name, dtype=mx.float32), Counter()
    mx.eval(model.parameters())

    def weighed(call):
        def run(layer, *inputs, **options):
            counter.bytes += 2 * sum(x.size for x in layer.values() if isinstance(x, mx.array))
            return call(layer, *inputs, **options)

        return run

    for kind in (nn.Linear, nn.Conv1d, nn.Conv2d, nn.LSTM):
        kind.__call__ = weighed(kind.__call__)

    def read(path, piece_s):
        with wave.open(path) as file:
            samples = np.frombuffer(file.readframes(file.getnframes()), "<i2") / np.float32(32768)
        size = piece_s * 16_000
        return [mx.array(samples[at : at + size]) for at in range(0, len(samples), size)], len(samples) / 16_000

    pieces, seconds = read(live_path, 1)  # as in its README
    with counter.counting(), model.transcribe_stream(keep_original_attention=True) as stream:
        for piece in pieces:
            counter.begin_pass()
            stream.add_audio(piece)
    print(json.dumps({"job": "live", **counter.figures(seconds)}))
    pieces, seconds = read(file_path, 120)  # its command line's chunk, without the overlap
    with counter.counting():
        for piece in pieces:
            counter.begin_pass()
            model.generate(get_logmel(piece, model.preprocessor_config))
    print(json.dumps({"job": "file", **counter.figures(seconds)}))


if __name__ == "__main__":
    count_parakeet_mlx(*sys.argv[1:])
