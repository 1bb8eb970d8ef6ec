"""The one way in which a language's name or code is read."""

import re

# code: its names, and letters beyond a to z that a tokenizer for it cannot do without
_TABLE = """
af afrikaans:; ar arabic:عة; be belarusian:ўі; bg bulgarian български:ъщ; bn bengali:ক; ca catalan català:àçò
cs czech čeština:řě; cy welsh:ŵ; da danish dansk:æø; de german deutsch:äöü; el greek ελληνικά:λ; en english:
es spanish español:ñó; et estonian eesti:õä; eu basque:; fa persian farsi:پی; fi finnish suomi:äö
fr french français:éèç; gu gujarati:ક; he hebrew:ש; hi hindi:क; hr croatian hrvatski:ćđ; hu hungarian magyar:őű
hy armenian:ա; id indonesian:; is icelandic:þð; it italian italiano:àòù; ja japanese 日本語:の; ka georgian:ა
kk kazakh:қә; kn kannada:ಕ; ko korean 한국어:다; lt lithuanian lietuvių:ėų; lv latvian latviešu:āņ; ml malayalam:ക
mr marathi:ळ; ms malay:; mt maltese malti:ħġ; nl dutch nederlands:; no norwegian norsk:æø; pl polish polski:łż
pt portuguese português:ãç; ro romanian română:ăî; ru russian русский:ыэ; sk slovak slovenčina:ľô
sl slovenian slovene slovenščina:čšž; sv swedish svenska:åä; sw swahili:; ta tamil:க; te telugu:క; th thai:ก
tl tagalog:; tr turkish türkçe:ğı; uk ukrainian українська:їє; ur urdu:ے; vi vietnamese:ơư; zh chinese mandarin 中文:这
"""
_ROWS = [(names.split(), letters) for names, letters in re.findall(r"([^;:\n]+):([^;\n]*)", _TABLE)]
_CODES = {name: names[0] for names, _ in _ROWS for name in names} | {"eng": "en"}
LETTERS = {names[0]: frozenset(letters) for names, letters in _ROWS}


def tag(language: str) -> str:
    """`English` and `EN` are `en`; `en_gb` and `en_GB.UTF-8` are `en-GB`."""
    first, *rest = re.split("[-_]", language.strip().lower().partition(".")[0])
    return "-".join([_CODES.get(first, first), *(part.upper() if len(part) == 2 else part.title() for part in rest)])


def base(language: str) -> str:
    """The code without a region."""
    return tag(language).partition("-")[0]


def is_language(language: str) -> bool:
    """Whether it is a known name or has the form of a code."""
    return bool(re.fullmatch(r"[a-z]{2,3}(-[A-Za-z0-9]{2,8}){0,2}", tag(language)))
