"""The macOS code up to its boundary, on Linux. A Mac runs test_macos_frameworks.py instead."""

import ctypes
import importlib
import queue
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

from parakeet_live.daemon.config.hotkeys import HotkeyConfig
from parakeet_live.daemon.config.schema import Config, TypingConfig
from parakeet_live.daemon.desktop.applications import choose
from parakeet_live.daemon.desktop.bindings import HOLD_S, Bindings
from parakeet_live.daemon.desktop.feedback import notify
from parakeet_live.daemon.desktop.lone_key import ALONE_S
from parakeet_live.launchd.bundle import IDENTIFIER
from parakeet_live.streaming.text.cursor import Cursor
from tests.daemon_fixtures import wait_until
from tests.desktop.dictating import Typing
from tests.desktop.mac import KEY_DOWN, MOUSE_DOWN, Mac, PasteboardItem
from tests.stand_ins import StandIns

PACKAGE = "parakeet_live.daemon.desktop.macos"
SPACE, ESCAPE, Z, CONTROL_OPTION = 49, 53, 44, 0x1800  # the stand-in's layout is Dvorak


@pytest.fixture
def mac(monkeypatch, tmp_path):
    if sys.platform == "darwin":
        pytest.skip("a Mac has the real frameworks")
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler for Carbon's stand-in")
    library = tmp_path / "Carbon"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, Path(__file__).with_name("carbon.c")], check=True)
    mac = Mac()
    for name, module in mac.modules().items():
        monkeypatch.setitem(sys.modules, name, module)
    package = importlib.import_module(PACKAGE)
    package.carbon.FRAMEWORK = str(library)
    mac.carbon, mac.desktop = package.carbon.library(), package.MacDesktop()
    mac.variable = lambda name: ctypes.c_int.in_dll(mac.carbon, name)
    mac.typing = Typing(mac.desktop)
    mac.typed = lambda: "".join(event.text or f"<{event.code}>" for event in mac.posted if event.down)
    yield mac
    for name in [name for name in sys.modules if name.startswith(PACKAGE)]:
        del sys.modules[name]


def test_hold_tap_and_cancel_work_during_secure_input_and_repeats_are_ignored(mac):
    mac.variable("secure").value = 1
    commands = []
    bindings = Bindings(mac.desktop, commands.append, pytest.fail)
    bindings.run_once(HotkeyConfig(), False, 0)
    for down, time_ms in [(1, 0), (1, 500), (1, 530), (0, 2000), (1, 3000), (0, 3100)]:
        assert mac.carbon.finger(SPACE, CONTROL_OPTION, down, time_ms)
    assert commands == ["toggle", "hold", "stop", "toggle", "hold", "release"]
    assert not mac.carbon.finger(ESCAPE, 0, 1, 4000)
    bindings.run_once(HotkeyConfig(), True, 0)
    assert mac.carbon.finger(ESCAPE, 0, 1, 5000) and mac.carbon.finger(ESCAPE, CONTROL_OPTION, 1, 6000)
    assert commands[6:] == ["cancel", "cancel"]
    assert len(mac.activities) == 1  # against App Nap, for as long as the key is bound
    bindings.close()
    assert mac.activities == []
    assert not mac.carbon.finger(SPACE, CONTROL_OPTION, 1, 9000)


@pytest.fixture
def option(mac, monkeypatch):
    """The default keys of a Mac."""
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        config = HotkeyConfig()
    commands = []
    bindings = Bindings(mac.desktop, commands.append, pytest.fail)
    bindings.run_once(config, False, 0)
    monitor = mac.events.addGlobalMonitorForEventsMatchingMask_handler_.call_args[0][1]

    def change(code, flags):
        now = time.monotonic()
        monitor(SimpleNamespace(keyCode=lambda: code, modifierFlags=lambda: flags, timestamp=lambda: now))

    def wait(seconds, dictating=False):
        time.sleep(seconds)
        bindings.run_once(config, dictating, 0)

    yield SimpleNamespace(
        commands=commands, change=change, wait=wait, down=lambda: change(61, 0x80140), up=lambda: change(61, 0x100)
    )
    bindings.close()
    mac.events.removeMonitor_.assert_called_once()


def test_right_option_is_held_and_tapped_while_the_daemon_types(mac, option):
    mac.counts_posted = True
    option.down()
    option.wait(HOLD_S)
    mac.typing.dictate("text")
    option.wait(0, dictating=True)
    assert option.commands == ["toggle", "hold"] and {event.flags for event in mac.posted} == {0}
    assert mac.carbon.finger(ESCAPE, 0x800, 1, 0) and mac.carbon.finger(Z, 0x1900, 1, 0)
    option.up()
    assert option.commands[2:] == ["cancel", "undo", "stop"]
    option.down()
    option.up()
    assert option.commands[5:7] == ["toggle", "hold"]


@pytest.mark.parametrize("kind", [KEY_DOWN, MOUSE_DOWN])
def test_right_option_in_a_chord_starts_nothing_and_in_a_slow_one_cancels(mac, option, kind):
    for held_s in (0, HOLD_S):
        option.down()
        mac.latest_s[kind] = time.monotonic() + 0.001
        option.wait(held_s)
        option.up()
    for code, flags in [(56, 0x20102), (61, 0xA0142), (61, 0x20102), (56, 0x100), (58, 0x80120), (58, 0x100)]:
        option.change(code, flags)  # Shift with it, and then the left Option key
    assert option.commands == []
    option.down()
    option.wait(ALONE_S)
    mac.latest_s[kind] = time.monotonic()
    option.up()
    assert option.commands == ["toggle", "hold", "cancel"]


def test_a_lone_modifier_asks_for_accessibility_and_works_once_it_is_allowed(mac, monkeypatch):
    monkeypatch.setattr("parakeet_live.daemon.desktop.bindings.RETRY_S", 0)
    mac.trusted, failures = False, []
    config = Config(hotkey=HotkeyConfig(key="fn"), typing=TypingConfig(method="off"))
    assert "Do Nothing" in mac.desktop.permissions(config, ask=True)[1].detail and mac.prompts
    bindings = Bindings(mac.desktop, pytest.fail, failures.append)
    for mac.trusted in (False, False, True):
        bindings.run_once(config.hotkey, False, 0)
    assert len(failures) == 1 and "Accessibility" in failures[0] and bindings.check.result == "ok"


def test_the_application_has_launched_with_no_documents_before_a_key_is_bound(mac):
    mac.desktop.hotkeys(pytest.fail).close()
    steps = [name.removeprefix("application.")[:9] for name, *_ in mac.launch.mock_calls]
    assert steps.index("defaults") < steps.index("finishLau") < steps.index("nextEvent")
    assert mac.launch.defaults.call_args[0][0]["NSTreatUnknownArgumentsAsOpen"] == "NO"


def test_another_thread_ends_the_wait_for_keys_by_posting_an_event(mac):
    bindings = Bindings(mac.desktop, pytest.fail, pytest.fail)
    bindings.run_once(HotkeyConfig(), False, 0)
    bindings.wake()
    mac.launch.application.postEvent_atStart_.assert_called_once()


def test_a_hotkey_that_another_application_has_is_reported(mac):
    mac.variable("taken").value = 1
    failures = []
    Bindings(mac.desktop, pytest.fail, failures.append).run_once(HotkeyConfig(), False, 0)
    assert failures == [
        "the talk key does not work: another application already uses ctrl+alt+space",
        "the undo key does not work: another application already uses ctrl+alt+z",
    ]


@pytest.mark.parametrize(
    ("key", "shared"), [("ctrl+alt+space", True), ("cmd+space", False), ("ctrl+f2", True), ("ctrl+pause", False)]
)
def test_a_hotkey_that_is_also_a_shortcut_of_the_systems_is_pointed_out(mac, key, shared):
    names = [f"kHISymbolicHotKey{name}" for name in ("Code", "Modifiers", "Enabled")]
    entries = [(SPACE, CONTROL_OPTION, True), (SPACE, 0x100, False), (120, 0x21000, True)]  # the last has Fn's bit
    mac.shortcuts += [dict(zip(names, entry, strict=True)) for entry in entries]
    checks = mac.desktop.permissions(Config(hotkey=HotkeyConfig(key=key)), ask=False)
    assert any(f"macOS uses {key} too" in check.detail for check in checks) == shared
    assert mac.variable("unreleased").value == 0


def test_each_event_has_one_whole_character_and_no_modifiers(mac):
    text = "a" + "😀" * 15 + " Größe\nnext"
    mac.typing.dictate(text)
    mac.typing.dictate("one\ntwo", press_return=True)
    assert mac.typed() == text.replace("\n", " ") + " one<36>two "
    assert max(len(event.text) for event in mac.posted) == 1
    assert {event.flags for event in mac.posted} == {0}
    assert [event.down for event in mac.posted] == [True, False] * (len(mac.posted) // 2)


@pytest.mark.parametrize(
    ("state", "cause"),
    [
        ({"trusted": False}, "Accessibility"),
        ({"subrole": "AXSecureTextField"}, "password field"),
        ({"session": {"CGSSessionScreenIsLocked": True}, "subrole": "AXSecureTextField"}, "screen is locked"),
        ({"session": {"kCGSSessionOnConsoleKey": False}}, "screen is locked"),
    ],
)
def test_nothing_is_typed_without_permission_into_a_password_or_past_a_lock(mac, state, cause):
    mac.variable("secure").value = 1
    vars(mac).update(state)
    mac.typing.dictate("text")
    assert mac.posted == [] and cause in mac.typing.failures[0]


@pytest.mark.parametrize("counts_posted", [False, True])
@pytest.mark.parametrize("kind", [KEY_DOWN, MOUSE_DOWN])
def test_the_undo_key_erases_until_the_system_counts_another_key_or_a_click(mac, counts_posted, kind):
    mac.counts_posted, commands = counts_posted, []
    bindings = Bindings(mac.desktop, commands.append, pytest.fail)
    bindings.run_once(HotkeyConfig(), False, 0)
    with mac.typing.buffer() as buffer:
        buffer.add("a b c", 0)
        buffer.end()
        wait_until(lambda: mac.typed() == "a b c ")
        mac.counts[KEY_DOWN] += 1
        assert mac.carbon.finger(Z, CONTROL_OPTION, 1, 0) and commands == ["undo"]
        buffer.erase(0, 3)
        wait_until(lambda: mac.typed() == "a b c <51><51>")
        mac.counts[kind] += 1
        buffer.erase(0, 1)
    assert mac.typed() == "a b c <51><51>" and "cursor may have moved" in mac.typing.failures[0]


def test_secure_input_that_another_program_holds_does_not_stop_typing(mac):
    mac.variable("secure").value, mac.subrole = 1, "AXSearchField"
    mac.typing.dictate("text")
    assert (mac.typed(), mac.typing.failures) == ("text ", [])


@pytest.mark.parametrize(("text", "typed"), [("はい。", "はい。"), ("日本", "日本"), ("ไทย", "ไทย"), ("한국", "한국 ")])
def test_no_space_closes_a_script_without_spaces(mac, text, typed):
    mac.typing.dictate(text)
    assert mac.typed() == typed


@pytest.mark.parametrize(("bundle", "allowed"), [(IDENTIFIER, True), (IDENTIFIER, False), ("org.python.python", True)])
def test_the_bundle_notifies_in_its_own_name_if_it_may(mac, tmp_path, monkeypatch, bundle, allowed):
    programs, message = StandIns(tmp_path, monkeypatch), '-e "quote" \\n'
    programs.recorder("osascript")
    mac.bundle, mac.may_notify = bundle, allowed
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        notify(message)
    scripted = [call[-1] for call in programs.calls("osascript")]
    assert (mac.notified, scripted) == (([message], []) if bundle == IDENTIFIER and allowed else ([], [message]))


def test_frameworks_that_cannot_be_imported_leave_the_typing(mac, monkeypatch):
    mac.bundle = IDENTIFIER
    for name in ("AVFoundation", "UserNotifications"):
        monkeypatch.setitem(sys.modules, name, None)
    assert importlib.reload(sys.modules[PACKAGE]).MacDesktop().permissions(Config(), ask=True)[0].result == "note"


@pytest.mark.parametrize(("change", "goes_on"), [({"process": 7}, 0), ({"window": "second"}, 0), ({"window": None}, 1)])
def test_typing_stops_for_another_window_but_not_for_a_busy_one(mac, change, goes_on):
    with mac.typing.dictation() as commit:
        commit("one")
        wait_until(mac.typed)
        vars(mac).update(change)
        commit(" two")
    assert mac.typed() == ("one two " if goes_on else "one")


def test_a_chat_is_known_by_its_bundle_and_its_field_gives_the_text_around_the_selection(mac):
    mac.application = "com.apple.MobileSMS"
    mac.field = {"AXRole": "AXTextArea", "AXValue": "😀 one two", "AXSize": (300, 20)}
    mac.field |= {"AXSelectedTextRange": (3, 3), "AXNumberOfCharacters": 10}  # in UTF-16
    focus = mac.desktop.focus.describe()
    assert (focus.title, focus.field.cursor) == ("A title", Cursor("😀 ", " two"))
    mac.typing.dictate("a\nb", profile=choose(Config(), focus)[1])
    assert [(event.text or event.code, event.flags) for event in mac.posted[:6:2]] == [
        ("a", 0),
        (36, 1 << 17),
        ("b", 0),
    ]
    mac.field["AXDOMClassList"] = ["xterm-helper-textarea"]
    assert choose(Config(), mac.desktop.focus.describe())[0] == "terminal"
    mac.subrole = "AXSecureTextField"
    assert mac.desktop.focus.describe().field is None


def test_an_application_that_is_slow_to_name_its_window_at_first_is_typed_into(mac):
    mac.window = None
    with mac.typing.dictation() as commit:
        commit("one")
        wait_until(mac.typed)
        mac.window = "first"
        commit(" two")
        wait_until(lambda: mac.typed() == "one two" or mac.typing.failures)
        mac.window = "second"
        commit(" three")
    assert mac.typed() == "one two" and "focus moved" in mac.typing.failures[0]


@pytest.mark.parametrize("begun", [False, True])
def test_the_clipboard_is_not_lost_when_the_main_thread_is_late(mac, monkeypatch, begun):
    main_thread, calls = sys.modules[f"{PACKAGE}.main_thread"], queue.SimpleQueue()
    monkeypatch.setattr(main_thread.AppHelper, "callAfter", calls.put)
    monkeypatch.setattr(main_thread, "TIMEOUT_S", 0.2)
    mac.board.items = [PasteboardItem(copied=b"copied")]
    monkeypatch.setattr(mac.board, "pasteboardItems", lambda: time.sleep(0.3) or mac.board.items)  # as for a prompt

    def paste():
        with mac.desktop.lend_clipboard("dictated", 0):
            pass

    with ThreadPoolExecutor() as pool:
        pasting = pool.submit(paste)
        if not begun:
            assert "did not answer" in str(pasting.exception())
        while not (pasting.done() and calls.empty()):
            with suppress(queue.Empty):
                calls.get(timeout=0.01)()
    assert mac.board.items == [{"copied": b"copied"}]


def test_pasting_on_dvorak_is_transient_and_restores_every_item_and_type(mac):
    copied = [{"public.png": b"png", "public.tiff": b"tiff"}, {"public.file-url": b"file:///a"}]
    mac.board.items, seen = [PasteboardItem(item) for item in copied], []
    mac.on_post = lambda event: seen.append((dict(mac.board.items[0]), mac.board.options))
    mac.typing.dictate("Größe ", method="paste", restore_clipboard_ms=0)
    assert [(event.code, event.flags) for event in mac.posted] == [(47, 1 << 20)] * 2  # where QWERTY has the full stop
    item, host_only = seen[0]
    assert (
        item["public.utf8-plain-text"] == "Größe ".encode() and "org.nspasteboard.TransientType" in item and host_only
    )
    assert mac.board.items == copied and mac.board.options == host_only
    assert mac.variable("unreleased").value == 0


def test_what_the_user_copies_meanwhile_is_kept(mac):
    with mac.desktop.lend_clipboard("dictated", 0):
        mac.board.clearContents()
        mac.board.writeObjects_([PasteboardItem(new=b"new")])
    assert mac.board.items == [{"new": b"new"}]


def test_permissions_are_asked_for_at_the_start_and_only_read_by_doctor(mac):
    mac.microphone = 0
    assert mac.desktop.permissions(Config(), ask=False)[0].result == "problem" and mac.prompts == []
    mac.desktop.permissions(Config(), ask=True)
    assert mac.prompts == ["soun", {"AXTrustedCheckOptionPrompt": True}]
    mac.microphone = 2
    assert "Privacy & Security > Microphone" in mac.desktop.permissions(Config(), ask=False)[0].detail
