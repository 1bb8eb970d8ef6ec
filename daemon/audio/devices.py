"""Which microphones there are. Nothing here is thread-safe, because PortAudio is not."""

import asyncio
import os
import re
import shutil
import subprocess
import sys
from collections.abc import AsyncGenerator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from parakeet_live.daemon.system.programs import attempt
from parakeet_live.models.errors import UserError

# Under PulseAudio or PipeWire, PortAudio sees one ALSA device for the whole server; a variable picks the source.
_GATEWAYS = ("pulse", "pipewire", "default")
_LOOPBACKS = ("blackhole", "loopback", "soundflower", "background music", "vb-cable")
NO_LOOPBACK = (
    "what this Mac plays can be heard only through a loopback device: run `brew install blackhole-2ch`, make a "
    "Multi-Output Device of your speakers and BlackHole in Audio MIDI Setup, and choose that as the sound output"
    if sys.platform == "darwin"
    else "what this machine plays can be heard only through PulseAudio or PipeWire, with pactl (pulseaudio-utils)"
)
_USERS_SOURCE = os.environ.get("PULSE_SOURCE")


@dataclass(frozen=True)
class Device:
    name: str
    channels: int
    rate: int
    default: bool
    index: int | None = None  # PortAudio's, which changes with every scan
    source: str | None = None  # the sound server's own name for it
    monitors_default: bool = False  # it records what the default output plays


def portaudio() -> Any:
    try:
        import sounddevice
    except OSError:
        advice = "`sudo apt install libportaudio2` (Fedora and Arch call it portaudio)"
        raise UserError(f"the microphone needs PortAudio: {advice}") from None
    return sounddevice


def rescan() -> None:
    """PortAudio lists devices only when it starts. No stream may be open."""
    library = portaudio()
    if library._initialized:
        library._terminate()
    library._initialize()


def list_devices() -> list[Device]:
    library = portaudio()
    return server_sources() or [
        Device(
            found["name"],
            found["max_input_channels"],
            round(found["default_samplerate"]),
            default=found["index"] == library.default.device[0],
            index=found["index"],
        )
        for found in library.query_devices()
        if found["max_input_channels"]
    ]


def choose(name: str | None, devices: list[Device] | None = None) -> Device:
    """The default microphone, or the one with this name or this part of a name, in any case."""
    devices = list_devices() if devices is None else devices
    if not devices:
        raise UserError("no microphone was found")
    if not name:
        return next((device for device in devices if device.default), devices[0])
    wanted = name.strip().casefold()
    exact = [device for device in devices if wanted in (device.name.casefold(), (device.source or "").casefold())]
    similar = [device for device in devices if wanted in device.name.casefold()]
    # A headset's name is also in that of its monitor, which records what the headset plays.
    found = exact or [device for device in similar if not (device.source or "").endswith(".monitor")] or similar
    if len(found) == 1 or exact:
        return found[0]
    names = ", ".join(repr(device.name) for device in found or devices)
    raise UserError(f"{name!r} could mean {names}" if found else f"no microphone is named {name!r}; there is {names}")


def choose_monitor(name: str | None, devices: list[Device] | None = None) -> Device:
    """The input that carries what the machine plays: the one with this name, or else the usual one."""
    devices = list_devices() if devices is None else devices
    monitors = [device for device in devices if (device.source or "").endswith(".monitor")]
    if name:
        with suppress(UserError):
            return choose(name, monitors)
        return choose(name, devices)
    loopbacks = [device for device in devices if any(known in device.name.casefold() for known in _LOOPBACKS)]
    if found := [device for device in monitors if device.monitors_default] or loopbacks:
        return found[0]
    raise UserError(NO_LOOPBACK)


def select(device: Device) -> int:
    """Returns the PortAudio index through which the device can now be opened."""
    if device.source is None:
        assert device.index is not None
        return device.index
    indexes = {found["name"]: found["index"] for found in portaudio().query_devices() if found["max_input_channels"]}
    gateway: int | None = next((indexes[name] for name in _GATEWAYS if name in indexes), None)
    if gateway is None:
        raise UserError("PortAudio cannot reach the sound server: install libasound2-plugins or pipewire-alsa")
    os.environ["PULSE_SOURCE"] = os.environ["PIPEWIRE_NODE"] = device.source
    return gateway


def server_sources() -> list[Device]:
    """The inputs of PulseAudio or PipeWire, or none if neither answers."""
    if sys.platform != "linux" or not shutil.which("pactl"):
        return []
    listing = _pactl("list", "sources")
    defaults = dict(re.findall(r"^Default (Source|Sink): (.*)", _pactl("info"), re.M))
    default, monitor = _USERS_SOURCE or defaults.get("Source"), f"{defaults.get('Sink')}.monitor"
    entry = r"^\tName: (.*)\n\tDescription: (.*)\n(?:.*\n)*?\tSample Specification: \S+ (\d+)ch (\d+)Hz"
    return [
        Device(name, int(channels), int(rate), source == default, source=source, monitors_default=source == monitor)
        for source, name, channels, rate in re.findall(entry, listing, re.M)
    ]


async def server_changes() -> AsyncGenerator[None, None]:
    """Yields whenever a source of the sound server comes or goes, or its default may have changed."""
    process = await asyncio.create_subprocess_exec(
        "pactl", "subscribe", stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=_in_english()
    )
    assert process.stdout
    try:
        async for line in process.stdout:
            if re.search(rb"'(new|remove)' on source #|on server", line):
                yield
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()


def _in_english() -> dict[str, str]:
    return {**os.environ, "LC_ALL": "C.UTF-8", "LANGUAGE": "C"}


def _pactl(*words: str) -> str:
    return attempt("pactl", *words, environment=_in_english(), timeout_s=3).stdout.decode(errors="replace")
