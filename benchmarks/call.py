"""Two speakers at once through `parakeet-live --call`: one in a virtual microphone, one in a loudspeaker that leaks.

    python -m benchmarks.call MANIFEST [--seconds 80] [--leak -20] [--speakers 0 1] [FLAGS OF serve]

The manifest's rows have `audio`, `text` and `recording`, which names the speaker. Each side's errors are given beside
those of the same audio streamed alone. A word is under the wrong label if it is an error there and the other side said
it within a second, and so is every word that was inserted.
"""

import argparse
import json
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein

from parakeet_live.daemon.audio import read_blocks
from parakeet_live.daemon.evaluation.normalisers import whisper
from parakeet_live.models.spec import RATE
from tests.daemon.tones import pcm, save
from tests.daemon_fixtures import COMMAND, Daemon, Events, VirtualMicrophone


def speakers(manifest, seconds):
    """Each one's audio and text, in whole clips."""
    found = {}
    for row in map(json.loads, manifest.read_text("utf-8").splitlines()):
        samples, text = found.get(row["recording"], (np.zeros(0, np.float32), ""))
        if len(samples) < seconds * RATE:
            samples = np.concatenate([samples, *read_blocks(manifest.parent / row["audio"])])
            found[row["recording"]] = samples, f"{text} {row['text']}"
    return list(found.values())


def hold_call(daemon, sounds, near, far, folder):
    """Returns the saved sentences, and the greatest lag."""
    noise = np.random.default_rng(0).normal(0, 1e-4, max(len(near), len(far)) + RATE)
    voice = save(folder / "near.wav", np.pad(near, (0, len(noise) - len(near))) + noise)
    played = save(folder / "far.wav", far)
    words = [*COMMAND, "--call", "--output", folder / "call.jsonl"]
    with (
        Events(daemon.client.captions()) as viewer,
        subprocess.Popen(words, env=daemon.environment, stdout=subprocess.DEVNULL) as command,
    ):
        viewer.until(state="listening")
        players = sounds.play(voice), sounds.play(played, "speakers")
        while any(player.poll() is None for player in players):
            viewer.next()
        time.sleep(1)
        command.send_signal(signal.SIGINT)
        viewer.until(state="idle")
    sentences = list(map(json.loads, (folder / "call.jsonl").read_text("utf-8").splitlines()))
    return sentences, max(level["lag_s"] for level in viewer.of("level"))


def error_rate(text, heard):
    return round(100 * Levenshtein.distance(whisper(text), whisper(heard)) / len(whisper(text)), 2)


def mislabelled(text, own, others):
    timed = [(part, word["start"]) for word in own for part in whisper(word["text"])]
    wrong = 0
    for edit in Levenshtein.editops(whisper(text), [part for part, _ in timed]):
        if edit.tag == "replace":
            part, start = timed[edit.dest_pos]
            wrong += any(abs(word["start"] - start) < 1 and part in whisper(word["text"]) for word in others)
        wrong += edit.tag == "insert"
    return wrong


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--seconds", type=float, default=80)
    parser.add_argument("--leak", type=float, default=-20, metavar="DB")
    parser.add_argument("--speakers", type=int, nargs=2, default=(0, 1), metavar="N", help="near and far, from 0")
    arguments, flags = parser.parse_known_args()
    everyone = speakers(arguments.manifest, arguments.seconds)
    sides = dict(zip(("Me", "Them"), (everyone[index] for index in arguments.speakers), strict=True))
    with tempfile.TemporaryDirectory() as folder, VirtualMicrophone() as sounds:
        sounds.plug("speakers")
        sounds.pactl("set-default-sink", "speakers")
        sounds.pactl("set-default-source", "vmic.monitor")
        route = "source=speakers.monitor sink=vmic latency_msec=60 adjust_time=0"
        sounds.pactl("load-module", "module-loopback", route)
        leak = sounds.pactl("list", "short", "sink-inputs").split()[0]
        sounds.pactl("set-sink-input-volume", leak, f"{10 ** (arguments.leak / 20):.6f}")  # a linear factor
        with Daemon(*flags, environment=sounds.environment) as daemon:
            saved, lag_s = hold_call(daemon, sounds, sides["Me"][0], sides["Them"][0], Path(folder))
            words = [word for sentence in saved for word in sentence["words"]]
            figures, wrong = {}, 0
            for label, (samples, text) in sides.items():
                own = [word for word in words if word["speaker"] == label]
                wrong += mislabelled(text, own, [word for word in words if word["speaker"] != label])
                alone = [event["text"] for event in daemon.client.recognize([pcm(samples)]) if event["type"] == "final"]
                figures[f"{label}_errors_percent"] = error_rate(text, " ".join(word["text"] for word in own))
                figures[f"{label}_alone_percent"] = error_rate(text, " ".join(alone))
    right = round(100 - 100 * wrong / len(words), 2)
    print(json.dumps({"words": len(words), "right_label_percent": right, **figures, "greatest_lag_s": lag_s}))


if __name__ == "__main__":
    main()
