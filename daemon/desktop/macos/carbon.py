"""The Carbon calls that PyObjC does not wrap. Prototypes follow CarbonEvents.h and UnicodeUtilities.h, for 64 bits."""

import ctypes
from ctypes import POINTER, byref, c_double, c_int32, c_uint8, c_uint16, c_uint32, c_ulong, c_void_p
from functools import cache
from typing import Any

import objc

from parakeet_live.daemon.config.chords import Chord
from parakeet_live.models.errors import UserError

FRAMEWORK = "/System/Library/Frameworks/Carbon.framework/Carbon"
MODIFIER_BITS = {"super": 0x100, "shift": 0x200, "alt": 0x800, "ctrl": 0x1000}
_FUNCTION_KEYS = (122, 120, 99, 118, 96, 97, 98, 100, 101, 109, 103, 111, 105, 107, 113, 106, 64, 79, 80, 90)
_FIXED_KEYS = {
    **{"return": 36, "tab": 48, "space": 49, "escape": 53, "menu": 110, "insert": 114, "home": 115, "end": 119},
    **{f"f{number}": code for number, code in enumerate(_FUNCTION_KEYS, 1)},
}
_MARKS = {"grave": "`", "comma": ",", "period": ".", "slash": "/", "backslash": "\\", "semicolon": ";"}
_ANSI_KEYS = "asdfhgzxcv§bqweryt123465=97-80]ou[ip\rlj'k;\\,/nm.\t `"  # by key code


class HotKeyID(ctypes.Structure):
    _fields_ = (("signature", c_uint32), ("id", c_uint32))


class EventType(ctypes.Structure):
    _fields_ = (("event_class", c_uint32), ("kind", c_uint32))


Handler = ctypes.CFUNCTYPE(c_int32, c_void_p, c_void_p, c_void_p)

# name: (result, arguments). ItemCount, ByteCount and UniCharCount are unsigned longs.
_PROTOTYPES: dict[str, tuple[Any, list[Any]]] = {
    "GetEventDispatcherTarget": (c_void_p, []),
    "InstallEventHandler": (c_int32, [c_void_p, Handler, c_ulong, POINTER(EventType), c_void_p, POINTER(c_void_p)]),
    "RemoveEventHandler": (c_int32, [c_void_p]),
    "RegisterEventHotKey": (c_int32, [c_uint32, c_uint32, HotKeyID, c_void_p, c_uint32, POINTER(c_void_p)]),
    "UnregisterEventHotKey": (c_int32, [c_void_p]),
    "CopySymbolicHotKeys": (c_int32, [POINTER(c_void_p)]),
    "GetEventKind": (c_uint32, [c_void_p]),
    "GetEventTime": (c_double, [c_void_p]),
    "GetEventParameter": (c_int32, [c_void_p, c_uint32, c_uint32, c_void_p, c_ulong, c_void_p, c_void_p]),
    "IsSecureEventInputEnabled": (c_uint8, []),
    "TISCopyCurrentASCIICapableKeyboardLayoutInputSource": (c_void_p, []),
    "TISGetInputSourceProperty": (c_void_p, [c_void_p, c_void_p]),
    "LMGetKbdType": (c_uint8, []),
    "UCKeyTranslate": (
        c_int32,
        [c_void_p, c_uint16, c_uint16, c_uint32, c_uint32, c_uint32, c_void_p, c_ulong, c_void_p, c_void_p],
    ),
    "CFDataGetBytePtr": (c_void_p, [c_void_p]),
    "CFRelease": (None, [c_void_p]),
}


@cache
def library() -> Any:
    carbon = ctypes.CDLL(FRAMEWORK)
    for name, (result, arguments) in _PROTOTYPES.items():
        function = getattr(carbon, name)
        function.restype, function.argtypes = result, arguments
    return carbon


def four_characters(code: str) -> int:
    return int.from_bytes(code.encode(), "big")


def combination(chord: Chord) -> tuple[int, int]:
    return key_code(chord), sum(MODIFIER_BITS[name] for name in chord.modifiers)


def is_system_shortcut(chord: Chord) -> bool:
    """Whether it is turned on in the Keyboard settings. Registering such a key succeeds, though it may never fire."""
    carbon, array = library(), c_void_p()
    if carbon.CopySymbolicHotKeys(byref(array)):
        return False
    try:
        return combination(chord) in [
            (entry["kHISymbolicHotKeyCode"], entry["kHISymbolicHotKeyModifiers"] & sum(MODIFIER_BITS.values()))
            for entry in objc.objc_object(c_void_p=array)
            if entry["kHISymbolicHotKeyEnabled"]
        ]
    finally:
        carbon.CFRelease(array)


def key_code(chord: Chord) -> int:
    """The key that the active layout uses for the chord. Text Input Sources allows only the main thread."""
    if chord.key in _FIXED_KEYS:
        return _FIXED_KEYS[chord.key]
    character = _MARKS.get(chord.key, chord.key)
    for characters in (_layout(command="super" in chord.modifiers), _ANSI_KEYS):
        if character in characters:
            return characters.index(character)
    raise UserError(f"a Mac has no key for {chord}")


def _layout(command: bool) -> list[str]:
    """What each key of the main block gives. Some layouts, such as Dvorak-QWERTY, differ while Command is held."""
    carbon = library()
    if not (source := carbon.TISCopyCurrentASCIICapableKeyboardLayoutInputSource()):
        return []
    try:
        data = carbon.TISGetInputSourceProperty(source, c_void_p.in_dll(carbon, "kTISPropertyUnicodeKeyLayoutData"))
        if not data:
            return []
        table, keyboard = carbon.CFDataGetBytePtr(data), carbon.LMGetKbdType()
        key_down, no_dead_keys, modifiers = 0, 1, MODIFIER_BITS["super"] >> 8 if command else 0
        characters = []
        for code in range(len(_ANSI_KEYS)):
            dead, length, units = c_uint32(), c_ulong(), (c_uint16 * 4)()
            status = carbon.UCKeyTranslate(
                table, code, key_down, modifiers, keyboard, no_dead_keys, byref(dead), len(units), byref(length), units
            )
            characters.append(chr(units[0]) if status == 0 and length.value == 1 else "")
        return characters
    finally:
        carbon.CFRelease(source)  # a Copy function's result is ours; its property belongs to it
