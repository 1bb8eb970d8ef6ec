"""Which of a file's audio tracks is read."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from parakeet_live.models.errors import UserError
from parakeet_live.models.languages import base

if TYPE_CHECKING:
    import av

# Containers name languages by ISO 639-2, which has two codes for some.
_TABLE = """
af afr; ar ara; be bel; bg bul; bn ben; ca cat; cs ces cze; cy cym wel; da dan; de deu ger; el ell gre; en eng; es spa
et est; eu eus baq; fa fas per; fi fin; fr fra fre; gu guj; he heb; hi hin; hr hrv; hu hun; hy hye arm; id ind
is isl ice; it ita; ja jpn; ka kat geo; kk kaz; kn kan; ko kor; lt lit; lv lav; ml mal; mr mar; ms msa may; mt mlt
nl nld dut; no nor nob nno; pl pol; pt por; ro ron rum; ru rus; sk slk slo; sl slv; sv swe; sw swa; ta tam; te tel
th tha; tl tgl; tr tur; uk ukr; ur urd; vi vie; zh zho chi
"""
_CODES = {name: row.split()[0] for row in re.split("[;\n]", _TABLE) for name in row.split()}


def choose_track(
    tracks: Sequence["av.AudioStream"], choice: int | str | None, language: str | None, label: str
) -> "av.AudioStream":
    """A `choice` must be there. A `language` is only preferred, since tracks are often unmarked."""
    if not tracks:
        raise UserError(f"{label} has no audio track")
    if isinstance(choice, int):
        chosen = [track for number, track in enumerate(tracks, 1) if number == choice]
    else:
        chosen = _in_language(tracks, choice) if choice else _in_language(tracks, language) or list(tracks)
    if not chosen:
        listed = ", ".join(f"{number} ({track.language or 'unmarked'})" for number, track in enumerate(tracks, 1))
        raise UserError(f"{label} has no audio track {choice}; it has {listed}")
    if (track := max(chosen, key=_rank)).codec_context is None:
        raise UserError(f"cannot read {label}: there is no decoder for its audio")
    return track


def _in_language(tracks: Sequence["av.AudioStream"], language: str | None) -> list["av.AudioStream"]:
    return [track for track in tracks if language and track.language and _code(track.language) == _code(language)]


def _code(language: str) -> str:
    return _CODES.get(base(language), base(language))


def _rank(track: "av.AudioStream") -> tuple[bool, bool]:
    from av.stream import Disposition

    aside = Disposition.comment | Disposition.visual_impaired
    return bool(track.disposition & Disposition.default), not track.disposition & aside
