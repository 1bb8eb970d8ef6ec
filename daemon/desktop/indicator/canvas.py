"""Paints scenes on Linux with the desktop's own cairo and Pango, which find a font for any script."""

import ctypes
import html
import threading
from ctypes import byref, c_char_p, c_double, c_int, c_void_p
from functools import cache
from math import ceil, floor, pi
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from parakeet_live.daemon.desktop.indicator.scene import Box, Label, Scene
from parakeet_live.models.errors import UserError

_PANGO_UNITS = 1024
_ARGB32, _CUT_START, _CUT_END = 0, 1, 3
_TYPES = {"p": c_void_p, "d": c_double, "i": c_int, "s": c_char_p, "-": None}
_PROTOTYPES = {  # the result, and then the arguments
    "cairo_image_surface_create_for_data": "ppiiii",
    "cairo_surface_destroy": "-p",
    "cairo_create": "pp",
    "cairo_destroy": "-p",
    "cairo_rectangle": "-pdddd",
    "cairo_clip": "-p",
    "cairo_scale": "-pdd",
    "cairo_set_source_rgb": "-pddd",
    "cairo_move_to": "-pdd",
    "cairo_new_path": "-p",
    "cairo_arc": "-pddddd",
    "cairo_fill": "-p",
    "pango_cairo_font_map_get_default": "p",
    "pango_font_map_create_context": "pp",
    "pango_context_set_round_glyph_positions": "-pi",
    "pango_layout_new": "pp",
    "pango_layout_set_markup": "-psi",
    "pango_layout_set_width": "-pi",
    "pango_layout_set_ellipsize": "-pi",
    "pango_layout_get_baseline": "ip",
    "pango_layout_get_size": "-ppp",
    "pango_cairo_show_layout": "-pp",
    "pango_cairo_context_set_resolution": "-pd",
}


class Area(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int


@cache
def _library(thread: int) -> tuple[Any, int]:
    """The functions, and one layout for all text. Pango's objects belong to the thread that made them."""
    try:
        library = ctypes.CDLL("libpangocairo-1.0.so.0")  # the libraries that it needs are searched too
    except OSError:
        raise UserError("it needs Pango, which is the package libpangocairo-1.0-0 or pango") from None
    for name, letters in _PROTOTYPES.items():
        function = getattr(library, name)
        function.restype, *arguments = (_TYPES[letter] for letter in letters)
        function.argtypes = arguments
    context = library.pango_font_map_create_context(library.pango_cairo_font_map_get_default())
    library.pango_cairo_context_set_resolution(context, 72)  # a point is then a unit of the scene
    library.pango_context_set_round_glyph_positions(context, False)  # so that text is as wide at every scale
    return library, library.pango_layout_new(context)


class Canvas:
    """`pixels` holds the latest scene, as premultiplied ARGB."""

    def __init__(self, scale: float) -> None:
        self._c, self._layout = _library(threading.get_ident())
        self._scale = scale
        self._scene = Scene(0, 0, ())
        self.pixels: NDArray[np.uint32] = np.zeros((0, 0), np.uint32)

    def measure(self, label: Label) -> float:
        width = c_int()
        self._set_text(label, -1)
        self._c.pango_layout_get_size(self._layout, byref(width), None)
        return width.value / _PANGO_UNITS

    def paint(self, scene: Scene) -> Area | None:
        """Paints only where the scene differs from the last, which is mostly the meter, and says where that is."""
        before, self._scene = self._scene, scene
        if (scene.width, scene.height) != (before.width, before.height):
            self.pixels = np.zeros((ceil(scene.height * self._scale), ceil(scene.width * self._scale)), np.uint32)
        if not (changed := [self._area(shape) for shape in set(scene.shapes) ^ set(before.shapes)]):
            return None
        lefts, tops, rights, bottoms = zip(*changed, strict=True)
        area = Area(min(lefts), min(tops), max(rights), max(bottoms))
        self.pixels[area.top : area.bottom, area.left : area.right] = 0
        c, (height, width) = self._c, self.pixels.shape
        surface = c.cairo_image_surface_create_for_data(self.pixels.ctypes.data, _ARGB32, width, height, 4 * width)
        cairo = c.cairo_create(surface)
        c.cairo_rectangle(cairo, area.left, area.top, area.right - area.left, area.bottom - area.top)
        c.cairo_clip(cairo)
        c.cairo_scale(cairo, self._scale, self._scale)
        for shape in scene.shapes:
            if isinstance(shape, Box):
                self._fill(cairo, shape)
            elif _overlap(self._area(shape), area):
                self._write(cairo, shape)
        c.cairo_destroy(cairo)
        c.cairo_surface_destroy(surface)
        return area

    def _area(self, shape: Box | Label) -> Area:
        spill = 0 if isinstance(shape, Box) else 3  # of accents and tails
        height, width = self.pixels.shape
        left, top = (max(floor((edge - spill) * self._scale), 0) for edge in (shape.x, shape.y))
        right, bottom = (ceil((edge + spill) * self._scale) for edge in (shape.x + shape.width, shape.y + shape.height))
        return Area(min(left, width), min(top, height), min(right, width), min(bottom, height))

    def _fill(self, cairo: int, box: Box) -> None:
        left, right = box.x + box.radius, box.x + box.width - box.radius
        top, bottom = box.y + box.radius, box.y + box.height - box.radius
        self._c.cairo_new_path(cairo)
        for quarter, centre in enumerate([(right, bottom), (left, bottom), (left, top), (right, top)]):
            self._c.cairo_arc(cairo, *centre, box.radius, quarter * pi / 2, (quarter + 1) * pi / 2)
        self._c.cairo_set_source_rgb(cairo, *box.colour.fractions)
        self._c.cairo_fill(cairo)

    def _write(self, cairo: int, label: Label) -> None:
        self._set_text(label, round(label.width * _PANGO_UNITS))
        baseline = round((label.y + label.size) * self._scale) / self._scale
        self._c.cairo_move_to(cairo, label.x, baseline - self._c.pango_layout_get_baseline(self._layout) / _PANGO_UNITS)
        self._c.pango_cairo_show_layout(cairo, self._layout)

    def _set_text(self, label: Label, width: int) -> None:
        markup = "".join(
            f'<span font="Sans {"Semi-Bold" * span.bold} {label.size}" color="#{bytes(span.colour).hex()}">'
            f"{html.escape(span.text)}</span>"
            for span in label.spans
        )
        self._c.pango_layout_set_markup(self._layout, markup.encode(), -1)
        self._c.pango_layout_set_width(self._layout, width)
        self._c.pango_layout_set_ellipsize(self._layout, _CUT_START if label.keeps_end else _CUT_END)


def _overlap(one: Area, other: Area) -> bool:
    return one.left < other.right and other.left < one.right and one.top < other.bottom and other.top < one.bottom
