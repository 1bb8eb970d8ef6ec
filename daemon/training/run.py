"""A whole run, from the checks before it to the comparison after it. One model is in memory at a time."""

import gc
import hashlib
import math
from collections.abc import Sequence
from dataclasses import asdict
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

import mlx.core as mx

from parakeet_live.daemon.audio import duration_s
from parakeet_live.daemon.config.schema import Config
from parakeet_live.daemon.evaluation.manifest import Clip
from parakeet_live.daemon.evaluation.report import as_tables
from parakeet_live.daemon.primers import read_primer
from parakeet_live.daemon.terminal.progress import show
from parakeet_live.daemon.training import comparison, needs
from parakeet_live.daemon.training.corpus import Corpus, Preparation, TooLittleSpeechError
from parakeet_live.daemon.training.loop import Loop
from parakeet_live.daemon.training.progress import say
from parakeet_live.daemon.training.recipes import Recipe
from parakeet_live.daemon.training.trainer import Trainer
from parakeet_live.daemon.training.workspace import Workspace
from parakeet_live.models import checkpoints
from parakeet_live.models.checkpoints import trained_layout
from parakeet_live.models.checkpoints.files import CONFIG
from parakeet_live.models.engine_mlx import CACHE_LIMIT_BYTES
from parakeet_live.models.engine_onnx import usable_cores
from parakeet_live.models.loading import byte_precision, has_gpu, load_network
from parakeet_live.models.spec import Checkpoint
from parakeet_live.models.training.kernels import keep_freed_memory
from parakeet_live.models.training.parameters import trained_weight
from parakeet_live.models.training.student import Student
from parakeet_live.streaming.options import Options
from parakeet_live.streaming.recognizer import Recognizer

WORST_CLIPS = 3


def train(config: Config, recipe: Recipe, rows: Sequence[Clip], dev_rows: Sequence[Clip], folder: Path) -> None:
    # A vocabulary would put its spellings into the labels, and flatter both sides of the comparison.
    options = Options(config.recognition.language, speech_threshold=config.recognition.speech_threshold)
    source = checkpoints.locate(config.model)
    checkpoint, lengths = checkpoints.read(source), _lengths([*rows, *dev_rows])
    workspace = Workspace(folder, _fingerprint(rows, dev_rows, source.fingerprint, recipe, options))
    wanted = needs.estimate(checkpoint.spec, recipe, sum(lengths), has_gpu())
    advice = "close other programs, or choose a smaller model" if recipe.rank else "leave out --full"
    needs.check(wanted._replace(disk=wanted.disk - workspace.size()), folder, advice)
    if recipe.rank:  # before any thread has an arena of its own
        keep_freed_memory()
    network = load_network(config.model, config.engine, batch=True)
    recognizer = Recognizer(config.model, network, read_primer)
    recognizer.check(options)
    with workspace.held():
        if workspace.resumed:
            say(f"Resuming the run in {folder}")
        try:
            corpus = Preparation(recognizer, network, options, recipe, workspace).corpus(rows, dev_rows, lengths)
            del recognizer, network
            gc.collect()
            if not (folder / CONFIG).exists():
                _fit(checkpoint, source.name, recipe, corpus, options.language, folder)
                gc.collect()
            dev = [corpus.examples[index].clip for index in corpus.dev]
            runs = [
                comparison.score(model, config.engine, dev, options) for model in (config.model, str(folder.resolve()))
            ]
        except TooLittleSpeechError:
            workspace.discard()
            raise
        except KeyboardInterrupt:
            say("Stopped. The same command resumes the run.")
            raise
    show(f"Dev clips: {len(dev)}, whole, with the unicode normaliser\n")
    show(f"{as_tables(runs, WORST_CLIPS)}\n\n{comparison.verdict(*runs)}\n")


def _fit(checkpoint: Checkpoint, base: str, recipe: Recipe, corpus: Corpus, language: str | None, folder: Path) -> None:
    mx.set_cache_limit(CACHE_LIMIT_BYTES)
    student = Student(checkpoint, recipe.cut(checkpoint.spec.layers), None if has_gpu() else byte_precision())
    # Whole weights are multiplied by NumPy's own threads, and each worker would hold a gradient of them all.
    workers = usable_cores() if recipe.rank and not has_gpu() else 1
    loop = Loop(Trainer(student, recipe, corpus.primer, corpus.primed_from, language, workers), corpus)
    weight = partial(trained_weight, checkpoint.weights, loop.run())
    record = {
        # The folder may be shared, and a path is private.
        "base": Path(base).name if Path(base).is_absolute() else base,
        "recipe": asdict(recipe),
        "clips": len(corpus.train),
        "dev_wer_pct": [round(rate, 2) for rate in loop.position.dev_pct],
    }
    trained_layout.write(folder, checkpoint.spec, checkpoint.weights, weight, record)


def _lengths(rows: Sequence[Clip]) -> list[float]:
    """In seconds, as far as the files' headers tell."""
    duration = cache(duration_s)
    spans = ((row, row.span_s or (0, math.inf)) for row in rows)
    lengths = (min(end, duration(row.audio) or math.inf) - start for row, (start, end) in spans)
    return [length if 0 < length < math.inf else 0 for length in lengths]


def _fingerprint(rows: Sequence[Clip], dev_rows: Sequence[Clip], *settings: object) -> str:
    """Changes with whatever would make a saved run mean something else. The working folder does not."""
    digest = hashlib.sha256(ascii((version("parakeet-live"), len(rows), settings)).encode())
    for row in (*rows, *dev_rows):
        file = row.audio.stat()
        digest.update(ascii((file.st_size, file.st_mtime_ns, row.span_s, row.text, row.speaker, row.language)).encode())
    return digest.hexdigest()[:16]
