"""Reads TOML tables into frozen dataclasses, and explains each mistake in one line."""

import dataclasses
import difflib
import json
from collections.abc import Iterator
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from parakeet_live.models.errors import UserError

T = TypeVar("T")
NOT_A_SETTING = {"setting": False}  # metadata for a field that the program fills in

_NAMES = {bool: "true or false", int: "a whole number", float: "a number", str: "text in quotes"}


def read_settings(kind: type[T], table: dict[str, Any], folder: Path) -> T:
    """A field that is a dataclass is a section. Relative paths start from `folder`."""
    known = list(setting_names(kind))

    def convert(hint: Any, value: Any, name: str) -> Any:
        if get_origin(hint) in (Union, UnionType):  # TOML has no null, so empty text stands for "not set"
            return None if value == "" else convert(next(h for h in get_args(hint) if h is not NoneType), value, name)
        if dataclasses.is_dataclass(hint):
            _require(isinstance(value, dict), name, f"a section, written [{name}]", value)
            return section(hint, value, name + ".")
        if get_origin(hint) is Literal:
            _require(isinstance(value, str) and value.lower() in get_args(hint), name, _one_of(hint), value)
            return value.lower()
        if hint == tuple[str, ...]:
            _require(isinstance(value, list), name, 'a list such as ["one", "two"]', value)
            return tuple(convert(str, entry, f"each entry of {name}") for entry in value)
        if hint == tuple[tuple[str, str], ...]:
            _require(isinstance(value, dict), name, f"a section, written [{name}]", value)
            return tuple((key, convert(str, entry, f"{name}.{_show(key)}")) for key, entry in value.items())
        if hint is Path:
            text = convert(str, value, name)
            return Path.home() / text[2:] if text.startswith("~/") else folder / text
        _require(type(value) is hint or (hint is float and type(value) is int), name, _NAMES[hint], value)
        _require(hint is not str or "\0" not in value, name, "text without null characters", value)
        return value

    def section(kind: Any, table: dict[str, Any], prefix: str) -> Any:
        hints = _hints(kind)
        for key in table:
            if key not in hints:
                raise UserError(f"unknown setting {_show(prefix + key)}; {_nearest(prefix, key, known)}")
        return kind(**{key: convert(hints[key], value, prefix + key) for key, value in table.items()})

    result: T = section(kind, table, "")
    return result


def setting_names(kind: Any, prefix: str = "") -> Iterator[str]:
    for name, hint in _hints(kind).items():
        yield prefix + name
        if dataclasses.is_dataclass(hint):
            yield from setting_names(hint, f"{prefix}{name}.")


def _hints(kind: Any) -> dict[str, Any]:
    hints = get_type_hints(kind)
    return {field.name: hints[field.name] for field in dataclasses.fields(kind) if field.metadata != NOT_A_SETTING}


def _nearest(prefix: str, key: str, known: list[str]) -> str:
    def likeness(name: str) -> tuple[float, bool]:
        section, dot, leaf = name.rpartition(".")
        return difflib.SequenceMatcher(None, key[:100].lower(), leaf).ratio(), section + dot == prefix

    best = max(known, key=likeness)
    section, dot, leaf = best.rpartition(".")
    if section + dot == prefix:
        return f'did you mean "{leaf}"?'
    return f'did you mean "{leaf}" ' + (f"under [{section}]?" if section else "at the top, outside any section?")


def _one_of(hint: Any) -> str:
    return "one of " + ", ".join(map(_show, get_args(hint)))


def _require(holds: bool, name: str, expected: str, value: object) -> None:
    if not holds:
        raise UserError(f"{name} must be {expected}, not {_show(value)}")


def _show(value: object) -> str:
    shown = json.dumps(value, default=str, ensure_ascii=False)
    return shown if len(shown) <= 60 else shown[:59] + "…"
