"""Stands in for `systemctl --user`, and really runs the unit's command in the unit's environment."""

import codecs
import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

folder, _, verb, *arguments = sys.argv[1:]
pid_file = Path(folder, "pid")
unit = Path(os.environ["HOME"], ".config/systemd/user/parakeet-live.service")


def setting(name):
    line = re.search(rf"^{name}=(.*)", unit.read_text(), re.M)[1]
    return [codecs.escape_decode(word.replace("%%", "%"))[0].decode() for word in re.findall(r'"(.*?)"', line)]


def service():
    with suppress(FileNotFoundError, psutil.NoSuchProcess):
        process = psutil.Process(int(pid_file.read_text()))
        return process if process.status() != psutil.STATUS_ZOMBIE else None


if verb == "is-active":
    sys.exit(0 if arguments == ["graphical-session.target"] or service() else 3)
if verb in ("restart", "disable") and (process := service()):
    process.terminate()
    while service():
        psutil.wait_procs([process], 0.1)
if verb == "restart":
    environment = {"HOME": os.environ["HOME"], **dict(item.split("=", 1) for item in setting("Environment"))}
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    pid_file.write_text(str(subprocess.Popen(setting("ExecStart"), env=environment, **quiet).pid))
