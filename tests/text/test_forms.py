"""The contract of `find`, and round trips against an independent speller."""

import random
import re
import subprocess
import sys

import pytest
from num2words import num2words

from parakeet_live.streaming.text.forms import Form, find

SPELLERS = ["en", "de", "fr", "es", "it", "pt", "pt_BR", "nl"]
LARGE = {"mil": 10**6, "bil": 10**9, "milliar": 10**9, "miliar": 10**9, "miljar": 10**9}


def cut(text):
    return re.findall(r"[^ ]*[^ ,.?!]|[,.?!]", text)


def rewrite(text, language=None, ahead=0):
    """As a stream does it: each word comes with `ahead` more units, and waits for others only if `find` asks."""
    units, at, written = cut(text), 0, ""
    while at < len(units):
        for end in range(min(at + 1 + ahead, len(units)), len(units) + 1):
            form, waits = find(units[at:end], units[max(at - 8, 0) : at], language)
            if not waits:
                break
        form = form or Form(units[at], 1, joins=units[at] in ",.?!")
        written += " " * (not form.joins) + form.text
        at += form.length
    return written.strip()


def spell(number, speller="en", **options):
    return num2words(number, lang=speller, **options).replace(",", "").replace("dicotto", "diciotto")  # its slip


def values(written, language):
    """Reads back digits, with any "million" after them, and the small numbers that stay words."""
    small = {spell(value, language): value for value in (*range(10), 100, 1000)}
    found = []
    for word in written.replace(", ", " ").split(" "):
        if word[0].isdigit():
            found.append(int(re.sub(r"\D", "", word)))
        elif word in small:
            found.append(small[word])
        else:
            found[-1] *= LARGE[max((stem for stem in LARGE if word.lower().startswith(stem)), key=len)]
    return found


def sample(rng):
    digits = rng.randint(1, 9)
    return int("".join(rng.choice("0001234567891") for _ in range(digits)))


@pytest.mark.parametrize("speller", SPELLERS)
def test_a_whole_number_keeps_its_value(speller):
    rng = random.Random(1)
    for number in [*range(1200), *(sample(rng) for _ in range(1000))]:
        said = spell(number, speller)
        written = rewrite(said, speller[:2])
        if written == said:
            assert number < 10 or number in (100, 1000, 10**6), said
        else:
            assert values(written, speller) == [number], said


@pytest.mark.parametrize("speller", SPELLERS)
def test_with_no_language_a_number_is_right_or_left_alone(speller):
    rng, changed = random.Random(2), 0
    for number in (10 + sample(rng) for _ in range(500)):
        said = spell(number, speller)
        if (written := rewrite(said)) != said:
            assert values(written, speller) == [number], said
            changed += 1
    assert changed > 450


@pytest.mark.parametrize("speller", SPELLERS)
def test_the_items_of_a_list_stay_apart(speller):
    rng = random.Random(3)
    for _ in range(500):
        numbers = [rng.choice([rng.randrange(2, 10), rng.randrange(100), rng.randrange(1, 10) * 100]) for _ in range(4)]
        said = ", ".join(spell(number, speller) for number in numbers)
        assert values(rewrite(said, speller[:2]), speller) == numbers, said


@pytest.mark.parametrize("speller", SPELLERS)
def test_round_numbers_stay_apart_with_no_mark_between(speller):
    rng = random.Random(4)
    for _ in range(200):
        scale = rng.choice([10, 100] if speller == "it" else [10, 100, 1000])
        numbers = sorted(rng.sample(range(3, 6 if speller == "fr" else 10), 2))
        said = " ".join(spell(number * scale, speller) for number in numbers)
        written = rewrite(said, speller[:2])
        assert written == said or values(written, speller) == [number * scale for number in numbers], said


@pytest.mark.parametrize("mark", [", ", ". "])
def test_a_larger_number_after_a_mark_is_another_number(mark):
    rng = random.Random(7)
    for _ in range(500):
        numbers = sorted(rng.randrange(2, 100) * 10 ** rng.choice([0, 2, 3, 6]) for _ in range(3))
        said = mark.join(map(spell, numbers))
        assert values(rewrite(said, "en").replace(". ", " "), "en") == numbers, said


def test_english_forms_keep_their_values():
    rng = random.Random(5)
    for _ in range(400):
        number, cents, year = 10 + sample(rng) % 900_000, rng.randrange(1, 100), rng.randrange(1100, 2100)
        hour, minute, day = rng.randint(1, 12), rng.randrange(1, 60), rng.randint(1, 28)
        digits = "".join(rng.choices("0001234567899", k=rng.randint(3, 16)))
        by_digit = " ".join(rng.choice(["zero", "oh"]) if digit == "0" else spell(digit) for digit in digits)
        rank = rng.randrange(10, 1000)
        for said, written in {
            f"{spell(number)} dollars and {spell(cents)} cents": f"${number:,}.{cents:02}",
            f"{spell(number)} point {by_digit} percent": f"{number:,}.{digits}%",
            f"in {spell(year, to='year')}": f"in {year}",
            f"the {spell(rank, to='ordinal')} time": f"the {spell(rank, to='ordinal_num')} time",
            f"june {spell(day, to='ordinal')}": f"June {spell(day, to='ordinal_num')}",
            f"at {spell(hour)} {'oh ' * (minute < 10)}{spell(minute)} p m": f"at {hour}:{minute:02} PM",
            f"the code is {by_digit}": f"the code is {digits}",
        }.items():
            assert rewrite(said) == written
            assert rewrite(said.replace("-", " "), "en") == written


def test_an_answer_that_does_not_wait_is_final():
    """Whatever follows it. Only an address may be found earlier, once the words after its first have come."""
    rng = random.Random(6)
    pool = """a and one two five nine ten twelve twenty forty hundred thousand million oh double point minus plus
        percent dollars cents first third may june p m PM B I K the to of half , . 7 15 3.5 1,200 0 ² ٣ - ' day doctor
        Lee GPT code page self vingt et un cent mille zwei Komma Millionen y dos""".split()  # noqa: SIM905
    for _ in range(4000):
        units, before = rng.choices(pool, k=7), rng.choices(pool, k=rng.randrange(4))
        language = rng.choice(["en", "fr", "de", None])
        whole = find(units, before, language)[0]
        assert whole is None or (0 < whole.length <= len(units) and whole.text)
        for end in range(1, len(units)):
            form, waits = find(units[:end], before, language)
            assert waits or form == whole, (units, end, before, language)


@pytest.mark.parametrize("word", ["the", "to", "I", "and", "of", "in", "you", "meeting", "Sarah", "OK", ",", "."])
def test_an_ordinary_word_is_not_held(word):
    assert find([word], ["we", "said"], None) == (None, False)


def test_an_address_is_found_whole_or_from_its_separator():
    units = cut("Sam dot Jones at Example dot com if")
    assert find(units, ["to"], None) == (Form("sam.jones@example.com", 7), False)
    assert find(units[:1], ["to"], None) == (None, False)
    assert find(units[1:], ["to", "Sam"], None) == (Form(".jones@example.com", 6, joins=True), False)


@pytest.mark.parametrize("said", ["seven", "B", "a dot", "one point", "zéro", "twenty ,", "9" * 5000])
def test_no_run_is_held_without_end(said):
    assert not find(said.split() * 500, ["code"], None)[1]


def test_importing_loads_no_number_library():
    code = "import sys, parakeet_live.streaming.text.forms; sys.exit('text_to_num' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
