"""The indicator's window on compositors with the layer shell, which is nearly all but GNOME's.

It takes a dozen requests, so it writes Wayland's wire format itself rather than load a toolkit.
"""

import os
import socket
import struct
from collections.abc import Callable
from itertools import count
from pathlib import Path

from parakeet_live.daemon.desktop.indicator.canvas import Canvas
from parakeet_live.daemon.desktop.indicator.scene import MARGIN, Scene
from parakeet_live.models.errors import UserError

ANSWER_S = 2.0
_DISPLAY = 1
# The numbers of requests, and then of events, as wayland.xml and wlr-layer-shell-unstable-v1.xml order them.
_SYNC, _GET_REGISTRY, _BIND, _CREATE_SURFACE, _CREATE_REGION = 0, 1, 0, 0, 1
_ATTACH, _DAMAGE, _SET_INPUT_REGION, _COMMIT, _SET_BUFFER_SCALE = 1, 2, 5, 6, 8
_CREATE_POOL, _CREATE_BUFFER, _DESTROY_POOL, _DESTROY_BUFFER = 0, 0, 1, 0
_GET_LAYER_SURFACE, _SET_SIZE, _SET_ANCHOR, _SET_MARGIN, _ACK_CONFIGURE = 0, 0, 1, 3, 6
_ERROR, _DELETE_ID, _DONE, _GLOBAL, _SCALE, _CONFIGURE = 0, 1, 0, 0, 3, 0
_OVERLAY, _TOP, _BOTTOM, _ARGB8888 = 3, 1, 2, 0


class NoLayerShell(UserError):
    pass


class Wire:
    """A connection to the compositor. An event goes to the listener for its object and number, if there is one."""

    def __init__(self) -> None:
        self.listeners: dict[tuple[int, int], Callable[[bytes], object]] = {(_DISPLAY, _ERROR): self._fail}
        self.listeners[_DISPLAY, _DELETE_ID] = lambda body: self._free.append(_number(body))
        self._unused, self._unread = count(_DISPLAY + 1), b""
        self._free: list[int] = []
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.settimeout(ANSWER_S)
        self.close = self._socket.close
        self._socket.connect(str(Path(os.environ.get("XDG_RUNTIME_DIR", ""), os.environ["WAYLAND_DISPLAY"])))

    def send(self, target: int, request: int, *arguments: int | str, file: int | None = None) -> None:
        body = b"".join(map(_packed, arguments))
        message = struct.pack("=II", target, (8 + len(body)) << 16 | request) + body
        socket.send_fds(self._socket, [message], [] if file is None else [file])

    def new_id(self) -> int:
        return self._free.pop() if self._free else next(self._unused)

    def create(self, target: int, request: int, *arguments: int | str, file: int | None = None) -> int:
        """For a request whose first argument is a new object."""
        self.send(target, request, made := self.new_id(), *arguments, file=file)
        return made

    def round_trip(self) -> None:
        """Hands out the events that answer the requests so far."""
        callback = self.create(_DISPLAY, _SYNC)
        while True:
            target, word = struct.unpack("=II", self._read(8))
            body, event = self._read((word >> 16) - 8), (target, word & 0xFFFF)
            if event == (callback, _DONE):
                return
            if event in self.listeners:
                self.listeners[event](body)

    def _read(self, size: int) -> bytes:
        while len(self._unread) < size:
            if not (received := self._socket.recv(4096)):
                raise UserError("the compositor closed the connection")
            self._unread += received
        data, self._unread = self._unread[:size], self._unread[size:]
        return data

    def _fail(self, body: bytes) -> None:
        raise UserError(f"the compositor refused it: {_text(body[8:])}")


class LayerSurface:
    def __init__(self, dark: bool) -> None:
        self.dark = dark
        self._wire = wire = Wire()
        self.close = wire.close
        offered: list[tuple[int, str]] = []
        registry = wire.create(_DISPLAY, _GET_REGISTRY)
        wire.listeners[registry, _GLOBAL] = lambda body: offered.append((_number(body), _text(body[4:])))
        wire.round_trip()

        def bind(interface: str, version: int) -> list[int]:
            objects = {name: wire.new_id() for name, each in offered if each == interface}
            for name, made in objects.items():
                wire.send(registry, _BIND, name, interface, version, made)
            return list(objects.values())

        if not (shells := bind("zwlr_layer_shell_v1", 1)):
            wire.close()
            raise NoLayerShell("the compositor has neither the layer shell nor XWayland")
        (compositor,), (self._memory,), scales = bind("wl_compositor", 3), bind("wl_shm", 1), [1]
        for output in bind("wl_output", 2):
            wire.listeners[output, _SCALE] = lambda body: scales.append(_number(body))
        wire.round_trip()
        self._canvas = Canvas(max(scales))  # the compositor picks the output, and shrinks the picture if it has to
        self.measure = self._canvas.measure
        self._surface = wire.create(compositor, _CREATE_SURFACE)
        wire.send(self._surface, _SET_BUFFER_SCALE, max(scales))
        wire.send(self._surface, _SET_INPUT_REGION, wire.create(compositor, _CREATE_REGION))  # empty: no clicks
        self._layer = wire.create(shells[0], _GET_LAYER_SURFACE, self._surface, 0, _OVERLAY, "parakeet-live")
        wire.listeners[self._layer, _CONFIGURE] = lambda body: wire.send(self._layer, _ACK_CONFIGURE, _number(body))
        wire.send(self._layer, _SET_MARGIN, MARGIN, 0, MARGIN, 0)
        self._buffer: int | None = None

    def show(self, scene: Scene, at_top: bool) -> None:
        wire, before = self._wire, self._buffer
        wire.send(self._layer, _SET_SIZE, scene.width, scene.height)
        wire.send(self._layer, _SET_ANCHOR, _TOP if at_top else _BOTTOM)
        if before is None:  # the compositor has to agree to a size before it takes a picture
            wire.send(self._surface, _COMMIT)
            wire.round_trip()
        self._canvas.paint(scene)
        self._buffer = self._share_pixels()
        wire.send(self._surface, _ATTACH, self._buffer, 0, 0)
        wire.send(self._surface, _DAMAGE, 0, 0, scene.width, scene.height)
        wire.send(self._surface, _COMMIT)
        if before:
            wire.send(before, _DESTROY_BUFFER)
        wire.round_trip()

    def keys_are_secret(self) -> bool:
        return False  # Wayland does not say

    def _share_pixels(self) -> int:
        """Each picture gets memory of its own, so none is written while the compositor reads it."""
        pixels, (height, width) = self._canvas.pixels, self._canvas.pixels.shape
        with os.fdopen(os.memfd_create("indicator"), "wb", buffering=0) as file:
            file.write(pixels.data)
            pool = self._wire.create(self._memory, _CREATE_POOL, pixels.nbytes, file=file.fileno())
        buffer = self._wire.create(pool, _CREATE_BUFFER, 0, width, height, 4 * width, _ARGB8888)
        self._wire.send(pool, _DESTROY_POOL)
        return buffer


def _packed(argument: int | str) -> bytes:
    if isinstance(argument, int):
        return struct.pack("=I", argument)
    data = argument.encode() + b"\0"
    return struct.pack("=I", len(data)) + data + bytes(-len(data) % 4)


def _number(body: bytes) -> int:
    return int(struct.unpack_from("=I", body)[0])


def _text(body: bytes) -> str:
    return body[4 : 3 + _number(body)].decode(errors="replace")
