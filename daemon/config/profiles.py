"""The [profiles.NAME] sections: how to write and type in some applications."""

from dataclasses import dataclass, fields, replace
from typing import Annotated, Literal, get_args

from parakeet_live.daemon.config.chords import Chord
from parakeet_live.daemon.printable import one_line
from parakeet_live.daemon.validation import between
from parakeet_live.models.errors import UserError
from parakeet_live.streaming.options import MAX_VOCABULARY, Options
from parakeet_live.streaming.text import Style, TextRules
from parakeet_live.streaming.text.rules import MAX_REPLACEMENTS
from parakeet_live.streaming.text.units import phrase_keys

Kind = Literal["terminal", "chat", "document", "word-processor", "browser", "other"]  # the built-in profiles
LineBreak = Literal["space", "return", "shift+return"]


@dataclass(frozen=True)
class Profile:
    """What is None or empty is left as it is."""

    applications: tuple[str, ...] = ()
    titles: tuple[str, ...] = ()
    like: Kind | None = None
    style: Style | None = None
    literal: bool | None = None
    vocabulary: tuple[str, ...] = ()
    replacements: tuple[tuple[str, str], ...] = ()
    method: Literal["type", "paste", "off"] | None = None
    paste_key: str | None = None
    line_break: LineBreak | None = None
    continues_lists: bool | None = None  # the application writes the next bullet itself
    command: tuple[str, ...] = ()
    command_timeout_s: Annotated[float, between(0.1, 600)] | None = None

    def __post_init__(self) -> None:
        if self.paste_key:
            Chord.parse(self.paste_key)
        Options(vocabulary=self.vocabulary)
        TextRules(replacements=self.replacements)

    def over(self, base: "Profile") -> "Profile":
        """Its vocabulary and replacements add to those of `base`, and its other settings take their place."""
        chosen = {each.name: value for each in fields(self) if (value := getattr(self, each.name)) not in (None, ())}
        chosen["vocabulary"] = _joined(self.vocabulary, base.vocabulary)
        chosen["replacements"] = _overruled(base.replacements, self.replacements)
        return replace(base, **chosen)

    def rules(self, rules: TextRules) -> TextRules:
        literal = rules.literal if self.literal is None else self.literal
        return replace(rules, literal=literal, replacements=_overruled(rules.replacements, self.replacements))

    def options(self, options: Options) -> Options:
        return replace(options, vocabulary=_joined(self.vocabulary, options.vocabulary)) if self.vocabulary else options


def check_profile(name: str, profile: Profile) -> None:
    where, kinds = f"profiles.{one_line(name[:60])}", get_args(Kind)
    if name in kinds and profile.like:
        raise UserError(f"{where} changes a built-in profile, so it cannot be like another")
    if name not in kinds and not (profile.applications or profile.titles):
        raise UserError(f"{where} needs applications or titles, or a built-in profile's name: {', '.join(kinds)}")
    if not all(map(str.strip, (*profile.applications, *profile.titles, *profile.command[:1]))):
        raise UserError(f"{where} has an empty application, title or command")


def _joined(first: tuple[str, ...], second: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*first, *second)))[:MAX_VOCABULARY]


def _overruled(old: tuple[tuple[str, str], ...], new: tuple[tuple[str, str], ...]) -> tuple[tuple[str, str], ...]:
    if not new:
        return old
    return tuple({phrase_keys(pair[0]): pair for pair in (*old, *new)}.values())[-MAX_REPLACEMENTS:]
