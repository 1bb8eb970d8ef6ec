"""Sleeps until a file may have changed, by inotify on Linux and kqueue on macOS."""

import ctypes
import os
import select
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path

SETTLE_S = 0.1  # an editor saves in several steps
POLL_S = 1.0  # when the system refuses a watch
_INOTIFY_MASK = 0xFC6  # modified, touched, moved, created or deleted: the path itself, or an entry of it


def changes(files: Callable[[], Iterable[Path]]) -> Iterator[None]:
    """Yields at once, and after each change, even one made while the caller was busy. There are false alarms."""
    while True:
        with ExitStack() as stack:
            # A file that is missing, or is replaced by another, shows only in the nearest folder that exists.
            named = [path for file in files() for path in (file.absolute(), Path(os.path.realpath(file)))]
            try:
                folders = {next(filter(Path.exists, path.parents)) for path in named}
                watched = [_watch(folders.union(filter(Path.is_file, named)), stack)]
            except OSError:
                watched = []
            yield
            select.select(watched, [], [], None if watched else POLL_S)
        time.sleep(SETTLE_S)


def _watch(paths: set[Path], stack: ExitStack) -> int:
    """A descriptor that becomes readable at a change."""
    if sys.platform == "darwin":
        queue = stack.enter_context(closing(select.kqueue()))
        notes = select.KQ_NOTE_WRITE | select.KQ_NOTE_ATTRIB | select.KQ_NOTE_DELETE | select.KQ_NOTE_RENAME
        for path in paths:
            stack.callback(os.close, opened := os.open(path, os.O_EVTONLY))
            queue.control([select.kevent(opened, select.KQ_FILTER_VNODE, select.KQ_EV_ADD, notes)], 0)
        return queue.fileno()
    libc = ctypes.CDLL(None)
    if (descriptor := int(libc.inotify_init1(os.O_CLOEXEC))) >= 0:
        stack.callback(os.close, descriptor)
    if any(libc.inotify_add_watch(descriptor, bytes(path), _INOTIFY_MASK) < 0 for path in paths):
        raise OSError("inotify refused the watch")
    return descriptor
