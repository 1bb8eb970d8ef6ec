"""Hotkey, typing and feedback: what `serve --desktop` adds to the daemon."""
