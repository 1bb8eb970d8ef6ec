"""The recogniser of tones, with the words that the tests of applications need. Run it as `parakeet-live`."""

import sys
from pathlib import Path

COMMAND = [sys.executable, __file__]
WORDS = """Hi Sam new line paragraph bullet point milk eggs thanks echo touch press enter send it See you soon and
    bread scratch that""".split()  # noqa: SIM905
PITCHES = {word: 3300 + 100 * index for index, word in enumerate(WORDS)}

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).parents[2])
    from tests.daemon import tones

    tones.WORDS, tones.PITCHES = WORDS, PITCHES
    sys.exit(tones.run())
