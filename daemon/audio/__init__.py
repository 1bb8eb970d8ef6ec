"""Turns whatever audio people have into 16 kHz mono blocks."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np
import soxr

from parakeet_live.models.errors import UserError
from parakeet_live.models.spec import RATE, Floats

if TYPE_CHECKING:
    import av
    from av.container import InputContainer

MIN_RATE, MAX_RATE = 4_000, 384_000
BLOCK_S = 1
MIN_GAP_S, MAX_GAP_S = 0.25, 60  # between a track's frames; less is jitter, and more is not filled with samples
MAX_SKIPPED_S = 0.5
TAGS = (b"ID3", b"id3 ", b"TAG", b"LIST", b"APET")  # what taggers put after the end of a WAV file
LOCAL_ONLY = {"protocol_whitelist": "file"}  # a playlist may not make FFmpeg open a connection
SELF_ONLY = {"protocol_whitelist": "none"}  # nor may an upload make it open a file


class Resampler:
    """Output lasts as long as input, whatever the rate and the size of the blocks."""

    def __init__(self, rate: float) -> None:
        if not MIN_RATE <= rate <= MAX_RATE:
            raise UserError(f"a sample rate of {rate:g} Hz is outside {MIN_RATE} to {MAX_RATE} Hz")
        self._stream = None if rate == RATE else soxr.ResampleStream(rate, RATE, 1)

    def __call__(self, samples: Floats, last: bool = False) -> Floats:
        """After the `last` block it can start on new audio."""
        samples = np.nan_to_num(samples.astype(np.float32), posinf=0, neginf=0, copy=False)
        if self._stream is None:
            return samples
        resampled: Floats = self._stream.resample_chunk(samples, last)
        if last:
            self._stream.clear()
        return resampled


class PcmDecoder:
    """Mono 16-bit little-endian samples, cut anywhere, even inside a sample."""

    def __init__(self, rate: float) -> None:
        self._resample, self._odd = Resampler(rate), b""

    def __call__(self, data: bytes, last: bool = False) -> Floats:
        data = self._odd + data
        self._odd = b"" if last else data[len(data) // 2 * 2 :]
        return self._resample(np.frombuffer(data, "<i2", len(data) // 2) / np.float32(32768), last)


def read_blocks(source: Path | str | BinaryIO, channel: int | None = None) -> Iterator[Floats]:
    """The first audio track, in flat memory. Channels count from 1, and are mixed unless one is chosen."""
    return (block for block in read_track(source, channel) if not isinstance(block, int))


def read_track(
    source: Path | str | BinaryIO, channel: int | None = None, warn: Callable[[str], None] = lambda message: None
) -> Iterator[Floats | int]:
    """As `read_blocks`, with the number of samples that each long gap lasts. `warn` is told of skipped packets."""
    resample, rate = Resampler(RATE), RATE
    for block in _decode(source, warn):
        if isinstance(block, int):
            yield from (resample(np.empty(0, np.float32), last=True), block)
            continue
        planes, block_rate = block
        if block_rate != rate:
            yield resample(np.empty(0, np.float32), last=True)
            resample, rate = Resampler(block_rate), block_rate
        if channel is not None and not 1 <= channel <= len(planes):
            raise UserError(f"there is no channel {channel}: the audio has {len(planes)}")
        yield resample(_mix(planes) if channel is None else planes[channel - 1])
    yield resample(np.empty(0, np.float32), last=True)


def n_samples(block: Floats | int) -> int:
    """The length of a block or a gap from `read_track`."""
    return block if isinstance(block, int) else len(block)


def duration_s(path: Path | str) -> float | None:
    """As the file's header gives it, if it does."""
    import av

    try:
        with av.open(f"file:{path}", options=LOCAL_ONLY | _length_options(path)) as container:
            return container.duration / av.time_base if container.duration else None
    except av.FFmpegError:
        return None


def _length_options(source: Path | str | BinaryIO) -> dict[str, str]:
    """A recorder that was cut off leaves a WAV file longer than its header says, and FFmpeg believes the header."""
    with suppress(OSError, AttributeError):
        if Path(source).is_file() if isinstance(source, Path | str) else source.seekable():  # a pipe is read once
            with Path(source).open("rb") if isinstance(source, Path | str) else nullcontext(source) as file:
                start, header = file.tell(), file.read(12)
                file.seek(start + 8 + int.from_bytes(header[4:8], "little"))
                beyond = file.read(4)
                file.seek(start)
            if header[:4] + header[8:] == b"RIFFWAVE" and len(beyond) == 4 and not beyond.startswith(TAGS):
                return {"ignore_length": "1"}
    return {}


def _mix(planes: Floats) -> Floats:
    """The mean, with any channel that is wired in opposite phase to the loudest turned round, lest they cancel."""
    if len(planes) == 1:
        return planes.reshape(-1)
    planes = np.nan_to_num(planes, posinf=0, neginf=0)
    energy = np.einsum("ct,ct->c", planes, planes)
    opposed = np.einsum("ct,t->c", planes, planes[energy.argmax()]) < -0.8 * np.sqrt(energy * energy.max())
    mixed: Floats = np.where(opposed[:, None], -planes, planes).mean(0)
    return mixed


def _decode(source: Path | str | BinaryIO, warn: Callable[[str], None]) -> Iterator[tuple[Floats, int] | int]:
    """Blocks of (channels, samples), each with its rate, and the lengths of long gaps."""
    import av  # a tenth of a second and tens of megabytes that a daemon with a microphone never needs

    named = isinstance(source, Path | str)
    label = str(source) if named else "the audio"
    try:
        options = (LOCAL_ONLY if named else SELF_ONLY) | _length_options(source)
        with av.open(f"file:{source}" if named else source, "r", options=options) as container:
            if not container.streams.audio:
                raise UserError(f"{label} has no audio track")
            shape, convert = None, av.AudioResampler("fltp")
            try:
                for gap_s, frame in _timed(container, _frames(container, label, warn)):
                    if shape != (shape := (frame.format.name, frame.layout.name, frame.rate)) or gap_s:
                        yield from _planes(convert.resample(None))
                        size = frame.rate * BLOCK_S if named else frame.rate // 20
                        convert = av.AudioResampler("fltp", frame_size=size)
                        if gap_s > MAX_GAP_S:
                            yield round(gap_s * RATE)
                        for left in range(round(gap_s * frame.rate) if gap_s <= MAX_GAP_S else 0, 0, -size):
                            yield np.zeros((frame.layout.nb_channels, min(left, size)), np.float32), frame.rate
                    yield from _planes(convert.resample(frame))
            except (UserError, av.FFmpegError):
                yield from _planes(convert.resample(None))  # the words just before the break
                raise
            yield from _planes(convert.resample(None))
    except av.FFmpegError as error:
        raise UserError(f"cannot read {label}: {error.strerror}") from None


def _frames(container: "InputContainer", label: str, warn: Callable[[str], None]) -> Iterator["av.AudioFrame"]:
    """Goes on past a bad packet, as a player does: joined or padded MP3s have some. Lost sound is reported last."""
    import av

    read_s, skipped, first_s = 0.0, 0, 0.0
    for packet in container.demux(container.streams.audio[0]):
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            frames, skipped, first_s = [], skipped + 1, first_s if skipped else read_s
        read_s += sum(frame.samples / frame.rate for frame in frames)
        yield from frames
    if skipped and not 0 < (container.duration or 0) / av.time_base < read_s + MAX_SKIPPED_S:
        raise UserError(f"cannot read all of {label}: it is damaged or cut short")
    if skipped:
        warn(f"packets that could not be decoded were skipped: {skipped}, the first after {first_s:.1f} s of sound")


def _timed(container: "InputContainer", frames: Iterator["av.AudioFrame"]) -> Iterator[tuple[float, "av.AudioFrame"]]:
    """Each frame with the silence before it. A video's sound may start late or pause, and subtitles must follow."""
    import av

    clock_s = (container.start_time or 0) / av.time_base
    for frame in frames:
        gap_s = 0.0 if frame.time is None else frame.time - clock_s
        yield (gap_s if gap_s > MIN_GAP_S else 0), frame
        clock_s += (gap_s if abs(gap_s) > MIN_GAP_S else 0) + frame.samples / frame.rate


def _planes(frames: list["av.AudioFrame"]) -> Iterator[tuple[Floats, int]]:
    for frame in frames:
        yield frame.to_ndarray().astype(np.float32, copy=False), frame.rate
