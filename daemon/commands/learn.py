"""`learn`: teaches a word, and lists or forgets what was taught."""

import argparse
import sys

from parakeet_live.daemon.config.learnt import learnt_file, read_learnt, tidy
from parakeet_live.daemon.config.schema import load_config
from parakeet_live.daemon.config.teaching import forget, teach
from parakeet_live.daemon.printable import one_line
from parakeet_live.models.errors import UserError
from parakeet_live.models.languages import base


def add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    parser.add_argument("written", nargs="*", metavar="WRITTEN", help="a name or a term, as it should be written")
    about = "what is written in its place now; may be given several times"
    parser.add_argument("--sounds-like", action="append", default=[], metavar="HEARD", help=about)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--list", action="store_true", help="print what was learnt, as with no WRITTEN")
    choice.add_argument("--forget", action="store_true", help="forget WRITTEN, or only that it sounds like HEARD")
    choice.add_argument("--selection", action="store_true", help="learn the selected text, for a desktop's shortcut")


def run(arguments: argparse.Namespace) -> int:
    written, heard = " ".join(arguments.written), arguments.sounds_like
    if (arguments.list or arguments.selection) and (arguments.written or heard):
        raise UserError("--list and --selection take no word")
    if not arguments.written and (arguments.forget or heard):
        raise UserError("give the word as it should be written")
    if arguments.forget:
        entry = forget(written, heard)
        print(f"Forgot that {entry} sounds like {_listed(heard)}." if heard else f"Forgot {entry}.")
    elif arguments.selection:
        from parakeet_live.daemon.desktop.detect import find_desktop
        from parakeet_live.daemon.desktop.selection import learn_selection

        print(f"Learnt {learn_selection(find_desktop())}.")
    elif arguments.written:
        teach([(form, written) for form in heard or [""]])
        print(*told(written, heard), sep="\n")
    else:
        words = read_learnt()
        for entry, forms in words.items():
            print(f"{entry}\t{_listed(forms)}".rstrip())
        print(one_line(f"These are in {learnt_file()}" if words else "Nothing has been learnt."), file=sys.stderr)
        return 0
    warn_unless_in_force()
    return 0


def told(written: str, heard: list[str]) -> list[str]:
    """What was learnt, and what the user might otherwise expect of it."""
    written, heard = tidy(written), list(filter(None, map(tidy, heard)))
    if not heard:
        return [f"Learnt {written}."]
    from parakeet_live.streaming.search.frequency import is_everyday

    lines = [f"Learnt {written}, which sounds like {_listed(heard)}."]
    if everyday := [form for form in heard if form.islower() and is_everyday(form, spoken_language() or "en")]:
        lines.append(
            f"  As an everyday word, {_listed(everyday)} changes only where the model doubts it or writes it as a "
            "name. [text.replacements] in config.toml would change it everywhere."
        )
    return lines


def spoken_language() -> str | None:
    try:
        language = load_config().recognition.language
    except UserError:
        return None
    return language and base(language)


def warn_unless_in_force() -> None:
    try:
        load_config()
    except UserError as error:
        print(one_line(f"parakeet-live: this takes effect once a mistake is mended: {error}"), file=sys.stderr)


def _listed(forms: list[str]) -> str:
    return ", ".join(f'"{tidy(form)}"' for form in forms)
