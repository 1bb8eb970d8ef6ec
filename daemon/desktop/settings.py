"""The keyboard settings of GNOME and KDE, which Wayland tells only to the window that has the focus."""

import configparser
import os
import re
from contextlib import closing, suppress

import platformdirs

from parakeet_live.daemon.desktop.bus import session_bus
from parakeet_live.daemon.system.programs import run
from parakeet_live.models.errors import UserError


def desktop() -> str | None:
    return next((name for name in ("GNOME", "KDE") if name in os.environ.get("XDG_CURRENT_DESKTOP", "")), None)


def keyboard_layout() -> tuple[str, str]:
    """The active layout and its variant. Both are empty where they are not known."""
    return _gnome_layout() if desktop() == "GNOME" else _kde_layout() if desktop() == "KDE" else ("", "")


def first_repeat_s() -> float | None:
    """How long after a shortcut goes down the desktop starts to repeat it. None if it may never."""
    if desktop() != "GNOME" or _gsetting("peripherals.keyboard", "repeat") != "true":
        return None
    return int(_gsetting("peripherals.keyboard", "delay").split()[-1]) / 1000


def _gsetting(schema: str, key: str) -> str:
    with suppress(UserError):
        return run("gsettings", "get", f"org.gnome.desktop.{schema}", key).stdout.decode().strip()
    return ""


def _gnome_layout() -> tuple[str, str]:
    for key in ("mru-sources", "sources"):  # the first is empty until the user has switched
        if found := re.search(r"\('xkb', '([^'+]+)\+?([^']*)'\)", _gsetting("input-sources", key)):
            return found[1], found[2]
    return "", ""


def _kde_layout() -> tuple[str, str]:
    settings = configparser.ConfigParser(interpolation=None, strict=False)
    with suppress(configparser.Error):
        settings.read(platformdirs.user_config_path() / "kxkbrc", "utf-8")
    with closing(session_bus()) as bus:
        index = bus.ask("org.kde.keyboard", "/Layouts", "org.kde.KeyboardLayouts.getLayout") or 0
    layouts, variants = (settings.get("Layout", key, fallback="").split(",") for key in ("LayoutList", "VariantList"))
    return "".join(layouts[index : index + 1]), "".join(variants[index : index + 1])
