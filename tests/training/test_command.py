"""`train` from end to end, on tiny models. Their labels are what they hear themselves, with two letters swapped.

Each text gets a first letter, since few of these models' tokens can begin a word.
"""

import json
import os
import re
import shutil
import signal
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock

from parakeet_live.daemon import cli, load
from parakeet_live.daemon.commands import train as command
from parakeet_live.daemon.evaluation.manifest import Clip, recordings
from parakeet_live.daemon.training import guard, loop, needs, run
from parakeet_live.daemon.training.trainer import Trainer
from parakeet_live.daemon.transcripts import transcribe, transcribe_each
from parakeet_live.models import loading
from parakeet_live.models.checkpoints import locate, read, sources
from parakeet_live.models.errors import UserError
from parakeet_live.models.loading import load_network
from parakeet_live.streaming.options import Options
from parakeet_live.streaming.text import TextRules
from tests.fixtures import CHECKPOINTS, expected
from tests.support import heard

HERE = Path(__file__).parent
LONG = HERE.parent / "speech" / "long.flac"
READ_ONCE = cache(guard._read)
SWAP = str.maketrans("ae", "ea")


@pytest.fixture(autouse=True)
def home(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("PARAKEET_LIVE_HOME", str(tmp_path))
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sources, "conversions_root", lambda: tmp_path_factory.getbasetemp() / "converted")
    monkeypatch.setattr(command, "ADAPTERS", replace(command.ADAPTERS, batch_s=5))
    monkeypatch.setattr(guard, "_read", READ_ONCE)
    monkeypatch.setattr(run, "usable_cores", lambda: 2)


@cache
def rows(model):
    clips = [Clip("", LONG, "", span_s=(start, start + 2)) for start in range(0, 16, 2)]
    results = transcribe_each(load(CHECKPOINTS[model]), recordings(clips), Options(), "spoken", TextRules())
    return [
        {"audio": str(LONG), "offset": 2 * i, "duration": 2, "text": f"a{result.text}".translate(SWAP), "speaker": i}
        for i, (result, _) in enumerate(results)
    ]


@pytest.fixture
def train(monkeypatch, capsys):
    def train(*arguments, model="transformers-tdt", manifest="rows.json", more=()):
        Path("rows.json").write_text(json.dumps([*rows(model), *more]))
        words = ["train", manifest, "--model", CHECKPOINTS[model], "-o", "out", *arguments]
        monkeypatch.setattr(sys, "argv", ["parakeet-live", *map(str, words)])
        return cli.main(), *capsys.readouterr()

    return train


def losses(log):
    return [float(loss) for loss in re.findall(r"^Epoch .* loss (\S+),", log, re.MULTILINE)]


def changed(model, folder="out"):
    before, after = (read(locate(str(path))).weights for path in (CHECKPOINTS[model], folder))
    return {name for name in before if not np.allclose(before[name], after[name], rtol=1e-3, atol=1e-6)}


@pytest.mark.parametrize("model", ["transformers-ctc", "nemo-tdt-ctc", "transformers-nemotron-prompt"])
def test_adapters_lower_the_loss_and_make_a_folder_that_both_engines_run(model, train, speech):
    Path("broken.wav").write_text("not audio")
    status, out, log = train("--epochs", 4, model=model, more=[{"audio": "broken.wav", "text": "a"}])
    assert status == 0
    assert "Left out broken.wav" in log and "of other speakers" in log
    assert losses(log)[-1] < losses(log)[0]
    assert "Word error rate" in out and re.search("is no better|fewer word errors", out)
    assert sorted(os.listdir("out")) == ["config.json", "model.safetensors"]  # noqa: PTH208
    assert read(locate("out")).spec == read(locate(str(CHECKPOINTS[model]))).spec
    assert changed(model) and all(name.startswith("encoder.layers.") for name in changed(model))
    for engine in ("mlx", "onnx"):
        recognizer, samples = load("out", engine), speech["yes"].samples
        assert heard(recognizer.file(), samples) and heard(recognizer.stream(), samples)


def test_full_training_frees_the_encoder_after_two_epochs_and_stops_early_with_the_best(train, monkeypatch):
    trained, saved, gradients = [], [], Trainer.gradients
    rates = iter([50, 40, 45, 30, 31, 30.5, 35, 35, 35])

    def watched(self, parameters, names, batches):
        trained.append(any(name.startswith("encoder.") for name in names))
        saved.append(np.array(parameters["joint.head.bias"]))
        return gradients(self, parameters, names, batches)

    monkeypatch.setattr(Trainer, "gradients", watched)
    monkeypatch.setattr(loop.Loop, "_dev_pct", lambda self: next(rates))
    status, _, log = train("--full", "--learning-rate", 1e-3)
    assert status == 0 and "Keeping epoch 3" in log
    assert trained == [False] * 2 + [True] * 6
    assert losses(log)[-1] < losses(log)[0]
    np.testing.assert_array_equal(read(locate("out")).weights["joint.head.bias"], saved[3])


@pytest.mark.parametrize("flags", [(), ("--full", "--epochs", 4)], ids=["adapters", "full"])
def test_a_run_that_is_stopped_and_then_crashes_ends_as_an_unbroken_one(flags, train, monkeypatch):
    assert train(*flags, "-o", "unbroken")[0] == 0
    steps, gradients = [], Trainer.gradients

    def failing(*arguments):
        steps.append(None)
        if len(steps) == 2:
            signal.raise_signal(signal.SIGINT)
        if len(steps) == 4:
            raise RuntimeError("a crash")
        return gradients(*arguments)

    monkeypatch.setattr(Trainer, "gradients", failing)
    status, _, log = train(*flags)
    assert status == 130 and "The same command resumes" in log
    assert Path("out/unfinished").stat().st_mode & 0o077 == 0
    assert "holds an unfinished run with other" in train(*flags, "--learning-rate", 0.5)[2]
    with FileLock("out/unfinished/lock"):
        assert "another process is training" in train(*flags)[2]
    os.truncate("out/unfinished/readings", Path("out/unfinished/readings").stat().st_size - 1)
    with pytest.raises(RuntimeError, match="a crash"):
        train(*flags)
    status, _, log = train(*flags)
    assert status == 0 and "Resuming" in log
    assert Path("out/model.safetensors").read_bytes() == Path("unbroken/model.safetensors").read_bytes()


def test_a_long_recording_with_a_plain_transcript_is_cut_and_a_useless_run_says_so(train):
    text = transcribe(load(CHECKPOINTS["transformers-ctc"]), LONG, style="spoken").text
    Path("talk.txt").write_text("\ufeffa" + text.replace(" ", "\r\n"))
    flags = "--transcript", "talk.txt", "--dev", "rows.json", "--learning-rate", 1e-9
    status, out, log = train(*flags, model="transformers-ctc", manifest=LONG)
    assert status == 0 and "Left out" not in log
    assert int(re.search(r"Clips to train on: (\d+)", log)[1]) > 1
    assert "The trained model is no better" in out


def test_refusals_come_before_any_work_and_leave_nothing(train, monkeypatch):
    def refusal(*arguments, **settings):
        status, out, log = train(*arguments, **settings)
        assert (status, out, log.count("\n"), list(Path().glob("out/*"))) == (1, "", 1, [])
        return log

    Path("one.json").write_text(json.dumps(rows("transformers-tdt")[0]))
    Path("endless.json").write_text(json.dumps({"audio": str(LONG), "offset": 18, "duration": 1e8, "text": "a"}))
    Path("blank.txt").write_text("\n")
    assert "too little usable speech" in refusal(manifest="one.json")
    assert "is not an empty folder" in refusal("-o", ".")
    assert "is not an empty folder" in refusal("-o", "one.json")
    assert "--epochs must be" in refusal("--epochs", 0)
    assert "--learning-rate must be" in refusal("--learning-rate", "nan")
    assert "has no language" in refusal("--language", "el")
    assert "--transcript" in refusal(manifest=LONG)
    assert "blank.txt is empty" in refusal("--transcript", "blank.txt", manifest=LONG)
    assert "too little usable speech" in train(manifest="endless.json")[2]
    monkeypatch.setattr(shutil, "disk_usage", lambda path: shutil._ntuple_diskusage(0, 0, 1000))
    assert "of disk" in refusal()
    monkeypatch.setattr(needs, "free_memory", lambda: 10**8)
    assert "of memory, and 0.1 GB is free" in refusal()


def test_the_guard_holds_the_encoder_near_the_base_model_on_other_speech(train, monkeypatch):
    features, drifts = expected("transformers-tdt")["features"], []
    base = load_network(str(CHECKPOINTS["transformers-tdt"]), "mlx").encode(features)
    for weight in (0, 30):
        monkeypatch.setattr(command, "ADAPTERS", replace(command.ADAPTERS, guard=weight, epochs=4))
        assert train("-o", f"guard-{weight}")[0] == 0
        drifts.append(np.square(load_network(f"guard-{weight}", "mlx").encode(features) - base).mean())
    assert drifts[1] < drifts[0] / 2


def test_general_speech_is_the_same_each_time_and_skips_languages_that_have_none():
    first, second = (list(guard.general_speech(["de", "ja"], 4)) for _ in range(2))
    assert len(first) == 4 and all(map(np.array_equal, first, second))


@pytest.mark.parametrize("engine", ["mlx", "onnx"])
def test_a_folder_of_format_1_gives_what_it_gave_when_it_was_written(engine, monkeypatch):
    monkeypatch.setattr(loading, "byte_precision", lambda: "float32")
    network = load_network(str(HERE / "trained-v1"), engine)
    encoded = network.encode(expected("nemo-tdt-ctc")["features"])
    np.testing.assert_allclose(encoded, np.load(HERE / "trained-v1.npy"), atol=1e-4)


def test_a_later_format_asks_for_an_upgrade():
    config = Path(shutil.copytree(HERE / "trained-v1", "later")) / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"parakeet_live_format": 2}))
    with pytest.raises(UserError, match=r"format 2.*upgrade"):
        load("later")
