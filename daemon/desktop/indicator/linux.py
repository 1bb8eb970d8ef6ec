"""Which window the indicator gets on a Linux desktop, and in which theme."""

import os
from contextlib import closing

from parakeet_live.daemon.desktop.bus import session_bus
from parakeet_live.daemon.desktop.indicator.scene import Surface
from parakeet_live.daemon.desktop.indicator.wayland import LayerSurface, NoLayerShell
from parakeet_live.daemon.desktop.indicator.x11 import X11Surface

_SETTINGS = (
    "org.freedesktop.portal.Desktop",
    "/org/freedesktop/portal/desktop",
    "org.freedesktop.portal.Settings.Read",
)
_PREFERS_DARK = 1


def open_surface() -> Surface:
    dark = _is_dark()
    if os.environ.get("WAYLAND_DISPLAY"):
        try:
            return LayerSurface(dark)
        except NoLayerShell:
            if not os.environ.get("DISPLAY"):
                raise
    return X11Surface(dark)


def _is_dark() -> bool:
    """Also where the desktop does not say."""
    with closing(session_bus()) as bus:
        scheme = bus.ask(*_SETTINGS, "ss", "org.freedesktop.appearance", "color-scheme")
    while isinstance(scheme, tuple):  # a variant within a variant
        scheme = scheme[1]
    return scheme in (None, _PREFERS_DARK)
