"""`config`, `completion` and the first word of a command line, as a user runs them."""

import os
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

from tests.daemon_fixtures import COMMAND


def run(*words, **environment):
    return subprocess.run([*COMMAND, *words], capture_output=True, text=True, env={**os.environ, **environment})


def test_config_is_created_once_edited_and_checked(home):
    path = home / "config.toml"
    assert run("config").stdout == f"{path}\n"
    assert "no mistakes" in run("config", "check").stdout
    result = run("config", "edit", VISUAL="""sh -c 'echo "prot = 1" >> "$0"'""")
    assert result.returncode == 1
    assert result.stderr == f'parakeet-live: {path}: unknown setting "wyoming.prot"; did you mean "port"?\n'
    run("config")
    assert path.read_text().endswith("prot = 1\n")


def test_the_vocabulary_is_printed_one_phrase_a_line_without_control_characters(home):
    (home / "config.toml").write_text('[recognition]\nvocabulary = ["a\\u001b[2J", "b\\nc\\u009b"]')
    (home / "vocabulary.txt").write_text("d\x1b]0;e\x07")
    assert run("config", "vocabulary").stdout.splitlines() == ["a [2J", "b c ", "d]0", "e"]


@pytest.mark.parametrize(("typed", "meant"), [("transcibe", "transcribe"), (__file__, "transcribe FILE")])
def test_an_unknown_command_gets_the_nearest(typed, meant):
    result = run(typed)
    assert result.returncode == 2 and f"did you mean `{meant}`?" in result.stderr


def test_the_version_is_the_projects():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert run("--version").stdout == f"parakeet-live {project['version']}\n"


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("tog", "toggle"), ("service unin", "uninstall"), ("--inp", "--input"), ("serve --latency bat", "battery")],
)
def test_bash_completes(typed, offered):
    if subprocess.run(["bash", "-c", "((BASH_VERSINFO >= 4))"]).returncode:
        pytest.skip("needs bash 4")
    script = run("completion", "bash").stdout
    script += f"\nCOMP_WORDS=(parakeet-live {typed}); COMP_CWORD={len(typed.split())}\n"
    script += '$(complete -p parakeet-live | grep -o "_shtab[^ ]*"); echo "${COMPREPLY[@]}"'
    assert subprocess.run(["bash"], input=script, capture_output=True, text=True).stdout.split() == [offered]


@pytest.mark.skipif(not shutil.which("zsh"), reason="needs zsh")
def test_zsh_accepts_its_script():
    script = run("completion", "zsh").stdout
    assert script.startswith("#compdef parakeet-live")
    assert subprocess.run(["zsh", "-n"], input=script, text=True).returncode == 0


@pytest.mark.parametrize("language", ["Klingon", "ja"])
def test_the_check_names_a_language_that_would_be_refused(home, language):
    (home / "config.toml").write_text(f'[recognition]\nlanguage = "{language}"')
    assert f"no language {language!r}" in run("config", "check").stderr
