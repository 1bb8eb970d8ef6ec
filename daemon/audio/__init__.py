"""Turns whatever audio people have into 16 kHz mono blocks."""

from parakeet_live.daemon.audio.decoding import Track, duration_s
from parakeet_live.daemon.audio.reading import Channel, Voice, n_samples, read_blocks, read_track, read_voices
from parakeet_live.daemon.audio.resampling import PcmDecoder, Resampler, to_pcm

__all__ = [
    "Channel",
    "PcmDecoder",
    "Resampler",
    "Track",
    "Voice",
    "duration_s",
    "n_samples",
    "read_blocks",
    "read_track",
    "read_voices",
    "to_pcm",
]
