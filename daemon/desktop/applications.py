"""Chooses the profile for what has the focus. The built-in ones are here, with the applications that they are for."""

import sys
from collections.abc import Iterable
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import lru_cache

from parakeet_live.daemon.config.profiles import Kind, Profile
from parakeet_live.daemon.config.schema import Config
from parakeet_live.daemon.desktop.focus import Focus, Role


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


BUILT_IN: dict[Kind, Profile] = {
    "terminal": Profile(
        applications=_names("""
            *term *terminal *terminal-* terminator terminology termite termius iterm2 alacritty kitty foot footclient
            ghostty konsole yakuake org.gnome.console kgx ptyxis blackbox tilix tilda guake sakura *rxvt* st
            st-256color rio contour tabby hyper warp dev.warp.* putty"""),
        literal=True,
        line_break="space",
        paste_key=None if sys.platform == "darwin" else "ctrl+shift+v",
    ),
    "chat": Profile(
        applications=_names("""
            slack discord vesktop signal telegram telegramdesktop telegram-desktop org.telegram.desktop whatsapp element
            mattermost rocket.chat zulip com.microsoft.teams* teams-for-linux skype com.apple.mobilesms wechat viber
            beeper fractal nheko chatgpt claude"""),
        line_break="shift+return",
    ),
    "document": Profile(
        applications=_names("""
            thunderbird* betterbird evolution geary kmail kmail2 claws-mail mailspring com.apple.mail mimestream
            gedit texteditor gnome-text-editor kwrite mousepad pluma xed leafpad featherpad abiword bbedit
            com.apple.textedit scrivener* libreoffice-writer"""),
        line_break="return",
    ),
    "word-processor": Profile(
        applications=_names("""
            com.microsoft.word com.microsoft.outlook com.microsoft.onenote.mac com.apple.iwork.pages com.apple.notes
            notion obsidian typora bear"""),
        line_break="return",
        continues_lists=True,
    ),
    "browser": Profile(
        applications=_names("""
            chromium* google-chrome* com.google.chrome* firefox* librewolf safari com.apple.safari* brave-browser*
            com.brave.browser* microsoft-edge* com.microsoft.edgemac* vivaldi* opera company.thebrowser.* zen
            epiphany falkon qutebrowser"""),
        line_break="shift+return",  # a new line in any text area, and in a chat too
    ),
    "other": Profile(),
}
_KINDS: dict[str, Kind] = {kind: kind for kind in BUILT_IN}
_DRAWN_PAGES: dict[str, Kind] = {" - google docs": "word-processor"}  # these have no text field to go by
_UNDESCRIBED_PAGES = (" - gmail", " - outlook", " - slack", "| microsoft teams", "discord |")


def choose(config: Config, focus: Focus) -> tuple[str, Profile]:
    """The profile, with its name."""
    own, role = dict(config.profiles), focus.role
    name = next((name for name, profile in config.profiles if _is_for(profile, focus)), "")
    kind = (name and (own[name].like or _KINDS.get(name))) or _built_in_kind(focus.names)
    if kind == "browser":
        kind = _page_kind(focus.title.casefold(), role)
    if role == "terminal" and kind != "terminal":  # a pane of an editor, say, whose own profile would be unsafe
        name, kind = "", "terminal"
    profile = replace(BUILT_IN[kind], paste_key=None) if config.typing.paste_key else BUILT_IN[kind]
    for layer in (kind, "" if name in _KINDS else name):
        profile = own[layer].over(profile) if layer in own else profile
    if role == "line":
        profile = replace(profile, line_break="space")
    return kind if name in _KINDS else name or kind, replace(profile, like=kind)


def _is_for(profile: Profile, focus: Focus) -> bool:
    named = not profile.applications or _is_named(profile.applications, focus.names)
    titled = not profile.titles or any(part.casefold() in focus.title.casefold() for part in profile.titles)
    return bool(profile.applications or profile.titles) and named and titled


def _is_named(patterns: Iterable[str], names: tuple[str, ...]) -> bool:
    """A name such as org.kde.konsole also goes by its last part."""
    forms = {form.casefold() for name in names for form in (name, name.rpartition(".")[2])}
    return any(fnmatchcase(form, pattern.casefold()) for pattern in patterns for form in forms)


@lru_cache(maxsize=64)
def _built_in_kind(names: tuple[str, ...]) -> Kind:
    return next((kind for kind, profile in BUILT_IN.items() if _is_named(profile.applications, names)), "other")


def _page_kind(title: str, role: Role | None) -> Kind:
    """A page may be a console or a notebook, so a line breaks only where it is known to be text."""
    for part, kind in _DRAWN_PAGES.items():
        if part in title:
            return kind
    is_text = role in ("area", "line") if role else any(part in title for part in _UNDESCRIBED_PAGES)
    return "browser" if is_text else "other"
