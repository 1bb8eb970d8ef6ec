"""dotool needs /dev/uinput, so a stand-in takes its commands and gives its warnings."""

from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from parakeet_live.daemon.config.schema import TypingConfig
from parakeet_live.models.errors import UserError
from tests.desktop.dictating import Typing
from tests.desktop.screens import NO_DESKTOP, require
from tests.stand_ins import StandIns

DOTOOL = """
echo "start $DOTOOL_XKB_LAYOUT $DOTOOL_XKB_VARIANT" >> "$0.log"
while IFS= read -r line; do
    case "$line" in
    "type ñ") echo "dotool: WARNING: impossible character for layout: ñ" >&2 ;;
    "type "* | "key "*) printf '%s\\n' "$line" >> "$0.log" ;;
    *) echo "dotool: WARNING: unknown command: $line" >&2 ;;
    esac
done
"""


@pytest.fixture
def desk(tmp_path, monkeypatch):
    require()
    from parakeet_live.daemon.desktop.tools import TOOLS

    programs = StandIns(tmp_path, monkeypatch)
    programs.shell("wtype", "echo 'Compositor does not support the virtual keyboard protocol' >&2; exit 1")
    programs.shell("dotool", DOTOOL)
    variables = {"WAYLAND_DISPLAY": "none", "PATH": programs.folder, "XDG_CONFIG_HOME": tmp_path}
    for name, value in (NO_DESKTOP | variables | {"DOTOOL_XKB_LAYOUT": ""}).items():
        monkeypatch.setenv(name, str(value))
    log = programs.folder / "dotool.log"
    yield SimpleNamespace(programs=programs, typing=Typing(), log=lambda: log.read_text().splitlines())
    TOOLS["dotool"].close()


def test_one_dotool_types_every_dictation_and_never_reads_text_as_a_command(desk):
    desk.typing.dictate("a\nkey l", press_return=True)
    desk.typing.dictate("b")
    assert desk.log() == ["start  ", "type a", "key enter", *(f"type {character}" for character in "key l b ")]
    assert desk.typing.failures == []


def test_what_the_layout_lacks_is_pasted_in_its_place(desk):
    pasted = []
    desk.typing.desktop.lend_clipboard = contextmanager(lambda text, wait_s: iter([pasted.append(text)]))
    desk.typing.dictate("año")
    assert (desk.log()[1:], pasted, desk.typing.failures) == (["type a", "key ctrl+x:v"], ["ño "], [])


def test_the_desktops_layout_is_followed(desk, monkeypatch, tmp_path):
    script = """[ "$3" = sources ] && echo "[('xkb', 'de+neo'), ('xkb', 'us')]" || echo '@a(ss) []'"""
    desk.programs.shell("gsettings", script)
    (tmp_path / "kxkbrc").write_text("[Layout]\nLayoutList=fr,us\nUse=true\n")
    for desktop in ("ubuntu:GNOME", "GNOME", "KDE"):
        monkeypatch.setenv("XDG_CURRENT_DESKTOP", desktop)
        desk.typing.dictate("")
    assert desk.log() == ["start de neo", "start fr "]


def test_a_missing_tool_or_permission_is_named_before_any_text(desk):
    desk.programs.shell("dotool", "echo 'dotool: could not open device file' >&2; exit 1")
    with pytest.raises(UserError, match=r"could not open device file; it needs to write to /dev/uinput"):
        desk.typing.desktop.keyboard(TypingConfig(), lambda: None)
    (desk.programs.folder / "dotool").unlink()
    with pytest.raises(UserError, match=r"virtual keyboard.*needs wtype .*portal .* or dotool"):
        desk.typing.desktop.keyboard(TypingConfig(), lambda: None)
