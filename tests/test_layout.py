"""The names that releases have documented, and the size of the two large folders. import-linter checks the layers."""

from pathlib import Path
from pkgutil import resolve_name

import pytest

ROOT = Path(__file__).parents[1]
DOCUMENTED = {
    "daemon": ["load"],
    "daemon.audio": ["read_blocks"],
    "daemon.cli": ["main"],
    "daemon.client": [
        *("Disconnected", "NotRunning", "Client.find", "Client.subscribe", "Client.stream", "Client.recognize"),
        *("Client.command", "Client.status", "Client.last", "Connection.send"),
    ],
    "daemon.transcripts": ["transcribe", "as_srt", "Transcript.sentences"],
    "models.errors": ["UserError"],
    "streaming.events": ["Partial", "Final"],
    "streaming.options": ["Options.language", "Options.vocabulary", "Options.beam"],
}


@pytest.mark.parametrize("name", [f"{module}:{name}" for module, names in DOCUMENTED.items() for name in names])
def test_a_name_in_the_manual_of_0_2_0_imports(name):
    resolve_name(f"parakeet_live.{name}")


def test_the_module_that_installed_services_start_is_there():
    resolve_name("parakeet_live.daemon.service.__main__:")


@pytest.mark.parametrize("folder", ["daemon", "streaming"])
def test_a_folder_has_at_most_ten_loose_files(folder):
    loose = [path.name for path in (ROOT / folder).glob("[!.]*") if path.is_file() and path.name != "py.typed"]
    assert len(loose) <= 10, loose
