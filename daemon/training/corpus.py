"""Everything that the base model is needed for, done once and kept in the workspace."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from parakeet_live.daemon.evaluation.manifest import Clip, recordings
from parakeet_live.daemon.primers import read_primer
from parakeet_live.daemon.training.examples import Example, Reading, hold_back, make_examples, read_rows
from parakeet_live.daemon.training.guard import general_speech
from parakeet_live.daemon.training.progress import Progress, say
from parakeet_live.daemon.training.recipes import Recipe
from parakeet_live.daemon.training.threads import in_parallel
from parakeet_live.daemon.training.trainer import Batch
from parakeet_live.daemon.training.variation import at_another_speed, masked
from parakeet_live.daemon.training.workspace import Workspace
from parakeet_live.models.errors import UserError
from parakeet_live.models.network import EncoderInput, Network, complete
from parakeet_live.models.spec import Floats
from parakeet_live.models.training.lattices import fewest_frames
from parakeet_live.models.training.student import frozen_part
from parakeet_live.streaming.audio.features import whole_features
from parakeet_live.streaming.options import Options
from parakeet_live.streaming.recognizer import Recognizer
from parakeet_live.streaming.resources import Resources

MAX_GUARDS = 240  # pieces of general speech

Arrays = dict[str, Floats]


class TooLittleSpeechError(UserError):
    pass


@dataclass(frozen=True)
class Corpus:
    workspace: Workspace
    examples: list[Example]
    train: list[int]
    dev: list[int]
    guards: int
    primer: Floats | None
    primed_from: int

    def batch(self, indices: Sequence[int], variant: int = 0, guard: int | None = None) -> Batch:
        """The pieces of general speech take turns, so `guard` may be any number."""
        array = self.workspace.array
        batch = Batch([array(f"clip-{i}-{variant}") for i in indices], [self.examples[i].tokens for i in indices])
        if guard is None:
            return batch
        return batch._replace(guard=(array(f"guard-{guard % self.guards}"), array(f"base-{guard % self.guards}")))


class Preparation:
    """Whatever the workspace already holds is not made again."""

    def __init__(
        self, recognizer: Recognizer, network: Network, options: Options, recipe: Recipe, workspace: Workspace
    ) -> None:
        self._recognizer, self._network, self._options = recognizer, network, options
        self._recipe, self._workspace = recipe, workspace
        self._spoken: Floats | None = None
        self._resources = Resources(network, self._read_primer)
        self._primer = self._resources.primer(options.language)

    def corpus(self, rows: Sequence[Clip], dev_rows: Sequence[Clip], lengths: Sequence[float]) -> Corpus:
        spec, readings = self._network.spec, self._readings([*rows, *dev_rows], lengths)
        examples = make_examples(spec, rows, readings[: len(rows)], _leave_out)
        if dev_rows:
            first, origin = len(examples), "as given"
            examples += make_examples(spec, dev_rows, readings[len(rows) :], _leave_out)
            dev = list(range(first, len(examples)))
        else:
            dev, by_speaker = hold_back(examples)
            origin = "of other speakers" if by_speaker else "in the same voices"
        train = sorted(set(range(len(examples))) - set(dev))
        if not train or not any(examples[index].tokens for index in dev):
            raise TooLittleSpeechError(f"too little usable speech to train and test on (clips: {len(examples)})")
        sizes = [f"{len(part)}, {sum(examples[i].seconds for i in part) / 60:.1f} min" for part in (train, dev)]
        say(f"Clips to train on: {sizes[0]}. In the dev set: {sizes[1]}, {origin}.")
        guards = min(MAX_GUARDS, len(train))
        self._keep_clips(examples, set(dev))
        self._keep_general_speech(guards)
        primer = None if self._spoken is None else self._below(whole_features(spec, self._spoken))
        return Corpus(self._workspace, examples, train, dev, guards, primer, self._resources.primed_from)

    def _read_primer(self, language: str) -> Floats | None:
        """Notes which primer recognition picks for this model and language."""
        self._spoken = read_primer(language)
        return self._spoken

    def _below(self, features: Floats) -> Floats:
        return frozen_part(self._network, self._recipe.cut(self._network.spec.layers), features)

    def _readings(self, rows: Sequence[Clip], lengths: Sequence[float]) -> list[Reading]:
        done = len(self._workspace.readings())
        with Progress("Listening", sum(lengths), sum(lengths[:done])) as progress:
            for reading in read_rows(self._recognizer, rows[done:], self._options, progress.advance):
                self._workspace.add_reading(reading)
        return self._workspace.readings()

    def _keep_clips(self, examples: Sequence[Example], dev: set[int]) -> None:
        spec, silence = self._network.spec, self._resources.closing_silence

        def variants(index: int, samples: Floats) -> Arrays:
            features, random, arrays = whole_features(spec, samples), np.random.default_rng(index), Arrays()
            for variant in range(1, 1 if index in dev else self._recipe.variants):
                varied = whole_features(spec, at_another_speed(samples, random))
                fits = spec.frames_in(len(varied)) >= fewest_frames(spec, examples[index].tokens)
                arrays[f"clip-{index}-{variant}"] = self._below(masked(varied if fits else features, random))
            return arrays | {f"clip-{index}-0": self._below(features)}

        missing = [index for index in range(len(examples)) if not self._workspace.has(f"clip-{index}-0")]
        spans = (replace(examples[index].clip, span_s=examples[index].span_s) for index in missing)
        clips = (np.concatenate([*blocks, silence]) for blocks in recordings(spans))
        with Progress("Preparing", len(examples), len(examples) - len(missing)) as progress:
            self._keep(variants, zip(missing, clips, strict=True), progress)

    def _keep_general_speech(self, count: int) -> None:
        network = self._network

        def encodings(index: int, samples: Floats) -> Arrays:
            features = whole_features(network.spec, samples)
            item = EncoderInput(network.subsample(features), language=self._options.language, primer=self._primer)
            base = network.engine.fetch(complete(network.encoding([item]))[0])
            return {f"guard-{index}": self._below(features), f"base-{index}": base}

        done = sum(self._workspace.has(f"base-{index}") for index in range(count))
        pieces = enumerate(general_speech(self._recognizer.languages, count))
        with Progress("Preparing general speech", count, done) as progress:
            self._keep(encodings, islice(pieces, done, None), progress)

    def _keep(
        self, make: Callable[[int, Floats], Arrays], clips: Iterable[tuple[int, Floats]], progress: Progress
    ) -> None:
        """In order, so a clip is whole once its last array is there."""
        for arrays in in_parallel(lambda clip: make(*clip), clips, self._network.engine.workers):
            for name, array in arrays.items():
                self._workspace.save_array(name, array)
            progress.advance(1)


def _leave_out(name: str, reason: str) -> None:
    say(f"Left out {name}: {reason}")
