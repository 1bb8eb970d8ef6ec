"""`bench`: what this machine makes of the model, measured in real time."""

import argparse
import ctypes
import json
import sys
import time
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import psutil

from parakeet_live.daemon import evaluation, load
from parakeet_live.daemon.audio import read_blocks
from parakeet_live.daemon.commands.shared import add_recognition_arguments, configured
from parakeet_live.daemon.evaluation.latency import delays
from parakeet_live.daemon.inference.handle import REST_S
from parakeet_live.daemon.protocol import to_message
from parakeet_live.models.errors import UserError
from parakeet_live.models.loading import has_gpu
from parakeet_live.models.spec import RATE, Floats
from parakeet_live.streaming.job import Job

SAMPLE = Path(evaluation.__file__).with_name("sample.ogg")
BLOCK = RATE // 50
LONGEST_S = 120
SILENCE_S = 4
FILE_S = 120  # the recording is repeated up to this, to time `transcribe`
GPU_FILE_S = 600  # or its batches would not reach their full size


def add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    about = f"speech to measure with, up to {LONGEST_S} s of it (default: a built-in sample)"
    parser.add_argument("audio", nargs="?", type=Path, default=SAMPLE, metavar="FILE", help=about)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_recognition_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    config, process = configured(arguments), psutil.Process()
    recognizer, options = load(config.model, config.engine), config.recognition
    ready_s = time.time() - process.create_time()
    speech = _read(arguments.audio)
    print(f"Listening in real time for {len(speech) / RATE + SILENCE_S:.0f} s...", file=sys.stderr)
    job, room = recognizer.stream(options), np.random.default_rng(0).normal(0, 3e-4, SILENCE_S * RATE)
    messages, cores_speaking = _play(job, speech, BLOCK)
    resident = _memory(process, recognizer.engine_name)
    cores_silent = _play(job, room.astype(np.float32), round(REST_S * RATE))[1]
    whole = [to_message(event) for event in recognizer.file(options).feed(speech, end=True)]
    if not (measured := delays(messages, whole)).shown:
        raise UserError(f"no words were heard in {arguments.audio}")
    if recognizer.engine_name == "onnx":  # as `transcribe` would load it
        del job, recognizer
        recognizer = load(config.model, config.engine, batch=True)
    file_s = GPU_FILE_S if recognizer.engine_name == "mlx" and has_gpu() else FILE_S
    repeats, began = max(file_s * RATE // len(speech), 1), time.perf_counter()
    list(recognizer.transcribe([[speech] * repeats], options))
    speed = repeats * len(speech) / RATE / (time.perf_counter() - began)
    shown_s, committed_s = median(measured.shown), median(measured.committed)
    flushed_s = float(np.percentile(measured.flushed or measured.committed[-1:], 90))
    withdrawn = measured.withdrawn / len(measured.shown)
    rows = [
        ("model", "Model", recognizer.name),
        ("engine", "Engine", recognizer.engine_name),
        ("ready_s", "Seconds from launch to ready", round(ready_s, 1)),
        ("resident_mb", "Memory, MB", resident >> 20),
        ("shown_p50_s", "Seconds until a word shows (median)", round(shown_s, 2)),
        ("committed_p50_s", "Seconds until it is committed (median)", round(committed_s, 2)),
        ("flushed_p90_s", "The same before a pause (90th percentile)", round(flushed_s, 2)),
        ("withdrawn_per_word", "Draft words withdrawn, for each word", round(withdrawn, 2)),
        ("cores_speaking", "Processor cores in use during speech", round(cores_speaking, 2)),
        ("cores_silent", "The same during silence", round(cores_silent, 3)),
        ("file_times_real_time", "Speed on files, times real time", round(speed, 1)),
    ]
    table = "\n".join(f"{label:<44}{value}" for _, label, value in rows)
    print(json.dumps({key: value for key, _, value in rows}) if arguments.json else table)
    return 0


def _memory(process: psutil.Process, engine: str) -> int:
    """The resident size leaves out a graphics card's memory, and can leave out Metal's, which the footprint counts."""
    if engine != "mlx" or not has_gpu():
        return int(process.memory_info().rss)
    if psutil.MACOS:
        usage = (ctypes.c_uint64 * 12)()  # struct rusage_info_v0
        if ctypes.CDLL(None).proc_pid_rusage(process.pid, 0, usage) == 0:
            return int(usage[9])  # ri_phys_footprint
    import mlx.core as mx

    return int(process.memory_info().rss) + mx.get_active_memory() + mx.get_cache_memory()


def _read(path: Path) -> Floats:
    speech = np.empty(0, np.float32)
    for block in read_blocks(path):
        if len(speech := np.concatenate([speech, block])) >= LONGEST_S * RATE:
            break
    if not len(speech):
        raise UserError(f"{path} holds no audio")
    return speech


def _play(job: Job, samples: Floats, block: int) -> tuple[list[tuple[float, Any]], float]:
    """In real time, as the daemon hands them over. Returns the timed messages, and the cores that were in use."""
    began, used = time.monotonic(), time.process_time()
    messages: list[tuple[float, Any]] = []
    for at in range(0, len(samples), block):
        time.sleep(max(began + (at + block) / RATE - time.monotonic(), 0))
        events = job.feed(samples[at : at + block], end=at + block >= len(samples))
        messages += [(time.monotonic() - began, to_message(event)) for event in events]
    return messages, (time.process_time() - used) * RATE / len(samples)
