"""Written forms: numbers, dates, addresses and titles as people write them (inverse text normalisation).

A rule is a function that reads from the first unit on and returns a `Form` or None. The longest form wins.
"""

from collections.abc import Sequence

from parakeet_live.streaming.text.forms import addresses, amounts, codes, dates, languages, spellings, times
from parakeet_live.streaming.text.forms.reader import Form, Reader

__all__ = ["Form", "find"]

# Of two forms of one length, the earlier rule's wins.
_ENGLISH = (
    addresses.address,
    addresses.ending,
    dates.month_first,
    dates.day_first,
    amounts.rank,
    codes.product,
    codes.digit_code,
    times.time,
    dates.year,
    amounts.quantity,
    amounts.compound,
    codes.pair,
    codes.letters,
    spellings.title,
    spellings.closed,
    spellings.hyphenated,
)
_RULES = {
    "en": _ENGLISH,
    "de": (languages.number, languages.german_day),
    None: (languages.number, languages.german_day, *_ENGLISH),
}


def find(units: Sequence[str], before: Sequence[str], language: str | None) -> tuple[Form | None, bool]:
    """The longest form that begins at `units[0]`, and whether more units could change that answer.

    `units` are the words and marks not yet written. `before` holds the last eight that were, as they were spoken.
    `language` is a base code, or None if it is not known.
    """
    if not units:
        return None, False
    reader = Reader(units, before, language)
    best = None
    for rule in _RULES.get(language, (languages.number,)):
        if (form := rule(reader)) and (best is None or form.length > best.length):
            best = form
    return best, reader.ran_out
