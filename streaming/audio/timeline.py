"""Places the gated audio, which has long pauses cut out, back in the stream."""

from array import array
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field

from parakeet_live.models.spec import RATE
from parakeet_live.streaming.audio.detector import WINDOW_S, WINDOW_SAMPLES
from parakeet_live.streaming.audio.gate import GatedAudio
from parakeet_live.streaming.policy import POLICY


@dataclass
class Timeline:
    """Fields count samples. Methods take encoder frames of the gated audio."""

    frame_samples: int
    held: bool = False  # the speaker held a key to talk
    length: int = 0
    end: int = -1  # in the stream
    cuts: list[tuple[int, int]] = field(default_factory=list)  # (length so far, position in the stream)
    voiced: tuple[int, int] | None = None  # from the first speech to the last, in the gated audio
    probabilities: "array[float]" = field(default_factory=lambda: array("f"))  # of speech, for each window

    @property
    def span(self) -> tuple[float, float]:
        """All of it, in seconds of the stream."""
        return self.cuts[0][1] / RATE, self.end / RATE

    def add(self, audio: GatedAudio, end: int) -> None:
        if (position := end - len(audio.samples) + audio.lead_in) != self.end or audio.lead_in:
            self.cuts.append((self.length + audio.lead_in, position))
        self.length, self.end = self.length + len(audio.samples), end
        self.probabilities.extend(audio.probabilities)
        if audio.speech:
            self.voiced = (self.voiced[0] if self.voiced else self.length - audio.speech, self.length)

    def seconds(self, first: int, last: int) -> tuple[float, float]:
        """Where a span of frames lies in the stream. It stays in the stretch where it began."""
        start, end = first * self.frame_samples, last * self.frame_samples
        start = max(start, self.voiced[0] - round(POLICY.onset_s * RATE)) if self.voiced and last > first else start
        start = max(start, self.cuts[0][0])
        end = max(start, end)
        index = bisect_right(self.cuts, start, key=lambda cut: cut[0]) - 1
        offset, position = self.cuts[index]
        limit = self.cuts[index + 1][0] if index + 1 < len(self.cuts) else self.length
        return (position + min(start, limit) - offset) / RATE, (position + min(end, limit) - offset) / RATE

    def frames(self, seconds: float) -> int:
        return round(seconds * RATE / self.frame_samples)

    def speech_s(self, first: int, last: int) -> float:
        """How much speech the detector expects there to be."""
        return sum(self._probabilities(first, last)) * WINDOW_S

    def peak(self, first: int, last: int) -> float:
        return max(self._probabilities(first, last), default=0.0)

    def certain_s(self, first: int, last: int) -> float:
        return sum(probability >= POLICY.certain for probability in self._probabilities(first, last)) * WINDOW_S

    def trimmed(self, first: int, last: int) -> tuple[int, int]:
        """The span, less all but a margin of the silence at its ends."""
        voiced = [frame for frame in range(first, last) if self.peak(frame, frame + 1) > POLICY.retry_floor]
        voiced = voiced or [first, last]
        margin = self.frames(POLICY.retry_margin_s)
        return max(voiced[0] - margin, first, self.cuts[0][0] // self.frame_samples), min(voiced[-1] + 1 + margin, last)

    def voiced_after_s(self, frame: int) -> float:
        """From `frame` to the end of the last speech."""
        return (self.voiced[1] - frame * self.frame_samples) / RATE if self.voiced else 0.0

    def _probabilities(self, first: int, last: int) -> Sequence[float]:
        start, end = (max(round(frame * self.frame_samples / WINDOW_SAMPLES), 0) for frame in (first, last))
        return self.probabilities[start:end]
