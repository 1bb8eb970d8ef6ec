"""`learn`, `fix` and the files that they keep."""

import json
import shutil
import sys
import wave
from pathlib import Path

import pytest

from parakeet_live.daemon.cli import main
from parakeet_live.daemon.config.learnt import read_learnt
from parakeet_live.daemon.config.schema import load_config
from parakeet_live.daemon.storage import kept_audio
from parakeet_live.daemon.storage.history import History

STORED = Path(__file__).with_name("learnt-v1")


@pytest.fixture
def run(monkeypatch, capsys):
    def run(*words, status=0):
        monkeypatch.setattr(sys, "argv", ["parakeet-live", *words])
        assert main() == status
        return "".join(capsys.readouterr())

    return run


@pytest.fixture
def fix(run, monkeypatch, home):
    def fix(heard, corrected, pcm=None, status=0):
        (history := History()).begin(10)
        history.add(heard, heard)
        if pcm:
            history.keep_audio(pcm)
        (home / "corrected").write_text(corrected, "utf-8")
        monkeypatch.setenv("VISUAL", f"cp '{home}/corrected'")
        return run("fix", status=status)

    return fix


def test_a_word_is_learnt_listed_and_forgotten(run):
    run("learn", "Siobhán", "--sounds-like", "Shivon", "--sounds-like", "Chevonne")
    run("learn", "Claude", "Code")
    assert run("learn").startswith('Siobhán\t"Shivon", "Chevonne"\nClaude Code\n')
    run("learn", "--forget", "siobhán", "--sounds-like", "chevonne")
    run("learn", "--forget", "Claude Code")
    options = load_config().recognition
    assert (options.vocabulary, options.sounds_like) == (("Siobhán",), (("Shivon", "Siobhán"),))
    assert "has not been learnt" in run("learn", "--forget", "Niamh", status=1)


def test_the_latest_lesson_about_a_sound_counts(run):
    run("learn", "Niamh", "--sounds-like", "Neve")
    run("learn", "Neave", "--sounds-like", "neve")
    assert read_learnt() == {"Niamh": [], "Neave": ["neve"]}


def test_a_stored_file_opens_whole_and_keeps_its_comments(run, home):
    shutil.copy(STORED / "learnt.toml", home)
    run("learn", "uv")
    stored = {"Siobhán": ["Shivon", "Chevonne"], "kubectl": ["cube control"], "Claude Code": []}
    assert read_learnt() == stored | {"uv": []}
    assert "# from accounts" in (home / "learnt.toml").read_text("utf-8")


@pytest.mark.parametrize(
    ("text", "cause"), [("version = 2", "version 2"), ("a = []", "under [words]"), ("[words]\na = 1", "must be a list")]
)
def test_a_file_with_a_mistake_is_named_and_left_alone(run, home, text, cause):
    (home / "learnt.toml").write_text(text)
    assert cause in run("learn", "uv", status=1)
    assert (home / "learnt.toml").read_text() == text


@pytest.mark.parametrize("word", ["...", "x" * 201])
def test_what_cannot_be_an_entry_is_refused(run, word):
    run("learn", word, status=1)
    assert read_learnt() == {}


def test_fix_learns_names_but_not_rewording_and_keeps_no_audio_unasked(fix):
    output = fix("Ask Shivon about the big plan.", "Please ask Siobhán about the grand scheme.\n")
    assert output.startswith("Please ask Siobhán about the grand scheme.\n")
    assert read_learnt() == {"Siobhán": ["Shivon"]}
    assert not kept_audio.folder().exists()


def test_fix_learns_nothing_from_an_editor_that_fails(run, fix, monkeypatch):
    assert "emptied" in fix("Ask Shivon", "", status=1)
    monkeypatch.setenv("VISUAL", "false")
    assert "false" in run("fix", status=1)
    assert read_learnt() == {}


def test_corrected_audio_joins_the_manifest_until_the_history_is_cleared(run, fix):
    fix("Never corrected", "Never corrected", bytearray(100))
    assert "parakeet-live train" in fix("Ask Shivon, it is big.", "Ask Siobhán, it is vast.", bytearray(32_000))
    (row,) = map(json.loads, kept_audio.manifest().read_text("utf-8").splitlines())
    assert row["text"] == "Ask Siobhán, it is big."
    History().begin(10)
    (clip,) = kept_audio.folder().glob("*.wav")
    with wave.open(str(kept_audio.folder() / row["audio_filepath"])) as file:
        assert (file.getnframes(), file.getframerate(), clip.stat().st_mode & 0o777) == (16_000, 16_000, 0o600)
    run("history", "--clear")
    assert not kept_audio.folder().exists()


def test_a_stored_manifest_is_added_to(fix):
    shutil.copytree(STORED / "audio-v1", kept_audio.folder())
    assert "Corrected dictations: 2" in fix("Ask Neve", "Ask Niamh", bytearray(100))
    assert kept_audio.manifest().read_bytes().startswith((STORED / "audio-v1" / "corrected.jsonl").read_bytes())
