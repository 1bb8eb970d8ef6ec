"""What holds for any model and any audio."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parakeet_live.daemon.audio.capture import MAX_TAIL_S
from parakeet_live.models.cache import EncoderCache
from parakeet_live.models.network import EncoderInput, complete
from parakeet_live.streaming.audio.features import MelFrames, whole_features, whole_mel
from parakeet_live.streaming.events import Final, Partial
from parakeet_live.streaming.live.encoder import IncrementalEncoder
from parakeet_live.streaming.options import LATENCIES, Options
from parakeet_live.streaming.policy import POLICY, Policy
from parakeet_live.streaming.search.decoding import emissions, greedy_ids
from parakeet_live.streaming.search.tasks import run_together
from tests.fixtures import CHECKPOINTS
from tests.support import finals

CACHE_AWARE = [name for name in CHECKPOINTS if "nemotron" in name or "cache" in name]
CUTS = st.lists(st.integers(0, 260_000), max_size=12).map(sorted)


def feed_pieces(job, pieces):
    return [event for index, piece in enumerate(pieces) for event in job.feed(piece, end=index == len(pieces) - 1)]


@given(st.lists(st.integers(0, 4000), max_size=8).map(sorted), st.integers(0, 4000))
def test_mel_frames_do_not_depend_on_where_the_audio_is_cut(tiny, cuts, length):
    spec, audio = tiny("transformers-tdt").spec, np.random.default_rng(0).standard_normal(length, np.float32)
    front = MelFrames(spec)
    streamed = np.concatenate([*map(front.push, np.split(audio, cuts)), front.ending()])
    assert len(streamed) == length // 160
    np.testing.assert_allclose(streamed, whole_mel(spec, audio), atol=1e-4)


@pytest.mark.parametrize("name", ["transformers-tdt", "transformers-ctc", CACHE_AWARE[0]])
@pytest.mark.parametrize("kind", ["stream", "file"])
def test_any_cutting_of_the_audio_gives_the_same_finals(tiny, talk, name, kind):
    start = getattr(tiny(name), kind)
    whole = finals(start().feed(talk, end=True))
    assert any(final.text for final in whole)

    @settings(max_examples=4)
    @given(CUTS)
    def check(cuts):
        assert finals(feed_pieces(start(), np.split(talk, cuts))) == whole

    check()


@pytest.mark.parametrize("engine", ["onnx", "mlx"])
@pytest.mark.parametrize("name", CHECKPOINTS)
def test_every_architecture_streams_and_never_changes_committed_text(tiny, talk, name, engine):
    recognizer = tiny(name, engine)
    for decoder in ["auto", "ctc"][: 1 + recognizer.spec.ctc]:
        committed, times = {}, []
        events = recognizer.stream(Options(decoder=decoder, latency="battery")).feed(talk, end=True)
        for event in events:
            if isinstance(event, Partial):
                committed[event.utterance] = committed.get(event.utterance, "") + "".join(t.text for t in event.tokens)
                times += [token.start for token in event.tokens]
                assert all(0 <= token.confidence <= 1 and token.start <= token.end for token in event.tokens)
            elif isinstance(event, Final):
                assert event.text == committed[event.utterance].strip()
        assert [final.utterance for final in finals(events)] == [0, 1]
        assert times and times == sorted(times) and times[-1] < len(talk) / 16_000


@pytest.mark.parametrize("engine", ["onnx", "mlx"])
@pytest.mark.parametrize("name", CACHE_AWARE)
def test_a_cache_aware_model_streams_exactly_what_its_whole_pass_gives(tiny, speech, name, engine):
    resources, samples = tiny(name, engine)._resources, speech["long"].samples[:200_000]
    encoder, settled = IncrementalEncoder(resources, resources.decoder(Options(), live=True), None), []
    for piece in np.array_split(samples, 37):
        encoder.push(piece)
        ((new, provisional),) = complete(run_together(resources.network, [encoder.run_pass()]))
        settled += new
    whole = greedy_ids(resources.network, whole_features(resources.network.spec, samples))
    assert len(set(whole)) > 3
    assert [emission.token for emission in settled + provisional] == whole


@pytest.mark.parametrize("name", ["transformers-tdt", "transformers-rnnt", "transformers-ctc"])
def test_decoding_carries_its_state_across_any_chunks(tiny, speech, name):
    resources = tiny(name)._resources
    network, decoder = resources.network, resources.decoder(Options(), live=True)
    frames = network.encode(whole_features(network.spec, speech["meeting"].samples))

    def decode(cuts):
        path, found = decoder.start(), []
        for start, end in pairwise(sorted({0, *cuts, len(frames)})):
            (path,) = complete(run_together(network, [decoder.search(frames[start:end], path.detached(), start)]))
            found += emissions(path.steps())
        return found

    whole = decode([])
    assert len(whole) > 5

    @settings(max_examples=20)
    @given(st.lists(st.integers(0, len(frames)), max_size=20))
    def check(cuts):
        assert decode(cuts) == whole

    check()


def test_a_beam_finds_a_likelier_path_and_each_of_its_settings_acts(tiny, speech):
    resources = tiny("transformers-tdt")._resources
    network = resources.network
    frames = network.encode(whole_features(network.spec, speech["long"].samples[:96_000]))

    def search(**settings):
        decoder = resources.decoder(Options(**{"duration_reward": 0.5, **settings}), live=False)
        (path,) = complete(run_together(network, [decoder.search(frames, decoder.start())]))
        return path.score, emissions(path.steps())

    (greedy, _), (best, tokens) = search(), search(beam=5)
    assert best > greedy
    assert search(beam=5, duration_reward=0.9)[1] != tokens
    assert len(search(beam=5, length_penalty=2, patience=4)[1]) > len(tokens)


def test_streams_that_share_passes_get_what_they_would_alone(tiny, speech):
    recognizer, clips = tiny("transformers-tdt"), [speech[name].samples for name in ("fox", "long", "meeting")]
    jobs, together = [recognizer.stream() for _ in clips], [[] for _ in clips]
    for job, clip in zip(jobs, clips, strict=True):
        job.push(clip)
        job.finish()
    while any(job.ready for job in jobs):
        for events, more in zip(together, recognizer.advance(jobs), strict=True):
            events += more
    assert together == [recognizer.stream().feed(clip, end=True) for clip in clips]


def test_a_job_that_raises_costs_the_others_in_its_pass_nothing(tiny, speech, monkeypatch):
    recognizer, samples = tiny("transformers-tdt"), speech["fox"].samples
    broken, sound, events = recognizer.stream(), recognizer.stream(), []
    for job in (broken, sound):
        job.push(samples)
        job.finish()
    monkeypatch.setattr(broken._buffer, "take", lambda: 1 / 0)
    while sound.ready:
        error, more = recognizer.advance([broken, sound])
        assert isinstance(error, ZeroDivisionError)
        events += more
    assert events == recognizer.stream().feed(samples, end=True)


def test_a_lighter_latency_acts_in_the_middle_of_unbroken_speech(tiny, speech):
    job, (early, late) = (
        tiny("transformers-tdt").stream(Options(latency="low")),
        np.split(speech["long"].samples[:160_000], 2),
    )
    before = job.feed(early)
    job.options = Options(latency="battery")
    after = job.feed(late)
    assert not finals(before + after) and 0 < len(after) < len(before) / 2


@pytest.mark.parametrize("kind", ["stream", "file"])
def test_a_gap_ends_the_utterance_and_keeps_later_words_on_time(tiny, speech, kind):
    job, samples, hour = getattr(tiny("transformers-tdt"), kind)(), speech["fox"].samples, 3600 * 16_000
    for block in (samples, hour, hour):
        job.push(block)
    first, second = finals(job.feed(samples, end=True))
    assert first.end < 4 and 7200 < second.start < 7205


def test_batched_clips_get_what_they_would_alone(tiny, speech):
    recognizer = tiny("transformers-tdt")
    clips = [speech["fox"].samples, np.zeros(0, np.float32), speech["long"].samples, speech["weather"].samples]
    alone = [recognizer.file().feed(clip, end=True) for clip in clips]
    assert list(recognizer.transcribe([clip] for clip in clips)) == alone


@pytest.mark.parametrize("latency", LATENCIES)
def test_a_pass_does_not_grow_with_the_length_of_the_talk(tiny, speech, monkeypatch, latency):
    recognizer, sizes = tiny("transformers-tdt"), []
    engine = recognizer._resources.network.engine
    run = engine.run

    def counting(stage, *inputs):
        if stage == "attend":
            sizes.append((len(inputs[0]), len(inputs[2])))
        return run(stage, *inputs)

    monkeypatch.setattr(engine, "run", counting)
    events = recognizer.stream(Options(latency=latency)).feed(np.tile(speech["long"].samples, 5), end=True)
    early, late = np.array_split(np.array(sizes), 2)
    assert (late.max(0) <= early.max(0) + 4).all()
    assert len(finals(events)) > 1 and all(final.end - final.start <= 121 for final in finals(events))


def test_a_cache_is_not_changed_by_a_pass_that_does_not_settle(tiny, speech):
    network = tiny("transformers-tdt")._resources.network
    frames = network.subsample(whole_features(network.spec, speech["fox"].samples))

    def encode(*drafts):
        cache = EncoderCache(network.spec, network.engine, 100)
        complete(network.encoding([EncoderInput(frames[:20], cache)]))
        cache.settle(12)
        for draft in (*drafts, frames[12:]):
            (encoded,) = complete(network.encoding([EncoderInput(draft, cache)]))
        return encoded

    np.testing.assert_array_equal(encode(frames[::-1].copy(), frames[:3]), encode())


@pytest.mark.parametrize("engine", ["onnx", "mlx"])
def test_provisional_and_restored_frames_serve_a_pass_as_settled_ones_do(tiny, speech, engine):
    network = tiny("transformers-tdt", engine)._resources.network
    frames = network.subsample(whole_features(network.spec, speech["fox"].samples))

    def encode(settle):
        cache = EncoderCache(network.spec, network.engine, 100)
        for before, first, end in [(0, 0, 20), (0, 2, 25), (2, 12, 30)]:
            if settle:
                cache.settle(first - before)
            else:
                snapshot = cache.snapshot()
                cache.rewind(0)
                complete(network.encoding([EncoderInput(frames[5:], cache)]))
                cache.restore(snapshot)
                cache.rewind(first)
            (encoded,) = complete(network.encoding([EncoderInput(frames[first:end], cache)]))
        return network.engine.fetch(encoded)

    np.testing.assert_array_equal(encode(settle=False), encode(settle=True))


def test_a_cache_refuses_frames_that_it_lacks_or_has_no_room_for(tiny, speech):
    network = tiny("transformers-tdt")._resources.network
    frames, cache = (
        network.subsample(whole_features(network.spec, speech["fox"].samples)),
        EncoderCache(network.spec, network.engine, 10),
    )
    with pytest.raises(ValueError, match="does not hold"):
        cache.settle(1)
    with pytest.raises(ValueError, match="no room"):
        complete(network.encoding([EncoderInput(frames, cache)]))


@pytest.mark.parametrize("change", [{"bridge_s": 3}, {"warm_up_s": 12}, {"look_ahead_s": 4}, {"silent": 0.1}])
def test_a_policy_whose_numbers_do_not_fit_together_is_refused(change):
    with pytest.raises(ValueError, match=r"must|only"):
        Policy(**change)


def test_the_audio_after_a_released_key_is_too_short_for_a_hurried_pass():
    assert POLICY.hurried_hop_s > MAX_TAIL_S


def test_a_primer_that_is_only_read_gives_what_a_pinned_one_does(tiny, speech):
    resources = tiny("transformers-tdt")._resources
    network = resources.network
    frames = network.subsample(whole_features(network.spec, speech["fox"].samples))
    ways = [{"primer": resources.primer(None)}, {"cache": resources.cache(None, len(frames))}, {}]
    read, pinned, unprimed = complete(network.encoding([EncoderInput(frames, **way) for way in ways]))
    np.testing.assert_array_equal(read, pinned)
    assert not np.array_equal(read, unprimed)
