"""How a dictation ends and what it leaves behind, with the recogniser of tones in this process."""

import asyncio
import weakref

import numpy as np
import pytest

from parakeet_live.daemon.audio.playback import FileSource
from parakeet_live.daemon.config.live import ConfigFiles
from parakeet_live.daemon.config.schema import Config
from parakeet_live.daemon.dictation import pacing
from parakeet_live.daemon.dictation.controller import Dictations
from parakeet_live.daemon.inference.worker import Worker
from parakeet_live.daemon.storage import history
from tests.daemon.tones import PROBE, ToneRecognizer, said, save, tones


class Rig:
    def __init__(self, worker, path, config):
        files = ConfigFiles(lambda: config)
        self.dictations = Dictations(worker, FileSource(str(path)), files, asyncio.get_running_loop())
        self.seen = []
        self.dictations.broadcast.subscribe(lambda message, _: self.seen.append(message))

    def send(self, verb, **fields):
        return self.dictations.handle({"type": verb, **fields})

    async def until(self, condition):
        while not any(map(condition, self.seen)):
            await asyncio.sleep(0.01)

    codes = property(lambda self: [message["code"] for message in self.seen if "code" in message])
    texts = property(lambda self: [message["text"] for message in self.seen if message["type"] == "final"])


@pytest.fixture
def play(tmp_path, monkeypatch):
    monkeypatch.setenv("PARAKEET_LIVE_HOME", str(tmp_path))

    def play(samples, script, recognizer=None, **settings):
        async def run():
            worker = Worker.start(lambda: recognizer or ToneRecognizer()).result()
            rig = Rig(worker, save(tmp_path / "input.wav", samples), Config(**settings))
            await script(rig)
            if rig.dictations.current:
                await rig.dictations.current.task
            if rig.dictations.captions:
                await rig.dictations.captions.ended
            return rig

        return asyncio.run(asyncio.wait_for(run(), 120))

    return play


@pytest.mark.parametrize(("verbs", "ends"), [((), True), ((True, False), True), ((True,), False), (None, False)])
def test_silence_ends_a_latched_dictation_but_not_a_held_one_or_captions(play, monkeypatch, verbs, ends):
    monkeypatch.setattr(pacing, "SILENCE_S", 1.0)

    async def script(rig):
        rig.send("start", verbatim=verbs is None)
        for held in verbs or ():
            rig.dictations.hold(held)

    rig = play(tones(*[400] * 5, 0, 0, 0, 500, each_s=0.1), script)
    assert rig.codes == ["no_speech"] * ends
    assert rig.texts == ["400 400 400 400 400"] + ["500"] * (not ends)


def test_stop_hurries_the_stream_and_the_key_counts_as_held_through_the_tail(play):
    async def script(rig):
        rig.send("toggle")
        rig.dictations.hold(True)
        await rig.until(lambda message: message.get("draft"))
        rig.send("stop")
        rig.dictations.hold(False)

    assert play(tones(PROBE, each_s=30), script).texts[0].startswith("True/True/")


@pytest.mark.parametrize("ended", [False, True])
def test_discard_erases_the_dictation_even_just_after_its_end(play, ended):
    async def script(rig):
        started = rig.send("start")
        await (started.task if ended else rig.until(lambda message: message.get("tokens")))
        assert history.entries()
        rig.dictations.discard()

    rig = play(tones(400, 500, 600, 700), script)
    assert (rig.dictations.history.last, rig.dictations.history.last_unaltered, rig.codes) == ("", "", [])
    assert not any(path.read_bytes() for path in history.folder().iterdir())


def test_fast_toggles_hold_few_jobs_and_the_dictation_after_them_is_whole(play):
    jobs, counts = weakref.WeakSet(), []

    class Counting(ToneRecognizer):
        def stream(self, options, after=None):
            jobs.add(job := super().stream(options))
            counts.append(len(jobs))
            return job

    async def script(rig):
        for _ in range(401):
            rig.send("toggle")
            await asyncio.sleep(0.001)

    rig = play(np.append(tones(400, each_s=0.6), tones(500)), script, Counting())
    assert rig.texts[-1] == "400 500" and max(counts) <= 4


def test_a_backlog_that_closes_the_microphone_has_its_own_code(play, monkeypatch):
    monkeypatch.setattr(pacing, "MAX_MICROPHONE_BACKLOG_S", -1)

    async def script(rig):
        rig.send("start", verbatim=True)

    assert play(tones(400, each_s=30), script).codes == ["backlog_limit"]


def test_hands_free_silence_gives_sleep_and_no_limit_ends_it(play, monkeypatch):
    monkeypatch.setattr(pacing, "SILENCE_S", 1.0)

    async def script(rig):
        rig.send("start")

    rig = play(said("Thanks | | Tuesday | wake up | Send"), script, hands_free=True, time_limit_s=1)
    assert [state.get("asleep") for state in rig.seen if state.get("state") == "listening"] == [None, True, None]
    assert " ".join(rig.texts).split() == ["Thanks", "Send"] and not rig.codes


def test_start_wakes_a_sleeping_dictation(play):
    async def script(rig):
        rig.send("start")
        await rig.until(lambda message: message.get("asleep"))
        rig.send("start")
        rig.dictations.hold(True)
        await rig.until(lambda message: message.get("text"))
        rig.send("stop")

    assert "".join(play(said("go to sleep" + " |" * 100), script).texts) == "Go to sleep"
