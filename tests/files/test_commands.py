"""`transcribe`, `eval` and the Python API, with the real model."""

import json
import os
import pty
import re
import shutil
import subprocess
import sys
import wave
from contextlib import suppress
from pathlib import Path

import av
import numpy as np
import pytest

from parakeet_live.daemon import cli, transcripts
from parakeet_live.daemon.commands import evaluate, transcribe
from tests.files.test_audio import wav
from tests.fixtures import CHECKPOINTS
from tests.support import load_tiny, words

COMMAND = [sys.executable, "-m", "parakeet_live.daemon"]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("PARAKEET_LIVE_HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(recognizer, monkeypatch, capsys):
    """The command line in this process, so that the default model is loaded once."""
    for module in (transcribe, evaluate):
        monkeypatch.setattr(
            module,
            "load",
            lambda model, engine, batch: recognizer if model == recognizer.name else load_tiny(model, "mlx"),
        )

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["parakeet-live", *map(str, arguments)])
        return cli.main(), *capsys.readouterr()

    return run


def write_wav(name, samples):
    with wave.open(name, "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        file.writeframes((samples * 32767).astype("<i2").tobytes())


def encode(name, samples, codec, rate):
    with av.open(name, "w") as file:
        stream = file.add_stream(codec, rate=rate, layout="stereo")
        frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
        frame.rate = 16_000
        file.mux([*stream.encode(frame), *stream.encode(None)])


def test_bad_files_do_not_stop_the_rest_and_lines_stay_in_order(run, speech):
    Path("empty.wav").touch()
    Path("notes.mp3").write_text("not audio")
    write_wav("no samples.wav", speech["fox"].samples[:0])
    write_wav("10 ms.wav", speech["fox"].samples[16_000:16_160])
    encode("fox.webm", speech["fox"].samples, "libopus", 48_000)
    names = [
        "empty.wav",
        "fox.webm",
        "gone.wav",
        "notes.mp3",
        "no samples.wav",
        "10 ms.wav",
        str(speech["yes"].path),
    ]
    status, out, err = run("transcribe", "--format", "jsonl", *names)
    records = [json.loads(line) for line in out.splitlines()]
    assert status == 1 and [record["audio"] for record in records] == names
    assert [record["audio"] for record in records if "error" in record] == ["empty.wav", "gone.wav", "notes.mp3"]
    assert [words(record["text"]) for record in records if record["text"]] == [
        words(speech[name].text) for name in ("fox", "yes")
    ]
    assert len(err.splitlines()) == 5 and "no speech was found in 10 ms.wav" in err
    fox = records[1]
    assert " ".join(word["text"] for word in fox["words"]) == fox["text"] == fox["sentences"][0]["text"]
    assert 0 <= fox["words"][0]["start"] < fox["words"][-1]["end"] <= len(speech["fox"].samples) / 16_000 + 0.1
    assert 0.5 < fox["sentences"][0]["confidence"] <= 1


def test_outputs_go_where_they_are_asked_to(run, speech):
    yes, fox = speech["yes"], speech["fox"]
    assert run("transcribe", yes.path, "-o", "one.VTT") == (0, "", "")
    assert Path("one.VTT").read_text().startswith("WEBVTT\n\n00:00:0")
    assert run("transcribe", yes.path, "-o", "one.json") == (0, "", "")
    assert words(json.loads(Path("one.json").read_text())["text"]) == words(yes.text)
    assert run("transcribe", yes.path, fox.path, "--format", "srt", "--output-dir", "subs", "--beam", 5) == (0, "", "")
    number, span, *text = Path("subs/fox.srt").read_text().splitlines()
    assert number == "1" and " --> " in span and words(" ".join(text)) == words(fox.text)
    assert Path("subs/yes.srt").exists()


def test_the_command_and_the_function_read_two_sides_of_a_call_apart(run, recognizer, speech):
    fox, yes = speech["fox"].samples, speech["yes"].samples
    left, right = np.pad(fox, (0, 32_000)), np.pad(yes, (len(fox), 32_000 - len(yes)))
    Path("call.wav").write_bytes(wav([0.8 * left + 0.08 * right, 0.8 * right + 0.08 * left], 16_000).read())
    status, out, err = run("transcribe", "call.wav")
    assert (status, err) == (0, "")
    assert words(out) == words(f"Channel 1: {speech['fox'].text} Channel 2: {speech['yes'].text}")
    assert transcripts.transcribe(recognizer, "call.wav").text.split() == out.split()


def test_a_failure_leaves_an_earlier_transcript_alone(run):
    Path("bad.wav").write_text("not audio")
    Path("kept.txt").write_text("kept")
    assert run("transcribe", "bad.wav", "-o", "kept.txt")[0] == 1
    assert Path("kept.txt").read_text() == "kept"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_transcript_that_does_not_fit_on_the_disk_is_printed(run, speech):
    status, out, err = run("transcribe", speech["yes"].path, "-o", "/dev/full")
    assert (status, words(out)) == (1, words(speech["yes"].text)) and "cannot write /dev/full: No space" in err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("gone.wav", "no such file: gone.wav"),
        ("-o a.wav a.mp3", "a.wav is the name of a recording"),
        ("a.wav a.mp3 --output-dir out", "would both be written to a.txt"),
        ("a.wav a.mp3 --format srt", "add --output-dir"),
        ("a.wav -o gone/a.txt", "cannot write gone/a.txt"),
        ("a.wav --beam 0", "beam must be"),
        ("a.wav --decoder ctc", "has no CTC head"),
    ],
)
def test_mistakes_get_one_line(run, arguments, cause):
    Path("a.wav").write_text("precious")
    Path("a.mp3").touch()
    status, out, err = run("transcribe", *arguments.split())
    assert (status, out, len(err.splitlines())) == (1, "", 1) and cause in err
    assert Path("a.wav").read_text() == "precious"


def test_m4a_through_a_pipe_with_a_progress_bar_on_the_terminal(speech, recognizer, monkeypatch):
    encode("fox.m4a", speech["fox"].samples, "aac", 44_100)
    monkeypatch.setenv("TERM", "xterm")
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [*COMMAND, "transcribe", "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=terminal
    ) as process:
        os.close(terminal)
        process.stdin.write(Path("fox.m4a").read_bytes())
        process.stdin.close()
        drawn = b""
        with (
            suppress(OSError),
            os.fdopen(screen, "rb", buffering=0) as file,
        ):  # Linux raises once the other end is closed
            while part := file.read(4096):
                drawn += part
        assert words(process.stdout.read().decode()) == words(speech["fox"].text)
    assert process.returncode == 0 and b"Transcribing" in drawn


@pytest.mark.parametrize("path", [[], ["--live"]])
def test_eval_counts_the_errors_planted_in_a_reference(run, speech, path):
    fox = words(speech["fox"].text)
    planted = " ".join(["wrong", *fox[1:], "seven"])
    Path("set.csv").write_text(f"audio,text,speaker\n{speech['fox'].path},{planted},ann\n{speech['yes'].path},YES!,bob")
    status, out, _ = run("eval", "set.csv", "--json", *path)
    (result,) = json.loads(out)["models"]
    assert status == 0 and result["wer_pct"] == pytest.approx(200 / (len(fox) + 2), abs=0.001)
    assert [result[key] for key in ("substitutions", "deletions", "insertions", "numbers_missed")] == [1, 1, 0, 1]
    assert result["speakers"]["bob"]["edits"] == 0


def test_eval_compares_two_models_and_says_what_it_left_out(run, speech):
    Path("bad.wav").write_text("not audio")
    Path("set.tsv").write_text(f"audio\ttext\nbad.wav\tlost words\n{speech['fox'].path}\t{speech['fox'].text}\n")
    status, out, err = run("eval", "set.tsv", "--compare", CHECKPOINTS["nemo-tdt-ctc"])
    assert status == 1 and err.count("bad.wav") == 1 and "1 unreadable left out" in out
    real, random = re.search(r"Word error rate +(\S+)% +(\S+)%", out).groups()
    assert float(real) == 0 and float(random) > 80


def test_eval_refuses_a_normaliser_that_would_erase_the_reference(run, speech):
    Path("set.csv").write_text(f"audio,text\n{speech['yes'].path},Привет\n", "utf-8")
    status, _, err = run("eval", "set.csv", "--normaliser", "plain")
    assert status == 1 and "use --normaliser unicode" in err


def test_the_python_examples_in_the_manual_run(recognizer, speech, monkeypatch, capsys):
    monkeypatch.setattr("parakeet_live.daemon.load", lambda: recognizer)
    shutil.copy(speech["fox"].path, "talk.flac")
    manual = (Path(__file__).parents[2] / "docs" / "files.md").read_text("utf-8")
    examples = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    assert len(examples) == 3
    for example in examples:
        exec(example, {})
        assert " ".join(words(speech["fox"].text)) in " ".join(words(capsys.readouterr().out))
