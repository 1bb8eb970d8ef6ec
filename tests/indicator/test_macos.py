"""The indicator's panel: up to its boundary on Linux, and on the real AppKit on a Mac."""

import importlib
import sys
from unittest.mock import MagicMock

import pytest

from parakeet_live.daemon.desktop.indicator.scene import DARK, lay_out
from parakeet_live.daemon.desktop.indicator.view import View
from tests.desktop.test_macos import mac

__all__ = ["mac"]

MODULE = "parakeet_live.daemon.desktop.macos.panel"
VIEW = View("listening", committed="Καλημέρα", draft=" wor")
CONSTANTS = {  # as in PyObjC's metadata
    "NSWindowStyleMaskBorderless": 0,
    "NSWindowStyleMaskNonactivatingPanel": 128,
    "NSStatusWindowLevel": 25,
    "NSWindowCollectionBehaviorCanJoinAllSpaces": 1,
    "NSWindowCollectionBehaviorIgnoresCycle": 64,
    "NSWindowCollectionBehaviorFullScreenAuxiliary": 256,
}


def test_the_panel_is_never_made_key_lets_clicks_through_and_draws_the_words(mac):
    module = importlib.import_module(MODULE)
    module.AppKit = kit = MagicMock(**CONSTANTS)
    kit.NSScreen.mainScreen().visibleFrame.return_value = ((-1000, 80), (1000, 700))
    panel, create = module.Panel(), kit.NSPanel.alloc().initWithContentRect_styleMask_backing_defer_
    window, scene = create.return_value, lay_out(VIEW, DARK, panel.measure)
    for at_top in (False, False, True):
        panel.show(scene, at_top)
    assert create.call_args.args[1] == 128
    assert [call.args[0] for call in window.setFrame_display_.mock_calls] == [
        ((-770, y), (540, 56)) for y in (104, 700)
    ]
    window.setIgnoresMouseEvents_.assert_called_once_with(True)
    window.setHidesOnDeactivate_.assert_called_once_with(False)
    window.setCollectionBehavior_.assert_called_once_with(1 | 64 | 256)
    assert window.orderFrontRegardless.called and not any("Key" in name for name, *_ in window.mock_calls)
    assert kit.NSImage.imageWithSize_flipped_drawingHandler_.call_args.args[2](None) is True
    strings = kit.NSAttributedString.alloc().initWithString_attributes_
    assert [call.args[0] for call in strings.call_args_list] == ["Listening", "Καλημέρα", " wor"]
    assert not panel.keys_are_secret()
    mac.variable("secure").value = 1
    assert panel.keys_are_secret()
    panel.close()
    window.close.assert_called_once_with()


@pytest.mark.skipif(sys.platform != "darwin", reason="needs a Mac")
def test_appkit_shows_the_panel_without_giving_it_the_keys():
    import AppKit

    assert {name: getattr(AppKit, name) for name in CONSTANTS} == CONSTANTS
    application, panel = AppKit.NSApplication.sharedApplication(), importlib.import_module(MODULE).Panel()
    for view in (View("asleep"), VIEW):
        panel.show(lay_out(view, DARK, panel.measure), at_top=False)
    (window,) = [window for window in application.windows() if window.isVisible()]
    assert not window.isKeyWindow() and window.contentView().image().TIFFRepresentation().length()
    panel.close()
    assert not window.isVisible()
