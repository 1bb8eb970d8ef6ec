"""Starts that go wrong end with one line, and leave the next start possible."""

import json
import os
import resource
import signal
import socket
import subprocess
import sys

import pytest

from tests.daemon.tones import COMMAND
from tests.daemon_fixtures import wait_until


def environment(home):
    return {**os.environ, "PARAKEET_LIVE_HOME": str(home), "PYTHONDONTWRITEBYTECODE": "1"}


def refusal(home, *words, **options):
    result = subprocess.run(
        [*COMMAND, *words], env=environment(home), capture_output=True, text=True, timeout=120, **options
    )
    assert result.returncode == 1 and len(result.stderr.splitlines()) == 1, result.stderr
    return result.stderr


def test_of_two_starts_at_once_one_serves_and_the_other_says_so(tmp_path):
    both = [
        subprocess.Popen(
            [*COMMAND, "serve", "--port", "0"], env=environment(tmp_path), stderr=subprocess.PIPE, text=True
        )
        for _ in range(2)
    ]
    try:
        (loser,) = wait_until(lambda: [process for process in both if process.poll() is not None])
        assert loser.returncode == 1 and "already running" in loser.stderr.read()
        wait_until((tmp_path / "daemon.json").exists)
        assert json.loads((tmp_path / "daemon.json").read_text())["pid"] in {p.pid for p in both} - {loser.pid}
        assert "already running" in refusal(tmp_path, "serve", "--port", "0")
        assert (tmp_path / "daemon.json").exists()
    finally:
        for process in both:
            process.terminate()
            process.communicate()


SLOW_LOAD = """
import signal, sys, time
import parakeet_live.daemon.cli
def load(*_):
    while not callable(signal.getsignal(signal.SIGTERM)):
        time.sleep(0.05)
    print("loading", flush=True)
    time.sleep(600)
parakeet_live.daemon.load = load
sys.exit(parakeet_live.daemon.cli.main())
"""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_while_the_model_loads_is_an_orderly_end(tmp_path, number):
    words = [sys.executable, "-c", SLOW_LOAD, "serve", "--port", "0"]
    with subprocess.Popen(words, env=environment(tmp_path), stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"loading\n"
        process.send_signal(number)
        assert process.wait(60) == 0


def test_a_port_in_use(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert f"port {port} is in use" in refusal(tmp_path, "serve", "--port", port)


def test_a_home_that_cannot_be_written(tmp_path):
    (tmp_path / "file").touch()  # unlike a mode, this stops root too
    assert "cannot write" in refusal(tmp_path / "file" / "home", "serve", "--port", "0")


def test_a_disk_with_no_room_leaves_no_half_written_file(tmp_path):
    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    assert "cannot write" in refusal(tmp_path, "serve", "--port", "0", preexec_fn=no_room)
    assert [path.name for path in tmp_path.iterdir()] == ["daemon.lock"]


def test_a_low_limit_on_open_files_does_not_cap_the_subscribers(start_daemon):
    daemon = start_daemon(command=["sh", "-c", 'ulimit -Sn 32 && exec "$@"', "sh", *COMMAND])
    for _ in range(40):
        daemon.subscribe()
    assert daemon.client.status()["subscribers"] == 40


@pytest.mark.parametrize(("flags", "named"), [(["--language", "xx"], "'xx'"), (["--input", "none.wav"], "none.wav")])
def test_a_bad_flag(tmp_path, flags, named):
    assert named in refusal(tmp_path, "serve", "--port", "0", *flags)
    assert not (tmp_path / "daemon.json").exists()


def test_leftover_and_damaged_files_mean_not_running_and_are_replaced(start_toned, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        reused_pid = {"url": f"ws://127.0.0.1:{closed.getsockname()[1]}", "token": "old", "pid": os.getpid()}
        for leftover in ("", "[]", '{"pid": "x"}', json.dumps(reused_pid)):
            (tmp_path / "daemon.json").write_text(leftover)
            assert "not running" in refusal(tmp_path, "toggle")
    (tmp_path / "daemon.json").write_text('{"url": "ws://127')
    (tmp_path / "token").write_bytes(b"\xff\n")
    daemon = start_toned(home=tmp_path)
    assert len(daemon.token) >= 32 and daemon.client.diagnostics() is None
