"""The text files that people supply: config.toml, vocabularies, manifests and earlier transcripts."""

import codecs
import re
from pathlib import Path

from parakeet_live.models.errors import UserError


def check_output(path: Path) -> None:
    """Refuses a file that holds anything but text: with `-o *.m4b` the shell makes a recording the output."""
    try:
        if not path.is_file():
            return
        with path.open("rb") as file:
            start = codecs.getincrementaldecoder("utf-8")().decode(file.read(2**20))
        if re.search(r"[\x00-\x08\x0e-\x1a]", start):
            raise UnicodeError
    except UnicodeError:
        raise UserError(f"{path} exists and is not a transcript; write the text somewhere else") from None
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from None


def read_text(path: Path, max_bytes: int) -> str:
    """With plain line ends, and without byte order marks, which joining two files also leaves in the middle."""
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
        if len(data) > max_bytes:
            raise UserError(f"{path} is larger than the limit of {max_bytes >> 20} MB")
        if b"\0" in data:  # UTF-16 would otherwise pass
            raise UnicodeError
        return data.decode().replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeError:
        raise UserError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None
