"""The XDG desktop portals, through which GNOME and KDE grant hotkeys and typing on Wayland."""
