"""One synthesised sentence for each language; docs/architecture.md says what they are for."""

import wave
from importlib.resources import files

from parakeet_live.daemon.audio import PcmDecoder
from parakeet_live.models.spec import Floats


def read_primer(language: str) -> Floats | None:
    """None if the language has no primer: one in another language would steer the model away from it."""
    path = files(__name__) / f"{language}.wav"
    if not path.is_file():
        return None
    with path.open("rb") as file, wave.open(file) as clip:
        return PcmDecoder(clip.getframerate())(clip.readframes(clip.getnframes()), last=True)
