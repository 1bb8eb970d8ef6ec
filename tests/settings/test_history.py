import json
import resource
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from parakeet_live.daemon.config.schema import load_config
from parakeet_live.daemon.storage import history
from parakeet_live.daemon.storage.history import History
from parakeet_live.models.errors import UserError
from tests.daemon_fixtures import COMMAND


def dictate(writer, *pieces, keep=200):
    writer.begin(keep)
    for piece in pieces:
        writer.add(piece)


def run(*words):
    return subprocess.run([*COMMAND, *words], capture_output=True, text=True)


def texts():
    return [entry.text for entry in history.entries()]


def test_it_is_bounded_private_and_skips_empty_dictations():
    writer = History()
    for number in range(5):
        dictate(writer, f" Number {number}", ".", keep=3)
    dictate(writer, " ", keep=3)
    assert texts() == ["Number 2.", "Number 3.", "Number 4."]
    assert writer.last == ""
    assert not any(path.stat().st_mode & 0o077 for path in (history.folder(), *history.folder().iterdir()))


def test_turned_off_it_writes_nothing_yet_remembers_the_last(home):
    dictate(writer := History(), " Secret", keep=0)
    assert (writer.last, list(home.iterdir())) == ("Secret", [])


def test_committed_text_survives_a_kill():
    script = "from parakeet_live.daemon.storage.history import *; h = History(); h.begin(9); h.add(' So far'); "
    assert subprocess.run([sys.executable, "-c", script + "os.kill(os.getpid(), 9)"]).returncode == -9
    assert run("last").stdout == "So far\n"


@contextmanager
def room_for(size):
    """The kernel cuts writes short and then fails them, as it does when a disk fills."""
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def test_a_full_disk_is_reported_once_and_made_up_for():
    dictate(writer := History(), " Gr")
    with room_for(3):
        with pytest.raises(UserError, match="cannot write the history"):
            writer.add("öße")
        writer.add(" ist")
    assert (texts(), writer.last) == (["Gr"], "Größe ist")
    writer.add(" gut")
    assert texts() == ["Größe ist gut"]


def test_the_commands_list_and_clear_it():
    writer = History()
    dictate(writer, " One\x1b[2J")
    dictate(writer, " Two", "\n", "lines")
    (history.folder() / "notes.txt").write_text("not ours")
    assert run("last").stdout == "Two\nlines\n"
    assert run("history").stdout.splitlines()[0].endswith("  One[2J")
    assert json.loads(run("history", "--json", "-n", "1").stdout)["text"] == "Two\nlines"
    assert run("history", "--clear").stdout == "Deleted 2 dictations.\n"
    assert [path.name for path in history.folder().iterdir()] == ["notes.txt"]
    assert (writer.last, run("last").returncode) == ("", 1)


def test_a_search_finds_the_latest_that_hold_every_word_however_it_is_typed():
    writer = History()
    for text in ("Ask Siobhán if it’s\ndue", "Ask Sam", "Siobhán again", "Unrelated"):
        dictate(writer, text)
    assert [line[18:] for line in run("history", "-n", "1", "SIOBHAN").stdout.splitlines()] == ["Siobhán again"]
    assert len(history.entries(None, ["it's due", "ask"])) == 1
    assert (missing := run("history", "sam", "again")).returncode == 1 and not missing.stdout
    assert run("history", "--clear", "Sam").returncode == 1 and len(history.entries()) == 4


def fill(count):
    history.folder().mkdir(parents=True)
    for number in range(count):
        (history.folder() / f"20200101T000000.{number:06}Z.txt").write_text("old")


@pytest.mark.parametrize(
    ("config", "before", "after"),
    [("", 10_000, 10_001), ("", 200, 200), ("", 10_200, 10_200), ("[history]\nkeep = 200", 300, 200)],
)
def test_the_default_bounds_the_history_but_prunes_none_that_a_setting_kept(home, config, before, after):
    fill(before)
    if config:
        (home / "config.toml").write_text(config)
    dictate(History(), " New", keep=load_config().history.keep)
    assert len(list(history.folder().glob("*.txt"))) == after


def test_last_never_gives_an_older_dictation(home):
    dictate(writer := History(), " Old")
    (home / "config.toml").write_text("[history]\nkeep = 0")
    assert (run("last").stdout, run("last").returncode) == ("", 1)
    (home / "config.toml").unlink()
    assert run("last").stdout == "Old\n"
    dictate(writer, " Unstored", keep=0)
    assert (run("last").stdout, run("last").returncode) == ("", 1)


def test_the_stored_formats_open_whole():
    shutil.copytree(Path(__file__).with_name("history-v1"), history.folder())
    assert [(entry.text, entry.unaltered) for entry in history.entries()] == [
        ("Stored as text alone.", None),
        ("Ready?", "Um ready question mark."),
    ]
    assert [line[18:] for line in run("history", "--unaltered").stdout.splitlines()] == [
        "Stored as text alone.",
        "Um ready question mark.",
    ]
    assert history.latest() is None
    assert history.clear() == 2 and not any(path.read_bytes() for path in history.folder().iterdir())
