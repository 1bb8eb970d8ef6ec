"""CPU time and memory of finding and reading a recording's voices, and of cutting subtitles. No model is run."""

import argparse
import tempfile
import time
import tracemalloc
import wave
from pathlib import Path

import numpy as np

from parakeet_live.daemon.audio import Track, read_blocks, read_voices
from parakeet_live.daemon.transcripts import cues
from parakeet_live.models.spec import RATE
from parakeet_live.streaming.events import Span

SPEECH = Path(__file__).parents[1] / "tests/speech/long.flac"
SENTENCE = "When the rain had stopped, we walked down to the harbour with Dr. Lee and watched the boats."


def write(path: Path, minutes: int, leak: float) -> None:
    """Two sides that take turns. With a `leak` of 1 the channels are the same."""
    turn = np.concatenate([*read_blocks(SPEECH)])[: 15 * RATE] * 30_000
    frames = np.concatenate([np.outer(turn, [1, leak]), np.outer(turn, [leak, 1])]).astype("<i2").tobytes()
    with wave.open(str(path), "wb") as file:
        file.setparams((2, 2, RATE, 0, "NONE", ""))
        for _ in range(2 * minutes):
            file.writeframes(frames)


def read(path: Path) -> int:
    voices = read_voices(Track(path))
    for voice in voices:
        for _ in voice.blocks:
            pass
    return len(voices)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("minutes", type=int, nargs="*", default=[6, 60])
    for minutes in parser.parse_args().minutes:
        for name, leak in (("stereo", 1.0), ("call", 0.1)):
            with tempfile.TemporaryDirectory() as folder:
                write(path := Path(folder, "long.wav"), minutes, leak)
                began = time.process_time()
                count = read(path)
                spent = time.process_time() - began
                tracemalloc.start()
                read(path)
                peak = tracemalloc.get_traced_memory()[1] >> 20
                print(f"{minutes} min, {name}: {count} voices, {spent:.2f} s, {peak} MB")
                tracemalloc.stop()
        words = [Span(text, at / 3, (at + 1) / 3, 1) for at, text in enumerate(SENTENCE.split() * 10 * minutes)]
        began = time.process_time()
        print(f"{minutes} min, {len(cues(words))} cues: {time.process_time() - began:.2f} s")


if __name__ == "__main__":
    main()
