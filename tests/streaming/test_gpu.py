"""How recognition uses a GPU, for which MLX's CPU stands in: the same results as the plain search, and few waits."""

import threading
from dataclasses import replace
from itertools import pairwise

import mlx.core as mx
import numpy as np
import pytest

from parakeet_live.daemon import load
from parakeet_live.daemon.primers import read_primer
from parakeet_live.models import engine_mlx, loading
from parakeet_live.models.checkpoints import sources
from parakeet_live.models.network import complete
from parakeet_live.streaming.offline import files
from parakeet_live.streaming.offline.overlap import interleaved
from parakeet_live.streaming.options import Options
from parakeet_live.streaming.policy import POLICY
from parakeet_live.streaming.recognizer import Recognizer
from parakeet_live.streaming.search import decoding, scoring
from parakeet_live.streaming.search.decoding import emissions
from parakeet_live.streaming.search.tasks import run_together
from tests.fixtures import CHECKPOINTS, expected
from tests.support import finals


@pytest.fixture
def watched(tiny, monkeypatch):
    """A recognizer, and a list that gets the name of each stage that it runs and the width of each fetch."""

    def watch(name):
        recognizer, calls = tiny(name, "mlx"), []
        engine = recognizer._resources.network.engine
        run, fetch = engine.run, engine.fetch
        monkeypatch.setattr(engine, "run", lambda stage, *inputs: (calls.append(stage), run(stage, *inputs))[1])
        monkeypatch.setattr(engine, "fetch", lambda array: (calls.append(array.shape[1]), fetch(array))[1])
        return recognizer, calls

    return watch


def widths(calls):
    return [call for call in calls if isinstance(call, int)]


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        *(("transformers-tdt", kind) for kind in ("greedy", "barred", "vocabulary", "beam")),
        *((name, "greedy") for name in ("transformers-rnnt", "nemo-local")),
    ],
)
def test_a_batch_gives_what_the_plain_search_gives_each_alone(tiny, monkeypatch, name, kind):
    monkeypatch.setattr(scoring, "MAX_STEPS", 8)
    resources = tiny(name, "mlx")._resources
    network = resources.network
    entries = ("".join(resources.texts[token] for token in (9, 20, 22)).strip(),) * (kind == "vocabulary")
    decoder = resources.decoder(Options(beam=3 if kind == "beam" else 1, vocabulary=entries), live=False)
    decoder = replace(decoder, barred=np.arange(0, network.spec.blank, 3) if kind == "barred" else None)
    plain = replace(decoder, network=replace(network, gpu=None))
    encoded = network.engine.array(expected(name)["encoded"])
    clips = [encoded[start:end] for start, end in [(0, 28), (28, 29), (29, 38)]]

    def check(found, wanted):
        found, wanted = np.array(emissions(found.steps())), np.array(emissions(wanted.steps()))
        np.testing.assert_allclose(found, wanted, atol=1e-4)

    alone = [complete(run_together(plain.network, [plain.search(clip, plain.start(), 0)]))[0] for clip in clips]
    together = complete(run_together(network, [decoder.search(clip, decoder.start(), 0) for clip in clips]))
    assert sum(len(emissions(path.steps())) for path in alone) > 3
    for found, wanted in zip(together, alone, strict=True):
        check(found, wanted)
    misleading = together[2].steps()
    check(complete(run_together(network, [decoder.search(clips[0], misleading[0], 0, misleading)]))[0], alone[0])


@pytest.mark.parametrize(("name", "most"), [("nemo-tdt-ctc", 2), ("transformers-ctc", 1)])
def test_a_live_pass_waits_at_most_twice(watched, speech, monkeypatch, name, most):
    monkeypatch.setattr(decoding, "POLICY", replace(POLICY, tdt_steps=3))  # a random model may fill every frame
    monkeypatch.setattr(scoring, "MAX_STEPS", 100)
    recognizer, calls = watched(name)
    recognizer.stream().feed(speech["fox"].samples[:28_000], end=True)
    passes = [index for index, call in enumerate(calls) if call == "rows0"]
    assert len(passes) > 4
    assert max(len(widths(calls[start:end])) for start, end in pairwise([*passes, len(calls)])) == most


def test_a_file_seldom_waits_and_copies_only_choices(watched, talk):
    recognizer, calls = watched("transformers-tdt")
    results = list(recognizer.transcribe([[talk], [], [talk] * 2]))
    assert max(widths(calls)) == 5 and len(widths(calls)) < 3 * len(talk) / 16_000 / 2
    one_by_one = [final.text for final in finals(recognizer.file().feed(talk, end=True))]
    assert [final.text for final in finals(results[0])] == one_by_one and all(one_by_one)
    assert not results[1] and len(finals(results[2])) > len(one_by_one)


def test_compiling_changes_no_word_and_traces_each_piece_once(tiny, speech, monkeypatch):
    clips, traces, compile_ = [[speech[name].samples] for name in ("fox", "weather", "fox")], [], mx.compile
    wanted = [[final.text for final in finals(each)] for each in tiny("transformers-tdt", "mlx").transcribe(clips)]

    def counted(function, shapeless=False):
        def traced(*inputs):
            traces.extend([function] * shapeless)
            return function(*inputs)

        return compile_(traced, shapeless=shapeless)

    monkeypatch.setattr(mx, "compile", counted)
    mx.enable_compile()
    try:
        recognizer = tiny.__wrapped__("transformers-tdt", "mlx")
        assert [[final.text for final in finals(each)] for each in recognizer.transcribe(clips)] == wanted
    finally:
        mx.disable_compile()
    assert len(traces) == len(set(traces)) > 4


def test_batches_grow_to_minutes_on_a_gpu_alone():
    def lengths(longest_s):
        segments = iter([files.Segment(np.empty(6 * 16_000), None)] * 100)
        return [6 * len(batch) for batch in files._batches(segments, longest_s)]

    assert lengths(POLICY.gpu_batch_s)[:6] == [12, 24, 48, 96, 192, 192]
    assert set(lengths(POLICY.batch_s)[:-1]) == {12}


def test_batches_are_made_and_begun_on_other_threads_while_two_take_turns():
    threads, log, third_made = set(), [], threading.Event()

    def made():
        threads.add(threading.current_thread())
        yield from (0, 1)
        third_made.set()
        yield 2

    def begin(number):
        threads.add(threading.current_thread())
        return steps(number)

    def steps(number):
        log.append(number)
        while number == 0 and not (1 in log and third_made.is_set()):  # the first ends only if the others go on
            yield
        return number

    assert list(interleaved(begin, made())) == [0, 1, 2]
    assert len(threads - {threading.current_thread()}) == 2
    for thread in threads:
        thread.join()


def test_what_a_source_raises_on_its_thread_reaches_the_caller(tiny, talk):
    def broken():
        yield talk[:1000]
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        list(tiny("transformers-tdt", "mlx").transcribe([[talk], broken()]))


def test_an_upload_queues_little_work(tiny, speech, monkeypatch):
    recognizer, queued = tiny("transformers-tdt", "mlx"), [0]
    start = mx.async_eval
    monkeypatch.setattr(engine_mlx, "QUEUED_FRAMES", 100)
    monkeypatch.setattr(mx, "async_eval", lambda *x: (queued.append(queued.pop() + len(x[0])), start(*x))[1])
    monkeypatch.setattr(mx, "synchronize", lambda: queued.append(0))
    job = recognizer.file()
    job.push(speech["long"].samples)
    job.finish()
    steps = []
    while job.ready:
        before = len(queued), queued[-1]
        recognizer.advance([job])
        steps.append((before, (len(queued), queued[-1])))
    added = [before[1] for before, after in steps if before[0] == after[0] and before[1] < after[1]]
    assert len(queued) > 3 and max(added) < 100


@pytest.mark.parametrize("name", ["transformers-ctc", "nemo-tdt-ctc", "transformers-nemotron-prompt"])
def test_every_stage_has_run_before_the_first_words(watched, name):
    recognizer, calls = watched(name)
    network = recognizer._resources.network
    Recognizer("tiny", network, read_primer)
    assert set(calls) >= set(network.engine.stages)
    assert set(widths(calls)) >= ({4, 5} if network.spec.predictor_layers else set())


@pytest.mark.parametrize("fault", ["raises", "nonsense"])
def test_a_gpu_that_fails_gives_way_to_the_cpu_unless_it_was_asked_for(tmp_path, monkeypatch, caplog, fault):
    def fetch(engine, array):
        if fault == "raises":
            raise RuntimeError("[metal] out of\nmemory")
        return np.full(array.shape, np.nan, np.float32)

    monkeypatch.setattr(sources, "conversions_root", lambda: tmp_path)
    monkeypatch.setattr(loading, "has_gpu", lambda: True)
    monkeypatch.setattr(engine_mlx.MlxEngine, "fetch", fetch)
    assert load(CHECKPOINTS["transformers-ctc"]).engine_name == "onnx"
    cause = "[metal] out of memory" if fault == "raises" else "the encoder's output is not finite"
    assert caplog.messages == [f"the GPU failed ({cause}), so the model runs on the CPU"]
    with pytest.raises((RuntimeError, FloatingPointError)):
        load(CHECKPOINTS["transformers-ctc"], "mlx")
