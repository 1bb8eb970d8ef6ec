"""The model's thread, as the event loop uses it."""

import asyncio
import threading

import numpy as np
import pytest

from parakeet_live.daemon.inference import handle
from parakeet_live.daemon.inference.scheduler import ModelFailed
from parakeet_live.daemon.inference.worker import Worker
from parakeet_live.models.errors import UserError
from parakeet_live.streaming.events import Final
from parakeet_live.streaming.options import Options
from tests.daemon.tones import FAULT, ToneRecognizer, tones


def with_worker(scenario, load=ToneRecognizer):
    worker = Worker.start(load).result()
    return asyncio.run(asyncio.wait_for(scenario(worker), 60))


def test_one_thread_loads_and_runs_the_model():
    threads = set()

    class Watched(ToneRecognizer):
        def __getattribute__(self, name):
            threads.add(threading.current_thread().name)
            return super().__getattribute__(name)

    async def scenario(worker):
        with await worker.open("stream", Options()) as stream:
            stream.put(tones(400))
            stream.end()
            return [event async for event in stream]

    assert with_worker(scenario, Watched)[-1].text == "400"
    assert threads == {"model"}


def test_options_are_checked_while_the_model_is_busy():
    entered, release = threading.Event(), threading.Event()

    class Stuck(ToneRecognizer):
        def advance(self, jobs):
            entered.set()
            release.wait()
            return super().advance(jobs)

    async def scenario(worker):
        with await worker.open("stream", Options()) as stream:
            stream.put(tones(400))
            assert entered.wait(60)
            with pytest.raises(UserError, match="no language"):
                worker.check(Options(language="fr"))
            release.set()

    with_worker(scenario, Stuck)


def test_a_model_that_cannot_load_says_why():
    def load():
        raise UserError("no such model")

    with pytest.raises(UserError, match="no such model"):
        with_worker(None, load)


def test_an_upload_is_read_no_faster_than_it_is_heard_and_a_failure_is_never_a_short_transcript():
    async def transcribe(worker, pitches):
        read, ahead = [], []
        blocks = (read.append(pitch) or tones(pitch, 0) for pitch in pitches)
        with await worker.open("upload", Options()) as upload:
            async for event in upload.transcribe(blocks):
                if isinstance(event, Final):
                    ahead.append(len(read) - len(ahead))
        return ahead

    ahead = with_worker(lambda worker: transcribe(worker, [400] * 60))
    assert len(ahead) == 60 and max(ahead) < 15
    with pytest.raises(ModelFailed):
        with_worker(lambda worker: transcribe(worker, [400, FAULT, *[400] * 20]))


def test_a_sender_that_never_reads_is_stopped_at_the_limit(monkeypatch):
    monkeypatch.setattr(handle, "MAX_UNREAD_EVENTS", 20)

    async def scenario(worker):
        with await worker.open("stream", Options()) as stream:
            for _ in range(1000):
                await stream.push(tones(400))

    with pytest.raises(UserError, match="20 events are unread"):
        with_worker(scenario)


def test_a_stream_rests_in_silence_and_never_during_speech(monkeypatch):
    monkeypatch.setattr(handle, "REST_S", 3600)

    async def scenario(worker):
        with await worker.open("stream", Options()) as stream:
            stream.put(np.zeros(640, np.float32))
            resting = asyncio.create_task(stream.rest())
            assert not (await asyncio.wait([resting], timeout=0.1))[0]
            resting.cancel()
            stream.put(tones(400, gap_s=0)[:640])
            await stream.rest()
            assert stream.speaking
            await stream.rest()

    with_worker(scenario)
