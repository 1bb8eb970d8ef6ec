"""Checks values from outside against type annotations, and explains a mistake in one line."""

import json
from types import UnionType
from typing import Annotated, Any, Literal, NotRequired, Union, get_args, get_origin, get_type_hints, is_typeddict

import msgspec

from parakeet_live.daemon.printable import one_line
from parakeet_live.models.errors import UserError

_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text in quotes"}
_KINDS |= dict.fromkeys((list, tuple), 'a list such as ["one", "two"]')


def between(low: float, high: float) -> msgspec.Meta:
    return msgspec.Meta(ge=low, le=high, description=f"from {low} to {high}")


def checked(value: object, hint: Any, name: str) -> Any:
    """The value as the type `hint`. The description of a `Meta` in the hint ends the sentence "name must be"."""
    try:
        return msgspec.convert(value, hint)
    except (msgspec.ValidationError, UnicodeEncodeError):
        raise mistake(name, _expected(value, hint, name), value) from None


def _expected(value: object, hint: Any, name: str) -> str:
    """Raises if the fault lies deeper: in a field of the value, or in its type and not its range."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):  # with None
        return _expected(value, arguments[0], name)
    if origin is Literal:
        return "one of " + ", ".join(map(shown, arguments))
    if origin is Annotated:
        checked(value, arguments[0], name)
        return str(arguments[1].description)
    if is_typeddict(hint) and isinstance(value, dict):
        for key, field in get_type_hints(hint, include_extras=True).items():
            if key in value:
                checked(value[key], get_args(field)[0] if get_origin(field) is NotRequired else field, key)
    return _KINDS.get(origin or hint, "a JSON object")


def mistake(name: str, expected: str, value: object) -> UserError:
    found = "" if isinstance(value, list | dict) else f", not {shown(value)}"
    return UserError(f"{name} must be {expected}{found}")


def shown(value: object) -> str:
    text = json.dumps(value, default=str, ensure_ascii=False)
    return one_line(text if len(text) <= 60 else text[:59] + "…")
