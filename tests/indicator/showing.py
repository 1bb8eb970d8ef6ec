"""Events for the indicator, and screenshots of what it makes of them. They also serve benchmarks/."""

from contextlib import closing

import numpy as np

from parakeet_live.daemon.config.schema import IndicatorConfig
from parakeet_live.daemon.desktop.indicator.presenter import Indicator
from parakeet_live.daemon.desktop.indicator.scene import lay_out


def state(name, owner=None, **flags):
    return {"type": "state", "state": name, "owner": owner, **flags}


def partial(text, draft="", utterance=0):
    return {"type": "partial", "utterance": utterance, "tokens": [{"text": text}], "draft": draft}


def final(utterance=0):
    return {"type": "final", "utterance": utterance}


def level(dbfs=-60, lag_s=0):
    return {"type": "level", "dbfs": dbfs, "lag_s": lag_s}


def on_linux(in_password_field=lambda: False, **settings):
    """Gives the function that sends events to an indicator on the environment's desktop."""
    from parakeet_live.daemon.desktop.indicator.linux import open_surface

    indicator = Indicator(lambda: IndicatorConfig(**settings), open_surface, in_password_field)
    return lambda *events: [indicator.follow(event) for event in events]


def x11_screenshot(screen):
    """Rows of (red, green, blue)."""
    from Xlib import X, display

    with closing(display.Display(screen.name)) as connection:
        root = connection.screen().root
        size = root.get_geometry()
        data = root.get_image(0, 0, size.width, size.height, X.ZPixmap, 0xFFFFFF).data
    return np.frombuffer(data, np.uint8).reshape(size.height, size.width, 4)[..., 2::-1]


def sway_screenshot(screen):
    _, size, _, data = screen.run("grim", "-t", "ppm", "-").split(b"\n", 3)
    width, height = map(int, size.split())
    return np.frombuffer(data, np.uint8).reshape(height, width, 3)


def shows(screenshot, view, palette, scale=1, at_top=False, only_words=False):
    """Whether every opaque pixel of this view is on the screen, in its place."""
    from parakeet_live.daemon.desktop.indicator.canvas import Canvas
    from parakeet_live.daemon.desktop.indicator.scene import MARGIN

    canvas = Canvas(scale)
    canvas.paint(lay_out(view, palette, canvas.measure))
    (height, width), (down, across, _) = canvas.pixels.shape, screenshot.shape
    wanted = canvas.pixels.view(np.uint8).reshape(height, width, 4)
    top = MARGIN * scale if at_top else down - MARGIN * scale - height
    lefts = {across // 2 - width // 2, (across - width) // 2, (across - width) // 2 + scale // 2}  # by the rounding
    opaque = wanted[..., 3] == 255
    opaque[: 28 * scale * only_words] = opaque[:, : 48 * scale * only_words] = False
    return any((screenshot[top : top + height, x : x + width] == wanted[..., 2::-1])[opaque].all() for x in lefts)
