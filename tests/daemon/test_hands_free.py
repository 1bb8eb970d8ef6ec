"""Sleep in a whole daemon, with the recogniser of tones."""

import numpy as np

from tests.daemon.tones import MUMBLE, said, save, tones


def states(messages):
    return [message["state"] + "z" * message.get("asleep", False) for message in messages if "state" in message]


def test_nothing_of_a_sleep_is_sent_stored_or_logged_and_stop_listening_ends_it(start_toned, tmp_path):
    before, after = said("Thanks | go to sleep |"), said("| wake up | Send | stop listening |")
    audio = np.concatenate([before, tones(4200, MUMBLE, 4200, each_s=0.1), after, tones(4200, each_s=60)])
    daemon = start_toned("--input", save(tmp_path / "clip.wav", audio))
    events = daemon.subscribe()
    events.send({"type": "start"})
    events.until(asleep=True)
    assert events.next()["type"] == "state"  # not even a level comes in between
    events.until(state="idle")
    assert states(events.seen) == ["idle", "starting", "listening", "listeningz", "listening", "finishing", "idle"]
    assert events.committed == events.text == "Thanks Send" and not events.of("warning")
    assert daemon.client.latest() == {"text": "Thanks Send", "unaltered": "Thanks Send", "dictated": True}
    assert {path.read_text() for path in (daemon.home / "history").iterdir()} == {"Thanks Send"}
    assert "mumble" not in daemon.log
