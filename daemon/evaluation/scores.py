"""Word edits and keystrokes between a reference and what was heard."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass, replace
from unicodedata import normalize

from rapidfuzz.distance import Levenshtein

NUMBER_WORDS = frozenset(
    """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
    eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million billion trillion
    first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth fifteenth
    sixteenth seventeenth eighteenth nineteenth twentieth thirtieth fortieth fiftieth sixtieth seventieth eightieth
    ninetieth hundredth thousandth millionth""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Counts:
    words: int = 0  # in the reference
    substitutions: int = 0
    deletions: int = 0
    insertions: int = 0
    numbers: int = 0  # in the reference
    numbers_missed: int = 0
    numbers_invented: int = 0  # one number heard as another is both missed and invented
    characters: int = 0  # in the text as it should be written
    keystrokes: int = 0  # characters to add, delete or replace, to make it so

    @property
    def edits(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def wer_pct(self) -> float | None:
        return 100 * self.edits / self.words if self.words else None

    @property
    def keystrokes_per_100(self) -> float | None:
        return 100 * self.keystrokes / self.characters if self.characters else None


def total(counts: Iterable[Counts]) -> Counts:
    """A corpus rate is all edits over all words, not a mean of the clips' rates."""
    return Counts(*map(sum, zip(*map(astuple, counts), strict=True)))


def is_number(word: str) -> bool:
    return word in NUMBER_WORDS or any(map(str.isdigit, word))


def count(reference: list[str], heard: list[str]) -> Counts:
    edits = Levenshtein.editops(reference, heard)
    kinds = [edit.tag for edit in edits]
    return Counts(
        words=len(reference),
        substitutions=kinds.count("replace"),
        deletions=kinds.count("delete"),
        insertions=kinds.count("insert"),
        numbers=sum(map(is_number, reference)),
        numbers_missed=sum(is_number(reference[edit.src_pos]) for edit in edits if edit.tag != "insert"),
        numbers_invented=sum(is_number(heard[edit.dest_pos]) for edit in edits if edit.tag != "delete"),
    )


def with_keystrokes(counts: Counts, wanted: str, text: str) -> Counts:
    wanted, text = (normalize("NFC", side) for side in (wanted, text))
    return replace(counts, characters=len(wanted), keystrokes=Levenshtein.distance(wanted, text))


def marked(reference: list[str], heard: list[str], context: int = 4) -> str:
    """The reference with each error as [said -> heard], and long correct stretches left out."""
    parts = []
    for step in Levenshtein.opcodes(reference, heard):
        said, written = reference[step.src_start : step.src_end], heard[step.dest_start : step.dest_end]
        if step.tag != "equal":
            parts.append(f"[{' '.join([*said, '->', *written])}]")
        else:
            parts += said if len(said) <= 2 * context + 1 else [*said[:context], "...", *said[-context:]]
    return " ".join(parts)
