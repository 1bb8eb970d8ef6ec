"""One stretch of talk, from its first sound to the pause that ends it, as events."""

from collections.abc import Sequence

from parakeet_live.models.cache import Memory
from parakeet_live.models.spec import RATE
from parakeet_live.streaming.audio.gate import Heard
from parakeet_live.streaming.audio.timeline import Timeline
from parakeet_live.streaming.events import Event, Partial, SpeechStarted, Token
from parakeet_live.streaming.hypothesis.recent import Guess
from parakeet_live.streaming.live.commit import Committer
from parakeet_live.streaming.live.encoder import Listener
from parakeet_live.streaming.options import Options
from parakeet_live.streaming.resources import Reader
from parakeet_live.streaming.search.tasks import Task
from parakeet_live.streaming.words import SENTENCE_ENDS, Word, capitalised, closed, final, timed

# Talk with no pause is cut into utterances too, with no effect on recognition: at a sentence's end, or else anywhere.
LONG_S, LONGEST_S = 30, 60
VOICE_WORDS = 4  # fewer do not show a language
VOICE_FRAMES = 48


class Utterance:
    def __init__(self, reader: Reader, options: Options, number: int, voice: Memory | None) -> None:
        self.options, self.number, self._reader = options, number, reader
        decoder, frame_samples = reader.decoder(options, live=True), reader.network.spec.frame_samples
        self._listener, self._timeline = Listener(reader, decoder, voice), Timeline(frame_samples)
        self._guess = Guess(reader, decoder, self._timeline)
        self._committer = Committer(frame_samples / RATE, eager=not reader.cache_aware)
        self._tokens: list[Token] = []  # since the last final
        self._start: float | None = None  # set once `SpeechStarted` has been reported
        self._onset: float | None = None
        self._last = ""  # the last word or mark that was committed

    @property
    def unheard(self) -> int:
        return self._listener.unheard

    @property
    def is_unfinished(self) -> bool:
        return self._reader.cased and self._last[-1:].isalnum()

    def push(self, heard: Heard, end: int, is_faint: bool, held: bool) -> list[Event]:
        """`end` is the position in the stream after these samples. A faint sound is announced once it has words."""
        self._listener.push(heard.samples)
        self._timeline.add(heard, end)
        self._timeline.held = held
        self._onset = self._timeline.cuts[-1][1] / RATE if self._onset is None else self._onset
        return [] if is_faint else self._begin(self._onset)

    def hear(self) -> Task[list[Event]]:
        notices, words = yield from self._update(stopped=False, paused=False)
        return notices + self._report(words)

    def pause(self, long: bool) -> Task[list[Event]]:
        notices, words = yield from self._update(stopped=True, paused=long)
        words += self._committer.pause(long)
        return notices + self._report(words, paused=long and not self._committer.has_open_words)

    def end(self) -> Task[list[Event]]:
        if len(silence := self._reader.closing_silence):
            self._listener.push(silence)
        notices, words = yield from self._update(stopped=True, paused=True)
        notices += self._guess.doubts(before=self._listener.frames)
        return notices + self._report(closed(words + self._committer.end()), paused=True)

    def close(self) -> list[Event]:
        self._onset = None
        return self._finish(self._timeline.span[1])

    def voice(self) -> Memory | None:
        """What to prime the next utterance with, if this one is fit for it."""
        fit = self._reader.needs_primer and len(self._committer.said) >= VOICE_WORDS
        return self._listener.memory.excerpt(VOICE_FRAMES) if fit else None

    def _update(self, stopped: bool, paused: bool) -> Task[tuple[list[Event], list[Word]]]:
        guess, listener = self._guess, self._listener
        if fresh := self.unheard:
            guess.update(*(yield from listener.hear(urgent=stopped)))
        before = None if fresh else guess.words(stopped)
        notices = yield from guess.fill(listener.mel, listener.earliest, listener.frames, paused)
        if (words := guess.words(stopped)) == before:  # a guess cannot agree with itself
            return list(notices), []
        committed = self._committer.revise(words, listener.frames, listener.settled)
        return [*notices, *guess.doubts(before=listener.settled)], committed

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
        if not self._tokens:
            words = self._opening(words)
        self._last = words[-1].text if words else self._last
        for token in timed(words, self._timeline.seconds, self._tokens[-1].start if self._tokens else onset):
            if self._is_long_before(token):
                events.append(Partial(self.number, tuple(fresh), "", paused=True))
                events += self._finish(token.start) + self._begin(token.start)
                fresh = []
            self._tokens.append(token)
            fresh.append(token)
        return [*events, Partial(self.number, tuple(fresh), draft if self._tokens else _from_a_word(draft), paused)]

    def _opening(self, words: Sequence[Word]) -> Sequence[Word]:
        """After a pause in mid-sentence, a mark or an ending for the last word comes too late."""
        while words and not words[0].text.startswith(" "):
            self._last, words = words[0].text, words[1:]
        is_new = not self._last or self._last.endswith(SENTENCE_ENDS)
        return capitalised(words) if self._reader.cased and is_new else words

    def _is_long_before(self, token: Token) -> bool:
        if not self._tokens:
            return False
        limit = LONG_S if self._tokens[-1].text.endswith(SENTENCE_ENDS) else LONGEST_S
        return token.start - (self._start or 0.0) > (limit if token.text.startswith(" ") else 2 * LONGEST_S)


def _from_a_word(draft: str) -> str:
    return "".join(draft.partition(" ")[1:])
