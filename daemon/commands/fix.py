"""`fix`: opens the last dictation in the user's editor, and learns from what they change."""

import argparse
import shlex
import sys
import tempfile
from pathlib import Path

from parakeet_live.daemon.commands.history import latest_text
from parakeet_live.daemon.commands.learn import spoken_language, told, warn_unless_in_force
from parakeet_live.daemon.config.learnt import read_learnt
from parakeet_live.daemon.config.teaching import teach
from parakeet_live.daemon.printable import one_line, printable
from parakeet_live.daemon.storage import history, kept_audio, paths
from parakeet_live.daemon.storage.text_files import read_text
from parakeet_live.daemon.system.programs import edit
from parakeet_live.models.errors import UserError

MAX_TEXT_BYTES = 2**20


def add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    parser.epilog = "The editor is $VISUAL or $EDITOR. The corrected text goes to standard output."


def run(arguments: argparse.Namespace) -> int:
    before, entry = printable(latest_text()).strip(), history.latest()
    known = read_learnt()  # a mistake in it is better found before the user's work
    clip = entry and kept_audio.read_latest(entry.name)  # now, as the next dictation takes its place
    after = _edited(before)
    if not after:
        raise UserError("the text was emptied, so nothing was learnt")
    print(after, flush=True)
    if after == before:
        _say("Nothing was changed. An editor with a window must wait until you close it, as `code --wait` does.")
        return 0

    from parakeet_live.streaming.search.edits import as_said, corrections
    from parakeet_live.streaming.search.scripts import SCRIPTS

    language = spoken_language()
    found = corrections(before, after, [language] if language else ["en", *SCRIPTS])
    # A learnt word in the wrong place says nothing about how the right one sounds.
    lessons = [("" if heard in known else heard, written) for heard, written in found]
    teach(lessons)
    for heard, written in lessons:
        _say(*told(written, [heard]))
    if not lessons:
        _say("No name or spelling was changed, so no word was learnt. `parakeet-live learn WORD` teaches one.")
    for word in known:
        if word in before and word not in after:
            _say(f"If {word} is often wrong, `parakeet-live learn --forget {shlex.quote(word)}` forgets it.")
    if entry and clip and entry in history.entries():
        count, seconds = kept_audio.keep_corrected(entry.name, clip, as_said(entry.unaltered or before, before, after))
        _say(f"Kept the audio. Corrected dictations: {count}, with {seconds / 60:.1f} minutes of speech.")
        _say(f"To train on them: parakeet-live train {shlex.quote(str(kept_audio.manifest()))} -o FOLDER")
    warn_unless_in_force()
    return 0


def _edited(text: str) -> str:
    with tempfile.TemporaryDirectory(prefix="parakeet-live-") as folder:
        paths.write_private(path := Path(folder) / "dictation.txt", text + "\n")
        edit(path)
        return printable(read_text(path, MAX_TEXT_BYTES)).strip()


def _say(*lines: str) -> None:
    print(*map(one_line, lines), sep="\n", file=sys.stderr)
