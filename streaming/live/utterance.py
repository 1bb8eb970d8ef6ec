"""One stretch of talk, from its first sound to the pause that ends it, as events."""

from collections.abc import Sequence

from parakeet_live.models.cache import EncoderCache
from parakeet_live.models.spec import RATE
from parakeet_live.streaming.audio.gate import GatedAudio
from parakeet_live.streaming.audio.timeline import Timeline
from parakeet_live.streaming.events import Event, Partial, SpeechStarted, Token
from parakeet_live.streaming.hypothesis.recent import Hypothesis
from parakeet_live.streaming.live.buffered import BufferedEncoder
from parakeet_live.streaming.live.commit import Committer
from parakeet_live.streaming.live.encoder import IncrementalEncoder
from parakeet_live.streaming.options import Options
from parakeet_live.streaming.policy import POLICY
from parakeet_live.streaming.resources import Resources
from parakeet_live.streaming.search.tasks import Task
from parakeet_live.streaming.words import SENTENCE_ENDS, Word, capitalised, closed, final, timed


class Utterance:
    def __init__(self, resources: Resources, options: Options, number: int, earlier: EncoderCache | None) -> None:
        self.options, self.number, self._resources = options, number, resources
        decoder, frame_samples = resources.decoder(options, live=True), resources.network.spec.frame_samples
        unified = resources.network.spec.attention == "unified"
        self._encoder = (
            BufferedEncoder(resources, decoder) if unified else IncrementalEncoder(resources, decoder, earlier)
        )
        self._timeline = Timeline(frame_samples)
        self._hypothesis = Hypothesis(resources, decoder, self._timeline)
        self._committer = Committer(frame_samples / RATE, eager=not resources.trained_to_stream)
        self._tokens: list[Token] = []  # since the last final
        self._start: float | None = None  # set once `SpeechStarted` has been reported
        self._onset: float | None = None
        self._last = ""  # the last word or mark that was committed

    @property
    def pending_samples(self) -> int:
        return self._encoder.pending_samples

    @property
    def is_unfinished(self) -> bool:
        return self._last[-1:].isalnum() and (self._resources.cased or self.options.keep_context)

    def push(self, audio: GatedAudio, end: int, is_faint: bool, held: bool) -> list[Event]:
        """`end` is the position in the stream after these samples. A faint sound is announced once it has words."""
        self._encoder.push(audio.samples)
        self._timeline.add(audio, end)
        self._timeline.held = held
        self._onset = self._timeline.cuts[-1][1] / RATE if self._onset is None else self._onset
        return [] if is_faint else self._begin(self._onset)

    def run_pass(self) -> Task[list[Event]]:
        notices, words = yield from self._update(stopped=False, paused=False)
        return notices + self._report(words)

    def pause(self, long: bool) -> Task[list[Event]]:
        notices, words = yield from self._update(stopped=True, paused=long)
        words += self._committer.pause(long)
        return notices + self._report(words, paused=long and not self._committer.has_open_words)

    def end(self, finished: bool) -> Task[list[Event]]:
        if len(silence := self._resources.closing_silence):
            self._encoder.push(silence)
        notices, words = yield from self._update(stopped=True, paused=True)
        notices += self._hypothesis.doubts(before=self._encoder.frames)
        words += self._committer.end(marks=finished or not self.options.keep_context)
        return notices + self._report(closed(words), paused=True)

    def conclude(self) -> list[Event]:
        """No speech follows after all, so a mark that waited for it is an utterance of its own."""
        self._onset = self._timeline.span[1]
        return self._report(closed(self._committer.end()), paused=True) + self.close()

    def close(self) -> list[Event]:
        self._onset = None
        return self._finish(self._timeline.span[1])

    def as_primer(self) -> EncoderCache | None:
        """What to prime the next utterance with, if this one is fit for it."""
        if isinstance(self._encoder, BufferedEncoder):
            return None
        fit = self._resources.needs_primer and len(self._committer.committed) >= POLICY.language_words
        return self._encoder.cache.as_primer(self._timeline.frames(POLICY.language_primer_s)) if fit else None

    def _update(self, stopped: bool, paused: bool) -> Task[tuple[list[Event], list[Word]]]:
        hypothesis, encoder = self._hypothesis, self._encoder
        if fresh := self.pending_samples:
            hypothesis.update(*(yield from encoder.run_pass(urgent=stopped)))
        before = None if fresh else hypothesis.words(stopped)
        notices = yield from hypothesis.retry(encoder.mel, encoder.earliest, encoder.frames, paused)
        if (words := hypothesis.words(stopped)) == before:  # a hypothesis cannot agree with itself
            return list(notices), []
        committed = self._committer.revise(words, encoder.frames, encoder.settled)
        return [*notices, *hypothesis.doubts(before=encoder.settled)], committed

    def _begin(self, time: float) -> list[Event]:
        if self._start is not None:
            return []
        self._start = time
        return [SpeechStarted(self.number, round(time, 3))]

    def _finish(self, time: float) -> list[Event]:
        if self._start is None:
            return []
        event = final(self.number, self._tokens, self._start, time)
        self.number, self._tokens, self._start = self.number + 1, [], None
        return [event]

    def _report(self, words: Sequence[Word], paused: bool = False) -> list[Event]:
        draft, onset = self._committer.show(), self._onset or 0.0
        if self._start is None and not (words or draft):
            return []
        events, fresh = self._begin(onset), list[Token]()
        if not (self._tokens or (self.options.keep_context and self._last)):
            words, draft = self._opening(words), draft if words else _from_a_word(draft)
        self._last = words[-1].text if words else self._last
        for token in timed(words, self._timeline.seconds, self._tokens[-1].start if self._tokens else onset):
            if self._is_long_before(token):
                events.append(Partial(self.number, tuple(fresh), "", paused=True))
                events += self._finish(token.start) + self._begin(token.start)
                fresh = []
            self._tokens.append(token)
            fresh.append(token)
        return [*events, Partial(self.number, tuple(fresh), draft, paused)]

    def _opening(self, words: Sequence[Word]) -> Sequence[Word]:
        """After a pause in mid-sentence, a mark or an ending for the last word comes too late."""
        while words and not words[0].text.startswith(" "):
            self._last, words = words[0].text, words[1:]
        is_new = not self._last or self._last.endswith(SENTENCE_ENDS)
        return capitalised(words) if self._resources.cased and is_new else words

    def _is_long_before(self, token: Token) -> bool:
        if not self._tokens:
            return False
        limit = POLICY.split_sentence_s if self._tokens[-1].text.endswith(SENTENCE_ENDS) else POLICY.split_word_s
        return token.start - (self._start or 0.0) > (limit if token.text.startswith(" ") else 2 * POLICY.split_word_s)


def _from_a_word(draft: str) -> str:
    return "".join(draft.partition(" ")[1:])
