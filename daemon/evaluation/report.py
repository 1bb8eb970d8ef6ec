"""One or two models' results on the same clips, as tables or as JSON."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from typing import Any
from unicodedata import normalize

from parakeet_live.daemon.evaluation.manifest import Clip
from parakeet_live.daemon.evaluation.normalisers import Normaliser
from parakeet_live.daemon.evaluation.scores import Counts, count, marked, total, with_keystrokes
from parakeet_live.daemon.printable import one_line

MAX_SPEAKERS = 30  # in the table; JSON has them all
MAX_EXCERPT = 600


@dataclass(frozen=True)
class Scored:
    clip: Clip
    text: str  # as it was written, in the chosen style
    reference: list[str]
    heard: list[str]
    counts: Counts

    @classmethod
    def of(cls, clip: Clip, text: str, normalise: Normaliser) -> "Scored":
        reference, heard = (normalise(side, clip.language) for side in (clip.text, text))
        return cls(
            clip, text, reference, heard, with_keystrokes(count(reference, heard), clip.written or clip.text, text)
        )


@dataclass(frozen=True)
class Run:
    model: str
    clips: list[Scored]

    @property
    def counts(self) -> Counts:
        return total(scored.counts for scored in self.clips)

    def by_speaker(self) -> dict[str, Counts]:
        groups, spellings = defaultdict(list), dict[str, str]()
        for scored in self.clips:
            speaker = scored.clip.speaker or "(none)"
            groups[spellings.setdefault(normalize("NFKC", speaker).casefold(), speaker)].append(scored.counts)
        named = any(scored.clip.speaker for scored in self.clips)
        return {speaker: total(counts) for speaker, counts in groups.items()} if named else {}


def as_record(run: Run) -> dict[str, Any]:
    def figures(counts: Counts) -> dict[str, Any]:
        rates = {"wer_pct": counts.wer_pct, "keystrokes_per_100": counts.keystrokes_per_100}
        return {
            **{name: rate and round(rate, 3) for name, rate in rates.items()},
            "edits": counts.edits,
            **asdict(counts),
        }

    return {
        "model": run.model,
        **figures(run.counts),
        "speakers": {speaker: figures(counts) for speaker, counts in run.by_speaker().items()},
        "clips": [
            {"audio": scored.clip.name, "reference": scored.clip.text, "text": scored.text, **figures(scored.counts)}
            for scored in run.clips
        ],
    }


def as_tables(runs: list[Run], worst: int) -> str:
    """With two runs, each table has a column for A and one for B."""
    labels = ["A", "B"] if len(runs) == 2 else [""]
    models = [f"{label or 'Model'}: {run.model}" for label, run in zip(labels, runs, strict=True)]
    sections = [models, _summary(runs, labels), _speakers(runs, labels), list(_worst(runs, labels, worst))]
    return "\n\n".join("\n".join(map(one_line, lines)) for lines in sections if lines)


def _rate(counts: Counts) -> str:
    return "-" if counts.wer_pct is None else f"{counts.wer_pct:.2f}%"


def _keystrokes(counts: Counts) -> str:
    return "-" if counts.keystrokes_per_100 is None else f"{counts.keystrokes_per_100:.1f}"


def _summary(runs: list[Run], labels: list[str]) -> list[str]:
    figures: dict[str, Callable[[Counts], object]] = {
        "Word error rate": _rate,
        "Reference words": lambda counts: counts.words,
        "Substitutions": lambda counts: counts.substitutions,
        "Deletions": lambda counts: counts.deletions,
        "Insertions": lambda counts: counts.insertions,
        "Number words": lambda counts: counts.numbers,
        "  missed": lambda counts: counts.numbers_missed,
        "  invented": lambda counts: counts.numbers_invented,
        "Keystrokes per 100 characters": _keystrokes,
    }
    totals = [run.counts for run in runs]
    rows = [[name, *(str(figure(counts)) for counts in totals)] for name, figure in figures.items()]
    if len(runs) == 1:
        return _table(rows)
    gaps = [a.counts.edits - b.counts.edits for a, b in zip(runs[0].clips, runs[1].clips, strict=True)]
    wins = ["Better on clips", str(sum(gap < 0 for gap in gaps)), str(sum(gap > 0 for gap in gaps))]
    return _table([["", *labels], *rows, wins])


def _speakers(runs: list[Run], labels: list[str]) -> list[str]:
    columns = [run.by_speaker() for run in runs]
    speakers = sorted(columns[0], key=lambda speaker: -(columns[0][speaker].wer_pct or 0))
    rows = [
        [speaker[:40], str(columns[0][speaker].words), *(_rate(column[speaker]) for column in columns)]
        for speaker in speakers[:MAX_SPEAKERS]
    ]
    rest = [f"and {len(speakers) - len(rows)} speakers with lower rates"] * (len(speakers) > len(rows))
    return _table([["Speaker", "Words", *(label or "WER" for label in labels)], *rows]) + rest if rows else []


def _worst(runs: list[Run], labels: list[str], limit: int) -> Iterator[str]:
    def edits(results: tuple[Scored, ...]) -> int:
        return max(scored.counts.edits for scored in results)

    clips = sorted(filter(edits, zip(*(run.clips for run in runs), strict=True)), key=edits, reverse=True)[:limit]
    if clips:
        yield "Worst clips, with errors as [said -> heard]"
    for results in clips:
        yield results[0].clip.name
        for label, scored in zip(labels, results, strict=True):
            excerpt = marked(scored.reference, scored.heard) if scored.counts.edits else "no errors"
            excerpt = excerpt if len(excerpt) <= MAX_EXCERPT else f"{excerpt[:MAX_EXCERPT]} ..."
            yield f"  {label and label + ' '}{scored.counts.edits}/{scored.counts.words}: {excerpt}"


def _table(rows: list[list[str]]) -> list[str]:
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join([name.ljust(first), *map(str.rjust, cells, others)]) for name, *cells in rows]
