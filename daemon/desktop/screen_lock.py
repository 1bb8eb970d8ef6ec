"""Whether a Linux screen is locked. No one source knows on every desktop."""

import os
import threading
import time

import psutil

from parakeet_live.daemon.desktop.bus import PROPERTIES, session_bus, system_bus

_LOGIND = "org.freedesktop.login1"
_SCREEN_SAVERS = [f"org.{desktop}.ScreenSaver" for desktop in ("freedesktop", "gnome", "cinnamon", "mate", "xfce")]
# These tell nobody, but run only for as long as the screen is locked.
_LOCKERS = {"swaylock", "hyprlock", "gtklock", "waylock", "i3lock", "slock", "xsecurelock"}
_YOUNG_S = 5.0  # a process this new may yet become a locker by exec


class ScreenLock:
    def __init__(self) -> None:
        self._system, self._session = system_bus(), session_bus()
        self._variable = "WAYLAND_DISPLAY" if os.environ.get("WAYLAND_DISPLAY") else "DISPLAY"
        self._display = os.environ.get(self._variable)
        self._scanning = threading.Lock()
        self._young_until: dict[int, float] = {}

    def locked(self) -> bool:
        return self._by_logind() or self._by_screen_saver() or self._by_locker()

    def _by_logind(self) -> bool:
        """`auto` is this process's session, or for a service the user's graphical one."""
        where = (_LOGIND, "/org/freedesktop/login1/session/auto", f"{PROPERTIES}.Get", "ss", f"{_LOGIND}.Session")
        hint, active = (self._system.ask(*where, name) for name in ("LockedHint", "Active"))
        return bool(hint == ("b", True) or active == ("b", False))  # inactive: another user has the screen

    def _by_screen_saver(self) -> bool:
        ask = self._session.ask
        return any(ask(name, "/" + name.replace(".", "/"), f"{name}.GetActive") for name in _SCREEN_SAVERS)

    def _by_locker(self) -> bool:
        """Only new processes are read, since this is asked before each word is typed."""
        with self._scanning:
            now, known = time.monotonic(), self._young_until
            self._young_until = {pid: known.get(pid, now + _YOUNG_S * bool(known)) for pid in psutil.pids()}
            lockers = [pid for pid, until in self._young_until.items() if until >= now and self._is_locker(pid)]
            self._young_until |= dict.fromkeys(lockers, float("inf"))
            return bool(lockers)

    def _is_locker(self, pid: int) -> bool:
        try:
            process = psutil.Process(pid)
            if process.name() not in _LOCKERS or process.uids().real != os.getuid():
                return False
            try:
                return process.environ().get(self._variable) == self._display
            except psutil.AccessDenied:  # a locker may hide its memory
                return True
        except psutil.Error:
            return False
