"""Who gets the model next, without threads and on a clock that the test moves."""

import weakref

import numpy as np
import pytest

from parakeet_live.daemon.inference.scheduler import JOB_BACKLOG_S, Busy, ModelFailed, Scheduler, Slot
from parakeet_live.daemon.limits import MAX_STREAMS, MAX_UPLOADS
from parakeet_live.streaming.events import Final, Notice
from parakeet_live.streaming.options import Options
from tests.daemon.tones import FAULT, ToneRecognizer, tones


class Finished:
    def __call__(self):
        """An answer that a test can find among the events."""


class Rig:
    def __init__(self):
        self.now, self.events = 0.0, {}
        self.scheduler = Scheduler(ToneRecognizer(), lambda: self.now)

    def open(self, kind, seconds=0.0):
        events = []
        slot = Slot(kind, lambda report: events.extend(report.events + report.answers))
        self.scheduler.admit(slot, Options())
        self.events[slot] = events
        self.give(slot, np.zeros(round(16_000 * seconds), np.float32))
        return slot

    def give(self, slot, samples):
        for at in range(0, len(samples), 4096):
            slot.add(samples[at : at + 4096])

    def step(self):
        """The slots that were served."""
        if not self.scheduler.step():
            return []
        return [slot for slot in self.events if getattr(slot, "job", None) in self.scheduler.recognizer.batch]

    def turns(self):
        return list(iter(self.step, []))

    def of(self, slot, kind):
        return [event for event in self.events[slot] if isinstance(event, kind)]


def test_the_microphone_goes_first_then_streams_in_one_batch_then_uploads():
    rig = Rig()
    upload, one, two, microphone = (rig.open(kind, 0.064) for kind in ("upload", "stream", "stream", "microphone"))
    assert rig.turns() == [[microphone]] * 2 + [[one, two]] * 2 + [[upload]] * 2


def test_a_sender_ahead_of_real_time_takes_turns_with_uploads_and_waits_for_live_streams():
    rig = Rig()
    hasty, upload, live = rig.open("stream", 30), rig.open("upload", 30), rig.open("stream", 0.064)
    turns = []
    for _ in range(6):
        rig.now += 0.01
        turns.append(rig.step())
    assert turns == [[live], [live], [hasty], [upload], [hasty], [upload]]
    assert hasty.job.backlog_s < JOB_BACKLOG_S + 1
    assert upload.job.backlog_s < 1


def test_when_streams_stay_behind_the_newest_gives_way_and_more_are_refused_until_there_is_room():
    rig = Rig()
    old, new = rig.open("stream", 0.1), rig.open("stream", 0.1)
    rig.turns()
    rig.now = 10
    for slot in (old, new):
        rig.give(slot, tones(400, 0, 0, 0, 0, 500))
        slot.finish(Finished())
    assert rig.step() == [old, new]
    rig.now += 3
    assert rig.step() == [old]
    with pytest.raises(Busy, match="not keeping up with its 2 streams"):
        rig.open("stream")
    rig.open("microphone")
    rig.turns()
    assert [notice.code for notice in rig.of(new, Notice)] == ["behind"]
    assert not rig.of(old, Notice)
    assert (
        [final.text for final in rig.of(new, Final)] == [final.text for final in rig.of(old, Final)] == ["400", "500"]
    )
    rig.open("stream")


@pytest.mark.parametrize(("kind", "limit"), [("stream", MAX_STREAMS), ("upload", MAX_UPLOADS)])
def test_the_limit_is_refused_by_number_until_one_closes(kind, limit):
    rig = Rig()
    slots = [rig.open(kind) for _ in range(limit)]
    with pytest.raises(Busy, match=str(limit)):
        rig.open(kind)
    slots[0].close()
    rig.open(kind)


def test_a_closed_streams_job_is_freed_at_once():
    rig = Rig()
    slot = rig.open("stream")
    job = weakref.ref(slot.job)
    slot.close()
    rig.turns()
    assert job() is None


def test_each_finish_and_cancel_is_answered_after_its_own_final():
    rig = Rig()
    slot = rig.open("stream")
    for pitch in (400, 500):
        rig.give(slot, tones(pitch))
        slot.finish(Finished())
    rig.turns()
    rig.give(slot, tones(600))
    rig.turns()
    rig.give(slot, tones(700))
    slot.finish(Finished())
    slot.cancel(Finished())
    rig.turns()
    told = [getattr(event, "text", "|") for event in rig.of(slot, Final | Finished)]
    assert told == ["400", "|", "500", "|", "600", "|", "|"]


def test_a_failure_in_an_upload_fails_it_whole_and_nothing_else():
    rig = Rig()
    broken, sound = rig.open("upload"), rig.open("upload")
    for slot, pitch in ((broken, FAULT), (sound, 500)):
        rig.give(slot, tones(400, pitch))
        slot.finish(Finished())
    rig.turns()
    assert rig.of(broken, ModelFailed) and not rig.of(broken, Finished)
    assert [final.text for final in rig.of(sound, Final)] == ["400 500"]


def test_a_job_that_can_only_fail_is_given_up_and_does_not_spin():
    rig = Rig()
    slot = rig.open("stream", 1)
    slot.job.cancel = lambda: None
    slot.job.step = lambda: 1 / 0
    assert len(rig.turns()) < 10
    assert rig.of(slot, ModelFailed)


def test_one_jobs_exception_leaves_the_others_in_its_batch_alone():
    rig = Rig()
    broken, sound = rig.open("stream"), rig.open("stream")
    for slot, pitch in ((broken, FAULT), (sound, 500)):
        rig.give(slot, tones(400, pitch, 600))
        slot.finish(Finished())
    rig.turns()
    assert [notice.code for notice in rig.of(broken, Notice)] == ["model_failed"] and not rig.of(sound, Notice)
    assert [final.text for final in rig.of(sound, Final)] == ["400 500 600"]
