"""What the portals need on disk: a desktop entry to know the daemon by, and the token that restores a grant."""

import json
from pathlib import Path

import platformdirs

from parakeet_live.daemon.storage import paths

APP_ID = "org.parakeet_live.Dictation"
GRANT_VERSION = 1
_ENTRY = """[Desktop Entry]
Type=Application
Name=Parakeet Live
Comment=Dictation
Icon=audio-input-microphone
Exec=true
NoDisplay=true
"""


def entry_file() -> Path:
    return platformdirs.user_data_path() / "applications" / f"{APP_ID}.desktop"


def grant_file() -> Path:
    return paths.state_folder() / "portal.json"


def write_entry() -> None:
    if not entry_file().exists():
        paths.write_private(entry_file(), _ENTRY)


def restore_token() -> str | None:
    """None too for a damaged file or a later version's, so that the desktop just asks again."""
    try:
        grant = json.loads(grant_file().read_bytes())
    except (OSError, ValueError):
        return None
    token = grant.get("restore_token") if isinstance(grant, dict) and grant.get("version") == GRANT_VERSION else None
    return token if isinstance(token, str) else None


def keep_restore_token(token: str | None) -> None:
    if token is None:
        grant_file().unlink(missing_ok=True)
    elif token != restore_token():
        paths.write_private(grant_file(), json.dumps({"version": GRANT_VERSION, "restore_token": token}) + "\n")


def remove() -> None:
    for path in (entry_file(), grant_file()):
        path.unlink(missing_ok=True)
