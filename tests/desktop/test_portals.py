"""The real xdg-desktop-portal with a small back end. What Debian 12's portal is too old for has a scripted session."""

import os
import shutil
import stat
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from parakeet_live.daemon.config.hotkeys import HotkeyConfig
from parakeet_live.daemon.config.schema import Config, TypingConfig
from parakeet_live.daemon.desktop.bindings import HOLD_S
from parakeet_live.daemon.desktop.portal import files
from parakeet_live.models.errors import UserError
from tests.daemon_fixtures import wait_until
from tests.desktop.dictating import Typing
from tests.desktop.screens import PrivateBus, require
from tests.desktop.test_x11_hotkeys import TAP, Listening
from tests.stand_ins import StandIns

pytest.importorskip("jeepney", reason="needs Linux")

from jeepney import FileDescriptor

from parakeet_live.daemon.desktop import wayland, xkb
from parakeet_live.daemon.desktop.portal import shortcuts
from parakeet_live.daemon.desktop.portal import typing as portal_typing
from parakeet_live.daemon.desktop.portal.clipboard import PortalClipboard
from parakeet_live.daemon.desktop.portal.session import Refused
from parakeet_live.daemon.desktop.wayland_clipboard import TEXT, lend
from tests.desktop.back_end import PORTAL, BackEnd

STORED = Path(__file__).with_name("stored")


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("PARAKEET_LIVE_HOME", str(tmp_path))


@pytest.fixture
def desk(home, tmp_path, monkeypatch):
    require("dbus-daemon", PORTAL)
    programs = StandIns(tmp_path, monkeypatch)
    programs.shell("wtype", "echo 'Compositor does not support the virtual keyboard protocol' >&2; exit 1")
    monkeypatch.setattr(wayland, "SHORTCUT_RELEASE_S", 0)
    monkeypatch.setattr(portal_typing, "LEDS", tmp_path)
    monkeypatch.setattr(portal_typing, "RESTORE_S", 30)
    monkeypatch.setattr(shortcuts, "REJOIN_S", (0.1,) * 300)
    with PrivateBus() as bus:
        bus.environment |= {"XDG_DATA_HOME": str(tmp_path), "XDG_CONFIG_HOME": str(tmp_path)}
        desk = BackEnd(bus, tmp_path)
        for name, value in (bus.environment | {"WAYLAND_DISPLAY": "none"}).items():
            monkeypatch.setenv(name, value)
        desk.programs, desk.typing = programs, Typing()
        yield desk


@contextmanager
def listening(desk, result="ok"):
    with closing(Listening(desk.typing.desktop)) as hotkey:
        wait_until(lambda: hotkey.bindings.check.result == result, 30)
        yield hotkey


def expect(desk, text):
    def typed():
        pressed = [key for _, key, down in desk.keys if down]
        return "".join(chr(xkb.library().xkb_keysym_to_utf32(keysym)) for keysym in pressed)

    wait_until(lambda: len(desk.keys) >= 2 * len(text), 30)
    assert typed() == text


def test_a_hold_is_typed_when_the_key_comes_up_and_cancel_waits_for_a_dictation(desk):
    desk.bind_code = 2  # as GNOME 48 answers
    with listening(desk) as hotkey:
        assert "CTRL+ALT+space" in hotkey.bindings.check.detail
        assert (desk.shortcuts["undo"], desk.shortcuts["cancel"]) == ("CTRL+ALT+z", "")
        desk.key("Activated")
        wait_until(lambda: hotkey.commands)
        with desk.typing.dictation() as commit:
            commit("Held, 5$ <down>")
            time.sleep(HOLD_S)
            keyboard = desk.typing.desktop.keyboard(TypingConfig(), lambda: None)
            assert keyboard.obstacle() == "the talk key is held down" and desk.keys == []
            desk.key("Deactivated")
        expect(desk, "Held, 5$ <down> ")
        assert hotkey.commands == ["toggle", "hold", "stop"]
        for signal, name in [("Activated", "cancel"), ("Activated", "undo"), ("Activated", "talk")]:
            desk.key(signal, name)
        wait_until(lambda: hotkey.commands[3:] == ["undo", "toggle", "hold"])  # there was nothing to cancel
    assert desk.questions == ["BindShortcuts", "Start"]


def test_on_gnome_the_end_of_the_repeats_is_a_release(desk, monkeypatch):
    monkeypatch.setenv("XDG_CURRENT_DESKTOP", "ubuntu:GNOME")
    monkeypatch.setattr(shortcuts, "LATE_S", 1)
    desk.programs.shell("gsettings", """[ "$3" = repeat ] && echo true || echo 'uint32 10'""")
    with listening(desk) as hotkey:
        desk.key("Activated")
        wait_until(lambda: hotkey.commands == TAP)
        for _ in range(8):
            desk.key("Activated")
            time.sleep(HOLD_S / 4)
        wait_until(lambda: hotkey.commands[3:] == ["toggle", "hold", "stop"])


def test_a_refusal_is_told_once_and_not_asked_again(desk):
    desk.allows = False
    with listening(desk, "problem") as hotkey:
        desk.typing.desktop.permissions(Config(), ask=True)
        for _ in range(2):
            with pytest.raises(UserError, match=r"did not allow Parakeet Live to type; .*service restart"):
                desk.typing.desktop.keyboard(TypingConfig(), lambda: None)
        hotkey.settle()
        assert len(hotkey.failures) == 1 and "did not allow its shortcuts" in hotkey.failures[0]
    assert desk.questions == ["BindShortcuts", "Start"]


def test_an_open_question_is_named_and_its_answer_is_taken(desk, monkeypatch):
    desk.answering.clear()
    with monkeypatch.context() as patch, listening(desk, "note") as hotkey:
        patch.setattr(portal_typing, "RESTORE_S", 0)
        desk.typing.dictate("early")
        assert "the desktop is asking" in desk.typing.failures[0] and "asking" in hotkey.bindings.check.detail
        hotkey.config = HotkeyConfig(key=None)
        wait_until(lambda: "toggle" in hotkey.bindings.check.detail)
        assert hotkey.failures == []
    desk.answering.set()
    desk.typing.dictate("later")
    expect(desk, "later ")


def test_a_revoked_grant_stops_the_typing_and_the_next_dictation_asks_again(desk):
    with desk.typing.buffer() as buffer:
        buffer.add("one", 0)
        buffer.end()
        expect(desk, "one ")
        desk.end_session("RemoteDesktop")
        wait_until(lambda: desk.typing.desktop._portal._session().ended)
    with closing(desk.typing.desktop.keyboard(TypingConfig(), lambda: None)) as keyboard:
        desk.end_session("RemoteDesktop")
        wait_until(lambda: desk.typing.desktop._portal._session().ended)
        with pytest.raises(UserError, match="the desktop ended"):
            keyboard.type("lost")
    desk.typing.dictate("two")
    expect(desk, "one two ")
    assert desk.questions == ["Start"] * 3


def test_a_restart_ends_a_hold_and_the_keys_come_back_or_one_message_says_why_not(desk, monkeypatch):
    with listening(desk) as hotkey:
        desk.key("Activated")
        wait_until(lambda: hotkey.commands)
        time.sleep(HOLD_S)
        desk.stop_portal()
        wait_until(lambda: hotkey.commands == ["toggle", "hold", "stop"])
        desk.start_portal()
        wait_until(lambda: hotkey.failures, 30)
        assert "restart xdg-desktop-portal-gnome" in hotkey.failures[0]
        desk.restart()
        wait_until(lambda: hotkey.bindings.check.result == "ok", 30)
        desk.key("Activated", "undo")
        wait_until(lambda: hotkey.commands[-1] == "undo")
        desk.typing.dictate("back")
        expect(desk, "back ")
        assert len(hotkey.failures) == 1


def test_what_the_layout_lacks_or_caps_lock_would_turn_is_pasted(desk, tmp_path):
    pasted = []
    desk.typing.desktop.lend_clipboard = contextmanager(lambda text, wait_s: iter([pasted.append(text)]))
    desk.typing.dictate("año")
    (tmp_path / "input3::capslock").mkdir()
    (tmp_path / "input3::capslock/brightness").write_text("1\n")
    desk.typing.dictate("1 b")
    expect(desk, "a\0v1 \0v")
    assert pasted == ["ño ", "b "]


def test_kde_gets_the_key_codes_of_its_layout(desk, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CURRENT_DESKTOP", "KDE")
    (tmp_path / "kxkbrc").write_text("[Layout]\nLayoutList=de\n")
    desk.typing.dictate("Z€")
    wait_until(lambda: len(desk.keys) == 10)
    assert [code for method, code, down in desk.keys if down and method == "Keycode"] == [42, 21, 100, 18, 57]


class Granting:
    version = 2

    def __init__(self, **granted):
        self.granted, self.options = granted, {}

    def call(self, *_):
        pass

    def request(self, method, *_, **options):
        self.options |= options
        return self.granted


def test_a_stored_grant_is_restored_replaced_privately_and_dropped_when_refused(home):
    shutil.copy(STORED / "portal-1.json", files.grant_file())
    session = Granting(devices=1, restore_token="next")
    portal_typing._get_grant(session)
    assert session.options["restore_token"] == ("s", "0f6c1d52-7a0e-4c1b-9d36-58b2e4a7c913")
    assert session.options["persist_mode"] == ("u", 2)
    assert files.restore_token() == "next" and stat.S_IMODE(files.grant_file().stat().st_mode) == 0o600
    with pytest.raises(Refused):
        portal_typing._get_grant(Granting(devices=0, restore_token="useless"))
    assert not files.grant_file().exists()


@pytest.mark.parametrize("content", [b"", b"\xff", b"[]", b'{"version": 2, "restore_token": "a"}', b'{"version": 1}'])
def test_a_damaged_grant_counts_as_none(home, content):
    files.grant_file().write_bytes(content)
    assert files.restore_token() is None


class Selection:
    """Answers as GNOME does, which copies each new selection at once."""

    def __init__(self, clipboard, kind, content):
        self.clipboard, self.content, self.copies = clipboard, content, []
        self.announce([kind], False)

    def announce(self, types, own):
        details = {"mime_types": ("(as)", (types,)), "session_is_owner": ("b", own)}
        self.clipboard.on_signal("SelectionOwnerChanged", (details,))

    def call(self, method, signature, *arguments):
        if method == "Clipboard.SetSelection":
            self.announce(types := arguments[0]["mime_types"][1], True)
            self.clipboard.on_signal("SelectionTransfer", (types[0], 1))
        elif method in ("Clipboard.SelectionRead", "Clipboard.SelectionWrite"):
            source, sink = os.pipe()
            ours, theirs, mode = (sink, source, "wb") if method.endswith("Read") else (source, sink, "rb")
            os.set_blocking(theirs, False)
            threading.Thread(target=self.transfer, args=[ours, mode]).start()
            return FileDescriptor(theirs)

    def transfer(self, descriptor, mode):
        with os.fdopen(descriptor, mode) as pipe:
            pipe.write(self.content) if mode == "wb" else self.copies.append(pipe.read())


@pytest.mark.parametrize(("kind", "needs_session"), [("image/png", False), ("text/uri-list", True)])
def test_the_portals_clipboard_is_borrowed_and_given_back(kind, needs_session):
    clipboard, content = PortalClipboard(), bytes(range(256)) * 2000
    selection = clipboard.session = Selection(clipboard, kind, content)
    with lend(clipboard, "Größe", 0):
        wait_until(lambda: selection.copies == ["Größe".encode()])
        assert clipboard.types()[0] == TEXT
    wait_until(lambda: selection.copies[1:] == [content])
    assert clipboard.types() == [kind] and clipboard.needs_session == needs_session
