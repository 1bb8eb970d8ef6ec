"""The agent and its bundle, against stand-ins for launchctl, codesign and tccutil."""

import plistlib
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from parakeet_live.daemon.service import ARGUMENTS
from parakeet_live.daemon.service.health import service_check
from parakeet_live.launchd import agent as agent_module
from parakeet_live.launchd import bundle as bundle_module
from parakeet_live.launchd.agent import LaunchAgent
from parakeet_live.launchd.bundle import Bundle
from parakeet_live.models.errors import UserError
from tests.daemon_fixtures import wait_until


@pytest.fixture
def launchd(home, programs, monkeypatch):
    monkeypatch.setattr(agent_module, "POLL_S", 0)
    monkeypatch.setattr(bundle_module, "LSREGISTER", programs.folder / "lsregister")
    programs.recorder("lsregister")
    programs.recorder("launchctl", Path(__file__).with_name("launchctl.sh").read_text())
    if sys.platform == "darwin":  # a Mac runs no unsigned copy
        programs.recorder("codesign", 'exec /usr/bin/codesign "$@"')
    return programs.folder


def install(home, **options):
    agent = LaunchAgent(**options)
    agent.require_session()
    environment = {"PARAKEET_LIVE_HOME": str(home / "<a&b>"), "PARAKEET_LIVE_TOKEN": "secret"}
    return agent, agent.install(ARGUMENTS, environment, home / "Logs/service.log")


def test_the_plist_runs_the_bundles_own_interpreter_in_this_environment(home, launchd, programs):
    agent, _ = install(home)
    settings = plistlib.loads((launchd / "loaded").read_bytes())
    program, *arguments = settings["ProgramArguments"]
    app = home / "Applications/Parakeet Live.app"
    info = plistlib.loads((app / "Contents/Info.plist").read_bytes())
    assert Path(program) == app / "Contents/MacOS" / info["CFBundleExecutable"] and not Path(program).is_symlink()
    assert arguments == list(ARGUMENTS) and agent.file.name == settings["Label"] + ".plist"
    assert Path(settings["StandardErrorPath"]).parent.is_dir()
    assert programs.calls("codesign") == [["--force", "--sign", "-", "--identifier", settings["Label"], str(app)]]
    script = "import os, sys, numpy; print(sys.prefix, os.environ['PARAKEET_LIVE_HOME'], sep='\\n')"
    lines = subprocess.check_output([program, "-c", script], env=settings["EnvironmentVariables"], text=True)
    assert lines.splitlines() == [sys.prefix, str(home / "<a&b>")]


@pytest.mark.parametrize("through_open", [False, True])
def test_the_service_comes_back_after_a_request_to_quit(home, launchd, through_open):
    install(home, through_open=through_open)
    assert plistlib.loads((launchd / "loaded").read_bytes())["KeepAlive"] is True  # AppKit quits with status 0


def test_the_bundle_gives_a_reason_for_each_thing_that_macos_guards(home, launchd):
    info = plistlib.loads((install(home)[0].bundle.path / "Contents/Info.plist").read_bytes())
    assert all("Parakeet Live" in info[f"NS{thing}UsageDescription"] for thing in ("Microphone", "LocalNetwork"))


def test_an_upgraded_python_is_named_as_the_cause(home, launchd, monkeypatch):
    agent, _ = install(home)
    assert "upgrade" not in service_check(agent).detail
    (home / "python").write_text("newer")
    monkeypatch.setattr(sys, "executable", str(home / "python"))
    monkeypatch.setattr(sys, "base_prefix", str(home))
    assert "upgrade; run `parakeet-live service install`" in service_check(agent).detail


def test_files_in_a_guarded_folder_are_pointed_out(home, launchd):
    advice = LaunchAgent().install(ARGUMENTS, {"HF_HOME": str(home / "Documents/models")}, home / "service.log")
    assert "~/Documents" in advice[-1]
    assert LaunchAgent().install(ARGUMENTS, {"HF_HOME": str(home / "models")}, home / "service.log") == []


def test_reinstalling_survives_the_races_and_keeps_the_permissions(home, launchd, programs):
    assert install(home)[1]
    (launchd / "disabled").touch()
    (launchd / "racing").touch()
    assert not install(home)[1]
    assert (launchd / "started").exists()
    assert [call[0] for call in programs.calls("launchctl")].count("bootstrap") == 1 + 3
    assert [call[0] for call in programs.calls("codesign")] == ["--force", "--verify"]
    assert programs.calls("tccutil") == []


def test_uninstalling_leaves_nothing_and_can_be_repeated(home, launchd, programs):
    agent, _ = install(home)
    agent.uninstall()
    agent.uninstall()
    assert not agent.active()
    assert [path for path in home.rglob("*") if path.is_file()] == []
    assert [call[:2] for call in programs.calls("tccutil")] == [["reset", "Microphone"], ["reset", "Accessibility"]]
    assert [call[0] for call in programs.calls("lsregister")] == ["-f", "-u"]


@pytest.mark.parametrize(("fault", "message"), [("no-login", "graphical login"), ("broken", "5: Input/output error")])
def test_a_lasting_failure_is_one_line(home, launchd, monkeypatch, fault, message):
    monkeypatch.setattr(agent_module, "PATIENCE_S", 0.1)
    (launchd / fault).touch()
    with pytest.raises(UserError, match=message):
        install(home)


def test_a_daemon_started_through_open_is_stopped_too(home, launchd):
    agent, _ = install(home, through_open=True)
    settings = plistlib.loads(agent.file.read_bytes())
    command = settings["ProgramArguments"]
    assert command[:2] == ["/usr/bin/open", "-W"] and command[command.index("--args") + 1 :] == list(ARGUMENTS)
    assert f"__PYVENV_LAUNCHER__={sys.executable}" in command
    assert "secret" not in " ".join(command)
    (home / "<a&b>").mkdir()
    (home / "<a&b>/config.toml").write_text("mistake = 1")  # so that it goes on to wait, as a new program
    words = [str(agent.bundle.executable), *ARGUMENTS]
    with subprocess.Popen(words, env=settings["EnvironmentVariables"] | {"PATH": str(launchd)}) as daemon:
        try:
            wait_until(lambda: len(psutil.Process(daemon.pid).cmdline()) > len(words))
            agent.uninstall()
            assert daemon.poll() is not None
        finally:
            daemon.kill()


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        ("Resources/Python.app/Contents/MacOS/Python", {"MacOS/parakeet-live": "extra"}),
        ("lib/libpython3.12.dylib", {"MacOS/parakeet-live": "python", "lib/libpython3.12.dylib": "extra"}),
    ],
    ids=["framework", "standalone"],
)
def test_each_kind_of_python_is_copied_whole_and_an_upgrade_asks_again(home, launchd, programs, extra, expected):
    programs.recorder("codesign")
    prefix, bundle = home / "python", Bundle(home / "A.app")
    for name, content in {"bin/python3": "python", extra: "extra"}.items():
        (prefix / name).parent.mkdir(parents=True)
        (prefix / name).write_text(content)
    assert bundle.build(prefix / "bin/python3", prefix)
    assert {name: (bundle.path / "Contents" / name).read_text() for name in expected} == expected
    (prefix / extra).write_text("upgraded")
    assert bundle.build(prefix / "bin/python3", prefix)
    assert len(programs.calls("tccutil")) == 2
