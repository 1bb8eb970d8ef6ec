"""Turns what was said into what should be written, before it is committed.

`formatter.Formatter` is the way in. This module has only the settings, since the config imports it.
"""

from parakeet_live.streaming.text.rules import STYLES, Style, TextRules

__all__ = ["STYLES", "Style", "TextRules"]
