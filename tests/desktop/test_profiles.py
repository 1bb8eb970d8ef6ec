"""Which profile each application gets, and what a profile does to the keys."""

from pathlib import Path

import psutil
import pytest

from parakeet_live.daemon.config.profiles import Profile
from parakeet_live.daemon.config.schema import parse_config
from parakeet_live.daemon.desktop.applications import BUILT_IN, choose
from parakeet_live.daemon.desktop.buffer import Destination, TypingBuffer
from parakeet_live.daemon.desktop.focus import Field, Focus, text_role
from parakeet_live.daemon.desktop.rewriting import rewrite
from parakeet_live.models.errors import UserError
from tests.daemon_fixtures import wait_until

OWN = """
[profiles.terminal]
applications = ["my-shell"]
vocabulary = ["kubectl"]
[profiles.notes]
applications = ["Code"]
titles = [".md"]
line_break = "return"
[profiles.agent]
titles = ["agent"]
literal = false
vocabulary = ["Zyntra"]
[profiles.irc]
applications = ["hex*"]
like = "chat"
"""


def chosen(name, title="", role=None, config=""):
    return choose(parse_config(config, Path("config.toml")), Focus(1, (name,), title, role and Field(role)))


@pytest.mark.parametrize(
    ("focus", "name", "line_break"),
    [
        *((((terminal,), "terminal", "space")) for terminal in ("XTerm", "org.kde.konsole", "com.googlecode.iterm2")),
        (("com.apple.Terminal", "Inbox - Gmail", "area"), "terminal", "space"),
        (("gnome-terminal-server",), "terminal", "space"),
        (("Mattermost",), "chat", "shift+return"),
        (("Slack", "", "line"), "chat", "space"),
        (("thunderbird", "", "area"), "document", "return"),
        (("thunderbird", "", "line"), "document", "space"),
        (("gedit", "", "terminal"), "terminal", "space"),
        (("firefox", "Any page", "area"), "browser", "shift+return"),
        (("firefox", "Any page"), "other", None),
        (("firefox", "Inbox - Gmail"), "browser", "shift+return"),
        (("firefox", "Inbox - Gmail", "other"), "other", None),
        (("com.google.Chrome", "Plan - Google Docs", "other"), "word-processor", "return"),
        (("unheard-of", "", "area"), "other", None),
    ],
)
def test_the_defaults_break_a_line_only_where_that_is_safe(focus, name, line_break):
    found, profile = chosen(*focus)
    assert (found, profile.line_break, bool(profile.literal)) == (name, line_break, name == "terminal")


def test_a_notebooks_cell_and_a_hidden_field_are_not_text_areas():
    assert text_role(True, ["cm-content"], 500) == text_role(True, [], 1) == "other"
    assert text_role(True, ["ql-editor"], 500) == text_role(True, [], None) == "area"


def test_a_users_profile_lies_over_the_built_in_one():
    assert chosen("my-shell", config=OWN)[1].literal
    name, agent = chosen("kitty", "An Agent", config=OWN)
    assert (name, agent.literal, agent.line_break, agent.vocabulary[:2]) == (
        "agent",
        False,
        "space",
        ("Zyntra", "kubectl"),
    )
    assert chosen("HexChat", config=OWN)[1].line_break == "shift+return"
    assert chosen("code", "a.md", config=OWN)[1].line_break == "return"
    assert chosen("code", "a.py", config=OWN)[0] == "other"
    assert chosen("code", "a.md", "terminal", config=OWN)[1].line_break == "space"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[profiles.mail]\nliteral = true", "profiles.mail needs applications or titles"),
        ("[profiles.chat]\nlinebreak = 1", '"profiles.chat.linebreak"; did you mean "line_break"?'),
        ('[profiles.chat]\nline_break = "enter"', "profiles.chat.line_break must be one of"),
        ('[profiles.chat]\ncommand = "llm -s fix"', "must be a list"),
        ('[profiles.chat]\ntitles = [""]', "empty"),
        ('[profiles.chat]\nlike = "terminal"', "cannot be like another"),
        ('[profiles]\nchat = "x"', "must be a section"),
    ],
)
def test_a_mistake_in_a_profile_is_named(text, message):
    with pytest.raises(UserError) as caught:
        parse_config(text, Path("config.toml"))
    assert message in str(caught.value)


def test_a_word_processor_gets_only_the_first_bullet_of_a_list():
    buffer = TypingBuffer(Destination(1, profile=BUILT_IN["word-processor"]), pytest.fail)
    for token in (" Buy", "\n-", " Milk", "\n- Eggs", "\n", "-", " X-ray", "\n\n", "-", " Tea"):
        buffer.add(token, 0)
    assert buffer.untyped == "Buy\n- Milk\nEggs\nX-ray\n\n- Tea"


def test_a_command_rewrites_each_message_before_its_return_and_cannot_press_a_key(x11, typing):
    field = x11.field()
    with typing.buffer(Profile(command=("sh", "-c", r"tr a-z A-Z; printf '\r\033!\n'"))) as buffer:
        buffer.add(" $(one) 2", 0)
        buffer.erase(0, 6)
        wait_until(lambda: typing.holds)
        assert field.text == ""
        buffer.add("\n", 1, submit=True)
        field.expect("$(ONE) !\n")
        assert not buffer.erase(0, 0)
        buffer.add(" two", 2)
    field.expect("$(ONE) !\nTWO ! ")
    assert typing.failures == []


def test_the_words_stay_when_the_command_fails(x11, typing):
    field = x11.field()
    typing.dictate("My words.", profile=Profile(command=("sh", "-c", "echo half; cat >&2; exit 3")))
    field.expect("My words. ")
    assert typing.failures == ["sh ended with status 3, so the words were typed as they were"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["/nowhere/tool"], "could not be run"),
        (["true"], "printed nothing"),
        (["yes"], "more than 100 kB"),
        (["printf", r"\377"], "UTF-8"),
    ],
)
def test_a_command_with_no_usable_answer_is_named(command, message):
    with pytest.raises(UserError, match=message):
        rewrite("word " * 50_000, tuple(command), 30)


def test_a_command_that_hangs_is_ended_with_its_children(tmp_path):
    pid = tmp_path / "pid"
    with pytest.raises(UserError, match="did not finish"):
        rewrite("words", ("sh", "-c", 'sleep 600 & echo $! > "$0"; wait', str(pid)), 0.5)
    child = int(pid.read_text())
    wait_until(lambda: not psutil.pid_exists(child) or psutil.Process(child).status() == psutil.STATUS_ZOMBIE, 30)
