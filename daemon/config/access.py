"""The web pages and host names that the user lets in, besides this machine's own."""

import re
from dataclasses import dataclass

from parakeet_live.daemon.validation import mistake

_HOST = r"[a-z0-9_.-]+|\[[0-9a-f:.]+\]"
_PORT = r"(?::\d{1,5})?"


@dataclass(frozen=True)
class AccessConfig:
    """Entries are kept as browsers send them, and are compared whole. There are no patterns."""

    origins: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()  # without ports, which a container may map

    def __post_init__(self) -> None:
        object.__setattr__(self, "origins", tuple(map(_origin, self.origins)))
        object.__setattr__(self, "hosts", tuple(map(_host, self.hosts)))


def _origin(text: str) -> str:
    if not (found := re.fullmatch(rf"([a-z][a-z0-9+.-]*://(?:{_HOST}){_PORT})/?", text.strip().lower())):
        raise mistake("each entry of access.origins", 'an origin such as "app://obsidian.md", with no path or *', text)
    return re.sub(r"^(http://.*):80$|^(https://.*):443$", r"\1\2", found[1])


def _host(text: str) -> str:
    if not (found := re.fullmatch(f"({_HOST}){_PORT}", text.strip().lower())):
        raise mistake("each entry of access.hosts", 'a name such as "host.docker.internal", with no scheme or *', text)
    return found[1].strip("[]")
