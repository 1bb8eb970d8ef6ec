"""Which track and which channels are read. No model is needed."""

import io
import os
import threading
from contextlib import suppress

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parakeet_live.daemon.audio import Track, read_blocks, read_voices
from parakeet_live.daemon.transcripts.voices import of_voices
from parakeet_live.models.errors import UserError
from tests.files.test_audio import encoded, tone, wav
from tests.files.test_transcripts import spoken


@pytest.fixture(scope="module")
def sides(speech):
    """Two people who take turns."""
    one, other = (0.5 * speech[name].samples for name in ("fox", "meeting"))
    pause = np.zeros(8000)
    return np.concatenate([one, pause, 0 * other, pause]), np.concatenate([0 * one, pause, other, pause])


def late(samples, seconds):
    return np.concatenate([np.zeros(round(seconds * 16_000)), samples])[: len(samples)]


def room(samples, seed):
    echo = np.random.default_rng(seed).normal(size=4000) * np.exp(-np.arange(4000) / 600)
    echo[0] = 8  # the direct sound, 7 dB below the echo
    return np.convolve(samples, echo / np.linalg.norm(echo))[: len(samples)]


def hiss(like, seed=0):
    return np.random.default_rng(seed).normal(0, 3e-4, len(like))


def heard(file, **choices):
    return {voice.label: np.concatenate([*voice.blocks]) for voice in read_voices(Track(file), **choices)}


def container(*tracks):
    """Each track is its planes, layout, language and disposition."""
    file = io.BytesIO()
    with av.open(file, "w", format="matroska") as out:
        streams = [out.add_stream("flac", rate=16_000, layout=layout) for _, layout, _, _ in tracks]
        for stream, (_, _, language, disposition) in zip(streams, tracks, strict=True):
            stream.metadata["language"], stream.disposition = language, disposition
        for stream, (planes, layout, _, _) in zip(streams, tracks, strict=True):
            frame = av.AudioFrame.from_ndarray(np.array(planes, np.float32), "fltp", layout)
            frame.rate, frame.pts = 16_000, 0
            out.mux([*stream.encode(frame), *stream.encode(None)])
    return io.BytesIO(file.getvalue())


ONE_SOUND = {
    "copy": lambda both: (both, both),
    "inverted": lambda both: (both, -both),
    "5 ms late": lambda both: (both, late(both, 0.005)),
    "40 ms late": lambda both: (late(both, 0.04), both),
    "an echo": lambda both: (both, -0.7 * late(both, 0.3)),
    "silent": lambda both: (0 * both, both),
    "crosstalk": lambda both: (both + hiss(both), 0.1 * room(both, 1) + hiss(both, 1)),
}


@pytest.mark.parametrize("name", ONE_SOUND)
def test_one_sound_is_read_once_and_gains_no_echo(sides, name):
    channels = ONE_SOUND[name](sum(sides))
    (samples,) = heard(wav(channels, 16_000)).values()
    assert max(abs(np.corrcoef(samples, channel)[0, 1]) for channel in channels if channel.any()) > 0.99


def test_ordinary_stereo_is_read_once(sides):
    one, other = sides
    assert len(heard(wav([one + 0.5 * other, other + 0.5 * one], 16_000))) == 1
    assert len(heard(wav([room(one + other, 1), room(one + other, 2)], 16_000))) == 1


LEAKS = {
    "none": lambda side: 0 * side,
    "wire": lambda side: 0.2 * side,
    "line": lambda side: 0.1 * late(side, 0.25),
    "room": lambda side: 0.1 * room(side, 3),
}


@pytest.mark.parametrize("name", LEAKS)
def test_two_voices_are_read_apart_and_without_each_other(sides, name):
    leaks = [LEAKS[name](side) for side in sides[::-1]]
    channels = [side + leak + hiss(side, seed) for seed, (side, leak) in enumerate(zip(sides, leaks, strict=True))]
    voices = heard(wav(channels, 16_000))
    assert list(voices) == ["Channel 1", "Channel 2"]
    for samples, side, leak in zip(voices.values(), sides, leaks, strict=True):
        assert np.square(side[samples == 0]).sum() < 0.005 * np.square(side).sum()
        assert np.square(leak[samples != 0]).sum() <= 0.02 * np.square(leak).sum()
    assert len(heard(wav(channels, 16_000), channel="mix")) == 1


def test_a_quiet_voice_under_a_loud_one_is_kept_whole(speech):
    loud, quiet = speech["long"].samples[:96_000], 0.05 * speech["long"].samples[160_000:256_000]
    np.testing.assert_allclose(heard(wav([loud, quiet], 16_000))["Channel 2"], quiet, atol=1e-4)


def test_surround_sound_gives_its_centre_unless_that_is_unused_or_all_six_are_microphones(sides):
    one, other = sides
    none, bass = 0 * one, 0.3 * np.sin(np.arange(len(one)) * 2 * np.pi * 60 / 16_000)
    (centre,) = heard(container(([other, other, one, bass, other, other], "5.1", "eng", 0))).values()
    np.testing.assert_allclose(centre, one, atol=1e-4)
    (front,) = heard(container(([one, one, none, none, none, none], "5.1", "eng", 0))).values()
    np.testing.assert_allclose(front, one, atol=1e-4)
    assert list(heard(container(([none, none, one, other, none, none], "5.1", "eng", 0)))) == ["Channel 3", "Channel 4"]


def test_a_pipe_is_read_apart_too(sides, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[wav(sides, 16_000).read()], daemon=True).start()
    np.testing.assert_allclose([*heard(pipe).values()], sides, atol=1e-4)


@pytest.mark.parametrize(
    ("choice", "language", "number"),
    [(None, None, 3), (None, "de-AT", 2), (None, "es", 4), (None, "fr", 3), (1, "en", 1), ("German", "en", 2)],
)
def test_the_track_is_the_chosen_one_or_the_languages_or_the_default(choice, language, number):
    marks = [("spa", av.stream.Disposition.comment), ("ger", 0), ("eng", av.stream.Disposition.default), ("spa", 0)]
    film = container(*(([tone(16_000) * at / 4], "mono", *mark) for at, mark in enumerate(marks, 1)))
    ((_, blocks),) = read_voices(Track(film, choice, language))
    assert round(np.concatenate([*blocks]).max() * 8) == number
    assert round(np.concatenate([*read_blocks(film)]).max() * 8) == 3
    with pytest.raises(UserError, match=r"no audio track 5; it has 1 \(spa\), 2 \(ger\)"):
        read_voices(Track(film, 5))


@pytest.fixture(scope="module")
def files(sides):
    short = [side[::4] for side in sides]
    film = container((short * 3, "5.1", "eng", 0), (short, "stereo", "deu", 0))
    return [wav(short, 8000).read(), film.read(), encoded("mp3", "libmp3lame", [0, 1])]


@settings(max_examples=60)
@given(st.integers(0, 2), st.dictionaries(st.integers(0, 900), st.integers(0, 255), max_size=6), st.floats(0, 1))
def test_a_damaged_file_gives_finite_samples_or_a_message(files, which, changes, kept):
    data = bytearray(files[which])
    for place, value in changes.items():
        data[place] = value
    with suppress(UserError):
        for voice in read_voices(Track(io.BytesIO(data[: round(len(data) * kept**0.1)]))):
            assert all(np.isfinite(block).all() for block in voice.blocks)


def test_labels_appear_only_when_two_channels_have_words():
    assert of_voices({"Channel 1": spoken(""), "Channel 2": spoken("Alone.")}) == spoken("Alone.")


def test_what_both_channels_carry_is_written_once():
    one, other = (
        spoken("This call is recorded. Hello. Thank you."),
        spoken("this call is recorded Hi. Thank you.", start=0.1),
    )
    assert (
        of_voices({"A": one, "B": other}).text
        == "A: This call is recorded. Hello.\nB: Hi.\nA: Thank you.\nB: Thank you."
    )
