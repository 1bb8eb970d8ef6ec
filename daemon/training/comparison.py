"""The base model against the trained one on the dev set, as `eval` would compare them, and a plain verdict."""

import math
import shlex
from collections.abc import Sequence

from parakeet_live.daemon import load
from parakeet_live.daemon.evaluation.manifest import Clip, recordings
from parakeet_live.daemon.evaluation.normalisers import unicode
from parakeet_live.daemon.evaluation.report import Run, Scored
from parakeet_live.daemon.training.progress import Progress
from parakeet_live.daemon.transcripts import transcribe_each
from parakeet_live.models.loading import EngineName
from parakeet_live.streaming.options import Options
from parakeet_live.streaming.text import TextRules


def score(model: str, engine: EngineName, clips: Sequence[Clip], options: Options) -> Run:
    recognizer, scored = load(model, engine, batch=True), []
    with Progress("Comparing", len(clips)) as progress:
        results = transcribe_each(recognizer, recordings(clips), options, "spoken", TextRules())
        for clip, (transcript, _) in zip(clips, results, strict=True):
            scored.append(Scored.of(clip, transcript.text, unicode))
            progress.advance(1)
    return Run(model, scored)


def verdict(before: Run, after: Run) -> str:
    old, new = before.counts.edits, after.counts.edits
    if new >= old:
        advice = f"Keep using {before.model}."
        return f"The trained model is no better: {new} word errors on the dev set, against {old}. {advice}"
    gain = f"The trained model makes {1 - new / old:.0%} fewer word errors on the dev set: {new}, against {old}."
    # If the models were equals, each clip's difference would as likely have had the other sign.
    chance = math.hypot(*(a.counts.edits - b.counts.edits for a, b in zip(before.clips, after.clips, strict=True)))
    doubt = " On so few clips that may be chance." if old - new < 2 * chance else ""
    return f"{gain}{doubt}\nTo use it, give --model {shlex.quote(after.model)} or set `model` in config.toml."
