"""Recordings as blocks of mono samples at 16 kHz, in flat memory: all channels mixed, or each voice by itself."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

import numpy as np

from parakeet_live.daemon.audio import channels
from parakeet_live.daemon.audio.channels import FRAME, Mix
from parakeet_live.daemon.audio.decoding import Track, can_rewind
from parakeet_live.daemon.audio.resampling import Resampler
from parakeet_live.models.errors import UserError
from parakeet_live.models.spec import RATE, Floats

EXCERPTS = 24
MAX_CHANNELS_APART = 32  # each is compared with every other

Blocks = Iterator[Floats | int]  # a number is the length of a long gap, in samples
Channel = int | Literal["mix"] | None  # one counted from 1, all together, or each voice apart
Warn = Callable[[str], None]


class Voice(NamedTuple):
    label: str
    blocks: Blocks


def read_blocks(source: Path | str | BinaryIO, channel: int | None = None) -> Iterator[Floats]:
    """The default audio track. Channels count from 1, and are mixed unless one is chosen."""
    return (block for block in read_track(source, channel) if not isinstance(block, int))


def read_track(source: Path | str | BinaryIO, channel: int | None = None, warn: Warn = lambda message: None) -> Blocks:
    """As `read_blocks`, with the number of samples that each long gap lasts. `warn` is told of skipped packets."""
    return _read(Track(source), _only(channel), warn)


def read_voices(track: Track, channel: Channel = None, warn: Warn = lambda message: None) -> list[Voice]:
    """One or more, to be read one after another and to the end. Most mistakes are raised only by reading them."""
    with ExitStack() as stack:
        if not can_rewind(track.source) and (copy := _copied(track.source, stack)):
            track = replace(track, source=copy)
        count, mixes = _survey(track) if channel is None else (0, [])
        picks = [(_label(mix), _picker(mix, count), mix.muted) for mix in mixes]
        voices = [
            Voice(label, _muting(_read(track, pick, warn if not index else lambda message: None), muted))
            for index, (label, pick, muted) in enumerate(picks)
        ] or [Voice("", _read(track, _only(channel if isinstance(channel, int) else None), warn))]
        return [*voices[:-1], voices[-1]._replace(blocks=_closing(voices[-1].blocks, stack.pop_all()))]


def n_samples(block: Floats | int) -> int:
    """The length of a block or a gap from `read_track`."""
    return block if isinstance(block, int) else len(block)


def _copied(source: Path | str | BinaryIO, stack: ExitStack) -> BinaryIO | None:
    """A pipe's bytes. They are read more than once, and m4a and mp4 keep their index at the end."""
    if isinstance(source, Path | str):
        if not Path(source).is_fifo():
            return None
        source = stack.enter_context(Path(source).open("rb"))  # noqa: SIM115
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(source, copy)
    copy.seek(0)
    return copy


def _closing(blocks: Blocks, stack: ExitStack) -> Blocks:
    with stack:
        yield from blocks


def _label(mix: Mix) -> str:
    return f"Channel {'+'.join(str(channel + 1) for channel in mix.channels)}"


def _only(channel: int | None) -> Callable[[Floats], Floats]:
    def pick(planes: Floats) -> Floats:
        if channel is not None and not 1 <= channel <= len(planes):
            raise UserError(f"there is no channel {channel}: the audio has {len(planes)}")
        return channels.mixed(planes if channel is None else planes[channel - 1 : channel])

    return pick


def _picker(mix: Mix, count: int) -> Callable[[Floats], Floats]:
    """A broadcast may change its layout on the way. Those parts are mixed."""
    return lambda planes: channels.mixed(planes[list(mix.channels)] if len(planes) == count else planes)


def _read(track: Track, pick: Callable[[Floats], Floats], warn: Warn) -> Blocks:
    resample, rate = Resampler(RATE), RATE
    for block in track.decode(warn):
        if isinstance(block, int):
            yield from (resample(np.empty(0, np.float32), last=True), block)
            continue
        planes, block_rate = block
        if block_rate != rate:
            yield resample(np.empty(0, np.float32), last=True)
            resample, rate = Resampler(block_rate), block_rate
        yield resample(pick(planes))
    yield resample(np.empty(0, np.float32), last=True)


def _muting(blocks: Blocks, muted: channels.Flags | None) -> Blocks:
    position = 0
    for block in blocks:
        if muted is None or isinstance(block, int):
            yield block
            continue
        frames = np.arange(position, position := position + len(block)) // FRAME
        yield np.where(muted.take(frames, mode="clip"), np.float32(0), block)


def _survey(track: Track) -> tuple[int, list[Mix]]:
    """The number of channels and the voices in them, or none if all are to be mixed. Most need only a few excerpts."""
    with track.opened() as (_, stream):
        names = [channel.name for channel in stream.codec_context.layout.channels]
    if not 1 < (count := len(names)) <= MAX_CHANNELS_APART:
        return count, []
    excerpts: list[Floats] = []
    with suppress(UserError, ValueError):  # it cannot seek, or its layout changes
        for planes, rate in track.excerpts(EXCERPTS):
            excerpts += [np.stack([Resampler(rate)(plane, last=True) for plane in planes])] * (len(planes) == count)
    power = np.concatenate([np.empty((count, 0), np.float32), *map(channels.powers, excerpts)], 1)
    if (centre := channels.dialogue(names, power)) is not None:
        return count, [Mix((centre,))]
    if channels.is_one_sound(excerpts):
        return count, []
    whole = _powers(track, count)
    return count, [] if whole is None else channels.separate(whole, excerpts)


def _powers(track: Track, count: int) -> Floats | None:
    """Of all that can be read, on the clock of `_read`. None if the rate or the number of channels changes."""
    parts = [rest := np.empty((count, 0), np.float32)]
    resamplers: dict[int, list[Resampler]] = {}
    with suppress(UserError):  # reading it will say so
        for block in track.decode(lambda message: None):
            if isinstance(block, int):
                continue
            planes, rate = block
            if rate not in resamplers:
                resamplers[rate] = [Resampler(rate) for _ in planes]
            if len(planes) != count or len(resamplers) > 1:
                return None
            samples = np.stack([resample(plane) for resample, plane in zip(resamplers[rate], planes, strict=True)])
            rest = np.concatenate([rest, samples], 1)
            parts.append(channels.powers(rest))
            rest = rest[:, parts[-1].shape[1] * FRAME :]
    return np.concatenate(parts, 1)
