import io
import wave

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from parakeet_live.daemon.audio import PcmDecoder, Resampler, read_blocks, read_track
from parakeet_live.models.errors import UserError


def tone(rate, hertz=440):
    return (0.5 * np.sin(np.arange(rate) * 2 * np.pi * hertz / rate)).astype(np.float32)


def wav(channels, rate):
    file = io.BytesIO()
    with wave.open(file, "wb") as out:
        out.setparams((len(channels), 2, rate, 0, "NONE", ""))
        out.writeframes((np.stack(channels, 1) * 32767).astype("<i2").tobytes())
    return io.BytesIO(file.getvalue())


def encoded(container, codec, times):
    """A second of sound at each of the times. A second track starts at 0, as a video's picture does."""
    file = io.BytesIO()
    with av.open(file, "w", format=container) as out:
        tracks = [out.add_stream(codec, rate=16_000, layout="mono") for _ in range(1 + (container == "matroska"))]
        for track, starts in zip(tracks, (times, [0]), strict=False):
            for start in starts:
                frame = av.AudioFrame.from_ndarray(tone(16_000)[None], "flt", "mono")
                frame.rate, frame.pts = 16_000, start * 16_000
                out.mux(track.encode(frame))
            out.mux(track.encode(None))
    return file.getvalue()


def loud_seconds(data):
    samples = np.concatenate([*read_blocks(io.BytesIO(data))])
    return [int(second.std() > 0.2) for second in np.array_split(samples, round(len(samples) / 16_000))]


@given(
    st.sampled_from([8000, 16_000, 22_050, 44_100, 48_000]), st.lists(st.integers(0, 16_000), max_size=6).map(sorted)
)
def test_bytes_cut_anywhere_give_the_same_second_of_sound(rate, cuts):
    decode, data = PcmDecoder(rate), np.frombuffer((tone(rate) * 32767).astype("<i2").tobytes(), np.uint8)
    samples = np.concatenate([*(decode(piece.tobytes()) for piece in np.split(data, cuts)), decode(b"", last=True)])
    assert len(samples) == 16_000
    np.testing.assert_allclose(samples[300:-300], tone(16_000)[300:-300], atol=2e-3)


def test_sound_above_the_new_limit_is_removed_and_not_folded_down():
    assert np.abs(Resampler(48_000)(tone(48_000, 11_000), last=True)[300:-300]).max() < 1e-3


@pytest.mark.parametrize("signs", [[1], [1, 1], [1, -1], [1] * 6, [1] * 8, [1] * 12])
def test_channels_are_mixed_even_when_one_is_wired_backwards(signs):
    samples = np.concatenate([*read_blocks(wav([sign * tone(44_100) for sign in signs], 44_100))])
    np.testing.assert_allclose(samples[300:-300], tone(16_000)[300:-300], atol=2e-3)


def test_a_missing_channel_and_a_file_that_is_no_audio_are_named():
    with pytest.raises(UserError, match="no channel 3"):
        list(read_blocks(wav([tone(8000)] * 2, 8000), 3))
    with pytest.raises(UserError, match="cannot read"):
        list(read_blocks(io.BytesIO(b"not audio" * 99)))


def test_joined_and_padded_mp3s_are_read_to_the_end():
    part = encoded("mp3", "libmp3lame", [0, 1])
    assert loud_seconds(part + part) == [1] * 4
    assert loud_seconds(part + bytes(200)) == [1] * 2


@pytest.mark.parametrize(("times", "loud"), [([2, 3], [0, 0, 1, 1]), ([0, 3], [1, 0, 0, 1]), ([0, 9999], [1, 1])])
def test_a_late_start_or_a_gap_in_the_track_keeps_its_time(times, loud):
    assert loud_seconds(encoded("matroska", "pcm_f32le", times)) == loud


def test_a_file_that_breaks_off_gives_all_that_it_has_and_then_says_so(tmp_path):
    data, blocks = encoded("flac", "flac", range(4)), []
    (tmp_path / "cut.flac").write_bytes(data[: len(data) * 3 // 4])
    with pytest.raises(UserError, match="damaged or cut short"):
        blocks.extend(read_blocks(tmp_path / "cut.flac"))
    assert 2.3 < sum(map(len, blocks)) / 16_000 < 3


def test_a_long_gap_is_given_as_its_length():
    blocks = read_track(io.BytesIO(encoded("matroska", "pcm_f32le", [0, 9999])))
    assert [block for block in blocks if isinstance(block, int)] == [9998 * 16_000]


def test_a_skipped_packet_is_reported():
    part, warnings = encoded("mp3", "libmp3lame", [0, 1]), []
    list(read_track(io.BytesIO(part + part), warn=warnings.append))
    assert len(warnings) == 1 and "skipped" in warnings[0]


def test_sound_beyond_a_stale_wav_header_is_read_and_a_tag_is_not():
    second = wav([tone(16_000)], 16_000).read()
    assert loud_seconds(second + second[44:] * 2) == [1] * 3
    assert loud_seconds(second + b"ID3" + bytes(64_000)) == [1]
