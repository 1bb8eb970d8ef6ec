"""Opening the display, and questions about keys that the hotkey and the keyboard both ask."""

import os
import select
from collections.abc import Iterator
from typing import Any

from Xlib import X, display, error
from Xlib.ext import xinput

from parakeet_live.models.errors import UserError


def connect() -> Any:
    try:
        return display.Display()
    except (error.DisplayError, error.ConnectionClosedError, OSError) as cause:
        raise UserError(f"cannot open the X display {os.environ.get('DISPLAY')}: {cause}") from None


def enable_raw_events(connection: Any) -> None:
    if not (connection.has_extension(xinput.extname) and connection.has_extension("XTEST")):
        raise UserError("this X server lacks the XInput or XTEST extension")
    opcode = connection.display.get_extension_major(xinput.extname)
    # From 2.1 on, raw events are delivered during other clients' grabs too. python-xlib would ask for 2.0.
    xinput.XIQueryVersion(display=connection.display, opcode=opcode, major_version=2, minor_version=2)


def events(connection: Any, timeout_s: float | None, *wakers: Any) -> Iterator[Any]:
    """Those that are waiting, or else the first to come within the timeout, unless a waker is readable."""
    connection.flush()
    if not connection.pending_events():
        select.select([connection, *wakers], [], [], timeout_s)
    while connection.pending_events():
        yield connection.next_event()


def hidden_window(connection: Any) -> Any:
    return connection.screen().root.create_window(0, 0, 1, 1, 0, X.CopyFromParent, event_mask=X.PropertyChangeMask)


def keymap(connection: Any) -> dict[int, list[int]]:
    """Key code -> keysyms: plain and shifted for the first layout, the same for the second, then the rest."""
    info = connection.display.info
    rows = connection.get_keyboard_mapping(info.min_keycode, info.max_keycode - info.min_keycode + 1)
    return {keycode: list(row) for keycode, row in enumerate(rows, info.min_keycode)}


def find_key(keys: dict[int, list[int]], keysym: int, columns: tuple[int, ...] = (0, 1, 2, 3)) -> int | None:
    return next((code for column in columns for code, row in keys.items() if keysym in row[column : column + 1]), None)


def xtest_devices(connection: Any) -> set[int]:
    devices = connection.xinput_query_device(xinput.AllDevices).devices
    return {device.deviceid for device in devices if "XTEST" in device.name}


def keys_down(connection: Any) -> set[int]:
    bits = int.from_bytes(bytes(connection.query_keymap()), "little")
    return {keycode for keycode in range(256) if bits >> keycode & 1}


def modifier_keys(connection: Any) -> set[int]:
    return {keycode for row in connection.get_modifier_mapping() for keycode in row}


def modifiers_down(connection: Any) -> set[int]:
    return keys_down(connection) & modifier_keys(connection)
