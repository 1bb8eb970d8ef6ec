"""Reads TOML tables into frozen dataclasses. A field that is a dataclass is a section."""

from collections.abc import Iterator
from dataclasses import Field, fields, is_dataclass
from difflib import SequenceMatcher
from pathlib import Path
from types import NoneType
from typing import Any, Literal, get_args, get_origin

from parakeet_live.daemon.config.keys import KEYS
from parakeet_live.daemon.printable import one_line
from parakeet_live.daemon.validation import checked, mistake, shown
from parakeet_live.models.errors import UserError

NOT_A_SETTING = {"setting": False}  # metadata for a field that the program fills in


def read_settings(kind: Any, table: dict[str, Any], folder: Path) -> Any:
    """Relative paths start from `folder`."""

    def read(hint: Any, value: Any, name: str) -> Any:
        if NoneType in get_args(hint):  # TOML has no null, so empty text stands for "not set"
            return None if value == "" else read(get_args(hint)[0], value, name)
        if is_dataclass(hint) or _entry_type(hint):
            if not isinstance(value, dict):
                raise mistake(name, f"a section, written [{name}]", value)
            if is_dataclass(hint):
                return section(hint, value, f"{name}.")
            label = shown if _entry_type(hint) is str else one_line
            return tuple((key, read(_entry_type(hint), each, f"{name}.{label(key)}")) for key, each in value.items())
        if hint == tuple[str, ...]:
            return tuple(read(str, entry, f"each entry of {name}") for entry in checked(value, list, name))
        if hint is Path:
            text = read(str, value, name)
            return Path.home() / text[2:] if text.startswith("~/") else folder / text
        if isinstance(value, str) and "\0" in value:
            raise mistake(name, "text without null characters", value)
        return checked(value.lower() if get_origin(hint) is Literal and isinstance(value, str) else value, hint, name)

    def section(hint: Any, table: dict[str, Any], prefix: str) -> Any:
        known = _settings(hint)
        for key in table:
            if key not in known:
                listed = not prefix or prefix[:-1] in setting_names(kind)  # unlike a section that the user named
                nearest = _nearest(kind, prefix, key) if listed else _nearest(hint, "", key)
                raise UserError(f"unknown setting {shown(prefix + key)}; did you mean {nearest}?")
        return hint(**{known[key].name: read(known[key].type, value, prefix + key) for key, value in table.items()})

    return section(kind, table, "")


def setting_names(kind: Any, prefix: str = "") -> Iterator[str]:
    for key, field in _settings(kind).items():
        yield prefix + key
        if is_dataclass(field.type):
            yield from setting_names(field.type, f"{prefix}{key}.")


def _entry_type(hint: Any) -> Any:
    """For a section whose keys the user chooses, which is held as pairs."""
    pair = get_args(hint)[0] if get_origin(hint) is tuple else None
    return get_args(pair)[1] if get_origin(pair) is tuple else None


def _settings(kind: Any) -> dict[str, Field[Any]]:
    named = {field.name: field for field in fields(kind) if field.metadata != NOT_A_SETTING}
    return {key: named[name] for key, name in KEYS[kind].items()} if kind in KEYS else named


def _nearest(kind: Any, prefix: str, key: str) -> str:
    section, dot, leaf = max(
        (name.rpartition(".") for name in setting_names(kind)),
        key=lambda parts: (SequenceMatcher(None, key[:100].lower(), parts[2]).ratio(), parts[0] + parts[1] == prefix),
    )
    if section + dot == prefix:
        return f'"{leaf}"'
    return f'"{leaf}" under [{section}]' if section else f'"{leaf}" at the top, outside any section'
