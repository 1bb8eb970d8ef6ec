"""Synthesises the test clips, primers and general speech that are missing.

Needs piper-tts, soundfile, soxr and espeak-ng.
"""

import io
import json
import subprocess
from itertools import cycle
from pathlib import Path

import numpy as np
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice

VOICES = ("en_US-ljspeech-medium", "en_US-john-medium", "en_GB-cori-high")


def speak(voice, text, language="en"):
    """With one of Piper's public-domain English voices, given any language's phonemes, or with eSpeak's own voice."""
    if "-" not in voice:
        made = subprocess.check_output(["espeak-ng", "-v", voice, "-s", "165", "--stdout", text])
        samples, rate = soundfile.read(io.BytesIO(made))
        return np.pad(0.5 * soxr.resample(samples, rate, 16_000), (4800, 1600))
    locale, name, quality = voice.split("-")
    path = f"{locale[:2]}/{locale}/{name}/{quality}/{voice}.onnx"
    hf_hub_download("rhasspy/piper-voices", f"{path}.json")
    piper = PiperVoice.load(hf_hub_download("rhasspy/piper-voices", path))
    if language != "en":
        piper.config.espeak_voice = language
    gap = np.zeros(piper.config.sample_rate * 3 // 10, np.float32)
    parts = [part for sentence in piper.synthesize(text) for part in (0.5 * sentence.audio_float_array, gap)]
    samples = soxr.resample(np.concatenate([gap, *parts]), piper.config.sample_rate, 16_000)
    return samples + np.random.default_rng(0).normal(0, 3e-4, len(samples))


if __name__ == "__main__":
    here = Path(__file__).parent
    for name, clip in json.loads((here / "clips.json").read_text("utf-8")).items():
        if not (here / f"{name}.flac").exists():
            soundfile.write(here / f"{name}.flac", speak(**clip), 16_000)
    for language, text in json.loads((here / "primers.json").read_text("utf-8")).items():
        if not (path := here.parents[1] / "daemon" / "primers" / f"{language}.wav").exists():
            soundfile.write(path, speak("en_US-ljspeech-medium" if language == "en" else language, text), 16_000)
    voices = cycle(VOICES)
    for language, texts in json.loads((here / "general.json").read_text("utf-8")).items():
        if not (path := here.parents[1] / "daemon" / "training" / "general" / f"{language}.ogg").exists():
            samples = np.concatenate([speak(next(voices), text, language) for text in texts])
            soundfile.write(path, samples, 16_000, "OPUS", compression_level=0.93)
