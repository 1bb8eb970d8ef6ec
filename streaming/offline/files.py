"""Whole recordings: each segment is decoded at once, with all of its context."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, count

import numpy as np

from parakeet_live.models.network import Steps, complete
from parakeet_live.models.spec import RATE, Floats
from parakeet_live.streaming.audio.buffer import SampleBuffer
from parakeet_live.streaming.audio.features import whole_mel
from parakeet_live.streaming.audio.timeline import Timeline
from parakeet_live.streaming.events import Event, Final, Notice
from parakeet_live.streaming.hypothesis.recent import Hypothesis
from parakeet_live.streaming.hypothesis.retry import decode_whole
from parakeet_live.streaming.job import WINDOWS_PER_STEP, Job
from parakeet_live.streaming.offline.overlap import in_parallel, interleaved
from parakeet_live.streaming.offline.segments import Segment, Segmenter
from parakeet_live.streaming.options import Options
from parakeet_live.streaming.policy import POLICY
from parakeet_live.streaming.resources import Resources
from parakeet_live.streaming.search.tasks import Task, run_together
from parakeet_live.streaming.words import final, timed

Source = Iterable[Floats | int]  # blocks of samples; a number stands for that many of silence, and costs no time
Result = Final | Notice
Batch = list[Segment | None]  # None stands for the end of a recording
Decoded = list[list[Result] | None]  # for each member of a batch


def decode_segment(resources: Resources, options: Options, segment: Segment) -> Task[list[Result]]:
    """Makes the features at once, on any thread. The task that it returns needs the network."""
    mel = whole_mel(resources.network.spec, np.concatenate([segment.samples, resources.closing_silence]))
    return _decode_mel(resources, options, mel, segment.timeline)


def _decode_mel(resources: Resources, options: Options, mel: Floats, timeline: Timeline) -> Task[list[Result]]:
    spec, decoder = resources.network.spec, resources.decoder(options, live=False)
    hypothesis, frames, step = Hypothesis(resources, decoder, timeline), spec.frames_in(len(mel)), spec.subsampling
    hypothesis.update((yield from decode_whole(resources, decoder, mel)), [])
    lost = yield from hypothesis.retry(lambda first, last: mel[first * step : last * step], 0, frames, paused=True)
    results: list[Result] = [*lost, *hypothesis.doubts(before=frames)]
    if tokens := timed(hypothesis.words(stopped=True), timeline.seconds):
        results.append(final(0, tokens, *timeline.span))
    return results


def _numbered(results: list[Result], numbers: Iterator[int]) -> list[Result]:
    return [replace(result, utterance=next(numbers)) if isinstance(result, Final) else result for result in results]


class FileJob(Job):
    """Works in slices of a layer or so, so that live streams can go first on the same thread."""

    def __init__(self, resources: Resources, options: Options) -> None:
        super().__init__(resources.network, options)
        self._resources, self._segmenter = resources, Segmenter(resources.network.spec)
        self._work: Steps[list[list[Result]]] | None = None
        self._numbers = count()

    @property
    def ready(self) -> bool:
        return super().ready or self._work is not None

    def cancel(self) -> None:
        super().cancel()
        self._segmenter.clear()
        self._work = None

    def step(self) -> Task[list[Event]]:
        yield from ()  # it drives the network by itself, to be able to stop between layers
        if self._work:
            if gpu := self._network.gpu:  # or a live pass would queue behind the whole segment
                gpu.catch_up()
            try:
                next(self._work)
            except StopIteration as done:
                self._work = None
                return list(_numbered(done.value[0], self._numbers))
        for _ in range(WINDOWS_PER_STEP):
            if self._work or not self._buffer.ready:
                break
            if segment := self._segmenter.take(self._buffer, self.options.speech_threshold):
                self._work = run_together(self._network, [decode_segment(self._resources, self.options, segment)])
        return []


def transcribe(
    resources: Resources, sources: Iterable[Source], options: Options, on_segment: Callable[[list[Result]], None]
) -> Iterator[list[Result]]:
    results: list[Result] = []
    numbers = count()
    longest_s = POLICY.gpu_batch_s if resources.network.gpu else POLICY.batch_s
    batches = _batches(_segments(resources, sources, options), longest_s)
    for more in chain.from_iterable(_decode_all(resources, options, batches)):
        if more is None:
            yield results
            results, numbers = [], count()
        else:
            on_segment(more := _numbered(more, numbers))
            results += more


def _segments(resources: Resources, sources: Iterable[Source], options: Options) -> Iterator[Segment | None]:
    segmenter = Segmenter(resources.network.spec)
    for source in sources:
        buffer = SampleBuffer()
        for block in chain(source, [0]):  # a gap of no length ends the last segment
            buffer.push(block)
            while buffer.ready:
                if segment := segmenter.take(buffer, options.speech_threshold):
                    yield segment
        yield None
        segmenter.gate.detector.reset()


def _batches(segments: Iterator[Segment | None], longest_s: float) -> Iterator[Batch]:
    """Each is twice as long as the last, up to the longest, so that the model does not wait long for the first."""
    batch: Batch = []
    samples, wanted_s = 0, POLICY.batch_s
    for segment in segments:
        batch.append(segment)
        samples += len(segment.samples) if segment else 0
        if not 0 < samples < wanted_s * RATE:
            yield batch
            batch, samples, wanted_s = [], 0, min(2 * wanted_s, longest_s) if samples else wanted_s
    yield batch


def _decode_all(resources: Resources, options: Options, batches: Iterator[Batch]) -> Iterator[Decoded]:
    network = resources.network

    def decode(batch: Batch, tasks: list[Task[list[Result]]]) -> Steps[Decoded]:
        results = iter((yield from run_together(network, tasks)))
        return [next(results) if segment else None for segment in batch]

    def begin(batch: Batch) -> Steps[Decoded]:
        return decode(batch, [decode_segment(resources, options, segment) for segment in batch if segment])

    if network.gpu:
        return interleaved(begin, batches)
    return in_parallel(lambda batch: complete(begin(batch)), batches, network.engine.workers)
