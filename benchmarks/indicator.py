"""What the indicator costs, and how soon a word is on the screen, on a virtual X server. It needs no model.

    python -m benchmarks.indicator [--scale 2] [--seconds 15]

The events come as fast as the daemon's ever do: ten levels and four drafts a second.
"""

import argparse
import json
import os
import random
import time

import numpy as np
import psutil
from Xlib import X, display

from parakeet_live.daemon.desktop.indicator.scene import MARGIN
from tests.desktop.screens import XScreen
from tests.indicator.showing import level, on_linux, partial, state

WORDS = "the meeting has moved to Thursday so please bring Καλημέρα спасибо".split()  # noqa: SIM905


def cores(processes, work):
    """Of each process, during the work."""
    before, began = [sum(process.cpu_times()[:2]) for process in processes], time.monotonic()
    work()
    return [
        round((sum(p.cpu_times()[:2]) - b) / (time.monotonic() - began), 4)
        for p, b in zip(processes, before, strict=True)
    ]


def word(number):
    return partial(" " + WORDS[number % len(WORDS)], " " + WORDS[(number + 1) % len(WORDS)])


def speak(send, seconds):
    for tick in range(round(seconds * 20)):
        send(*[level(random.uniform(-55, -15))] * (tick % 2 == 0), *[word(tick)] * (tick % 5 == 0))
        time.sleep(0.05)


def delay_ms(send, number, root, scale):
    """From an event until another client reads different pixels in the line of words."""
    row = (200, root.get_geometry().height - (MARGIN + 20) * scale, 400, 2, X.ZPixmap, 0xFFFFFF)
    time.sleep(0.1)
    before, sent_at = root.get_image(*row).data, time.monotonic()
    send(word(number))
    while root.get_image(*row).data == before:
        time.sleep(0.001)
    return 1000 * (time.monotonic() - sent_at)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--scale", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=15, help="of speech")
    arguments, me = parser.parse_args(), psutil.Process()
    random.seed(0)
    with XScreen() as screen:
        os.environ.update(screen.environment)
        screen.run("xrdb", "-nocpp", "-merge", input=f"Xft.dpi: {96 * arguments.scale}\n".encode())
        both, root = [me, psutil.Process(screen.server.pid)], display.Display().screen().root
        memory, send = me.memory_full_info(), on_linux()
        send(state("listening"))
        speak(send, 2)
        speaking, server = cores(both, lambda: speak(send, arguments.seconds))
        delays = [delay_ms(send, number, root, arguments.scale) for number in range(50)]
        grown = me.memory_full_info()
        send(state("idle"))
        time.sleep(1)
        others = [psutil.Process(thread.id) for thread in me.threads() if thread.id != me.pid]
        switches = sum(sum(thread.num_ctx_switches()) for thread in others)
        time.sleep(5)
        figures = {
            **{f"word_p{rank}_ms": round(float(np.percentile(delays, rank)), 1) for rank in (50, 95)},
            "speaking_cores": speaking,
            "x_server_cores": server,
            "hidden_wakeups_in_5_s": sum(sum(thread.num_ctx_switches()) for thread in others) - switches,
            "resident_mb": round((grown.rss - memory.rss) / 1e6, 1),
            "of_which_shared_files_mb": round((grown.shared - memory.shared) / 1e6, 1),
        }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
