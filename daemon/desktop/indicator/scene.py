"""How the indicator looks on every desktop: a view laid out as boxes and labels, in points from the top left."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import ceil
from typing import NamedTuple, Protocol

from parakeet_live.daemon.desktop.indicator.view import TITLES, View

MARGIN = 72  # from the screen's edge, clear of a panel or a dock
WIDTH = 540
_BARS = (0.45, 0.8, 1.0, 0.7, 0.4)  # their heights at the full level
_PADDING, _TEXT_LEFT = 16, 52


class Colour(NamedTuple):
    red: int
    green: int
    blue: int

    @property
    def fractions(self) -> tuple[float, ...]:
        return tuple(channel / 255 for channel in self)


class Palette(NamedTuple):
    paper: Colour
    edge: Colour
    ink: Colour
    dim: Colour
    live: Colour
    asleep: Colour
    alert: Colour

    def accent(self, view: View) -> Colour:
        accents = {"listening": self.live, "captions": self.live, "asleep": self.asleep}
        return self.alert if view.alert else accents.get(view.mode, self.dim)


DARK = Palette(*(Colour(*bytes.fromhex(c)) for c in "1c1e22 4a4e57 f5f6f8 a0a7b2 5fd38d 9db1ff ffc857".split()))  # noqa: SIM905
LIGHT = Palette(*(Colour(*bytes.fromhex(c)) for c in "fcfcfd c2c6cd 16181c 666d78 12753a 4153c4 9a5300".split()))  # noqa: SIM905


@dataclass(frozen=True)
class Box:
    x: float
    y: float
    width: float
    height: float
    radius: float
    colour: Colour


class Span(NamedTuple):
    text: str
    colour: Colour
    bold: bool = False


@dataclass(frozen=True)
class Label:
    """One line, whose baseline is `size` below its top. If it is too long, it loses its start or else its end."""

    x: float
    y: float
    width: float
    size: float
    spans: tuple[Span, ...]
    keeps_end: bool = False

    @property
    def height(self) -> float:
        return self.size * 1.4


@dataclass(frozen=True)
class Scene:
    width: int
    height: int
    shapes: tuple[Box | Label, ...]  # from back to front


class Surface(Protocol):
    """A window that floats above the others, and takes neither the focus nor a click. It lasts for one dictation."""

    dark: bool  # the desktop's own theme

    def measure(self, label: Label) -> float:
        """The width that its text needs."""

    def show(self, scene: Scene, at_top: bool) -> None: ...

    def keys_are_secret(self) -> bool:
        """Whether something has made the keyboard private, as a password prompt does."""

    def close(self) -> None: ...


def lay_out(view: View, palette: Palette, measure: Callable[[Label], float]) -> Scene:
    """A small pill for the state alone. Words get a fixed width, so that the indicator holds still as they come."""
    accent = palette.accent(view)
    spans = [Span(TITLES[view.mode], accent, bold=True)]
    if view.note:
        spans.append(Span(f"  {view.note}", accent if view.alert else palette.dim))
    room = WIDTH - _TEXT_LEFT - _PADDING
    if view.committed or view.draft:
        words = (Span(view.committed, palette.ink), Span(view.draft, palette.dim))
        labels = [Label(_TEXT_LEFT, 9, room, 11.5, tuple(spans)), Label(_TEXT_LEFT, 27, room, 15, words, True)]
        width, height = WIDTH, 56
    else:
        status = Label(_TEXT_LEFT - 4, 9.5, room, 13, tuple(spans))
        labels = [replace(status, width=min(room, ceil(measure(status)) + 2))]
        width, height = ceil(status.x + labels[0].width + _PADDING), 36
    edge, paper = Box(0, 0, width, height, 18, palette.edge), Box(1, 1, width - 2, height - 2, 17, palette.paper)
    return Scene(
        width, height, (edge, paper, *meter(_PADDING, height / 2, height / 2 + 2, view.level, accent), *labels)
    )


def meter(left: float, middle: float, tallest: float, level: float, colour: Colour) -> list[Box]:
    """Five bars, 23 points wide in all, which are dots in silence."""
    heights = (3 + 2 * round(share * level * (tallest - 3) / 2) for share in _BARS)
    return [Box(left + 5 * index, middle - tall / 2, 3, tall, 1.5, colour) for index, tall in enumerate(heights)]
