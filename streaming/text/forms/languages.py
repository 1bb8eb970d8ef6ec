"""Numbers in German, French, Spanish, Italian, Portuguese and Dutch. A language is one entry of the table."""

import re
from dataclasses import dataclass
from functools import lru_cache

from parakeet_live.streaming.text.forms import english
from parakeet_live.streaming.text.forms.cardinals import Number, longest, value_of
from parakeet_live.streaming.text.forms.reader import Form, Reader, words


@dataclass(frozen=True)
class Language:
    code: str
    signs: frozenset[str]  # common words that show the language when none is set
    articles: frozenset[str]  # "one", which is also "a"
    link: str  # the "and" inside a number
    points: frozenset[str]  # the decimal comma
    scales: frozenset[str]  # hundred and thousand, which stay words when alone
    large: frozenset[str]  # million and up, which stay words after digits
    units: dict[str, str]  # a name, and how an amount is written with it
    months: frozenset[str]
    links_tens: bool = False  # "treinta y uno"; elsewhere the link follows only a scale
    thousands: str = "."


LANGUAGES = (
    Language(
        "de",
        signs=words("der das und ist ich wir nicht mit für sind habe haben ein eine am im von auf sie waren zu"),
        articles=words("ein eine"),
        link="und",
        points=words("komma"),
        scales=words("hundert tausend"),
        large=words("million millionen milliarde milliarden"),
        units={"prozent": "{} %", "euro": "{} €", "dollar": "{} $", "uhr": "{} Uhr", "grad": "{} Grad"},
        months=words("januar februar märz april mai juni juli august september oktober november dezember"),
    ),
    Language(
        "fr",
        signs=words("le les des est et je nous vous il elle dans pour avec sont j'ai c'est une du au à ont"),
        articles=words("un une"),
        link="et",
        points=words("virgule"),
        scales=words("cent cents mille"),
        large=words("million millions milliard milliards"),
        units={"pour cent": "{} %", "pourcent": "{} %", "euros": "{} €", "dollars": "{} $", "degrés": "{} degrés"},
        months=words("janvier février mars avril mai juin juillet août septembre octobre novembre décembre"),
        links_tens=True,
        thousands="\N{NO-BREAK SPACE}",
    ),
    Language(
        "es",
        signs=words("y una hay tiene tengo tenemos hace unos fue están años muy pero"),
        articles=words("un una uno"),
        link="y",
        points=words("coma"),
        scales=words("cien mil"),
        large=words("millón millones"),
        units={"por ciento": "{} %", "euros": "{} €", "dólares": "{} dólares", "grados": "{} grados"},
        months=words("enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre"),
        links_tens=True,
    ),
    Language(
        "it",
        signs=words("il gli di che è sono ho abbiamo della nel alle ci anni circa più questo"),
        articles=words("un una uno"),
        link="e",
        points=words("virgola"),
        scales=words("cento mille mila"),
        large=words("milione milioni miliardo miliardi"),
        units={"per cento": "{}%", "percento": "{}%", "euro": "{} €", "dollari": "{} dollari", "gradi": "{} gradi"},
        months=words("gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre"),
    ),
    Language(
        "pt",
        signs=words("os não é são uma em às tem tenho temos foi há você eu anos"),
        articles=words("um uma"),
        link="e",
        points=words("vírgula"),
        scales=words("cem cento mil"),
        large=words("milhão milhões bilhão bilhões"),
        units={"por cento": "{}%", "euros": "{} €", "reais": "R$ {}", "dólares": "{} dólares", "graus": "{} graus"},
        months=words("janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro"),
        links_tens=True,
    ),
    Language(
        "nl",
        signs=words("het een ik wij zijn niet voor op heb hebben heeft om ze naar ongeveer"),
        articles=words("een één"),
        link="en",
        points=words("komma"),
        scales=words("honderd duizend"),
        large=words("miljoen miljard"),
        units={"procent": "{}%", "euro": "€ {}", "dollar": "$ {}", "graden": "{} graden"},
        months=words("januari februari maart april mei juni juli augustus september oktober november december"),
    ),
)
# Number words that mean something else in one of the model's languages. Alone, they need a sign of their own.
HOMONYMS = words("""
    once elf onze seize doce doze quince venti trenta dix trece dez cem tien cent cents mil million millions six due
    sei otto tres dos tre nove sept un une una uno um een ein zero null nul acht vier""")
_WINDS = words("i dei ai dai forti")  # before "venti"
# text2num also takes stems and plurals, such as "miles" and "cientos". These are the numbers that end in s.
_ENDS_IN_S = r".*(eins|sechs|trois|vingts|cents|d[oó]s|tr[eéê]s|s[eé]is|dois|duas|zes)|...+ent[oa]s(?<!^cientos)"
_STEMS = words("second quart quint prim sest tercer non oit milo envier")
_CENTS = words("cent cents centimes céntimos centesimi centavos cêntimos")
_GERMAN_DAYS = {"ers": 1, "drit": 3, "sieb": 7, "ach": 8}


@lru_cache(maxsize=4096)
def _speakers(word: str) -> tuple[Language, ...]:
    """The languages in which this word is a number."""
    return tuple(language for language in LANGUAGES if _spelled(word, language))


def _spelled(word: str, language: Language) -> str | None:
    """A number word as text2num wants it, or None for any other word."""
    if word in language.large or word in language.scales:
        return word
    if (
        not word.replace("-", "").isalpha()
        or word in _STEMS
        or (word[-1] == "s" and not re.fullmatch(_ENDS_IN_S, word))
    ):
        return None
    word = {"eine": "ein"}.get(word, word).replace("centott", "centoott").replace("einstausend", "eintausend")
    value = value_of(word, language.code)
    return word if value is not None and value < 10**6 and (word, language.code) != ("cent", "pt") else None


def _cardinal(reader: Reader, at: int, language: Language) -> Number | None:
    def word_at(index: int) -> str | None:
        word = reader[index]
        if word != language.link:
            return _spelled(word, language)
        last = value_of(reader[index - 1], language.code) or 0
        scaled = last >= 100 or reader[index - 1] in language.large
        return word if (last >= 20 and language.links_tens) or (scaled and language.code not in ("es", "fr")) else None

    return longest(word_at, at, language.code, language.link, language.large | language.scales - {"cien", "cem"})


def _places(reader: Reader, at: int, language: Language) -> tuple[str, int]:
    """The digits after a decimal comma: single ones, or zeros and then one number."""
    digits = ""
    while reader[at] not in language.large and len(digits) < 20:
        number = _cardinal(reader, at, language)
        if number and reader[number.end - 1] in language.large:  # "zwei Komma fünf Millionen"
            number = Number(
                value_of(" ".join(reader[i] for i in range(at, number.end - 1)), language.code) or 0, number.end - 1
            )
        if number is None or (digits.strip("0") and number.value > 9):
            break
        digits, at = digits + str(number.value), number.end
        if number.value > 9:
            break
    return digits, at


def _cents(reader: Reader, end: int, language: Language) -> tuple[str, int]:
    """The places after a currency, as in "zwölf Euro fünfzig", and their end."""
    at = end + (reader[end] in (language.link, "con"))
    cents = _cardinal(reader, at, language)
    if cents and cents.value < 100 and reader[cents.end] in _CENTS:
        return f",{cents.value:02}", cents.end + 1
    if cents and 10 <= cents.value < 100 and reader[end] != language.link and reader.ends_clause(cents.end):
        return f",{cents.value}", cents.end
    return "", end


def _written(reader: Reader, language: Language) -> Form | None:
    number = _cardinal(reader, 0, language)
    if number is None or reader.first in language.large:
        return None
    value, end = number
    said = [reader[at] for at in range(end)]
    text = f"{value:,}".replace(",", language.thousands) if value >= 10_000 else str(value)
    plain = value < 10 or (end == 1 and value in (100, 1000))
    if said[-1] in language.large and not language.large.intersection(said[:-1]):
        if said[0] in language.articles and end == 2:
            return None
        if count := value_of(" ".join(said[:-1]), language.code):
            text = f"{count} {reader.units[end - 1]}"
    elif reader[end] in language.points and (places := _places(reader, end + 1, language))[0]:
        text, end, plain = f"{text},{places[0]}", places[1], False
        if reader[end] in language.large:
            text, end = f"{text} {reader.units[end]}", end + 1
    elif language.code == "nl" and end == 1 and value in (18, 19, 20) and reader.previous in ("in", "sinds"):
        rest = _cardinal(reader, 1, language)  # "in negentien drieënzestig"
        if rest and 20 < rest.value < 100:
            text, end = f"{text}{rest.value}", rest.end
    if end == 1 and said[0] in language.articles:
        return None
    known = reader.language or (reader.recent(language.signs) and not reader.recent(english.SIGNS))
    unit = reader.phrase(end, language.units)
    named = unit and reader[end] not in ("euro", "euros", "dollar", "dollars")
    if not known and not named and HOMONYMS.issuperset(reader[at] for at in range(end)):
        return None
    if unit:
        cents, end = _cents(reader, unit[1], language) if "€" in unit[0] and text.isdigit() else ("", unit[1])
        return Form(unit[0].format(text + cents), end)
    dated = plain and 0 < value < 10 and reader[end + (reader[end] == "de")] in language.months
    if (plain and not dated) or (reader.first == "venti" and reader.previous in _WINDS):
        return None
    return Form(text, end)


def number(reader: Reader) -> Form | None:
    """The longest reading. Of equal ones, that of the language which the words before show."""
    speakers = [language for language in _speakers(reader.first) if reader.language in (None, language.code)]
    if not speakers:
        return None
    speakers.sort(key=lambda language: not reader.recent(language.signs))
    forms = [form for language in speakers if (form := _written(reader, language))]
    return max(forms, key=lambda form: form.length, default=None)


def german_day(reader: Reader) -> Form | None:
    """The ordinal in "am dritten März"."""
    match = reader.first.endswith(("te", "ten", "ter")) and re.fullmatch(r"(.+?)(?:(?<=ig)s)?te[nr]?", reader.first)
    day = match and (_GERMAN_DAYS.get(match[1]) or value_of(match[1], "de"))
    if not day or day > 31 or reader[1] not in LANGUAGES[0].months:
        return None
    return Form(f"{day}. {reader.units[1]}", 2)
