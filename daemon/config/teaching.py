"""Adds to the learnt words, and takes from them."""

from collections.abc import Iterable
from contextlib import suppress

from parakeet_live.daemon.config.learnt import Words, editing, tidy
from parakeet_live.daemon.config.schema import load_config
from parakeet_live.models.errors import UserError
from parakeet_live.streaming.options import MAX_PHRASE_CHARACTERS, Options


def teach(lessons: Iterable[tuple[str, str]]) -> None:
    """Each is what was heard, which may be empty, and what to write. The latest lesson about a word counts."""
    with editing(_configured()) as words:
        for heard, written in lessons:
            written = _phrase(written)
            forms = [form for old in _named(words, written) for form in words.pop(old)]
            if heard and (heard := _phrase(heard)) != written:
                for others in (forms, *words.values()):
                    others[:] = [form for form in others if form.casefold() != heard.casefold()]
                forms.append(heard)
            words[written] = forms


def forget(written: str, heard: Iterable[str] = ()) -> str:
    """The whole entry, or only some of what it was heard as. Returns the entry as it was written."""
    with editing(Options()) as words:
        if not (entries := _named(words, tidy(written))):
            raise UserError(f"{written!r:.60} has not been learnt; `parakeet-live learn` lists what has")
        unwanted = {tidy(form).casefold() for form in heard}
        if missing := unwanted - {form.casefold() for entry in entries for form in words[entry]}:
            raise UserError(f"{entries[0]} has not been heard as {min(missing)!r:.60}")
        for entry in entries:
            words[entry] = [form for form in words[entry] if form.casefold() not in unwanted]
            if not unwanted:
                del words[entry]
    return entries[0]


def _named(words: Words, written: str) -> list[str]:
    return [entry for entry in words if entry.casefold() == written.casefold()]


def _phrase(text: str) -> str:
    if not any(map(str.isalnum, phrase := tidy(text))):
        raise UserError(f"there is no word to learn in {phrase!r:.60}")
    if len(phrase) > MAX_PHRASE_CHARACTERS:
        raise UserError(f"a word or phrase to learn may have at most {MAX_PHRASE_CHARACTERS} characters")
    return phrase


def _configured() -> Options:
    with suppress(UserError):  # a mistake elsewhere must not lose a lesson
        return load_config().recognition
    return Options()
