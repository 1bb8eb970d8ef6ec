"""Where the daemon keeps its files. PARAKEET_LIVE_HOME moves them all into one folder."""

import os
from pathlib import Path

from parakeet_live.models.errors import UserError

APP = "parakeet-live"


def _folder(kind: str) -> Path:
    if home := os.environ.get("PARAKEET_LIVE_HOME"):
        return Path(home).expanduser().absolute()
    import platformdirs

    folder: Path = getattr(platformdirs, f"user_{kind}_path")(APP)
    return folder


def state_folder() -> Path:
    return _folder("state")


def log_folder() -> Path:
    return _folder("log")


def config_file() -> Path:
    return _folder("config") / "config.toml"


def address_file() -> Path:
    return state_folder() / "daemon.json"


def token_file() -> Path:
    return state_folder() / "token"


def unwritable(path: Path, error: OSError) -> UserError:
    return UserError(f"cannot write {path}: {error.strerror}; PARAKEET_LIVE_HOME chooses another folder")


def write_private(path: Path, content: str | bytes) -> None:
    """Replaces a file in one step with one that only its owner can read."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise unwritable(path, error) from None
