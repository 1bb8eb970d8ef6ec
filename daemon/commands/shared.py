"""Flags that several commands take, and how they are laid over config.toml."""

import argparse
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from parakeet_live.daemon.config.schema import Config, load_config, with_vocabulary
from parakeet_live.daemon.validation import checked
from parakeet_live.streaming.options import LATENCIES, Options
from parakeet_live.streaming.text import STYLES


def add_recognition_arguments(parser: argparse.ArgumentParser, *, live: bool = True) -> None:
    group = parser.add_argument_group("recognition (each overrides config.toml)")
    group.add_argument("--model", help="a hub name, a folder or a .nemo file")
    group.add_argument("--engine", choices=("auto", "mlx", "onnx"), help="auto is MLX on a GPU and ONNX on a CPU")
    group.add_argument("--language", metavar="CODE", help="hold the model to one language, such as en or German")
    about = "names and jargon, one a line"
    group.add_argument("--vocabulary", dest="vocabulary_file", type=Path, metavar="FILE", help=about)
    group.add_argument("--decoder", choices=("auto", "ctc"), help="ctc picks a hybrid model's auxiliary head")
    about = "trades the speed of live text for battery" if live else argparse.SUPPRESS
    group.add_argument("--latency", choices=LATENCIES, help=about)
    group.add_argument("--speech-threshold", type=float, metavar="P", help="0 to 1; lower hears quieter speech")


def add_style_argument(parser: argparse.ArgumentParser, default: str) -> None:
    about = (
        "the model's own text, with numbers and dates in their written forms, or with spoken marks and corrections too"
    )
    parser.add_argument("--style", choices=STYLES, help=f"{about} (default: {default})")


def configured(arguments: argparse.Namespace) -> Config:
    """Any flag that is not None and is named like a field of `Config` or `Options` replaces that setting."""

    def given(kind: Any) -> dict[str, Any]:
        values = {field: getattr(arguments, field.name, None) for field in fields(kind)}
        return {f.name: checked(value, f.type, f.name) for f, value in values.items() if value is not None}

    config = load_config()
    config = replace(config, recognition=replace(config.recognition, **given(Options)), **given(Config))
    path = getattr(arguments, "vocabulary_file", None)
    return with_vocabulary(config, path) if path else config
