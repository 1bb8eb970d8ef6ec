"""What `transcribe` does to the files that are there, and what it keeps when it is stopped. A tiny model will do."""

import json
import os
import shutil
import signal
import sys
from pathlib import Path

import numpy as np
import pytest

from parakeet_live.daemon import cli
from parakeet_live.daemon.commands import transcribe
from parakeet_live.daemon.terminal.plain import SavedCaptions
from parakeet_live.daemon.transcripts import FORMATS, Transcript
from parakeet_live.models.errors import UserError
from parakeet_live.streaming.events import Final, Span
from tests.files.test_audio import wav
from tests.fixtures import CHECKPOINTS
from tests.support import load_tiny


@pytest.fixture(scope="module")
def tiny():
    """On an engine that does not read ahead, so that a source which stops the run has had its text by then."""
    return load_tiny(CHECKPOINTS["transformers-ctc"], "onnx")


@pytest.fixture
def run(tiny, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PARAKEET_LIVE_HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(transcribe, "load", lambda *_, batch: tiny)
    Path("silent.wav").write_bytes(wav([np.zeros(8000)], 16_000).read())

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["parakeet-live", "transcribe", *map(str, arguments)])
        try:
            return cli.main(), *capsys.readouterr()
        except SystemExit as stop:
            return stop.code, *capsys.readouterr()

    return run


@pytest.fixture
def stop_with(monkeypatch, speech):
    def arrange(action):
        def blocks(*_):
            yield from [speech["long"].samples[:240_000], np.zeros(64_000, np.float32)]
            action()

        monkeypatch.setattr(transcribe, "_recording", blocks)

    return arrange


@pytest.mark.parametrize("name", ["book.m4b", "book.caf", "book.txt"])
@pytest.mark.parametrize("make", [os.link, os.symlink, lambda a, b: Path(b).write_bytes(Path(a).read_bytes())])
def test_a_recording_is_not_written_to_whatever_its_name(run, name, make):
    before = Path("silent.wav").read_bytes()
    make("silent.wav", name)
    assert run("-o", name, "silent.wav")[0] == 1
    with pytest.raises(UserError, match="not a transcript"):
        SavedCaptions(Path(name))
    assert Path(name).read_bytes() == before


@pytest.mark.parametrize("kind", FORMATS)
def test_silence_leaves_an_earlier_transcript(run, kind):
    (notes := Path(f"notes.{kind}")).write_text("kept")
    assert "left as it is" in run("silent.wav", "-o", notes)[2]
    assert notes.read_text() == "kept"


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_stopped_run_gives_the_text_so_far_and_spares_an_earlier_file(run, stop_with, number, status):
    stop_with(lambda: signal.raise_signal(number))
    ended, out, _ = run("silent.wav", "-f", "jsonl")
    assert ended == status and json.loads(out)["words"] and json.loads(out)["error"]
    run("silent.wav", "-o", "new.srt")
    Path("old.srt").write_text("whole")
    assert "old.partial.srt" in run("silent.wav", "-o", "old.srt")[2]
    assert Path("old.srt").read_text() == "whole"
    assert Path("new.srt").read_text() == Path("old.partial.srt").read_text()
    assert Path("new.srt").read_text().startswith("1\n00:00:0")


def test_a_draft_is_on_disk_in_case_of_a_crash_and_goes_at_the_end(run, stop_with, monkeypatch):
    monkeypatch.setattr(transcribe, "DRAFT_EVERY_S", 0)
    drafts = []
    stop_with(lambda: drafts.append(Path("a.partial.vtt").read_text()))
    assert run("silent.wav", "-o", "a.vtt")[0] == 0
    assert drafts == [Path("a.vtt").read_text()] and not Path("a.partial.vtt").exists()


def test_words_after_a_gap_of_a_year_keep_their_times(tiny, speech):
    fox, year_s = speech["fox"].samples, 365 * 86_400
    (results,) = tiny.transcribe([[fox, year_s * 16_000, fox]])
    first, second = (result for result in results if isinstance(result, Final))
    assert second.start - first.start == pytest.approx(year_s + len(fox) / 16_000, abs=0.5)


def test_escape_characters_reach_neither_errors_nor_subtitles(run):
    assert "\x1b" not in run("silent.wav", "-o", "gone\x1b[2J/a.txt")[2]
    transcript = Transcript.of([Final(0, "a\x1b[2J", (Span("a\x1b[2J", 0, 1, 1),))])
    assert not any("\x1b" in write(transcript, "a") for write in FORMATS.values())


def test_latency_is_not_offered_and_is_said_to_have_no_effect(run):
    assert "--latency" not in run("--help")[1]
    assert "no effect" in run("silent.wav", "--latency", "low")[2]


@pytest.fixture
def talks(run, speech):
    for name in ("a.flac", "2026/b.FLAC", "2026/b.ogg", "2026/._b.flac", ".trash/c.flac", "cover.jpg"):
        (path := Path("talks", name)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(speech["yes"].path, path)
    return lambda *flags: run("talks", "--output-dir", "out", *flags)


def written():
    return {str(path.relative_to("out")): path.read_text() for path in Path("out").rglob("*") if path.is_file()}


def test_the_tree_is_kept_and_a_second_run_loads_no_model(talks, monkeypatch):
    assert talks("--times")[0] == 0
    assert written().keys() == {"a.txt", "2026/b.FLAC.txt", "2026/b.ogg.txt"}
    assert written()["a.txt"].startswith("[00:00:00] ")
    Path("out/a.txt").write_text("edited")
    with monkeypatch.context() as patch:
        patch.setattr(transcribe, "load", None)
        status, _, err = talks()
    assert status == 0 and "skipped 3 of 3" in err and written()["a.txt"] == "edited"
    assert talks("--overwrite")[0] == 0 and written()["a.txt"] != "edited" and len(written()) == 3


def test_a_recording_that_changed_is_done_again_and_its_edited_transcript_is_kept(talks):
    talks()
    first = written()
    Path("out/a.txt").write_text("edited")
    os.utime("out/a.txt", (0, 0))
    assert "skipped 2 of 3" in talks()[2]
    assert written() == first | {"a.old.txt": "edited"}


def test_what_was_cut_short_is_not_taken_for_done(talks, stop_with, monkeypatch):
    whole = transcribe._recording
    stop_with(lambda: signal.raise_signal(signal.SIGTERM))
    assert talks()[0] == 143 and list(written()) == ["a.partial.txt"]
    monkeypatch.setattr(transcribe, "_recording", whole)
    assert talks() == (0, "", "") and written().keys() == {"a.txt", "2026/b.FLAC.txt", "2026/b.ogg.txt"}


def test_a_damaged_recording_is_tried_again(talks, speech):
    Path("talks/a.flac").write_bytes(speech["long"].path.read_bytes()[:100_000])
    assert talks()[0] == 1 and "a.partial.txt" in written() and "a.txt" not in written()
    status, _, err = talks()
    assert status == 1 and "skipped 2 of 3" in err and len(written()) == 3


def test_a_folder_with_no_recording_is_named(run):
    Path("empty").mkdir()
    assert run("empty") == (1, "", "parakeet-live: there is no audio or video file in empty\n")
