"""A recogniser that hears each tone as a word, its pitch in hertz, with exact times. Run it as `parakeet-live`.

A tone's length shows whether the daemon clipped it, and its pitch whether the daemon garbled it, which words from a
real model would hide. Some pitches are special: at FAULT the model raises, MUMBLE gives a warning and no word, and
after SLOW it runs slower than speech, but for latency "battery". PROBE is written as the job's settings.
"""

import sys
import time
import wave

import numpy as np

import parakeet_live.daemon
from parakeet_live.daemon.cli import main
from parakeet_live.models.errors import UserError
from parakeet_live.models.spec import RATE
from parakeet_live.streaming.audio.buffer import SampleBuffer
from parakeet_live.streaming.events import Final, Notice, Partial, SpeechStarted, Token
from parakeet_live.streaming.text import forms

COMMAND = [sys.executable, __file__]
FAULT, SLOW, MUMBLE, PROBE = 3000, 2500, 3100, 3200
PAUSE_S = 0.6
WORDS = "Send twenty five dollars on Tuesday no wait Wednesday scratch that Thanks um".split()  # noqa: SIM905
PITCHES = dict(zip(WORDS, [*range(3300, 4000, 100), *range(7100, 7700, 100)], strict=True))
PITCHES |= {"go": 200, "to": 2600, "sleep": 2700, "wake": 2800, "up": 2900, "stop": 7700, "listening": 7800}


def tones(*pitches, each_s=0.3, gap_s=0.15, rate=RATE):
    """A pitch of 0 is a pause that ends the utterance."""
    phase = 2 * np.pi * np.arange(round(each_s * rate)) / rate
    gap = np.zeros(round(gap_s * rate))
    parts = [np.append(0.3 * np.sin(pitch * phase), gap) if pitch else np.zeros(rate) for pitch in pitches]
    return np.concatenate(parts).astype(np.float32)


def said(text):
    """Tones that are heard as these of PITCHES, with a pause at each |."""
    return tones(*(0 if word == "|" else PITCHES[word] for word in text.split()), each_s=0.1)


def pcm(samples):
    return (samples * 32767).astype("<i2").tobytes()


def save(path, samples, rate=RATE):
    with wave.open(str(path), "wb") as file:
        file.setparams((samples.shape[1] if samples.ndim > 1 else 1, 2, rate, 0, "NONE", ""))
        file.writeframes(pcm(samples))
    return path


class ToneJob:
    hurried = held = False

    def __init__(self, options, kind):
        self.options, self.kind, self.inbox = options, kind, SampleBuffer()
        self.push, self.finish = self.inbox.push, self.inbox.end
        self.tone, self.words, self.due = [], None, []
        self.number, self.sounded_at, self.slow = 0, 0, False

    ready = property(lambda self: self.inbox.ready or bool(self.due))
    backlog_s = property(lambda self: (self.inbox.pushed - self.inbox.taken) / RATE)

    def cancel(self):
        self.inbox.clear()
        self.tone = []
        self.close()

    def step(self):
        if self.inbox.ready and not self.due:
            self.hear(*self.inbox.take())
        events, self.due = self.due, []
        return events

    def hear(self, window, ended):
        now = self.inbox.taken / RATE
        time.sleep((self.slow and self.options.latency != "battery") * 2 * len(window) / RATE)
        if loud := np.abs(window).max(initial=0) > 0.05:
            if self.words is None:
                self.words = []
                self.due.append(SpeechStarted(self.number, now - len(window) / RATE))
            if not self.tone:
                self.due.append(Partial(self.number, (), " hum"))
            self.tone.append(window)
            self.sounded_at = now
        if self.tone and (ended or not loud):
            self.commit(np.concatenate(self.tone))
        if ended or now - self.sounded_at > PAUSE_S:
            self.close()

    def commit(self, samples):
        self.tone = []
        pitch = 100 * round(np.abs(np.fft.rfft(samples)).argmax() * RATE / len(samples) / 100)
        if pitch == FAULT:
            raise RuntimeError(f"said {self.words and self.words[0].text}")
        if pitch == MUMBLE:
            return self.due.append(Notice("no_words", "a mumble gave no words"))
        self.slow |= pitch == SLOW
        start, end = self.sounded_at - (len(samples) - np.flatnonzero(np.abs(samples) > 0.05)[[0, -1]]) / RATE
        spelled = [phrase for phrase in self.options.vocabulary if phrase.startswith(str(pitch))]
        spelled += [word for word in PITCHES if PITCHES[word] == pitch]
        if pitch == PROBE:
            options = self.options
            spelled = [f"{self.held}/{self.hurried}/{options.decoder}/{options.speech_threshold}/{options.end_pause_s}"]
        self.words.append(Token(spelled[0] if spelled else str(pitch), max(float(start), 0), float(end), 1.0))
        word = self.words[-1]
        self.due.append(Partial(self.number, (Token(" " + word.text, word.start, word.end, 1.0),), ""))

    def close(self):
        if self.words is not None:
            text = " ".join(word.text for word in self.words)
            self.due.append(Final(self.number, text, tuple(self.words), end=self.inbox.taken / RATE))
            self.words, self.number = None, self.number + 1


class ToneRecognizer:
    name, engine_name, languages, cased = "tones", "none", ("en", "de"), True

    def check(self, options):
        if options.language not in (None, *self.languages):
            raise UserError(f"tones has no language {options.language!r}")

    def stream(self, options, after=None):
        return ToneJob(options, "live")

    def file(self, options):
        return ToneJob(options, "file")

    def advance(self, jobs):
        assert len({job.kind for job in jobs}) == 1
        self.batch = list(jobs)
        return [caught(job) for job in jobs]


def caught(job):
    try:
        return job.step()
    except Exception as error:
        return error


def find_form(units, before, language, find=forms.find):
    """A pitch stands for any word. As a number, it would wait for the unit that might follow."""
    return (None, False) if units and units[0].isdigit() else find(units, before, language)


def run():
    forms.find = find_form
    parakeet_live.daemon.load = lambda model, engine: ToneRecognizer()
    return main()


if __name__ == "__main__":
    sys.exit(run())
