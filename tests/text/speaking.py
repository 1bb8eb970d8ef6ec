"""Makes a recogniser's events from a line of text, and reads a formatter's events as a client would."""

import re

from parakeet_live.streaming.events import Erase, Final, Partial, SpeechStarted, Token
from parakeet_live.streaming.text import TextRules
from parakeet_live.streaming.text.formatter import Formatter
from parakeet_live.streaming.words import final


def tokens(text, start=0):
    """As the recogniser commits them: words, and marks on their own. Each takes a second."""
    spaced = text if text[:1] in ".,?!" else " " + text
    pieces = re.findall(r" \S*[^\s.,?!]|[.,?!]", spaced)
    return tuple(Token(piece, at, at + 1, 0.9) for at, piece in enumerate(pieces, start))


def heard(said, step=1):
    """`~` is a short pause, and `|` a long one, which ends an utterance."""
    events, time = [], 0
    for number, utterance in enumerate(said.split("|")):
        events.append(SpeechStarted(number, time))
        whole, start = (), time
        for stretch in utterance.split("~"):
            fresh = tokens(stretch.strip(), time)
            for at in range(0, len(fresh), step):
                draft = "".join(token.text for token in fresh[at + step : at + step + 3])
                events.append(Partial(number, fresh[at : at + step], draft))
            events.append(Partial(number, (), "", paused=True))
            whole, time = whole + fresh, time + len(fresh)
        events.append(final(number, whole, start, time))
    return events


def formatted(said, language="en", step=1, style="dictation", cursor=None, **rules):
    formatter = Formatter(TextRules(**rules), style, cursor=cursor)
    return [out for event in heard(said, step) for out in formatter.process(event, language)] + formatter.end()


def text_of(tokens):
    return "".join(token.text for token in tokens)


def typed(events):
    """What a client has that types each token at once. It checks the contract as it goes."""
    texts, finished = {}, []
    for event in events:
        if isinstance(event, Erase):
            assert event.utterance in finished
            assert not any(text for number, text in texts.items() if number not in finished)
            texts = {number: text for number, text in texts.items() if number <= event.utterance}
            text = texts[event.utterance]
            assert event.keep <= len(text.lstrip(" "))
            texts[event.utterance] = text[: len(text) - len(text.lstrip(" ")) + event.keep] if event.keep else ""
            continue
        assert not finished or event.utterance == finished[-1] + 1
        if isinstance(event, Partial):
            texts[event.utterance] = texts.get(event.utterance, "") + text_of(event.tokens)
        elif isinstance(event, Final):
            assert event.text == texts.get(event.utterance, "").strip(" ")
            assert " ".join(word.text for word in event.words).split() == event.text.split()
            finished.append(event.utterance)
    return "".join(texts.values())


def written(said, *arguments, **rules):
    return typed(formatted(said, *arguments, **rules)).removeprefix(" ")
