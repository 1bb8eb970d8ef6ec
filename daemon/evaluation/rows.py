"""A manifest's rows, from JSON lines, a JSON list, or a table as a spreadsheet saves it."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator

from parakeet_live.models.errors import UserError

MAX_TITLE_LINES = 20  # above a table's header
SEPARATORS = "\t,;|"
# field: the names that it goes by. If several are there, the first counts.
FIELDS = {
    "audio": (
        *("audio_filepath", "audio", "audio_path", "audio_file", "path", "file_path", "filepath"),
        *("file_name", "filename", "file", "wav_filename", "wav"),
    ),
    "text": ("text", "sentence", "transcript", "transcription", "reference", "normalized_text"),
    "written": ("written",),
    "speaker": ("speaker", "speaker_id", "client_id", "spk_id"),
    "language": ("language", "lang", "source_lang", "locale"),
    "offset": ("offset",),
    "duration": ("duration",),
}

Row = tuple[str, dict[str, object]]  # where it stands, and its fields


def read_rows(text: str) -> Iterator[Row]:
    return _json_rows(text) if re.match(r"\s*([{\[]|\Z)", text) else _table_rows(text)


def _fields(pairs: Iterable[tuple[str, object]]) -> dict[str, object]:
    named = {_key(name): value for name, value in pairs}
    return {field: named[name] for field, names in FIELDS.items() for name in reversed(names) if name in named}


def _key(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().lstrip("#").strip().lower())


def _json_rows(text: str) -> Iterator[Row]:
    """Values one after another, however they are spread over lines."""
    decoder, line, end = json.JSONDecoder(), 1, 0
    following, counted = re.compile(r"\S"), 0
    while start := following.search(text, end):
        line, counted = line + text.count("\n", counted, start.start()), start.start()
        try:
            value, end = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            cause = f"{error.msg} (line {error.lineno})" if error.lineno > line else error.msg
            raise UserError(f"the entry that begins on line {line} is not valid JSON: {cause}") from None
        except (RecursionError, ValueError):
            raise UserError(f"the entry that begins on line {line} is too deep or has too long a number") from None
        for index, entry in enumerate(value if isinstance(value, list) else [value], 1):
            place = f"entry {index}" if isinstance(value, list) else f"line {line}"
            if not isinstance(entry, dict):
                raise UserError(f"{place} is not a JSON object")
            yield place, _fields(entry.items())


def _table_rows(text: str) -> Iterator[Row]:
    lines = io.StringIO(text).readlines()
    above, separator, header = _find_header(lines)
    for names in FIELDS.values():
        if repeated := [name for name in names if header.count(name) > 1]:
            raise UserError(f"two columns are named {repeated[0]}")
    for line, cells in _records(lines[above + 1 :], separator, first_line=above + 2):
        if not any(map(str.strip, cells)) or list(map(_key, cells)) == header:
            continue
        unnamed = [cell for index, cell in enumerate(cells) if index >= len(header) or (index and not header[index])]
        if any(map(str.strip, unnamed)):
            raise UserError(f"line {line} has more cells than the header; put text that holds {separator!r} in quotes")
        yield f"line {line}", _fields(zip(header, cells, strict=False))


def _find_header(lines: list[str]) -> tuple[int, str, list[str]]:
    for index, line in enumerate(lines[: MAX_TITLE_LINES + 1]):
        for separator in SEPARATORS:
            header = [_key(cell.strip().strip("\"'")) for cell in line.split(separator)]
            if {"audio", "text"} <= _fields((name, None) for name in header).keys():
                return index, separator, header
    raise UserError("it is neither JSON lines nor a table whose header names an `audio` and a `text` column")


def _records(lines: list[str], separator: str, first_line: int) -> list[tuple[int, list[str]]]:
    """Spreadsheets quote cells in TSV, while corpora such as Common Voice leave quotes as they were written."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=separator in "\t|")
    records: list[tuple[int, list[str]]] = []
    line = first_line
    try:
        for cells in reader:
            if any(_holds_rows(cell, separator) for cell in cells):
                raise csv.Error("a quote is not closed")
            records.append((line, cells))
            line = first_line + reader.line_num
    except csv.Error as error:
        if separator not in "\t|":
            raise UserError(f"line {line}: {error}") from None
        return [(number, text.rstrip("\n").split(separator)) for number, text in enumerate(lines, first_line)]
    return records


def _holds_rows(cell: str, separator: str) -> bool:
    """Whether a quoted cell ran on into the rows below: after a line break it has a file's name between separators."""
    edge = re.escape(separator)
    return "\n" in cell and bool(re.search(rf"\.\w{{2,4}} *({edge}|$)", cell.partition("\n")[2], re.MULTILINE))
