"""Typing through the Linux tools. Each takes the text on its standard input."""

from collections.abc import Iterator

from parakeet_live.daemon.config.chords import KEYSYMS, Chord
from parakeet_live.daemon.desktop.dotool import Dotool
from parakeet_live.daemon.desktop.portal.typing import PortalTyping
from parakeet_live.daemon.system.programs import run


class Xdotool:
    name = "xdotool"

    def prepare(self) -> None:
        run("xdotool", "version")

    def type(self, text: str) -> None:
        run("xdotool", "type", "--file", "-", stdin=text.encode())

    def press(self, chord: Chord) -> None:
        run("xdotool", "key", "+".join([*chord.modifiers, KEYSYMS[chord.key]]))


class Wtype:
    """wtype gives each new character the next key code, starting at Escape's.

    Chromium and Electron go by the code where the character is a space or a mark, so they would see Escape, then
    Backspace at the 14th and Return at the 28th. The first code is spent on a release, and the 14th is never reached.
    """

    name = "wtype"
    _START = ("wtype", "-p", "VoidSymbol")
    _DISTINCT_CHARACTERS = 12

    def prepare(self) -> None:
        self.type("")

    def type(self, text: str) -> None:
        for piece in self._pieces(text):
            run(*self._START, "-", stdin=piece.encode())

    def press(self, chord: Chord) -> None:
        modifiers = ["logo" if modifier == "super" else modifier for modifier in chord.modifiers]
        down, up = ([word for modifier in modifiers for word in (flag, modifier)] for flag in ("-M", "-m"))
        run(*self._START, *down, "-k", KEYSYMS[chord.key], *up)

    def _pieces(self, text: str) -> Iterator[str]:
        piece = ""
        for character in text:
            if len({*piece, character}) > self._DISTINCT_CHARACTERS:
                yield piece
                piece = ""
            piece += character
        yield piece


# Call `prepare` before each dictation: it raises UserError if the tool cannot type.
Tool = Xdotool | Wtype | Dotool | PortalTyping
TOOLS: dict[str, Tool] = {Xdotool.name: Xdotool(), Wtype.name: Wtype(), Dotool.name: Dotool()}
