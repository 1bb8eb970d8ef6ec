"""The default command: piped, saved, and in a real terminal."""

import io
import os
import shlex
import shutil
import signal
import subprocess

import numpy as np
import pytest
from rich.console import Console

from parakeet_live.daemon.protocol import to_message
from parakeet_live.daemon.terminal.live import LiveCaptions
from parakeet_live.streaming.events import Partial, Token
from tests.daemon.tones import COMMAND, save, tones
from tests.daemon_fixtures import wait_until
from tests.support import words


def captions(home, *flags, **options):
    environment = {**os.environ, "PARAKEET_LIVE_HOME": str(home)}
    return subprocess.run([*COMMAND, *map(str, flags)], env=environment, capture_output=True, timeout=120, **options)


def test_with_no_daemon_and_no_home_a_pipe_gets_one_line_an_utterance_and_the_file_gains_them(tmp_path):
    clip, output = save(tmp_path / "clip.wav", tones(400, 500, 0, 600, each_s=0.1)), tmp_path / "notes.txt"
    output.write_text("earlier")
    result = captions(clip / "home", "--input", "-", "--output", output, input=clip.read_bytes())
    assert (result.returncode, result.stdout, result.stderr) == (0, b"400 500\n600\n", b"")
    assert output.read_text() == "earlier\n400 500\n600\n"


def test_a_file_is_captioned_by_the_running_daemons_model(daemon, speech):
    result = subprocess.run(
        [*COMMAND, "--input", speech["fox"].path], env=daemon.environment, capture_output=True, text=True
    )
    assert words(result.stdout) == words(speech["fox"].text)  # the command's own model knows only tones


def test_with_no_flags_it_uses_the_running_daemons_microphone_and_leaves_no_history(toned):
    before = toned.client.last()
    assert toned.run().stdout == "400 500\n600\n"
    assert toned.client.last() == before


def test_mistakes_get_one_line(tmp_path):
    clip = save(tmp_path / "clip.wav", tones(400, each_s=0.1))
    for flags, named in (
        (["--input", __file__], b"test_captions.py"),
        (["--input", clip, "--channel", 2], b"no channel 2"),
        (["--input", clip, "--output", clip], b"same file"),
        (["--input", clip, "--output", tmp_path / "no" / "notes.txt"], b"cannot write"),
        (["--input", "-"], b"cannot read"),
    ):
        result = captions(tmp_path, *flags, input=b"not audio")
        assert result.returncode == 1 and named in result.stderr and len(result.stderr.splitlines()) == 1


def test_words_are_saved_as_they_come_and_ctrl_c_keeps_the_last(tmp_path):
    clip, output = (
        save(tmp_path / "clip.wav", np.append(tones(400, gap_s=0.1), tones(500, each_s=60))),
        tmp_path / "out",
    )
    environment = {**os.environ, "PARAKEET_LIVE_HOME": str(tmp_path)}
    with subprocess.Popen(
        [*COMMAND, "--input", clip, "--output", output], env=environment, stdout=subprocess.PIPE
    ) as p:
        wait_until(lambda: output.exists() and output.read_text() == "400")
        p.send_signal(signal.SIGINT)
        assert (p.stdout.read(), p.wait()) == (b"400 500\n", 0)
    assert output.read_text() == "400 500\n"


def test_the_draft_is_dim_and_neither_markup_nor_escapes_are_obeyed():
    console = Console(file=io.StringIO(), force_terminal=True, color_system="standard", width=80, height=24)
    LiveCaptions(console).show(to_message(Partial(0, (Token(" [red]a\x1b]0;title\x07 :smile:", 0, 1, 1),), " [/b]")))
    assert "[red]a]0;title :smile:\x1b[2m [/b]\x1b[0m" in console.file.getvalue()


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
def test_in_a_terminal_each_word_is_left_once_through_scrolling_resizing_and_ctrl_c(tmp_path):
    pitches = [str(pitch) for pitch in range(4000, 7000, 100)]
    clip = save(tmp_path / "clip.wav", tones(*map(int, pitches), *[0] * 100, each_s=0.04, gap_s=0.07))

    def tmux(*words):
        server = ["tmux", "-u", "-S", "socket", "-f", os.devnull]
        return subprocess.run([*server, *words], cwd=tmp_path, capture_output=True, text=True, check=True).stdout

    def screen():
        return tmux("capture-pane", "-p", "-J", "-S", "-")

    command = f"PARAKEET_LIVE_HOME=. {shlex.join([*COMMAND, '--input', str(clip)])}"
    script = f"trap : INT; seq 9; {command}; echo after $? $(stty -a | grep -o -w -e -*echo); read _"
    tmux("new-session", "-d", "-x", "50", "-y", "8", "sh", "-c", script)
    try:
        wait_until(lambda: "4500" in screen())
        assert "listening" in screen() and "lag" in screen() and "clip.wav" in screen()
        tmux("resize-window", "-x", "24")
        wait_until(lambda: "6000" in screen())
        tmux("resize-window", "-x", "70")
        wait_until(lambda: pitches[-1] in screen())
        tmux("send-keys", "C-c")
        wait_until(lambda: "after" in screen())
        assert screen().split() == [*"123456789", *pitches, "after", "0", "echo"], screen()
        assert tmux("display", "-p", "#{cursor_flag}") == "1\n"
    finally:
        tmux("kill-server")
