"""What earlier releases stored opens whole. The files in stored/ are never edited: a new release adds a folder.

Each release's own code wrote the history and the token, and read the config and the vocabulary. The config is the
release's template with every key set, each to something other than its default.
"""

import shutil
from pathlib import Path

import pytest

from parakeet_live.daemon.config.hotkeys import HotkeyConfig
from parakeet_live.daemon.config.schema import (
    Config,
    HistoryConfig,
    RemoteConfig,
    TypingConfig,
    WyomingConfig,
    load_config,
)
from parakeet_live.daemon.storage import access, history
from parakeet_live.streaming.options import Options
from parakeet_live.streaming.text import TextRules

STORED = Path(__file__).with_name("stored")


@pytest.fixture(autouse=True, params=sorted(path.name for path in STORED.iterdir()))
def release(request, home):
    shutil.copytree(STORED / request.param, home, dirs_exist_ok=True)
    return request.param


def test_every_setting_and_phrase_keeps_its_meaning(home, release):
    assert load_config() == Config(
        model="nvidia/parakeet-tdt-0.6b-v2",
        engine="onnx",
        device="USB",
        channel=2,
        time_limit_s=600,
        port=18000,
        connect="wss://desk.example:17861",
        recognition=Options(
            language="en",
            vocabulary=("Kubernetes", "Siobhán", "Zoë Müller", "New York", "C#", "gRPC", "10,000 Maniacs"),
            decoder="ctc",
            latency="battery",
            speech_threshold=0.4,
            beam=5,
            length_penalty=0.5,
            patience=2,
            duration_reward=0.6,
            **({} if release == "0.1.0" else {"end_pause_s": 2}),
        ),
        text=TextRules(
            spoken_punctuation=False,
            remove_fillers=False,
            fragment=True,
            replacements=(("pie torch", "PyTorch"), ("my sign off", "Kind regards,\nSam")),
        ),
        hotkey=HotkeyConfig(key="ctrl+alt+d", cancel="f8", feedback="none"),
        typing=TypingConfig(
            method="paste",
            tool="wtype",
            press_return=True,
            delay_ms=40,
            paste_key="ctrl+shift+v",
            restore_clipboard_ms=500,
        ),
        history=HistoryConfig(keep=50),
        remote=RemoteConfig(host="0.0.0.0", port=18001, certificate=home / "certificate.pem", key=home / "key.pem"),
        wyoming=WyomingConfig(enabled=True, host="localhost", port=10301),
        files=(home / "config.toml", home / "vocabulary.txt", home / "learnt.toml"),
    )


def test_the_history_is_whole():
    assert [entry.text for entry in history.entries()] == ["Grüße aus Köln.", "Two\nlines."]
    assert history.latest().text == "Two\nlines."


def test_the_token_stays(release):
    assert access.stored_token() == (STORED / release / "token").read_text().strip()
