"""Who may use the daemon: the token, and what counts as this machine."""

import ipaddress
import os
import re

from parakeet_live.daemon.storage import paths


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def stored_token() -> str:
    """The token, which stays the same across restarts. A missing one is made, and a damaged one replaced aloud."""
    try:
        token = paths.token_file().read_bytes().strip()
    except (FileNotFoundError, NotADirectoryError):
        token = b""
    if re.fullmatch(rb"[\w-]{16,}", token):
        return token.decode()
    if paths.token_file().exists():
        import logging  # `toggle` should not wait for it

        logging.getLogger(__name__).warning("%s was damaged; give clients the new token", paths.token_file())
    return replace_token()


def replace_token() -> str:
    token = os.urandom(24).hex()
    paths.write_private(paths.token_file(), token + "\n")
    return token
