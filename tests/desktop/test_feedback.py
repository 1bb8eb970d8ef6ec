import sys
from unittest.mock import Mock, call

import pytest

from parakeet_live.daemon.desktop import feedback
from parakeet_live.daemon.protocol import problem
from tests.daemon_fixtures import wait_until
from tests.indicator.showing import state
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
    ("severity", "code", "owner", "audible"),
    [
        ("error", "typing_failed", None, [True, True]),
        ("warning", "microphone_silent", None, [True, True]),
        ("warning", "microphone_silent", "editor", []),
        ("error", "screen_locked", "editor", [True, True]),
        ("warning", "not_erased", None, [False, False]),
        ("warning", "history_failed", None, [False]),
        *(("warning", code, None, []) for code in ("behind", "faint_speech", "no_words", "audio_dropped")),
    ],
)
def test_over_two_dictations_a_problem_is_told_once_in_each_if_a_person_can_act_on_it(severity, code, owner, audible):
    cues = Mock(spec=feedback.Feedback)
    alerts = feedback.Alerts(cues)
    for message in [state("listening", owner), *[problem(severity, code, "why")] * 2, state("idle")] * 2:
        alerts.follow(message)
    assert cues.problem.mock_calls == [call("why", audible=each) for each in audible]
