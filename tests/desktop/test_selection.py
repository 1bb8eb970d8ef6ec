"""The hotkey that learns the selected text, on a real X server."""

import subprocess
from types import SimpleNamespace

import pytest

from parakeet_live.daemon.config.learnt import read_learnt
from parakeet_live.daemon.desktop.selection import LEARNT, learn_selection
from parakeet_live.models.errors import UserError
from tests.daemon import tones
from tests.daemon_fixtures import wait_until
from tests.stand_ins import StandIns


@pytest.fixture(autouse=True)
def notifications(tmp_path, monkeypatch):
    monkeypatch.setenv("PARAKEET_LIVE_HOME", str(tmp_path / "home"))
    (tmp_path / "programs").mkdir()
    programs = StandIns(tmp_path / "programs", monkeypatch)
    programs.recorder("notify-send")
    programs.recorder("osascript")
    return lambda: [call[-1] for call in programs.calls("notify-send")]


def test_the_hotkey_learns_the_selection(x11, start_daemon, notifications, tmp_path):
    daemon = start_daemon("--desktop", home=tmp_path / "home", command=tones.COMMAND)
    wait_until(daemon.client.diagnostics)
    x11.run("xdotool", "key", "ctrl+alt+w")
    assert wait_until(notifications) == ["nothing was learnt, because no word is selected"]
    owner = x11.spawn("xclip", "-quiet", stdin=subprocess.PIPE, stderr=subprocess.DEVNULL)
    owner.stdin.write("“Siobhán,” ".encode())
    owner.stdin.close()
    wait_until(lambda: x11.run("xclip", "-o"))
    x11.run("xdotool", "key", "ctrl+alt+w")
    wait_until(lambda: LEARNT in notifications())
    assert read_learnt() == {"Siobhán": []}
    assert "Siobh" not in daemon.log


@pytest.mark.parametrize(
    ("text", "password"), [("hunter2", True), ("hunter2 and a great many other words", False), ("hunter2\nb", False)]
)
def test_a_password_or_a_passage_is_neither_learnt_nor_shown(notifications, text, password):
    desktop = SimpleNamespace(locked=lambda: False, in_password_field=lambda: password, selection=lambda: text)
    with pytest.raises(UserError, match="nothing was learnt"):
        learn_selection(desktop)
    assert read_learnt() == {}
    assert "hunter2" not in "".join(notifications())
