"""Whole recordings: each segment is decoded at once, with all of its context."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import chain, count

import numpy as np

from parakeet_live.models.network import Steps, complete
from parakeet_live.models.spec import RATE, Floats
from parakeet_live.streaming.audio.buffer import SampleBuffer
from parakeet_live.streaming.audio.features import whole_mel
from parakeet_live.streaming.events import Event, Final, Notice
from parakeet_live.streaming.hypothesis.recent import Hypothesis
from parakeet_live.streaming.hypothesis.retry import decode_whole
from parakeet_live.streaming.job import WINDOWS_PER_STEP, Job
from parakeet_live.streaming.offline.segments import Segment, Segmenter
from parakeet_live.streaming.options import Options
from parakeet_live.streaming.policy import POLICY
from parakeet_live.streaming.resources import Resources
from parakeet_live.streaming.search.tasks import Task, run_together
from parakeet_live.streaming.words import final, timed

Source = Iterable[Floats | int]  # blocks of samples; a number stands for that many of silence, and costs no time
Result = Final | Notice
Batch = list[Segment | None]  # None stands for the end of a recording


def decode_segment(resources: Resources, options: Options, segment: Segment) -> Task[list[Result]]:
    spec, timeline, decoder = resources.network.spec, segment.timeline, resources.decoder(options, live=False)
    mel = whole_mel(spec, np.concatenate([segment.samples, resources.closing_silence]))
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
    for more in _decode_all(resources, options, _batches(_segments(resources, sources, options))):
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


def _batches(segments: Iterator[Segment | None]) -> Iterator[Batch]:
    batch: Batch = []
    samples = 0
    for segment in segments:
        batch.append(segment)
        samples += len(segment.samples) if segment else 0
        if not 0 < samples < POLICY.batch_s * RATE:
            yield batch
            batch, samples = [], 0
    yield batch


def _decode_all(resources: Resources, options: Options, batches: Iterator[Batch]) -> Iterator[list[Result] | None]:
    def read(batch: Batch) -> list[list[Result] | None]:
        tasks = [decode_segment(resources, options, segment) for segment in batch if segment]
        results = iter(complete(run_together(resources.network, tasks)))
        return [next(results) if segment else None for segment in batch]

    if (workers := resources.network.engine.workers) == 1:
        for batch in batches:
            yield from read(batch)
        return
    pool, running = ThreadPoolExecutor(workers), deque[Future[list[list[Result] | None]]]()
    try:
        for batch in batches:
            running.append(pool.submit(read, batch))
            while len(running) > 2 * workers or (running and running[0].done()):
                yield from running.popleft().result()
        while running:
            yield from running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
