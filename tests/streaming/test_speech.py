"""The real model on the faults that dictation tools are known for."""

from dataclasses import replace

import numpy as np
import pytest
import soxr

from parakeet_live.models.errors import UserError
from parakeet_live.models.network import Network
from parakeet_live.streaming.audio.detector import Detector
from parakeet_live.streaming.events import Notice, Partial
from parakeet_live.streaming.hypothesis import credibility, retry
from parakeet_live.streaming.live.encoder import IncrementalEncoder
from parakeet_live.streaming.options import Options
from tests.support import finals, heard, words

RATE = 16_000
SENTENCES = ["fox", "weather", "meeting"]
QUICK = Options(latency="battery")


def noise(seconds, level=3e-4, seed=0):
    return np.random.default_rng(seed).normal(0, level, round(seconds * RATE)).astype(np.float32)


def fan(seconds, level):
    rumble = np.convolve(noise(seconds, 1), np.hanning(40), "same") + np.sin(np.arange(round(seconds * RATE)) * 0.047)
    return (rumble * level / rumble.std()).astype(np.float32)


def chords(count):
    """Three plucked notes on each beat."""
    time, rng = np.arange(RATE // 3) / RATE, np.random.default_rng(0)
    notes = 110 * 2 ** (rng.choice([0, 3, 5, 7, 10, 12, 15, 19, 24], (count // len(time) + 1, 3)) / 12)
    beats = [sum(np.sin(2 * np.pi * n * k * time) / k for n in beat for k in range(1, 9)) for beat in notes]
    music = (beats * np.exp(-4 * time)).ravel()[:count]
    return (music / music.std()).astype(np.float32)


def primer(recognizer, language):
    return recognizer._resources._primers(language)


@pytest.fixture(params=["stream", "file"])
def start(request, recognizer):
    return getattr(recognizer, request.param)


def test_words_come_while_the_speaker_is_talking_with_their_times(recognizer, speech):
    clip, job = speech["long"], recognizer.stream()
    early = job.feed(clip.samples[: 3 * RATE])
    committed = "".join(token.text for event in early if isinstance(event, Partial) for token in event.tokens)
    assert committed.startswith(" The little train left the")
    (final,) = finals(job.feed(clip.samples[3 * RATE :], end=True))
    assert words(final.text) == words(clip.text)
    assert 0.1 < final.words[0].start < 0.6 and 0 < len(clip.samples) / RATE - final.words[-1].end < 1


@pytest.mark.parametrize(("before", "after"), [(0, 0), (0.4, 0.4), (0.6, 2), (2, 0.4)])
@pytest.mark.parametrize("name", ["fox", "yes"])
def test_digital_silence_around_speech_changes_no_word(start, speech, name, before, after):
    samples = np.pad(speech[name].samples[4000:-4000], (round(before * RATE), round(after * RATE)))
    assert heard(start(QUICK), samples) == words(speech[name].text)


@pytest.mark.parametrize("level", [1e-3, 1e-2, 1e-1])
def test_a_fan_or_a_knock_gives_no_words_but_one_word_over_it_does(start, speech, level):
    knock = np.pad(noise(0.05, 0.5) * np.exp(-np.arange(800) / 150), (RATE, RATE - 800))
    assert heard(start(), fan(2, level) + knock) == []
    word = speech["yes"].samples
    assert heard(start(), word + fan(len(word) / RATE, level / 10)) == ["yes"]


HARDSHIPS = {
    "at -50 dBFS": lambda x: x * 10 ** (-50 / 20) / x.std(),
    "clipped": lambda x: (x * 8).clip(-1, 1),
    "8 kHz": lambda x: soxr.resample(soxr.resample(x, RATE, 8000), 8000, RATE),
    "10 dB above noise": lambda x: x + fan(len(x) / RATE, x.std() * 10 ** (-10 / 20)),
    "with NaN and infinity": lambda x: np.where(np.arange(len(x)) % 9001 < 2, np.resize([np.nan, np.inf], len(x)), x),
}


@pytest.mark.parametrize("hardship", HARDSHIPS)
@pytest.mark.parametrize("name", ["fox", "meeting"])
def test_hard_audio_is_still_read(start, speech, name, hardship):
    assert heard(start(QUICK), HARDSHIPS[hardship](speech[name].samples)) == words(speech[name].text)


@pytest.mark.parametrize("name", SENTENCES)
def test_a_sentence_that_breaks_off_gets_no_invented_ending(recognizer, speech, name):
    clip = speech[name]
    cut = finals(recognizer.file().feed(clip.samples, end=True))[0].words[4].start
    said = heard(recognizer.stream(), np.concatenate([clip.samples[: round(cut * RATE)], noise(2, 2e-3)]))
    assert said[:3] == words(clip.text)[:3] and len(said) <= 5


@pytest.mark.parametrize("begin", [1.1, 4.3, 9.0, 13.7])
def test_speech_that_starts_and_ends_mid_sentence_is_not_lost(start, speech, begin):
    said = heard(start(QUICK), speech["long"].samples[round(begin * RATE) : round((begin + 3) * RATE)])
    assert len(said) >= 5 and " ".join(said[1:-1]) in " ".join(words(speech["long"].text))


def test_no_word_is_lost_or_doubled_where_a_long_file_is_cut(recognizer, speech):
    events = recognizer.file().feed(np.tile(speech["long"].samples, 3), end=True)
    assert len(finals(events)) > 1
    assert words(" ".join(final.text for final in finals(events))) == words(speech["long"].text) * 3


def test_a_phrase_said_twice_stays_twice(start, speech):
    assert heard(start(QUICK), np.tile(speech["fox"].samples[4000:-4000], 2)) == words(speech["fox"].text) * 2


def test_a_stretch_on_which_the_model_falls_silent_is_read_again(recognizer, speech, monkeypatch):
    hear = IncrementalEncoder.run_pass

    def deaf_for_a_while(self, urgent):
        return [[e for e in part if not 44 <= e.start < 90] for part in (yield from hear(self, urgent))]

    monkeypatch.setattr(IncrementalEncoder, "run_pass", deaf_for_a_while)
    said = heard(recognizer.stream(QUICK), speech["long"].samples[: 11 * RATE])
    assert "it climbed slowly through the forest" in " ".join(said)
    assert said.count("forest") == said.count("morning") == said.count("bridge") == 1


def test_a_rebuild_that_falls_silent_loses_no_word(recognizer, speech, monkeypatch):
    encoding, silenced = Network.encoding, []

    def deaf_from_the_start(self, inputs):
        (item,) = inputs
        cache = item.cache
        if not cache or (cache._length == cache._primed and not cache._reused and len(item.frames) > 20):
            silenced.append(item := replace(item, frames=item.frames * 0))
        return encoding(self, [item])

    monkeypatch.setattr(Network, "encoding", deaf_from_the_start)
    said = heard(recognizer.stream(QUICK), speech["long"].samples[: 10 * RATE])
    assert len(silenced) > 1
    assert len(said) > 20 and said[:-1] == words(speech["long"].text)[: len(said) - 1]


def test_a_lone_word_that_gives_nothing_is_read_doubled_and_written_once(recognizer, speech, monkeypatch):
    read, lengths = retry.decode_whole, []

    def only_when_doubled(resources, decoder, mel, primed=True):
        lengths.append(len(mel))
        return (yield from read(resources, decoder, mel, primed)) if len(mel) > lengths[0] else []

    monkeypatch.setattr("parakeet_live.streaming.live.encoder.emissions", lambda steps: [])
    monkeypatch.setattr(retry, "decode_whole", only_when_doubled)
    assert heard(recognizer.stream(), speech["yes"].samples) == ["yes"]


def test_a_short_phrase_on_which_the_model_falls_silent_is_read_again(recognizer, speech, monkeypatch):
    fox, yes, hear = speech["fox"].samples, speech["yes"].samples, IncrementalEncoder.run_pass
    first, last = (round(samples / 1280) for samples in (len(fox) - 2000, len(fox) + len(yes) - 2000))

    def deaf_to_it(self, urgent):
        return [[e for e in part if not first <= e.start < last] for part in (yield from hear(self, urgent))]

    monkeypatch.setattr(IncrementalEncoder, "run_pass", deaf_to_it)
    said = heard(recognizer.stream(QUICK), np.concatenate([fox, yes, speech["weather"].samples]))
    assert said == [*words(speech["fox"].text), "yes", *words(speech["weather"].text)]


@pytest.mark.parametrize("gap_s", [0.2, 3])
def test_a_quiet_voice_after_a_loud_one_is_heard(start, speech, gap_s):
    loud, quiet = speech["fox"].samples * 1.8, speech["meeting"].samples * 0.015
    samples = np.concatenate([loud, noise(gap_s, 2e-5), quiet])
    assert heard(start(QUICK), samples) == words(speech["fox"].text + " " + speech["meeting"].text)


def test_speech_under_music_is_heard_and_the_music_alone_gives_no_word(start, speech):
    voice = np.pad(speech["meeting"].samples, (3 * RATE, RATE))
    music = chords(len(voice)) * speech["meeting"].samples.std() * 2
    assert heard(start(QUICK), voice + music) == words(speech["meeting"].text)
    assert heard(start(QUICK), music) == []


@pytest.mark.parametrize(("name", "times"), [("yes", 7), ("fox", 3)])
def test_repeats_are_written_as_often_as_they_were_said(recognizer, speech, name, times):
    samples = np.tile(speech[name].samples[3000:-3000], times)
    assert heard(recognizer.stream(), samples) == words(speech[name].text) * times


def test_a_sentence_goes_on_after_a_pause_that_broke_it_off(recognizer, speech):
    clip = speech["meeting"]
    cut = round(finals(recognizer.file().feed(clip.samples, end=True))[0].words[3].start * RATE)
    job = recognizer.stream()
    (first,) = finals(job.feed(np.concatenate([clip.samples[:cut], noise(2.5)])))
    (second,) = finals(job.feed(clip.samples[cut:], end=True))
    assert f"{first.text} {second.text}".startswith("Please move the meeting to Thursday")
    assert (first.utterance, second.utterance) == (0, 1) and second.start > first.end + 1


def test_a_held_key_is_evidence_of_speech_that_the_detector_misses(recognizer, speech, monkeypatch):
    monkeypatch.setattr(Detector, "__call__", lambda self, window: 0.0)
    job = recognizer.stream()
    assert heard(job, speech["fox"].samples) == []
    job.held = True
    assert heard(job, speech["fox"].samples) == words(speech["fox"].text)
    job = recognizer.stream()
    job.held = True
    assert heard(job, fan(3, 0.01)) == []


def test_words_that_are_left_out_as_unclear_are_reported(start, speech, monkeypatch):
    monkeypatch.setattr(credibility, "_evidence", lambda words, timeline: 0)
    events = start(QUICK).feed(speech["fox"].samples, end=True)
    assert "faint_speech" in {event.code for event in events if isinstance(event, Notice)}
    assert not any(final.text for final in finals(events))


def test_speech_that_gives_no_words_is_reported(start, speech, monkeypatch):
    monkeypatch.setattr("parakeet_live.streaming.live.encoder.emissions", lambda steps: [])
    monkeypatch.setattr(retry, "emissions", lambda steps: [])
    events = start(QUICK).feed(speech["fox"].samples, end=True)
    assert {event.code for event in events if isinstance(event, Notice)} == {"no_words"}


def test_cancel_keeps_the_committed_words_and_the_stream_goes_on(recognizer, speech):
    job = recognizer.stream()
    before = job.feed(speech["long"].samples[: 3 * RATE])
    job.cancel()
    (final,) = finals(job.feed(np.zeros(0)))
    assert final.text == "".join(t.text for e in before if isinstance(e, Partial) for t in e.tokens).strip() != ""
    assert heard(job, speech["fox"].samples) == words(speech["fox"].text)


@pytest.mark.parametrize("name", ["fox", "meeting"])
def test_a_hurried_stream_skips_drafts_and_keeps_every_word(recognizer, speech, name):
    job, samples = recognizer.stream(), speech[name].samples
    job.feed(samples[:-8000])
    job.hurried = True
    events = job.feed(samples[-8000:], end=True)
    assert words(finals(events)[0].text) == words(speech[name].text)
    assert sum(isinstance(event, Partial) for event in events) == 1


def test_a_language_holds_the_model_to_its_script(start, recognizer, speech):
    russian = primer(recognizer, "ru")
    assert "дождь" in heard(start(QUICK), russian)
    assert (latin := "".join(heard(start(Options(language="en")), russian))) and max(latin) < "\u0370"
    assert (cyrillic := "".join(heard(start(Options(language="ru")), speech["yes"].samples))) and min(
        cyrillic
    ) > "\u0400"
    with pytest.raises(UserError, match="no language 'ja'"):
        start(Options(language="ja"))


def test_a_change_of_language_is_followed(recognizer, speech):
    job = recognizer.stream(QUICK)
    assert heard(job, speech["fox"].samples) == words(speech["fox"].text)
    assert "fluss" in heard(job, primer(recognizer, "de"))
    assert heard(recognizer.stream(QUICK, after=job), speech["meeting"].samples) == words(speech["meeting"].text)


def test_a_vocabulary_spells_names_and_leaves_other_words_alone(start, speech):
    options = Options(vocabulary=("Geoff", "Kathryn", "Mundane", "reporter", "quickBrown"), latency="battery")
    assert heard(start(QUICK), speech["names"].samples) != words(speech["names"].text)
    assert heard(start(options), speech["names"].samples) == words(speech["names"].text)
    assert finals(start(options).feed(speech["fox"].samples, end=True))[0].text.startswith("The quickBrown fox")


@pytest.mark.parametrize("name", SENTENCES)
def test_a_beam_reads_what_greedy_decoding_reads(recognizer, speech, name):
    assert heard(recognizer.file(Options(beam=5, patience=2)), speech[name].samples) == words(speech[name].text)


def joined(events):
    return "".join(token.text for final in finals(events) for token in final.tokens).strip()


@pytest.mark.parametrize(("name", "word", "pause_s"), [("meeting", 3, 0.9), ("meeting", 3, 40), ("fox", 4, 2.5)])
def test_a_thinking_pause_in_a_dictation_changes_no_word_or_mark(recognizer, speech, name, word, pause_s):
    clip = speech[name]
    start = round(finals(recognizer.file().feed(clip.samples, end=True))[0].words[word].start * RATE)
    cut = min(range(start, start + 2400, 80), key=lambda at: clip.samples[at - 160 : at + 160].std())
    samples = np.concatenate([clip.samples[:cut], noise(pause_s), clip.samples[cut:]])
    assert joined(recognizer.stream(Options(keep_context=True)).feed(samples, end=True)) == clip.text


def test_a_dictation_gives_its_final_at_a_pause_and_the_mark_with_the_next_word_or_the_end(recognizer, speech):
    job = recognizer.stream(Options(keep_context=True))
    (first,) = finals(job.feed(np.concatenate([speech["fox"].samples, noise(2)])))
    (second,) = finals(job.feed(np.concatenate([speech["weather"].samples, noise(2)])))
    (last,) = finals(job.feed(noise(1), end=True))
    assert [first.text, second.text, last.text] == [speech["fox"].text[:-1], ". " + speech["weather"].text[:-1], "."]
    assert [first.utterance, second.utterance, last.utterance] == [0, 1, 2]


def test_a_dictation_follows_a_change_of_language(recognizer, speech):
    samples = np.concatenate([speech["fox"].samples, noise(2), primer(recognizer, "de")])
    assert "fluss" in heard(recognizer.stream(Options(keep_context=True)), samples)
