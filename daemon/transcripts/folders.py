"""The recordings in folders, and the names of their transcripts."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from parakeet_live.daemon.printable import one_line
from parakeet_live.models.errors import UserError

STDIN = "-"
_EXTENSIONS = """
3g2 3ga 3gp aac ac3 aif aifc aiff amr ape asf au avi awb caf dss dts eac3 flac flv gsm m2ts m4a m4b m4v mka mkv mov mp2
mp3 mp4 mpeg mpg mpga mts mxf oga ogg ogv opus qta spx ts vob w64 wav wave weba webm wma wmv wv
"""
RECORDINGS = frozenset(f".{extension}" for extension in _EXTENSIONS.split())


class Input(NamedTuple):
    name: str
    stem: str  # of its transcript within the output folder, with any folders
    found: bool = False  # in a folder, and not named by the user


def expand(names: Sequence[str]) -> list[Input]:
    """Files as they are, and the recordings under folders. A folder that is one of several keeps its own name."""
    inputs: list[Input] = []
    for name in names:
        if name == STDIN or not (folder := Path(name)).is_dir():
            inputs.append(Input(name, "stdin" if name == STDIN else Path(name).stem))
            continue
        top = Path(folder.resolve().name if len(names) > 1 else "")
        places = {path: top / path.relative_to(folder) for path in _recordings(folder)}
        stems = Counter(str(place.with_suffix("")).casefold() for place in places.values())
        for path, place in places.items():
            stem = str(place.with_suffix(""))  # talk.mp3 and talk.mp4 keep their extensions
            inputs.append(Input(str(path), stem if stems[stem.casefold()] == 1 else str(place), found=True))
    if not inputs:
        raise UserError(f"there is no audio or video file in {one_line(', '.join(names))}")
    return inputs


def _recordings(folder: Path) -> Iterator[Path]:
    """In order of name, without hidden files, and without following links to folders."""

    def refuse(error: OSError) -> None:
        raise UserError(one_line(f"cannot read {error.filename}: {error.strerror}"))

    for parent, folders, files in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = (Path(parent, name) for name in sorted(files) if not name.startswith("."))
        yield from (path for path in paths if path.suffix.lower() in RECORDINGS and path.is_file())
