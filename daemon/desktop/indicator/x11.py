"""The indicator's window on X11, and on XWayland where the compositor has no layer shell."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
from Xlib import X, Xatom, error
from Xlib.ext import randr, shape

from parakeet_live.daemon.desktop.indicator.canvas import Area, Canvas
from parakeet_live.daemon.desktop.indicator.scene import MARGIN, Scene
from parakeet_live.daemon.desktop.x11.connection import connect, events, hidden_window
from parakeet_live.models.errors import UserError

NAME = "Parakeet Live indicator"
_REQUEST_PIXELS = 60_000  # a request may have 256 KiB


class X11Surface:
    """The picture is the window's background, so the server repaints it and there are no events to read."""

    def __init__(self, dark: bool) -> None:
        self.dark = dark
        self._x = connect()
        self._root = self._x.screen().root
        self._scale, self._monitor = self._read_scale(), self._focused_monitor()
        self._canvas = Canvas(self._scale)
        self.measure = self._canvas.measure
        self._blended = bool(
            self._x.get_selection_owner(self._x.get_atom(f"_NET_WM_CM_S{self._x.get_default_screen()}"))
        )
        self._probe, self._window = hidden_window(self._x), self._create_window()
        self._context = self._window.create_gc()
        self._picture: Any = None
        self._place: dict[str, int] = {}

    def show(self, scene: Scene, at_top: bool) -> None:
        area = self._canvas.paint(scene)
        height, width = self._canvas.pixels.shape
        (left, top, across, down), margin = self._monitor, round(MARGIN * self._scale)
        y = top + (margin if at_top else down - margin - height)
        place = {"x": left + (across - width) // 2, "y": y, "width": width, "height": height}
        if moved := place != self._place:
            if self._picture:
                self._picture.free()
            self._picture, area = self._window.create_pixmap(width, height, 32), Area(0, 0, width, height)
        if area:
            self._upload(area)
            self._window.change_attributes(background_pixmap=self._picture)
            if moved:
                self._move(place)
            self._window.clear_area(area.left, area.top, area.right - area.left, area.bottom - area.top)
        for _ in events(self._x, 0):  # every client is told of a new keyboard mapping
            pass

    def keys_are_secret(self) -> bool:
        """A grab on a hidden window always fails, and its status tells whether another client has the keyboard."""
        return bool(
            self._probe.grab_keyboard(False, X.GrabModeAsync, X.GrabModeAsync, X.CurrentTime) == X.AlreadyGrabbed
        )

    def close(self) -> None:
        with suppress(error.ConnectionClosedError):
            self._x.close()

    def _create_window(self) -> Any:
        visuals = [visual for depth in self._x.screen().allowed_depths if depth.depth == 32 for visual in depth.visuals]
        if not (visuals and self._x.has_extension(shape.extname)):
            raise UserError("this X server lacks 32-bit colour or the SHAPE extension")
        visual = visuals[0].visual_id
        colours = {"colormap": self._root.create_colormap(visual, X.AllocNone), "border_pixel": 0}
        window = self._root.create_window(0, 0, 1, 1, 0, 32, X.InputOutput, visual, override_redirect=True, **colours)
        window.set_wm_name(NAME)
        window.set_wm_class("parakeet-live", "parakeet-live")
        kind = self._x.get_atom("_NET_WM_WINDOW_TYPE_NOTIFICATION")
        window.change_property(self._x.get_atom("_NET_WM_WINDOW_TYPE"), Xatom.ATOM, 32, [kind])
        window.shape_rectangles(shape.SO.Set, shape.SK.Input, X.Unsorted, 0, 0, [])  # clicks fall through
        return window

    def _move(self, place: dict[str, int]) -> None:
        if not self._blended:  # with no compositor, the corners have to be cut off
            opaque = self._canvas.pixels >> 24 >= 128
            rows = [(int(row.argmax()), y, int(row.sum()), 1) for y, row in enumerate(opaque)]
            self._window.shape_rectangles(shape.SO.Set, shape.SK.Bounding, X.YXBanded, 0, 0, rows)
        self._window.configure(stack_mode=X.Above, **place)
        self._window.map()
        self._place = place

    def _upload(self, area: Area) -> None:
        width = area.right - area.left
        step = _REQUEST_PIXELS // width
        for top in range(area.top, area.bottom, step):
            rows = self._canvas.pixels[top : min(top + step, area.bottom), area.left : area.right]
            self._picture.put_image(self._context, area.left, top, width, len(rows), X.ZPixmap, 32, 0, rows.tobytes())

    def _read_scale(self) -> float:
        resources = self._root.get_full_property(Xatom.RESOURCE_MANAGER, Xatom.STRING)
        dpi = resources and re.search(rb"^Xft\.dpi:\s*(\d+)", resources.value, re.MULTILINE)
        return float(np.clip(int(dpi[1]) / 96, 1, 4)) if dpi else 1.0

    def _focused_monitor(self) -> tuple[int, int, int, int]:
        """Its corner and its size. With no window in focus, it is the pointer's."""
        pointer, whole = self._root.query_pointer(), self._root.get_geometry()
        x, y = pointer.root_x, pointer.root_y
        with suppress(error.XError):  # the window has just closed
            if not isinstance(focus := self._x.get_input_focus().focus, int):
                size = focus.get_geometry()
                centre = self._root.translate_coords(focus, size.width // 2, size.height // 2)
                x, y = centre.x, centre.y
        monitors = self._root.xrandr_get_monitors().monitors if self._x.has_extension(randr.extname) else []
        areas = [(each.x, each.y, each.width_in_pixels, each.height_in_pixels) for each in monitors]
        around = [area for area in areas if 0 <= x - area[0] < area[2] and 0 <= y - area[1] < area[3]]
        return (*around, *areas, (0, 0, whole.width, whole.height))[0]
