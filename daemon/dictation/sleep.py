"""Acts on "go to sleep", "wake up" and "stop listening", when they are said alone."""

from parakeet_live.daemon.dictation.sieve import Heard, Sieve
from parakeet_live.streaming.text.lexicon import lexicon_for
from parakeet_live.streaming.text.lexicon.schema import Order
from parakeet_live.streaming.text.units import STOPS, Pause


def _letters(text: str) -> str:
    """The model may join words, or hyphenate them."""
    return "".join(filter(str.isalnum, text.casefold()))


class Sleep(Sieve):
    """Asleep, it drops every word and heeds only "wake up", so that no talk can strand a user who has no keyboard."""

    def __init__(self) -> None:
        super().__init__()
        self.asleep = self.stopped = False
        self.enabled = True  # going to sleep and stopping are; waking always is
        self.language: str | None = None
        self._before: Heard | None = None  # the word before those that wait

    @property
    def _deaf(self) -> bool:
        return self.asleep

    @property
    def _orders(self) -> dict[str, Order]:
        orders = {**lexicon_for("en").orders, **lexicon_for(self.language).orders}
        heeded = ("wake",) if self.asleep else ("sleep", "wake", "stop") * (self.enabled and not self.stopped)
        return {_letters(phrase): order for phrase, order in orders.items() if order in heeded}

    def _judge(self, pause: Pause) -> None:
        while self._waiting:
            count, order = self._match(pause)
            if not count:
                return
            said, self._before = self._waiting[0], self._waiting[count - 1]
            if order or self.asleep or self.stopped:
                self._drop(count)
            else:
                self._keep(count)
            if order:
                self._finish(said.start)
                self.asleep, self.stopped = order == "sleep", order == "stop"

    def _match(self, pause: Pause) -> tuple[int, Order | None]:
        """How many of the waiting words can be decided on, and the order that they give."""
        words = self._waiting
        if not self._begins_alone(words[0]):
            return 1, None
        orders = self._orders
        for count in range(1, len(words) + 1):
            said = _letters("".join(word.text for word in words[:count]))
            if not (said and any(phrase.startswith(said) for phrase in orders)):
                return 1, None
            following, order = words[count].pause if count < len(words) else pause, orders.get(said)
            idle = order == "wake" and not self.asleep  # nothing would tell the user that these words were lost
            if following is Pause.LONG or (following and order and not idle):
                return (count, order) if order else (1, None)
        return 0, None

    def _begins_alone(self, word: Heard) -> bool:
        """A short pause after "to" or "should" is a speaker looking for the next word."""
        if word.pause is not Pause.SHORT or not self._before or not word.text.islower():
            return bool(word.pause)
        lexicon, last = lexicon_for(self.language), (self._last if self._last in STOPS else self._before.text.lower())
        return last not in lexicon.prepositions | lexicon.conjunctions | lexicon.subjects | lexicon.auxiliaries

    def _draft(self, draft: str) -> str:
        """What follows an order is not shown while it is undecided."""
        if self.asleep or self.stopped:
            return ""
        words, orders = draft.split(" "), tuple(self._orders)
        at = next((at for at in range(len(words)) if _letters("".join(words[at:])).startswith(orders)), None)
        return " ".join(words[:at])
