import argparse
import json
import os
import random
import re
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from parakeet_live.daemon.commands.shared import add_recognition_arguments, configured
from parakeet_live.daemon.config.keys import KEYS
from parakeet_live.daemon.config.schema import MAX_FILE_BYTES, TEMPLATE, Config, load_config, parse_config, stamps
from parakeet_live.daemon.config.tables import read_settings, setting_names
from parakeet_live.models.errors import UserError

EVERYTHING = re.sub(r"(?m)^#(?=\S)", "", TEMPLATE.read_text("utf-8"))


def test_the_template_shows_the_real_defaults():
    assert parse_config(TEMPLATE.read_text("utf-8"), TEMPLATE) == Config()
    shown, default = parse_config(EVERYTHING, TEMPLATE), Config()
    without_examples = replace(
        shown,
        channel=None,
        profiles=(),
        recognition=replace(shown.recognition, vocabulary=()),
        text=replace(shown.text, replacements=()),
        remote=replace(shown.remote, host=None, certificate=None, key=None),
    )
    assert without_examples == default


def test_every_setting_is_in_the_manual():
    manual = (Path(__file__).parents[2] / "docs/configuration.md").read_text("utf-8")
    assert [name for name in setting_names(Config) if not re.search(rf"`\[?{re.escape(name)}\]?`", manual)] == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('modle = "x"', 'unknown setting "modle"; did you mean "model"?'),
        ("[typing]\npress_retrun = true", '"typing.press_retrun"; did you mean "press_return"?'),
        ("[Hotkeys]", 'did you mean "hotkey"?'),
        ('language = "en"', 'did you mean "language" under [recognition]?'),
        ('[history]\ndevice = "USB"', 'did you mean "device" at the top'),
        ("[replacements]", 'did you mean "replacements" under [text]?'),
        ("files = []", 'unknown setting "files"'),
        ('[typing]\npress_return = "false"', 'typing.press_return must be true or false, not "false"'),
        ("port = true", "port must be a whole number, not true"),
        ("port = 70000", "port must be from 0 to 65535"),
        ("time_limit_s = nan", "time_limit_s must be from"),
        ('[typing]\nmethod = "write"', 'must be one of "type", "paste", "off", not "write"'),
        ('[recognition]\nvocabulary = "one"', "must be a list"),
        ('[hotkey]\nkey = "ctrl+spcae"', "must end with a key"),
        ('[hotkey]\nkey = "shift+a"', "could no longer be typed"),
        ('[hotkey]\ncancel = "period"', "could no longer be typed"),
        ('[text.replacements]\n"" = "x"', "no word to listen for"),
        ('[remote]\nhost = "0.0.0.0"', "needs remote.certificate"),
        ("model = tdt", "line 1"),
        ("model = “tdt”", "with straight quotes"),
        ('[text.replacements]\npie torch = "PyTorch"', '"two words" = "text"'),
        ("a = " + "[" * 5000, "nested too deeply"),
    ],
)
def test_a_mistake_is_named_with_its_file(home, text, message):
    (home / "config.toml").write_text(text)
    with pytest.raises(UserError) as caught:
        load_config()
    assert message in str(caught.value) and str(home / "config.toml") in str(caught.value)


def test_files_open_as_windows_and_spreadsheets_save_them(home):
    (home / "config.toml").write_bytes('\ufeff[typing]\r\nmethod = "Paste"\r\n'.encode())
    (home / "vocabulary.txt").write_bytes(
        '\ufeff# names\r\n\r\n  Siobha\u0301n \r\n"New  York";C#,\tgRPC\r\ufeff10,000 Maniacs, gRPC\n'.encode()
    )
    config = load_config()
    assert config.typing.method == "paste"
    assert config.recognition.vocabulary == ("Siobhán", "New York", "C#", "gRPC", "10,000 Maniacs")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Siobhán".encode("utf-16"), "not UTF-8"),
        ("Sam".encode("utf-16-le"), "not UTF-8"),
        ("Siobhán".encode("cp1252"), "not UTF-8"),
        (b"a" * (MAX_FILE_BYTES + 1), "limit of 4 MB"),
        ("\n".join(map(str, range(10_001))).encode(), "at most 10000"),
    ],
    ids=["utf-16", "utf-16 unmarked", "cp1252", "large", "many"],
)
def test_an_unusable_vocabulary_is_refused(home, content, message):
    (home / "vocabulary.txt").write_bytes(content)
    with pytest.raises(UserError, match=rf"vocabulary\.txt.*{message}"):
        load_config()


def test_flags_lie_over_the_file_and_saving_any_file_shows(home):
    (home / "config.toml").write_text('model = "./tuned"\n[recognition]\nlanguage = "de"\nvocabulary = ["Eins"]')
    (home / "more.txt").write_text("Zwei")
    parser = argparse.ArgumentParser()
    add_recognition_arguments(parser)
    config = configured(parser.parse_args(["--latency", "battery", "--vocabulary", str(home / "more.txt")]))
    options = config.recognition
    assert config.model == str(home / "tuned")
    assert (options.language, options.latency, options.vocabulary) == ("de", "battery", ("Eins", "Zwei"))
    for name in ("config.toml", "vocabulary.txt", "more.txt"):
        before = stamps(config.files)
        (home / name).write_text("")
        assert stamps(config.files) != before


def test_a_flag_has_the_range_of_its_setting():
    with pytest.raises(UserError, match="port must be from 0 to 65535"):
        configured(argparse.Namespace(port=70_000))


def test_a_key_outlives_the_name_of_its_field_and_a_new_field_is_no_key(monkeypatch, home):
    @dataclass
    class Section:
        renamed: int = 1
        internal: int = 1

    monkeypatch.setitem(KEYS, Section, {"beam": "renamed"})
    assert read_settings(Section, {"beam": 5}, home) == Section(renamed=5)
    for key in ("renamed", "internal"):
        with pytest.raises(UserError, match="unknown setting"):
            read_settings(Section, {key: 5}, home)


def test_a_model_beside_the_file_is_found_by_its_bare_name(home):
    (home / "config.toml").write_text('model = "tuned.nemo"')
    (home / "tuned.nemo").touch()
    assert load_config().model == str(home / "tuned.nemo")


def test_a_damaged_config_gives_a_config_or_one_line():
    generator = random.Random(0)
    lines = [line for line in EVERYTHING.splitlines() if line and not line.startswith("#")]
    values = ["-1", "1e999", "nan", "9" * 5000, "true", "[]", "[[1]]", "[1, 'a']", "{}", "{a = 1}", "2020-01-01"]
    values += map(json.dumps, ["", " ", "+", "a\nb", "\0", "~", "~/x", "ctrl+", "x" * 20_000, "é+ß"])
    outcomes = set()
    for _ in range(50 * int(os.environ.get("FUZZ_RUNS", 30))):
        changed, at = list(lines), generator.randrange(len(lines))
        key, cut = changed[at].partition("=")[0], generator.randrange(len(changed[at]))
        changed[at] = generator.choice(
            [
                *[f"{key.strip('[]')} = {generator.choice(values)}"] * 4,
                f"{generator.choice(values)} = 1",
                changed[at][:cut] + generator.choice("[]\"'.=\\#\n\0é") + changed[at][cut + 1 :],
                generator.choice(lines),
                f"[{key}]",
            ]
        )
        try:
            outcomes.add(type(parse_config("\n".join(changed), TEMPLATE)))
        except UserError as error:
            outcomes.add(UserError)
            assert "\n" not in str(error) and len(str(error)) < 500
    assert outcomes == {Config, UserError}


def test_the_template_shows_every_setting():
    shown = re.findall(r"(?m)^(?:\[(?:\w+\.)?(\w+)\]|(\w+) =)", EVERYTHING)
    assert {name.rpartition(".")[2] for name in setting_names(Config)} <= set(map("".join, shown))


@pytest.mark.parametrize(("written", "code"), [("English", "en"), ("DE", "de"), ("en_gb", "en-GB"), ("Auto", None)])
def test_a_language_may_be_written_in_any_usual_way(written, code):
    assert parse_config(f'[recognition]\nlanguage = "{written}"', TEMPLATE).recognition.language == code


@pytest.mark.parametrize(
    ("text", "entries"),
    [
        *((line, ["gRPC"]) for line in ("- gRPC", "1. gRPC", "• gRPC", "gRPC # a, b", "gRPC\t# a", "g\x1bRPC")),
        *((line, [line]) for line in ("C#", "F# minor", "-v", "3.5", "Room #5", "3. Liga", "1,000")),
        ('"Smith, John", “a; b” # note\n"1. FC Köln"', ["Smith, John", "a; b", "1. FC Köln"]),
        ("1) C#, F#\n2) 3.5", ["C#", "F#", "3.5"]),
    ],
)
def test_a_vocabulary_may_be_written_as_a_list(home, text, entries):
    (home / "vocabulary.txt").write_text(text, "utf-8")
    assert list(load_config().recognition.vocabulary) == entries
