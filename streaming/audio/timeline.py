"""Places what the model heard, long pauses cut out, back in the stream."""

from array import array
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field

from parakeet_live.models.spec import RATE
from parakeet_live.streaming.audio.detector import WINDOW_S, WINDOW_SAMPLES
from parakeet_live.streaming.audio.gate import Heard

ONSET_SAMPLES = 1024  # how late the detector may be; a transducer can put its first token well before that
SILENT, CERTAIN = 0.15, 0.99  # probabilities of speech; a sneeze does not reach the second
MARGIN_S = 0.16


@dataclass
class Timeline:
    """Fields count samples. Methods take encoder frames of the heard audio."""

    frame_samples: int
    held: bool = False  # the speaker held a key to talk
    heard: int = 0
    end: int = -1  # in the stream
    cuts: list[tuple[int, int]] = field(default_factory=list)  # (heard so far, position in the stream)
    voiced: tuple[int, int] | None = None  # from the first speech to the last, in the heard audio
    probabilities: "array[float]" = field(default_factory=lambda: array("f"))  # of speech, for each window heard

    @property
    def span(self) -> tuple[float, float]:
        """All that was heard, in seconds of the stream."""
        return self.cuts[0][1] / RATE, self.end / RATE

    def add(self, heard: Heard, end: int) -> None:
        if (position := end - len(heard.samples) + heard.lead_in) != self.end or heard.lead_in:
            self.cuts.append((self.heard + heard.lead_in, position))
        self.heard, self.end = self.heard + len(heard.samples), end
        self.probabilities.extend(heard.probabilities)
        if heard.speech:
            self.voiced = (self.voiced[0] if self.voiced else self.heard - heard.speech, self.heard)

    def seconds(self, first: int, last: int) -> tuple[float, float]:
        """Where a span of frames lies in the stream. It stays in the stretch where it began."""
        start, end = first * self.frame_samples, last * self.frame_samples
        start = max(start, self.voiced[0] - ONSET_SAMPLES) if self.voiced and last > first else start
        start = max(start, self.cuts[0][0])
        end = max(start, end)
        index = bisect_right(self.cuts, start, key=lambda cut: cut[0]) - 1
        heard, position = self.cuts[index]
        limit = self.cuts[index + 1][0] if index + 1 < len(self.cuts) else self.heard
        return (position + min(start, limit) - heard) / RATE, (position + min(end, limit) - heard) / RATE

    def frames(self, seconds: float) -> int:
        return round(seconds * RATE / self.frame_samples)

    def speech_s(self, first: int, last: int) -> float:
        """How much speech the detector expects there to be."""
        return sum(self._probabilities(first, last)) * WINDOW_S

    def peak(self, first: int, last: int) -> float:
        return max(self._probabilities(first, last), default=0.0)

    def certain_s(self, first: int, last: int) -> float:
        return sum(probability >= CERTAIN for probability in self._probabilities(first, last)) * WINDOW_S

    def trimmed(self, first: int, last: int) -> tuple[int, int]:
        """The span, less all but a margin of the silence at its ends."""
        voiced = [frame for frame in range(first, last) if self.peak(frame, frame + 1) > SILENT] or [first, last]
        margin = self.frames(MARGIN_S)
        return max(voiced[0] - margin, first, self.cuts[0][0] // self.frame_samples), min(voiced[-1] + 1 + margin, last)

    def voiced_after_s(self, frame: int) -> float:
        """From `frame` to the end of the last speech."""
        return (self.voiced[1] - frame * self.frame_samples) / RATE if self.voiced else 0.0

    def _probabilities(self, first: int, last: int) -> Sequence[float]:
        start, end = (max(round(frame * self.frame_samples / WINDOW_SAMPLES), 0) for frame in (first, last))
        return self.probabilities[start:end]
