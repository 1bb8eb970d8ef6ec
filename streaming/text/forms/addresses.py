"""E-mail addresses, web addresses and file names."""

import re

from parakeet_live.streaming.text.forms import codes
from parakeet_live.streaming.text.forms.english import DETERMINERS, FUNCTION_WORDS, VALUES
from parakeet_live.streaming.text.forms.reader import BREATHS, Form, Reader, words

DOMAINS = words("com org net edu gov io ai dev app co uk de fr es nl eu ca au ch info biz tv xyz me us it")
EXTENSIONS = words("""
    txt md pdf doc docx xls xlsx ppt pptx csv json yaml yml toml xml html css js jsx ts tsx py rs go java cpp rb php sh
    sql log ini cfg conf lock zip tar gz png jpg jpeg gif svg wav mp3 mp4 exe""")
_SEPARATORS = {"dot": ".", "underscore": "_", "dash": "-", "hyphen": "-", "slash": "/", "at": "@"}
_SCHEMES = {f"{name} colon slash slash": f"{name.replace(' ', '')}://" for name in ("http", "https", "h t t p s")}
_MAIL_HOSTS = words("gmail outlook hotmail yahoo icloud proton protonmail fastmail aol gmx")
_MAIL_CUES = words("email e-mail emails mail write send sent forward contact cc copy address reach invite message")
_ROLES = words("support info sales hello help admin contact billing office team hr jobs press security")
_NOT_NAMES = (FUNCTION_WORDS - {"may", "will"}) | words("""
    look looks looking looked available found online live lives hosted up out more site website page docs back""")
_NOT_PARTS = FUNCTION_WORDS | _SEPARATORS.keys()
# No address begins with these: "the dot com bubble", "we use dot net".
_NOT_DOTTED = (FUNCTION_WORDS - words("a i may will")) | words("polka red green blue little small use using open")


def _part(reader: Reader, at: int) -> tuple[str, int] | None:
    """What lies between two separators: a word or spelled letters, then any digits."""
    text, end = "", at
    while len(reader[end]) == 1 and reader[end].isalpha():
        text, end = text + reader[end], end + 1
    initial = len(text) == 1 and text not in "ai" and reader[end] not in _NOT_PARTS and reader[end + 1] == "at"
    if initial and reader[end].isalpha() and reader[end] not in VALUES:  # "j smith at"
        text, end = text + reader[end], end + 1
    if not text and reader[at] not in _SEPARATORS and reader[at] not in VALUES:
        if not re.fullmatch(r"\w[\w./@-]*", reader[at]):
            return None
        text, end = reader[at], at + 1
    if text.rpartition(".")[2] in DOMAINS | EXTENSIONS:
        return text, end
    digits, after = "", end
    while reader[after] != "oh" and (found := codes.chunk(reader, after)):
        digits, after = digits + found[0], found[1]
    if digits and (not text or reader[after] in _SEPARATORS):
        text, end = text + digits, after
    return (text, end) if text else None


def _rest(reader: Reader, text: str, at: int) -> tuple[str, int] | None:
    """The longest address that goes on from `text` with the separator here."""
    found = None
    while True:
        at += reader[at] == "forward" or (reader[at] in BREATHS and at > 1 and not found and not text.isalpha())
        separator = _SEPARATORS.get(reader[at])
        if separator is None:
            break
        if separator == "/" and "@" in text:  # "send feedback at example dot com slash help"
            return None
        if separator == "@" and (found or "@" in text or not _is_mailbox(reader, text, at)):
            break
        if separator == "/" and not _is_complete(text):
            break
        part = _part(reader, at + 1)
        if part is None or (separator == "@" and part[0] in FUNCTION_WORDS - {"me", "my"}):
            break
        text, at = text + separator + part[0], part[1]
        # Two words may make one name: "at acme corp dot com".
        if separator == "@" and "." not in part[0] and reader[at].isalpha() and reader[at] not in _NOT_PARTS:
            if not reader.recent(_MAIL_CUES) or reader[at + 1] != "dot":
                break
            text, at = text + reader[at], at + 1
        if _is_complete(text):
            found = text, at
    return found


def _is_complete(text: str) -> bool:
    name, dot, ending = text.rpartition("://")[2].rpartition("@")[2].partition("/")[0].rpartition(".")
    if name in ("a", "i") and "@" not in text:  # "a dot com firm"
        return False
    return bool(name and dot) and (ending in DOMAINS or (ending in EXTENSIONS and "@" not in text))


def _is_mailbox(reader: Reader, name: str, at: int) -> bool:
    """Whether "at" is the sign. It is a word in "find us at example dot com"."""
    if re.search(r"[._0-9]", name):
        return name[0].isalpha()
    lead = reader.back(2 if at == 0 else 1)
    if "'" in name or name in _NOT_NAMES or name in VALUES or lead in DETERMINERS - {"her"}:
        return False
    cued = reader.recent(_MAIL_CUES, 7 + (at == 0)) and lead not in ("send", "sent")
    if name in _ROLES or cued or reader[at + 1].partition(".")[0] in _MAIL_HOSTS:
        return True
    return lead in ("is", "it's", "at", "ask") and not name.endswith(("ed", "ing"))


def _can_begin(name: str, separator: str) -> bool:
    return name[:1].isalnum() and (name not in _NOT_DOTTED or separator == "underscore")


def address(reader: Reader) -> Form | None:
    """An address from its first word, if the separator after that has come.

    Only a letter, or a name soon after a word such as "email", waits for one.
    """
    first = reader.first
    if (
        first in ("http", "https", "h")
        and (scheme := reader.phrase(0, _SCHEMES))
        and (host := _part(reader, scheme[1]))
    ):
        return Form(*(_rest(reader, scheme[0] + host[0], host[1]) or (scheme[0] + host[0], host[1])))
    spelled = len(first) == 1 and first.isascii() and first.isalpha() and first not in "aeiouy"
    named = reader.units[0].istitle() and first not in FUNCTION_WORDS and reader.recent(_MAIL_CUES, 4)
    if not (spelled or named) and len(reader.units) < 2:
        return None
    if not spelled and reader[1] not in _SEPARATORS and reader[1] not in VALUES:
        return None
    if first in VALUES or first in _SEPARATORS or not _can_begin(first, reader[1]):
        return None
    ran_out = reader.ran_out
    part = _part(reader, 0)
    found = part and _rest(reader, *part)
    if not found or (reader[1] in VALUES and not _has_mailbox_digits(first, found[0])):
        reader.ran_out = reader.ran_out if spelled or named else ran_out
        return None
    text, end = found
    if text.rpartition(".")[2] in EXTENSIONS and "/" not in text and not spelled:  # a file's name keeps its case
        text = reader.units[0] + text[len(first) :]
    return Form(text, end)


def _has_mailbox_digits(name: str, text: str) -> bool:
    """Whether the digits after a name are part of it: "sam99@", but not "email 99@"."""
    return "@" in text and name not in _MAIL_CUES | _NOT_NAMES


def ending(reader: Reader) -> Form | None:
    """The rest of an address whose first word has been written."""
    name, numbered = reader.previous, reader.first in VALUES
    if not (numbered or reader.first in _SEPARATORS) or not _can_begin(name, reader.first):
        return None
    digits = _part(reader, 0) if numbered else ("", 0)
    found = digits and _rest(reader, name + digits[0], digits[1])
    if not found or (numbered and (name in VALUES or not _has_mailbox_digits(name, found[0]))):
        return None
    return Form(found[0].removeprefix(name), found[1], joins=True)
