"""One track of a file, decoded by FFmpeg with its channels apart and its gaps kept."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from parakeet_live.daemon.audio.tracks import choose_track
from parakeet_live.models.errors import UserError
from parakeet_live.models.spec import RATE, Floats

if TYPE_CHECKING:
    import av
    from av.container import InputContainer

BLOCK_S = 1
MIN_GAP_S, MAX_GAP_S = 0.25, 60  # between a track's frames; less is jitter, and more is not filled with samples
MAX_SKIPPED_S = 0.5
TAGS = (b"ID3", b"id3 ", b"TAG", b"LIST", b"APET")  # what taggers put after the end of a WAV file
LOCAL_ONLY = {"protocol_whitelist": "file"}  # a playlist may not make FFmpeg open a connection
SELF_ONLY = {"protocol_whitelist": "none"}  # nor may an upload make it open a file


@dataclass(frozen=True)
class Track:
    """With no `choice`, it is the one in `language`, or else the one that a player would start with."""

    source: Path | str | BinaryIO
    choice: int | str | None = None  # its number from 1, or its language
    language: str | None = None

    @property
    def label(self) -> str:
        return str(self.source) if isinstance(self.source, Path | str) else "the audio"

    @contextmanager
    def opened(self) -> Iterator[tuple["InputContainer", "av.AudioStream"]]:
        """A file object is put back where it was, so that it can be read again."""
        import av  # a tenth of a second and tens of megabytes that a daemon with a microphone never needs

        source = self.source
        named = isinstance(source, Path | str)
        try:
            options = (LOCAL_ONLY if named else SELF_ONLY) | _length_options(source)
            with _rewound(source), av.open(f"file:{source}" if named else source, "r", options=options) as container:
                yield container, choose_track(container.streams.audio, self.choice, self.language, self.label)
        except av.FFmpegError as error:
            raise UserError(f"cannot read {self.label}: {error.strerror}") from None

    def decode(self, warn: Callable[[str], None]) -> Iterator[tuple[Floats, int] | int]:
        """Blocks of (channels, samples), each with its rate, and the lengths of long gaps."""
        import av

        with self.opened() as (container, stream):
            shape, convert = None, av.AudioResampler("fltp")
            try:
                for gap_s, frame in _timed(container, _frames(container, stream, self.label, warn)):
                    if shape != (shape := (frame.format.name, frame.layout.name, frame.rate)) or gap_s:
                        yield from _planes(convert.resample(None))
                        size = frame.rate * BLOCK_S if can_rewind(self.source) else frame.rate // 20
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

    def excerpts(self, count: int) -> Iterator[tuple[Floats, int]]:
        """A block from each of `count` places. It takes as long for a film as for a minute."""
        import av

        with self.opened() as (container, stream):
            duration = container.duration or 0
            count = min(count, duration // (BLOCK_S * av.time_base))
            for index in range(count):
                container.seek((container.start_time or 0) + duration * index // count)
                convert = av.AudioResampler("fltp", frame_size=stream.codec_context.rate * BLOCK_S)
                frames = _frames(container, stream, self.label, lambda message: None)
                yield from islice((block for frame in frames for block in _planes(convert.resample(frame))), 1)


def can_rewind(source: Path | str | BinaryIO) -> bool:
    """A pipe is read once."""
    if isinstance(source, Path | str):
        return Path(source).is_file()
    return hasattr(source, "seekable") and source.seekable()


@contextmanager
def _rewound(source: Path | str | BinaryIO) -> Iterator[None]:
    if isinstance(source, Path | str) or not can_rewind(source):
        yield
        return
    start = source.tell()
    try:
        yield
    finally:
        with suppress(ValueError):  # its owner has closed it
            source.seek(start)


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
    with suppress(OSError):
        if can_rewind(source):
            with Path(source).open("rb") if isinstance(source, Path | str) else nullcontext(source) as file:
                start, header = file.tell(), file.read(12)
                file.seek(start + 8 + int.from_bytes(header[4:8], "little"))
                beyond = file.read(4)
                file.seek(start)
            if header[:4] + header[8:] == b"RIFFWAVE" and len(beyond) == 4 and not beyond.startswith(TAGS):
                return {"ignore_length": "1"}
    return {}


def _frames(
    container: "InputContainer", stream: "av.AudioStream", label: str, warn: Callable[[str], None]
) -> Iterator["av.AudioFrame"]:
    """Goes on past a bad packet, as a player does: joined or padded MP3s have some. Lost sound is reported last."""
    import av

    read_s, skipped, first_s = 0.0, 0, 0.0
    for packet in container.demux(stream):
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
