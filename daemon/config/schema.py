"""The user's settings: config.toml, with vocabulary.txt and learnt.toml beside it. All are optional."""

import os
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Literal

from parakeet_live.daemon.config.access import AccessConfig
from parakeet_live.daemon.config.chords import Chord
from parakeet_live.daemon.config.hotkeys import HotkeyConfig
from parakeet_live.daemon.config.learnt import learnt_file, read_learnt, with_learnt
from parakeet_live.daemon.config.profiles import Profile, check_profile
from parakeet_live.daemon.config.tables import NOT_A_SETTING, read_settings
from parakeet_live.daemon.config.vocabulary import entries
from parakeet_live.daemon.storage import paths
from parakeet_live.daemon.storage.history import DEFAULT_KEEP, MAX_KEEP
from parakeet_live.daemon.storage.text_files import read_text
from parakeet_live.daemon.validation import between
from parakeet_live.models.checkpoints import DEFAULT_MODEL
from parakeet_live.models.errors import UserError
from parakeet_live.models.languages import is_language, tag
from parakeet_live.streaming.options import Options
from parakeet_live.streaming.text import Style, TextRules

MAX_FILE_BYTES = 4 * 2**20
TEMPLATE = Path(__file__).with_name("config.toml")

Port = Annotated[int, between(0, 65535)]


@dataclass(frozen=True)
class TypingConfig:
    method: Literal["type", "paste", "off"] = "type"
    tool: Literal["auto", "xdotool", "wtype", "dotool"] = "auto"
    press_return: bool = False
    delay_ms: Annotated[int, between(0, 5000)] = 0  # before a dictation's first key
    paste_key: str | None = None  # None: the platform's own
    restore_clipboard_ms: Annotated[int, between(0, 10_000)] = 1000

    def __post_init__(self) -> None:
        if self.paste_key:
            Chord.parse(self.paste_key)


@dataclass(frozen=True)
class IndicatorConfig:
    show: Literal["words", "state", "off"] = "words"
    position: Literal["bottom", "top"] = "bottom"
    theme: Literal["auto", "light", "dark"] = "auto"
    tray: bool = True


@dataclass(frozen=True)
class HistoryConfig:
    keep: Annotated[int, between(0, MAX_KEEP)] = DEFAULT_KEEP  # dictations; 0 writes nothing to disk
    audio: bool = False  # of the latest dictation, and of those that `fix` has corrected


@dataclass(frozen=True)
class RemoteConfig:
    """A second listener, for other machines. The one on loopback is always plain."""

    host: str | None = None
    port: Port = 17861
    certificate: Path | None = None
    key: Path | None = None

    def __post_init__(self) -> None:
        if self.host and not (self.certificate and self.key):
            raise UserError("remote.host needs remote.certificate and remote.key, since speech would cross the network")


@dataclass(frozen=True)
class WyomingConfig:
    enabled: bool = False
    host: str = "127.0.0.1"
    port: Port = 10300

    def __post_init__(self) -> None:
        if not self.host.strip():
            raise UserError("wyoming.host may not be empty")


@dataclass(frozen=True)
class Config:
    model: str = DEFAULT_MODEL
    engine: Literal["auto", "mlx", "onnx"] = "auto"
    device: str | None = None
    channel: Annotated[int, between(1, 256)] | None = None  # counted from 1
    system_device: str | None = None  # the input that carries what the machine plays
    hands_free: bool = False  # a long silence puts a dictation to sleep, and it has no time limit
    ignore_distant_voices: bool = True
    time_limit_s: Annotated[float, between(1, 86_400)] = 1800  # a dictation that nobody stops ends after this long
    port: Port = 17860
    connect: str | None = None  # the URL of a daemon whose model to use
    style: Style | None = None  # None: each way in has its own
    recognition: Options = field(default_factory=Options)
    text: TextRules = field(default_factory=TextRules)
    hotkey: HotkeyConfig = field(default_factory=HotkeyConfig)
    typing: TypingConfig = field(default_factory=TypingConfig)
    indicator: IndicatorConfig = field(default_factory=IndicatorConfig)
    profiles: tuple[tuple[str, Profile], ...] = ()
    history: HistoryConfig = field(default_factory=HistoryConfig)
    access: AccessConfig = field(default_factory=AccessConfig)
    remote: RemoteConfig = field(default_factory=RemoteConfig)
    wyoming: WyomingConfig = field(default_factory=WyomingConfig)
    files: tuple[Path, ...] = field(default=(), metadata=NOT_A_SETTING)  # saving one of these is a reason to reload

    def __post_init__(self) -> None:
        if not self.model.strip():
            raise UserError("model may not be empty")
        for name, profile in self.profiles:
            check_profile(name, profile)
        if (language := self.recognition.language) is not None:
            code = None if tag(language) in ("", "auto") else tag(language)
            if code and not is_language(code):
                raise UserError(f"there is no language {language!r:.60}; give a code such as en or pt-BR")
            object.__setattr__(self, "recognition", replace(self.recognition, language=code))


def vocabulary_file() -> Path:
    return paths.config_file().with_name("vocabulary.txt")


def load_config() -> Config:
    path = paths.config_file()
    config = parse_config(read_text(path, MAX_FILE_BYTES), path) if path.exists() else Config()
    if vocabulary_file().exists():
        config = with_vocabulary(config, vocabulary_file())
    recognition = with_learnt(config.recognition, read_learnt())
    return replace(config, recognition=recognition, files=(path, vocabulary_file(), learnt_file()))


def parse_config(text: str, path: Path) -> Config:
    try:
        config: Config = read_settings(Config, tomllib.loads(text), path.parent)
    except (UserError, ValueError) as error:
        unquoted = str(error).startswith(("Invalid value", "Expected '=' after a key"))
        advice = '; write name = "text" or "two words" = "text", with straight quotes' if unquoted else ""
        raise UserError(f"{path}: {error}{advice}") from None
    except RecursionError:
        raise UserError(f"{path}: brackets are nested too deeply") from None
    beside = path.parent / config.model  # the service has no working folder to speak of
    if config.model.startswith(("./", "../")) or os.path.exists(beside):  # noqa: PTH110, since Path's may raise
        return replace(config, model=str(beside))
    return config


def with_vocabulary(config: Config, path: Path) -> Config:
    """Adds a file's entries."""
    vocabulary = tuple(dict.fromkeys((*config.recognition.vocabulary, *entries(read_text(path, MAX_FILE_BYTES)))))
    try:
        recognition = replace(config.recognition, vocabulary=vocabulary)
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    return replace(config, recognition=recognition, files=(*config.files, path))


def stamps(files: Iterable[Path]) -> tuple[tuple[int, int, int] | None, ...]:
    """Differs from the last result when one of the files was saved, created or removed."""

    def stamp(path: Path) -> tuple[int, int, int] | None:
        try:
            status = path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size

    return tuple(map(stamp, files))
