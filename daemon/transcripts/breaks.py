"""How well text breaks between two words. The words of grammar are those of all languages, as none need be set."""

import re

from parakeet_live.streaming.events import Span
from parakeet_live.streaming.text.lexicon.english import ENGLISH
from parakeet_live.streaming.text.lexicon.others import OTHERS
from parakeet_live.streaming.text.lexicon.schema import words

CLOSING = re.compile(r"[.!?…。！？][\"'”’»)\]」』]*$")
MARK = re.compile(r"[,;:–—，、；：][\"'”’»)\]」』]*$")
OPENING_MARKS = "\"'“‘„«([¿¡"

# These lead on to the next word.
TITLES = words("""
    Mr. Mrs. Ms. Mx. Dr. Prof. St. Mt. Rev. Gen. Sen. Rep. Gov. Lt. Col. Sgt. Capt. Sr. Sra. Srta. Dra. Dott. Sig. Mme.
    Hr. Fr. Nr. vs. e.g. i.e. cf. approx. ca. bzw. vgl. z. z.B. d.h.
""")
# These may end a sentence too: initials, initialisms, clipped words, and ordinals as German writes them.
SHORT_FORM = re.compile(
    r"(?!I\.|OK\.)(?:[A-Z]{1,5}|(?:[^\W\d]{1,2}\.)+[^\W\d]|\d\d?|etc|usw|Inc|Ltd|Corp|Co|Jr|Ave|Dept|Fig|Vol"
    r"|Jan|Feb|Apr|Aug|Sept?|Oct|Nov|Dec)\."
)
SHORT_FORM_PAUSE_S = 0.6  # shows that one does

_LEXICONS = (ENGLISH, *OTHERS.values())
GRAMMAR = frozenset[str]().union(*(each.function_words for each in _LEXICONS))
LEANING = frozenset[str]().union(*(each.articles | each.prepositions | each.conjunctions for each in _LEXICONS))
OPENING = frozenset[str]().union(*(each.openers | each.prepositions for each in _LEXICONS)) | words(
    "that which who when where while although until"
)

# What a break costs.
AT_SENTENCE, AT_MARK, BEFORE_PHRASE, IN_PHRASE, AFTER_LEANING, AT_ABBREVIATION = 0.0, 1.0, 3.0, 6.0, 10.0, 1000.0
PAUSE_S = 0.6  # a pause of this length makes any place as good as a mark


def is_abbreviation(word: Span, following: Span) -> bool:
    """Whether a word's full stop belongs to it alone."""
    text, after = word.text.lstrip(OPENING_MARKS), following.text.lstrip(OPENING_MARKS)
    if not text.endswith("."):
        return False
    if text in TITLES or after[:1].islower() or (text == "No." and after[:1].isdigit()):
        return True
    goes_on = following.start - word.end < SHORT_FORM_PAUSE_S and after.lower().rstrip(",") not in GRAMMAR
    return goes_on and bool(SHORT_FORM.fullmatch(text))


def ends_sentence(word: Span, following: Span) -> bool:
    return bool(CLOSING.search(word.text)) and not (following.text[:1].islower() or is_abbreviation(word, following))


def break_cost(word: Span, following: Span) -> float:
    if is_abbreviation(word, following):
        return AT_ABBREVIATION
    if ends_sentence(word, following):
        return AT_SENTENCE
    if MARK.search(word.text) or CLOSING.search(word.text):
        return AT_MARK
    named = word.text[:1].isupper() and following.text[:1].isupper()
    if word.text.lower() in LEANING or word.text[-1].isdigit() or word.text == "I" or named:
        cost = AFTER_LEANING
    else:
        cost = BEFORE_PHRASE if following.text.lower() in OPENING else IN_PHRASE
    paused = min(max(following.start - word.end, 0) / PAUSE_S, 1)
    return cost + (AT_MARK - cost) * paused**2
