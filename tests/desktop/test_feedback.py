import sys
from unittest.mock import Mock

import pytest

from parakeet_live.daemon.config.schema import Config
from parakeet_live.daemon.desktop import feedback
from parakeet_live.daemon.desktop.session import DesktopSession
from parakeet_live.daemon.protocol import problem
from tests.daemon_fixtures import wait_until
from tests.stand_ins import StandIns

MESSAGE = '-u <b> & "quote" \\n'


def test_a_message_stays_text(tmp_path, monkeypatch):
    programs = StandIns(tmp_path, monkeypatch)
    escaped = '-u &lt;b&gt; &amp; "quote" \\\\n'
    program, argument = ("osascript", MESSAGE) if sys.platform == "darwin" else ("notify-send", escaped)
    programs.recorder(program)
    feedback.notify(MESSAGE)
    assert programs.calls(program)[0][-2:] == ["Parakeet Live", argument]


def test_with_no_player_a_notification_marks_the_start(tmp_path, monkeypatch):
    programs, name = StandIns(tmp_path, monkeypatch), "osascript" if sys.platform == "darwin" else "notify-send"
    programs.recorder(name)
    monkeypatch.setenv("PATH", str(programs.folder))
    cues = feedback.Feedback()
    cues.mark("stop", "none")
    cues.mark("start", "sound")
    assert wait_until(lambda: programs.calls(name))[0][-1] == "Listening"


@pytest.mark.parametrize(
    ("severity", "code", "audible"),
    [("error", "typing_failed", True), ("warning", "microphone_silent", True), ("warning", "behind", False)],
)
def test_a_problem_is_told_once_and_heard_if_words_are_being_lost(severity, code, audible):
    daemon, cues = Mock(config=Config()), Mock(spec=feedback.Feedback)
    daemon.subscribe = lambda deliver: [deliver(problem(severity, code, "why")) for _ in range(2)]
    DesktopSession(daemon, Mock(), cues).run()
    cues.problem.assert_called_once_with("why", audible=audible)
