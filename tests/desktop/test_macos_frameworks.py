"""The macOS code on the real PyObjC and Carbon. No key event is posted, and the user's clipboard is left alone."""

import importlib
import sys
from contextlib import closing
from types import SimpleNamespace

import pytest

from parakeet_live.daemon.config.chords import Chord
from parakeet_live.daemon.config.schema import Config, TypingConfig
from parakeet_live.daemon.desktop.detect import find_desktop
from tests.desktop.mac import Mac

pytestmark = pytest.mark.skipif(sys.platform != "darwin", reason="needs a Mac")


@pytest.mark.parametrize("framework", sorted(set(Mac().modules()) - {"PyObjCTools"}))
def test_the_stand_ins_for_linux_have_the_real_names_and_constants(framework):
    real = importlib.import_module(framework)
    for name, value in vars(Mac().modules()[framework]).items():
        actual = getattr(real, name)
        if isinstance(value, int | str):
            assert actual == value, name
        elif isinstance(value, SimpleNamespace):
            assert all(hasattr(actual, method) for method in vars(value)), name


def test_key_events_carry_one_whole_character_and_only_the_chords_modifiers(monkeypatch):
    import ApplicationServices
    import Quartz

    posted = []
    monkeypatch.setattr(Quartz, "CGEventPost", lambda tap, event: posted.append(event))
    monkeypatch.setattr(ApplicationServices, "AXIsProcessTrusted", lambda: True)
    with closing(find_desktop().keyboard(TypingConfig(), lambda: None)) as keyboard:
        keyboard.type("a ö😀")
        keyboard.press(Chord.parse("cmd+v"))
    *typed, pasted = posted[::2]
    assert [Quartz.CGEventKeyboardGetUnicodeString(event, 20, None, None)[1] for event in typed] == list("a ö😀")
    assert not any(Quartz.CGEventGetFlags(event) & Quartz.kCGEventFlagMaskCommand for event in typed)
    assert Quartz.CGEventGetFlags(pasted) & Quartz.kCGEventFlagMaskCommand


def test_a_pasteboard_is_borrowed_and_given_back(monkeypatch):
    import AppKit

    from parakeet_live.daemon.desktop.macos import pasteboard

    board, text = AppKit.NSPasteboard.pasteboardWithUniqueName(), AppKit.NSPasteboardTypeString
    names = ("NSPasteboardItem", "NSPasteboardTypeString", "NSPasteboardContentsCurrentHostOnly")
    private = SimpleNamespace(**{name: getattr(AppKit, name) for name in names})
    private.NSPasteboard = SimpleNamespace(generalPasteboard=lambda: board)
    monkeypatch.setattr(pasteboard, "AppKit", private)
    board.clearContents()
    board.setString_forType_("copied", text)
    with pasteboard.lend("Größe", 0):
        assert board.stringForType_(text) == "Größe"
    assert board.stringForType_(text) == "copied"
    board.releaseGlobally()


def test_carbon_takes_a_hotkey_and_lets_it_go():
    for _ in range(2):  # the second time would be refused if the first had kept it
        events = []
        with closing(find_desktop().hotkeys(events.append)) as hotkeys:
            hotkeys.bind("talk", Chord.parse("ctrl+alt+shift+cmd+f19"))
            hotkeys.pump(0.01)
        assert events == []


def test_the_system_answers_the_questions_that_need_no_prompt():
    from parakeet_live.daemon.desktop.macos import notifications

    desktop = find_desktop()
    assert "cannot ask" not in desktop.permissions(Config(), ask=False)[0].detail
    assert isinstance(desktop.locked(), bool) and isinstance(desktop.in_password_field(), bool)
    assert not notifications.post("Title", "Only the app bundle may")
