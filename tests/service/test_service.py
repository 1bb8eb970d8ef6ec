"""The systemd unit, the `service` command as a user runs it, and the process that both managers start."""

import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

import pytest

from parakeet_live.daemon.service import ARGUMENTS, environment, logs
from parakeet_live.daemon.service.systemd import NAME, SystemdUnit, unit_text
from tests.daemon_fixtures import COMMAND, wait_until
from tests.desktop.screens import require


def run(*words):
    return subprocess.run([*COMMAND, *words], capture_output=True, text=True)


@pytest.mark.parametrize("graphical", [True, False])
def test_systemd_accepts_the_unit_and_reads_awkward_paths_back(home, tmp_path, graphical):
    require("systemd-analyze")
    unit = tmp_path / NAME
    unit.write_text(unit_text([str(home / "python"), *ARGUMENTS], {"A": f'{home}/"b"\\c'}, graphical))
    command, variables = ["systemd-analyze", "--user", "verify", unit], {"XDG_RUNTIME_DIR": str(tmp_path)}
    result = subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)
    assert (result.returncode, [line for line in result.stderr.splitlines() if NAME in line]) == (0, [])
    variables["SYSTEMD_LOG_LEVEL"] = "debug"  # prints the unit as it was understood
    parsed = subprocess.run(command, capture_output=True, text=True, env=os.environ | variables).stdout
    assert f'Environment: A={home}/"b"\\c\n' in parsed
    assert f'''/usr/bin/env "{home}/python" -P -m'''.replace("$", "\\$") in parsed


@pytest.mark.parametrize(
    ("printed", "folder"),
    [("A=b", ".config"), ("XDG_CONFIG_HOME=/c", "/c"), (r"XDG_CONFIG_HOME=$'/Jo\'s é'", "/Jo's é")],
)
def test_the_unit_goes_where_systemd_looks_and_not_where_the_shell_does(home, programs, monkeypatch, printed, folder):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "only in the shell"))
    programs.shell("systemctl", f"printf '%s\\n' {shlex.quote(printed)}")
    assert SystemdUnit().file == home / folder / "systemd/user" / NAME


@pytest.mark.parametrize("name", ["HF_HOME", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"])
def test_the_service_finds_the_models_where_the_shell_does(tmp_path, monkeypatch, name):
    monkeypatch.delenv("HF_HUB_CACHE", raising=False)
    monkeypatch.setenv(name, str(tmp_path))
    command = [sys.executable, "-c", "from huggingface_hub.constants import HF_HUB_CACHE as c; print(c)"]
    assert subprocess.check_output(command, env=environment()) == subprocess.check_output(command)


@pytest.fixture
def systemd(home, programs):
    require()
    stand_in = shlex.join([sys.executable, str(Path(__file__).with_name("systemctl.py")), str(programs.folder)])
    programs.recorder("systemctl", f'exec {stand_in} "$@"')
    (home / "settings").mkdir()
    (home / "settings/config.toml").write_text("port = 0")
    yield
    subprocess.run(["systemctl", "--user", "disable"])


def test_install_status_logs_and_uninstall(home, systemd, programs):
    assert run("service", "status").returncode == 1
    installed = run("service", "install")
    assert installed.returncode == 0, installed.stderr
    assert "The service is running" in installed.stdout and "neither DISPLAY nor WAYLAND_DISPLAY" in installed.stdout
    assert run("status").stdout.startswith("idle")
    assert run("service", "status").stdout.startswith("running")
    assert "ready at ws://127.0.0.1" in run("service", "logs").stdout

    (home / "settings/config.toml").write_text("prot = 0")
    assert 'did you mean "port"' in run("service", "install").stderr
    assert run("service", "status").returncode == 0
    (home / "settings/config.toml").write_text('port = 0\nmodel = "./missing"')
    assert "the service cannot start: no model at" in run("service", "restart").stderr
    assert "cannot start: no model at" in run("service", "status").stdout

    assert [run("service", "uninstall").returncode for _ in range(2)] == [0, 0]
    assert subprocess.run(["systemctl", "--user", "is-active", NAME]).returncode == 3
    assert {path.name for path in home.rglob("*") if path.is_file()} <= {"config.toml", "token", "daemon.lock"}


def test_a_bad_config_is_reported_once_and_retried_only_when_it_is_saved(home, programs):
    config = home / "settings/config.toml"
    config.parent.mkdir()
    config.write_text("modle = 1")
    with subprocess.Popen([sys.executable, *ARGUMENTS]) as service:
        try:
            [call] = wait_until(lambda: programs.calls("notify-send") + programs.calls("osascript"))
            assert 'did you mean "model"' in call[-1] and 'did you mean "model"' in logs.start_failure()
            time.sleep(1.5)
            assert service.poll() is None
            config.write_text("")
            assert service.wait(60) != 0  # which is what makes the manager start it again
        finally:
            service.kill()


def test_the_log_is_bounded_and_private(home):
    logs.note("first")
    with logs.files()[1].open("a") as writer:
        for number in range(5):
            print("x" * logs.MAX_BYTES, f"line {number}", sep="\n", file=writer, flush=True)
            logs.rotate()
        print("last", file=writer)
    assert [path.stat().st_size for path in logs.files()] == [logs.MAX_BYTES, 5]
    assert logs.tail(2) == ["line 4", "last"]
    assert not any(path.stat().st_mode & 0o077 for path in logs.files())
