"""The indicator's window on macOS: a panel that shows each scene as an image, drawn at the screen's own scale."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import AppKit
import objc

from parakeet_live.daemon.desktop.indicator.scene import Box, Colour, Label, Scene
from parakeet_live.daemon.desktop.macos import carbon
from parakeet_live.daemon.desktop.macos.main_thread import on_main_thread
from parakeet_live.models.errors import UserError

T = TypeVar("T")

MARGIN = 24  # from the Dock or the menu bar


class Panel:
    def __init__(self) -> None:
        self._frame: object = None
        self._panel, self._picture, self.dark = _in_appkit(_create)

    def measure(self, label: Label) -> float:
        return _in_appkit(lambda: float(_text(label).size().width))

    def show(self, scene: Scene, at_top: bool) -> None:
        _in_appkit(partial(self._show, scene, at_top))

    def keys_are_secret(self) -> bool:
        """Terminals turn secure input on at a password prompt, which no accessibility role gives away."""
        return _in_appkit(lambda: bool(carbon.library().IsSecureEventInputEnabled()))

    def close(self) -> None:
        with suppress(UserError):  # the main thread has stopped answering
            _in_appkit(self._close)

    def _show(self, scene: Scene, at_top: bool) -> None:
        if (screen := AppKit.NSScreen.mainScreen()) is None:  # the one with the keyboard's focus
            return
        (left, bottom), (across, up) = screen.visibleFrame()
        size = (scene.width, scene.height)
        frame = (
            (left + (across - scene.width) // 2, bottom + (up - MARGIN - scene.height if at_top else MARGIN)),
            size,
        )
        self._picture.setImage_(
            AppKit.NSImage.imageWithSize_flipped_drawingHandler_(size, True, lambda _: _draw(scene))
        )
        if frame != self._frame:
            self._frame = frame
            self._panel.setFrame_display_(frame, True)
            self._panel.invalidateShadow()
            self._panel.orderFrontRegardless()  # which neither activates this application nor takes the keys
        self._panel.displayIfNeeded()

    def _close(self) -> None:
        self._panel.close()
        self._panel = self._picture = None  # a window must be released on the main thread


def _in_appkit(function: Callable[[], T]) -> T:
    def call() -> T:
        with objc.autorelease_pool():  # the loop's own pool lasts until the next key
            return function()

    return on_main_thread(call)


def _create() -> tuple[Any, Any, bool]:
    style = AppKit.NSWindowStyleMaskBorderless | AppKit.NSWindowStyleMaskNonactivatingPanel
    panel = AppKit.NSPanel.alloc().initWithContentRect_styleMask_backing_defer_(
        ((0, 0), (1, 1)), style, AppKit.NSBackingStoreBuffered, False
    )
    panel.setReleasedWhenClosed_(False)
    panel.setLevel_(AppKit.NSStatusWindowLevel)
    panel.setIgnoresMouseEvents_(True)
    panel.setHidesOnDeactivate_(False)
    panel.setCanHide_(False)  # by another application's Hide Others
    panel.setOpaque_(False)
    panel.setBackgroundColor_(AppKit.NSColor.clearColor())
    panel.setHasShadow_(True)
    panel.setCollectionBehavior_(
        AppKit.NSWindowCollectionBehaviorCanJoinAllSpaces
        | AppKit.NSWindowCollectionBehaviorFullScreenAuxiliary
        | AppKit.NSWindowCollectionBehaviorIgnoresCycle
    )
    picture = AppKit.NSImageView.alloc().init()
    panel.setContentView_(picture)
    themes = [AppKit.NSAppearanceNameAqua, AppKit.NSAppearanceNameDarkAqua]
    return panel, picture, panel.effectiveAppearance().bestMatchFromAppearancesWithNames_(themes) == themes[1]


def _draw(scene: Scene) -> bool:
    for shape in scene.shapes:
        area = ((shape.x, shape.y), (shape.width, shape.height))
        if isinstance(shape, Box):
            _colour(shape.colour).setFill()
            AppKit.NSBezierPath.bezierPathWithRoundedRect_xRadius_yRadius_(area, shape.radius, shape.radius).fill()
        else:
            _text(shape).drawInRect_(area)
    return True


def _text(label: Label) -> Any:
    text, paragraph = AppKit.NSMutableAttributedString.alloc().init(), AppKit.NSMutableParagraphStyle.alloc().init()
    paragraph.setLineBreakMode_(
        AppKit.NSLineBreakByTruncatingHead if label.keeps_end else AppKit.NSLineBreakByTruncatingTail
    )
    for span in label.spans:
        weight = AppKit.NSFontWeightSemibold if span.bold else AppKit.NSFontWeightRegular
        attributes = {
            AppKit.NSFontAttributeName: AppKit.NSFont.systemFontOfSize_weight_(label.size, weight),
            AppKit.NSForegroundColorAttributeName: _colour(span.colour),
            AppKit.NSParagraphStyleAttributeName: paragraph,
        }
        text.appendAttributedString_(
            AppKit.NSAttributedString.alloc().initWithString_attributes_(span.text, attributes)
        )
    return text


def _colour(colour: Colour) -> Any:
    return AppKit.NSColor.colorWithSRGBRed_green_blue_alpha_(*colour.fractions, 1.0)
