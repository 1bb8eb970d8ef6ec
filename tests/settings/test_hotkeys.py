import sys

import pytest

from parakeet_live.daemon.config.chords import Chord
from parakeet_live.daemon.config.hotkeys import PURPOSES, HotkeyConfig, default_key
from parakeet_live.daemon.config.schema import TEMPLATE, parse_config
from parakeet_live.models.errors import UserError

LINUX_TAKEN = ["ctrl+alt+d", "ctrl+alt+l", "ctrl+alt+t", "ctrl+alt+escape", "ctrl+alt+tab"]
MAC_TAKEN = ["ctrl+cmd+d", "ctrl+cmd+f", "ctrl+cmd+q", "ctrl+cmd+space", "cmd+space", "ctrl+space"]


@pytest.mark.parametrize(("system", "taken"), [("linux", LINUX_TAKEN), ("darwin", MAC_TAKEN)])
def test_the_default_keys_differ_and_are_free(monkeypatch, system, taken):
    monkeypatch.setattr(sys, "platform", system)
    chords = {Chord.parse(default_key(name), lone=True) for name in PURPOSES}
    assert len(chords) == len(PURPOSES) and chords.isdisjoint(map(Chord.parse, taken))
    if system == "darwin":  # VoiceOver's
        assert not any(chord.modifiers >= {"ctrl", "alt"} for chord in chords)


def test_on_a_mac_the_default_is_right_option_and_a_chosen_key_stays(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    assert parse_config('[hotkey]\n#key = "ctrl+alt+space"', TEMPLATE).hotkey.key == "right option"
    assert parse_config('[hotkey]\nkey = "ctrl+alt+space"', TEMPLATE).hotkey.key == "ctrl+alt+space"


@pytest.mark.parametrize("written", ["right option", "Right_Alt", " right-opt ", "AltGr"])
def test_a_lone_modifier_may_be_written_in_any_usual_way(written):
    assert str(Chord.parse(HotkeyConfig(key=written).key, lone=True)) == "right alt"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"key": "option"}, 'needs its side, as in "right option"'),
        ({"undo": "fn"}, "only hotkey.key may be one by itself"),
        ({"key": "right alt+z"}, "is not a modifier"),
    ],
)
def test_a_lone_modifier_in_the_wrong_place_is_explained(keys, message):
    with pytest.raises(UserError, match=message):
        HotkeyConfig(**keys)
