"""Says how many characters an erase takes from the end of a text that was built from tokens."""

from bisect import bisect_left
from dataclasses import dataclass


@dataclass
class _Place:
    utterance: int
    start: int
    text_start: int | None = None  # after its leading spaces, which an erase does not count


class RunningText:
    def __init__(self) -> None:
        self.length = 0
        self._places: list[_Place] = []

    def add(self, utterance: int, text: str) -> None:
        if not self._places or self._places[-1].utterance != utterance:
            self._places.append(_Place(utterance, self.length))
        self.length += len(text)
        if self._places[-1].text_start is None and (bare := text.lstrip(" ")):
            self._places[-1].text_start = self.length - len(bare)

    def erase(self, utterance: int, keep: int) -> int:
        """Returns how many characters go from the end. Text from before the first `add` is not counted."""
        at, before = bisect_left(self._places, utterance, key=lambda place: place.utterance), self.length
        if at < len(self._places):
            place = self._places[at]
            kept = place.utterance == utterance and keep > 0 and place.text_start is not None
            self.length = min((place.text_start or 0) + keep if kept else place.start, before)
            del self._places[at + kept :]
        return before - self.length
