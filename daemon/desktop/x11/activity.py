"""Notices that the user has pressed a key or a button, either of which may have moved the cursor."""

import select
import socket
import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from Xlib import error
from Xlib.ext import ge, xinput

from parakeet_live.daemon.desktop.x11.connection import connect, enable_raw_events, modifier_keys, xtest_devices
from parakeet_live.daemon.desktop.x11.hotkeys import HotkeyState

_TOUCH_BEGIN_MASK = 1 << 22  # XI_RawTouchBegin, which python-xlib has no name for
_PRESSES = xinput.RawKeyPressMask | xinput.RawButtonPressMask | _TOUCH_BEGIN_MASK


class Activity:
    """It stops listening at the first press, so it keeps no key, and an idle daemon wakes once at most."""

    def __init__(self, hotkeys: HotkeyState) -> None:
        self._hotkeys = hotkeys
        self._x = connect()
        enable_raw_events(self._x)
        self._xtest = xtest_devices(self._x)
        self._modifiers = modifier_keys(self._x)
        self._lock = threading.RLock()
        self._count, self._listening = 0, False
        self._closed, self._closer = socket.socketpair()
        self._thread = threading.Thread(target=self._work, name="activity", daemon=True)
        self._thread.start()

    def count(self) -> int:
        """Differs from the previous answer if the user has pressed anything since, modifiers and hotkeys aside."""
        with self._lock:
            self._catch_up()
            self._listen(True)
            return self._count

    @contextmanager
    def typing(self) -> Iterator[None]:
        """Keys that come through XTEST meanwhile are the typist's. At other times they are a remote desktop's."""
        with self._lock:
            self._catch_up()
            try:
                yield
            finally:
                self._catch_up(typing=True)

    def close(self) -> None:
        self._closer.close()
        self._thread.join()
        self._closed.close()
        if not self._x.display.socket_error:
            self._x.close()

    def _work(self) -> None:
        with suppress(error.ConnectionClosedError, ValueError):  # the typist finds out at its next question
            while self._closed not in select.select([self._x, self._closed], [], [])[0]:
                with self._lock:
                    self._catch_up()

    def _catch_up(self, typing: bool = False) -> None:
        self._x.sync()
        while self._x.pending_events():
            event = self._x.next_event()
            if event.type != ge.GenericEventCode or not self._listening:
                continue
            _, time_ms, key, device = struct.unpack_from("=HIIH", event.data)
            harmless = event.evtype == xinput.RawKeyPress and (
                key in self._modifiers or (typing and device in self._xtest) or self._hotkeys.took(time_ms)
            )
            if not harmless:
                self._count += 1
                self._listen(False)

    def _listen(self, wanted: bool) -> None:
        if wanted != self._listening:
            self._x.screen().root.xinput_select_events([(xinput.AllMasterDevices, _PRESSES if wanted else 0)])
            self._x.sync()
            self._listening = wanted
