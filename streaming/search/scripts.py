"""Which languages a model speaks, and which of its tokens belong to a language's script."""

import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from parakeet_live.models.languages import LETTERS, base, is_language
from parakeet_live.models.spec import Spec

SCRIPTS = {
    **dict.fromkeys("cs da de en es et fi fr hr hu it lt lv mt nl pl pt ro sk sl sv".split(), "LATIN"),  # noqa: SIM905
    **dict.fromkeys(("bg", "ru", "uk"), "CYRILLIC"),
    "el": "GREEK",
}


def _script(letter: str) -> str:
    return unicodedata.name(letter, "?").split()[0]


def spoken_by(spec: Spec) -> tuple[str, ...]:
    """No checkpoint lists its languages, but for those with prompts, so they are inferred from its alphabet."""
    if spec.prompts:
        return tuple(sorted({base(name) for name in spec.prompts} - {"auto"}))
    letters = [letter for piece in spec.pieces for letter in piece if letter.isalpha()]
    if sum(not letter.isascii() for letter in letters) < len(letters) / 200:
        return ("en",)
    alphabet = set("".join(letters).lower())
    scripts = set(map(_script, alphabet))
    if "HIRAGANA" in scripts:
        return ("ja",)
    if scripts >= set(SCRIPTS.values()):
        return tuple(sorted(SCRIPTS))
    found = {code for code, needed in LETTERS.items() if needed and needed <= alphabet}
    mixed = scripts != {"LATIN"} and sum(map(str.isascii, letters)) > len(letters) / 4
    return tuple(sorted(found | {"en"} if mixed else found))


def may_speak(spec: Spec, language: str) -> bool:
    """A fine-tune often keeps its parent's tokenizer, so only a language that it cannot write is ruled out."""
    if base(language) in spoken_by(spec):
        return True
    alphabet = set("".join(spec.pieces).lower())
    return not spec.prompts and is_language(language) and LETTERS.get(base(language), frozenset()) <= alphabet


def other_scripts(language: str, texts: Sequence[str]) -> NDArray[np.intp] | None:
    """The tokens that `language` is never written with."""
    if not (script := SCRIPTS.get(base(language))):
        return None
    foreign = {x for x in set("".join(texts)) if x.isalpha() and _script(x) in set(SCRIPTS.values()) - {script}}
    return np.flatnonzero([not foreign.isdisjoint(text) for text in texts])
