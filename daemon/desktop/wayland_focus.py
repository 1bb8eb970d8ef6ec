"""The focused window on Wayland. sway and Hyprland name it; elsewhere only the application itself can."""

import json
import os
from dataclasses import replace
from typing import Any

from parakeet_live.daemon.desktop.accessibility import Accessibility
from parakeet_live.daemon.desktop.focus import Focus
from parakeet_live.daemon.system.programs import run


class WaylandFocus:
    def __init__(self, accessibility: Accessibility) -> None:
        self._accessibility = accessibility

    def window(self) -> object:
        return focus.window if (focus := _ask_compositor()) else self._accessibility.window()

    def describe(self) -> Focus:
        return replace(_ask_compositor() or self._accessibility.application(), field=self._accessibility.field())


def _ask_compositor() -> Focus | None:
    if os.environ.get("SWAYSOCK"):
        node = _focused_node(json.loads(run("swaymsg", "--raw", "--type", "get_tree").stdout)) or {}
        name = node.get("app_id") or node.get("window_properties", {}).get("class")  # the second under XWayland
        return Focus(node.get("id"), (name,) if name else (), node.get("name") or "")
    if os.environ.get("HYPRLAND_INSTANCE_SIGNATURE"):
        window = json.loads(run("hyprctl", "-j", "activewindow").stdout)
        return Focus(window.get("address"), (window.get("class", ""),), window.get("title", ""))
    return None


def _focused_node(node: dict[str, Any]) -> dict[str, Any] | None:
    if node["focused"]:
        return node
    return next(filter(None, map(_focused_node, node["nodes"] + node["floating_nodes"])), None)
