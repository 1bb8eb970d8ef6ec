"""Keysyms and keyboard layouts, from libxkbcommon."""

import ctypes
from ctypes import POINTER, byref, c_char_p, c_int, c_uint32, c_void_p
from functools import cache
from typing import Any, NamedTuple

from parakeet_live.models.errors import UserError

_KEYCODES = range(9, 256)  # each is 8 more than the kernel's; not every application takes a higher one
_LEVELS = 3  # plain, Shift and AltGr, which are all that GNOME and KDE press
_PROTOTYPES: dict[str, tuple[Any, list[Any]]] = {
    "xkb_keysym_to_utf32": (c_uint32, [c_uint32]),
    "xkb_utf32_to_keysym": (c_uint32, [c_uint32]),
    "xkb_keysym_from_name": (c_uint32, [c_char_p, c_int]),
    "xkb_context_new": (c_void_p, [c_int]),
    "xkb_context_unref": (None, [c_void_p]),
    "xkb_keymap_new_from_names": (c_void_p, [c_void_p, c_void_p, c_int]),
    "xkb_keymap_unref": (None, [c_void_p]),
    "xkb_keymap_num_levels_for_key": (c_uint32, [c_void_p, c_uint32, c_uint32]),
    "xkb_keymap_key_get_syms_by_level": (c_int, [c_void_p, c_uint32, c_uint32, c_uint32, c_void_p]),
}


class Place(NamedTuple):
    code: int  # the kernel's
    level: int


@cache
def library() -> Any:
    try:
        xkb = ctypes.CDLL("libxkbcommon.so.0")
    except OSError:
        raise UserError("typing needs libxkbcommon (Debian and Ubuntu: apt install libxkbcommon0)") from None
    for name, (result, arguments) in _PROTOTYPES.items():
        function = getattr(xkb, name)
        function.restype, function.argtypes = result, arguments
    return xkb


def keysym(character: str) -> int:
    return int(library().xkb_utf32_to_keysym(ord(character)))


def named(name: str) -> int:
    return int(library().xkb_keysym_from_name(name.encode(), 0))


@cache
def places(layout: str, variant: str) -> dict[int, Place]:
    """The first key that has each keysym, as a compositor finds it. An empty layout is the default one."""
    xkb, found = library(), {}
    context = xkb.xkb_context_new(0)
    names = (c_char_p * 5)(None, None, layout.encode(), variant.encode(), None)
    keymap = context and xkb.xkb_keymap_new_from_names(context, names, 0)
    xkb.xkb_context_unref(context)
    if not keymap:
        raise UserError(f"the keyboard layout {layout!r} is not installed")
    for keycode in reversed(_KEYCODES):
        for level in reversed(range(xkb.xkb_keymap_num_levels_for_key(keymap, keycode, 0))):
            keysyms = POINTER(c_uint32)()
            if xkb.xkb_keymap_key_get_syms_by_level(keymap, keycode, 0, level, byref(keysyms)):
                found[keysyms[0]] = Place(keycode - 8, level)
    xkb.xkb_keymap_unref(keymap)
    return {keysym: place for keysym, place in found.items() if place.level < _LEVELS}
