"""`devices`: the microphones that --device can name."""

import argparse

from parakeet_live.daemon.audio.devices import choose, list_devices
from parakeet_live.daemon.printable import printable


def add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    pass


def run(arguments: argparse.Namespace) -> int:
    devices = list_devices()
    default = choose(None, devices)
    for device in devices:
        channels = f"{device.channels} channel{'s' * (device.channels > 1)}"
        print(f"{'*' if device is default else ' '} {printable(device.name)}  ({channels}, {device.rate} Hz)")
    return 0
