from tests.desktop.conftest import sway, x11

__all__ = ["sway", "x11"]
