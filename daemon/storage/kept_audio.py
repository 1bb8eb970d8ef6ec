"""Audio, for a user who has asked to keep it: the latest dictation's, and that of the ones that they corrected.

It all lies in one folder inside the history's. The corrected clips and their manifest outlast their history entries,
or there would never be enough to train on.
"""

import io
import json
import shutil
import wave
from pathlib import Path

from parakeet_live.daemon.storage import paths
from parakeet_live.daemon.storage.text_files import read_text
from parakeet_live.models.errors import UserError

RATE = 16_000
MAX_DICTATION_BYTES = 2 * RATE * 600
MAX_CORRECTED_BYTES = 2**30
_LATEST = "latest-{}.wav"


def folder() -> Path:
    return paths.state_folder() / "history" / "audio-v1"


def manifest() -> Path:
    return folder() / "corrected.jsonl"


def keep_latest(name: str, pcm: bytearray) -> None:
    """`name` is that of the dictation's history entry, and `pcm` has 16-bit samples."""
    clip = io.BytesIO()
    with wave.open(clip, "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(pcm)
    paths.write_private(folder() / _LATEST.format(name), clip.getvalue())


def read_latest(name: str) -> bytes | None:
    try:
        return (folder() / _LATEST.format(name)).read_bytes()
    except FileNotFoundError:
        return None


def drop_latest() -> None:
    for path in folder().glob(f"*{_LATEST.format('*')}*"):  # with any draft that a crash left
        path.unlink(missing_ok=True)


def keep_corrected(name: str, clip: bytes, text: str) -> tuple[int, float]:
    """Returns how many clips the manifest now lists, and their length in seconds. The oldest make room."""
    rows = _rows()
    paths.write_private(folder() / f"{name}.wav", clip)
    rows[f"{name}.wav"] = json.dumps({"audio_filepath": f"{name}.wav", "text": text}, ensure_ascii=False)
    sizes = {file: (folder() / file).stat().st_size for file in rows}
    while sum(sizes.values()) > MAX_CORRECTED_BYTES:
        del sizes[oldest := min(sizes)], rows[oldest]
        (folder() / Path(oldest).name).unlink(missing_ok=True)
    _write(rows)
    return len(rows), sum(sizes.values()) / (2 * RATE)


def clear() -> None:
    if folder().exists():
        shutil.rmtree(folder())


def _rows() -> dict[str, str]:
    """Each line by its file's name. The user may have deleted a clip, or mended a text."""
    lines = read_text(manifest(), MAX_CORRECTED_BYTES).split("\n") if manifest().exists() else []
    try:
        rows = {json.loads(line)["audio_filepath"]: line for line in lines if line.strip()}
        return {file: line for file, line in rows.items() if (folder() / file).exists()}
    except (ValueError, LookupError, TypeError):
        raise UserError(f"{manifest()} has a line that is not a JSON object with an audio_filepath") from None


def _write(rows: dict[str, str]) -> None:
    paths.write_private(manifest(), "".join(line + "\n" for line in rows.values()))
