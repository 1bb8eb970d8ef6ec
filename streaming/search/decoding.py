"""One search for TDT, RNNT and CTC. With a beam of 1 and no vocabulary it is NeMo's greedy decoding."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from parakeet_live.models.engine import Array
from parakeet_live.models.network import EncoderInput, Network, complete
from parakeet_live.models.spec import Floats
from parakeet_live.streaming.options import Options
from parakeet_live.streaming.policy import POLICY
from parakeet_live.streaming.search.scoring import Choice, Prefix, Query, Run, Scores
from parakeet_live.streaming.search.tasks import Task, run_together
from parakeet_live.streaming.search.vocabulary import TrieNode, Vocabulary

END_OF_UTTERANCE = ("<EOU>", "<EOB>")  # after these a predictor stays silent until it is reset


class Emission(NamedTuple):
    token: int
    start: int
    end: int
    confidence: float


@dataclass(slots=True, eq=False)
class BeamPath:
    """A hypothesis about to look at `frame`. All that decoding carries from chunk to chunk is here."""

    prefix: Prefix
    frame: int = 0  # after a TDT jump this may lie beyond the frames at hand
    symbols: int = 0  # tokens already emitted on this frame
    label: int = -1  # CTC: the choice on the previous frame
    match: TrieNode | None = None
    strayed: bool = False  # it made a choice only for an entry's sake, and has not finished that entry
    score: float = 0.0
    parent: "BeamPath | None" = None
    emission: Emission | None = None  # of the step from `parent`

    def steps(self) -> list["BeamPath"]:
        """From where the search began to here."""
        steps = [self]
        while parent := steps[-1].parent:
            steps.append(parent)
        return steps[::-1]

    def detached(self) -> "BeamPath":
        return replace(self, strayed=False, score=0.0, parent=None, emission=None)


def emissions(steps: Sequence[BeamPath]) -> list[Emission]:
    return [step.emission for step in steps if step.emission]


@dataclass(frozen=True)
class Decoder:
    network: Network
    ctc: bool
    options: Options = Options()  # noqa: RUF009 (it is frozen)
    vocabulary: Vocabulary | None = None
    barred: NDArray[np.intp] | None = None  # tokens of other scripts

    def start(self) -> BeamPath:
        return BeamPath(Prefix(self.network.spec.blank), match=self.vocabulary.root if self.vocabulary else None)

    def search(
        self, frames: Array, origin: BeamPath, offset: int = 0, expected: Sequence[BeamPath] = ()
    ) -> Task[BeamPath]:
        """The best path through encoder `frames`, the first of which is frame number `offset`.

        The steps of an `expected` path, give or take a frame, are scored in one call, which saves most of the others.
        Where the search leaves that path, a GPU runs on greedily by itself.
        """
        end, options = offset + len(frames), self.options
        rows = self.network.ctc_logits(frames) if self.ctc else self.network.project(frames)
        width = options.beam + (POLICY.favoured_paths if self.vocabulary else 0)
        scored: Scores = {}
        ahead = [(at, p.prefix) for p in expected for at in range(max(p.frame - 1, offset), min(p.frame + 2, end))]
        paths, brief = [origin], width == 1 and self.network.gpu is not None
        # A wide search of a file would soon leave a run, and shares its waits with a whole batch.
        runs = self.network.gpu is not None and (brief or bool(expected))
        while (frame := min(path.frame for path in paths)) < end:
            here = [path for path in paths if path.frame == frame]
            if self.ctc:
                logits: list[Floats | Choice] = [rows[frame - offset]] * len(here)
            else:
                if missing := [path for path in here if (frame, path.prefix) not in scored]:
                    leads = runs and not (ahead and len(expected) > 1)
                    leader = next((path for path in missing if leads and not path.strayed), None)
                    cells = [(frame, path.prefix) for path in missing if path is not leader] + ahead * (not leader)
                    run = self._run(leader, end) if leader else None
                    scored, ahead = {cell: row for cell, row in scored.items() if cell[0] >= frame}, []
                    scored |= yield Query(rows, offset, list(dict.fromkeys(cells)), run, brief)
                if self._is_barred(scored[cell := (frame, here[0].prefix)]):
                    scored |= yield Query(rows, offset, [cell])
                    runs = brief = False  # more such tokens are likely, and each would end a run
                logits = [scored[frame, path.prefix] for path in here]
            grown = [new for path, row in zip(here, logits, strict=True) for new in self._extend(path, row)]
            paths = grown if width == 1 else self._prune([p for p in paths if p.frame > frame] + grown, width)
            finished = sum(path.frame >= end for path in paths)
            if paths[0].frame >= end and finished >= round(width * options.patience):
                break
        return max((path for path in paths if path.frame >= end), key=self._merit)

    def _run(self, path: BeamPath, end: int) -> Run:
        """With as many steps as a greedy search seldom exceeds."""
        per_frame = POLICY.tdt_steps if self.network.spec.durations else POLICY.rnnt_steps
        return Run(path.frame, path.prefix, path.symbols, round((end - path.frame) * per_frame) + POLICY.spare_steps)

    def _is_barred(self, row: Floats | Choice) -> bool:
        return isinstance(row, Choice) and self.barred is not None and row.token in self.barred

    def _extend(self, path: BeamPath, logits: Floats | Choice) -> Iterator[BeamPath]:
        if isinstance(logits, Choice):
            yield from self._after(path, logits.token, logits.score, logits.confidence, [(logits.jump, 0.0)], False)
            return
        spec, beam = self.network.spec, self.options.beam
        tokens = _log_softmax(logits[: spec.blank + 1])
        # The token's weight stays 1, so that margins and bonuses mean the same for every architecture.
        weight = self.options.duration_reward / (1 - self.options.duration_reward) if beam > 1 else 1.0
        jumps = [(int(self.ctc), 0.0)]
        if spec.durations and not self.ctc:
            odds = _log_softmax(logits[spec.blank + 1 :])
            jumps = [(spec.durations[i], weight * float(odds[i])) for i in _best(odds, beam, POLICY.margin / 2)]
        plain = self._choices(tokens)
        for token in dict.fromkeys(plain + self._favoured(path, tokens, plain[0])):
            confidence = self._confidence(tokens, token) if token != spec.blank else 0.0
            yield from self._after(path, token, float(tokens[token]), confidence, jumps, token not in plain)

    def _after(
        self, path: BeamPath, token: int, odds: float, confidence: float, jumps: list[tuple[int, float]], strays: bool
    ) -> Iterator[BeamPath]:
        """The paths that take `token`, with each of the jumps."""
        spec = self.network.spec
        score, prefix, match, strayed = path.score + odds, path.prefix, path.match, path.strayed
        emits = token != spec.blank and not (self.ctc and token == path.label)
        if emits:
            if self.vocabulary and match:
                strayed = strayed and not self.vocabulary.finishes(match, token)
                if strayed and not self.vocabulary.continues(match, token):
                    return  # or an entry would change text in which it does not occur
                match, bonus = self.vocabulary.step(match, token)
                score += bonus
            prefix = Prefix(spec.blank) if spec.pieces[token] in END_OF_UTTERANCE else prefix.then(token)
        label, strayed = token if self.ctc else -1, strayed or strays
        for jump, odd in jumps:
            end = path.frame + max(jump, 1)
            emission = Emission(token, path.frame, end, confidence) if emits else None
            stays = not jump and emits and path.symbols + 1 < spec.max_symbols
            frame, symbols = (path.frame, path.symbols + 1) if stays else (end, 0)
            yield BeamPath(prefix, frame, symbols, label, match, strayed, score + odd, path, emission)

    def _confidence(self, tokens: Floats, token: int) -> float:
        """The token's probability, in whichever case."""
        cases = self.network.spec.cases
        return min(float(np.exp(tokens[cases == cases[token]]).sum()), 1.0)

    def _choices(self, tokens: Floats) -> list[int]:
        blank, best = self.network.spec.blank, int(tokens.argmax())
        if self.barred is not None:
            tokens[self.barred] = -np.inf
            if tokens[best] == -np.inf:  # something was said: spell it in the right script, and do not drop it
                tokens[blank] = -np.inf
        return _best(tokens, self.options.beam, POLICY.margin)

    def _favoured(self, path: BeamPath, tokens: Floats, best: int) -> list[int]:
        """The further choices that may spell an entry."""
        choices: list[int] = []
        if self.vocabulary and path.match:
            for match in {path.match: None, self.vocabulary.root: None}:
                if len(favoured := self.vocabulary.favoured(match)):
                    likeliest = favoured[_best(tokens[favoured], POLICY.favoured_paths - 1, POLICY.margin)]
                    choices += likeliest[tokens[likeliest] > tokens[best] - POLICY.favoured_margin].tolist()
            if path.match.bonus and tokens[blank := self.network.spec.blank] > -POLICY.margin:
                choices.append(blank)
        return choices

    def _prune(self, paths: list[BeamPath], width: int) -> list[BeamPath]:
        """Merges the paths that have the same future, and keeps the best `width` on each frame, best first."""
        merged: dict[tuple[Prefix, int, int], BeamPath] = {}
        for path in sorted(paths, key=lambda path: -path.score):
            if (kept := merged.setdefault((path.prefix, path.frame, path.label), path)) is not path:
                kept.score = float(np.logaddexp(kept.score, path.score))
                kept.strayed &= path.strayed
        survivors: list[BeamPath] = []
        # Neither a bonus that may be taken back nor a path that may be dropped must push this one out.
        safe = max(merged.values(), key=lambda path: (not path.strayed, self._earned(path)))
        for path in sorted(merged.values(), key=lambda path: -path.score):
            favoured = self.vocabulary and path.match is not self.vocabulary.root
            margin = POLICY.favoured_margin if favoured else POLICY.margin
            crowded = sum(other.frame == path.frame for other in survivors) >= width
            beaten = any(other.frame >= path.frame and self._earned(other) - margin > path.score for other in survivors)
            if path is safe or not (crowded or beaten):
                survivors.append(path)
        return survivors

    @staticmethod
    def _earned(path: BeamPath) -> float:
        return path.score - (path.match.bonus if path.match else 0.0)

    def _merit(self, path: BeamPath) -> float:
        if path.strayed and path.match and not path.match.written:
            return -np.inf
        score = path.score - (Vocabulary.unearned(path.match) if path.match else 0.0)
        penalty = self.options.length_penalty
        return float(score / max(len(emissions(path.steps())), 1) ** penalty) if penalty else score


def _log_softmax(logits: Floats) -> Floats:
    shifted = logits - logits.max()
    result: Floats = shifted - np.log(np.exp(shifted).sum())
    return result


def _best(scores: Floats, count: int, margin: float) -> list[int]:
    best = int(scores.argmax())
    if count == 1:
        return [best]
    near = np.flatnonzero(scores >= scores[best] - margin)
    return [int(index) for index in near[np.argsort(-scores[near], kind="stable")[:count]]]


def greedy_ids(network: Network, features: Floats, ctc: bool = False) -> list[int]:
    """The plain whole-input decode that other implementations can be compared with."""
    decoder = Decoder(network, ctc or not network.spec.predictor_layers)

    def task() -> Task[BeamPath]:
        return (yield from decoder.search((yield EncoderInput(network.subsample(features))), decoder.start()))

    (path,) = complete(run_together(network, [task()]))
    return [emission.token for emission in emissions(path.steps())]
