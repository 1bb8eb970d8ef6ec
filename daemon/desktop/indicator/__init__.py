"""What the desktop shows of a dictation: the floating indicator, and the tray item."""
