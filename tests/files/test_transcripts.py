"""Sentences, cues and formats, on words with made-up times."""

import io
import json
from itertools import pairwise

import av
import pytest
from hypothesis import given
from hypothesis import strategies as st

from parakeet_live.daemon.transcripts import FORMATS, Pieces, Transcript, as_json, as_srt, as_timed_text, as_vtt, cues
from parakeet_live.streaming.events import Final, Span


def spoken(text, start=0.0):
    """Each word takes 0.3 s, and | is a pause of a second."""
    words = []
    for word in text.split():
        if word != "|":
            words.append(Span(word, start, start + 0.3, 0.9))
        start += 1.0 if word == "|" else 0.3
    return Transcript(" ".join(word.text for word in words), tuple(words))


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        (
            'Dr. Lee met J. Doe at 5 p.m. today. "Why?" So did I. Yes',
            ["Dr. Lee met J. Doe at 5 p.m. today.", '"Why?"', "So did I.", "Yes"],
        ),
        ("It is | a pause for thought. Next.", ["It is a pause for thought.", "Next."]),
        ("no marks here | so pauses count", ["no marks here", "so pauses count"]),
        ("今日は晴れです。 明日は 雨です。", ["今日は晴れです。", "明日は雨です。"]),
        (
            "Ask the US. Embassy. It is in the US. They know.",
            ["Ask the US. Embassy.", "It is in the US.", "They know."],
        ),
        (
            "Call NASA. | Rockets fly. See No. 5, e.g. Acme Inc. Europe.",
            ["Call NASA.", "Rockets fly.", "See No. 5, e.g. Acme Inc. Europe."],
        ),
        ("Am 3. Oktober kam z. B. Anna. Gut.", ["Am 3. Oktober kam z. B. Anna.", "Gut."]),
        ("", []),
    ],
)
def test_sentences(text, sentences):
    assert [sentence.text for sentence in spoken(text).sentences] == sentences


def test_a_sentence_spans_its_words_and_has_their_geometric_mean_confidence():
    finals = [
        Final(0, "Good", (Span("Good", 1, 2, 0.9),)),
        Final(1, "", ()),
        Final(2, "day.", (Span("day.", 2, 4, 0.4),)),
    ]
    transcript = Transcript.of(finals)
    assert transcript.text == "Good day."
    assert transcript.sentences == [Span("Good day.", 1, 4, pytest.approx(0.6))]


def test_speech_with_no_mark_or_pause_still_has_bounded_sentences():
    assert all(5 < sentence.end - sentence.start <= 30 for sentence in spoken("on " * 5000).sentences)


def test_cues_break_at_commas_and_balance_their_lines():
    text = "When the rain had finally stopped falling on the town, we walked down to the harbour and watched the boats."
    assert [cue.text for cue in cues(spoken(text).words)] == [
        "When the rain had finally\nstopped falling on the town,",
        "we walked down to the harbour\nand watched the boats.",
    ]


def test_short_sentences_share_a_cue_and_a_line_does_not_end_on_an_article():
    shown = cues(spoken("Yes. No. Why? She took the last train of the evening to the coast.").words)
    assert [cue.text for cue in shown] == ["Yes. No. Why? She took the last train\nof the evening to the coast."]


@given(
    st.lists(st.sampled_from(["word", "longer", "then,", "Done.", "Dr. Lee", "U.S. Army", "UK. Embassy"]), max_size=60)
)
def test_neither_a_cue_nor_a_line_ends_at_an_abbreviation(phrases):
    lines = [line for cue in cues(spoken(" ".join(phrases)).words) for line in cue.text.split("\n")]
    assert not any(line.endswith(("Dr.", "U.S.", "UK.")) for line in lines)


@given(st.lists(st.sampled_from(["a", "No.", "Yes!", "so,", "interesting", "|", "| |"]), max_size=80))
def test_at_the_pace_of_speech_no_cue_is_late_for_being_readable(texts):
    words = list(spoken(" ".join(texts)).words)
    for cue in cues(words):
        assert cue.end - cue.start > 0.999 and 0 <= cue.start - words[0].start < 0.75
        del words[: len(cue.text.split())]


@given(st.lists(st.tuples(st.text(max_size=8), st.sampled_from("AB")), max_size=20), st.text(min_size=1, max_size=8))
def test_any_text_and_any_name_give_subtitles_with_one_block_for_each_cue(items, name):
    def side(letter):
        words = tuple(Span(text, at, at + 0.5, 1) for at, (text, who) in enumerate(items) if who == letter)
        return Transcript.of([Final(0, "text", words)]).said_by(letter + name)

    transcript = Transcript.together(map(side, "AB"))
    count = len(cues(transcript.words))
    assert as_srt(transcript).count("\n\n") == as_vtt(transcript).count("\n\n") - 1 == count
    assert as_vtt(transcript).count("-->") == count


def test_a_long_phrase_without_spaces_is_cut_to_fit():
    text = "今日はとても良い天気ですね、散歩に行きましょう" * 4
    lines = [line for cue in cues([Span(text, 0, 20, 1)]) for line in cue.text.split("\n")]
    assert "".join(lines) == text and max(map(len, lines)) <= 21


WORD = st.tuples(
    st.from_regex(r"[A-Za-z]{1,14}[.,?]?", fullmatch=True),
    st.sampled_from([0, 0.08, 0.5]),
    st.sampled_from([0, 0, 0.2, 2, 9]),
)


@given(st.lists(WORD, max_size=80))
def test_cues_keep_every_word_and_stay_readable(items):
    words, time = [], 0
    for text, length, pause in items:
        words.append(Span(text, time, time + length, 1))
        time += length + pause
    shown = cues(words)
    assert " ".join(cue.text for cue in shown).split() == [word.text for word in words]
    assert all(0.999 < cue.end - cue.start <= 7.001 for cue in shown)
    assert all(cue.end <= following.start for cue, following in pairwise(shown))
    assert all(cue.text.count("\n") <= 1 and max(map(len, cue.text.split("\n"))) <= 42 for cue in shown)


@pytest.mark.parametrize(("write", "demuxer"), [(as_srt, "srt"), (as_vtt, "webvtt")])
def test_ffmpeg_reads_the_subtitles_back(write, demuxer):
    text = write(spoken("Hello there. | | Grüße aus Köln.", start=3599.9996))
    with av.open(io.BytesIO(text.encode()), format=demuxer) as file:
        packets = [(packet.pts, packet.duration, bytes(packet).decode()) for packet in file.demux() if packet.size]
    assert packets == [(3_600_000, 1000, "Hello there."), (3_602_600, 1000, "Grüße aus Köln.")]


def test_words_cannot_become_subtitle_markup():
    transcript = spoken("<b>A&B</b> --> {\\an8}")
    assert as_vtt(transcript).splitlines()[3] == "&lt;b&gt;A&amp;B&lt;/b&gt; --&gt; {\\an8}"
    assert as_srt(transcript).splitlines()[2] == "‹b›A&B‹/b› --› (\\an8)"


def test_long_text_is_set_in_paragraphs_of_whole_sentences():
    transcript = spoken("This is one more sentence of the talk. " * 100)
    paragraphs = FORMATS["txt"](transcript, "talk.wav").strip().split("\n\n")
    assert len(paragraphs) == 4 and " ".join(paragraphs) == transcript.text
    assert all(paragraph.endswith("talk.") for paragraph in paragraphs)


def test_json_survives_a_file_name_that_is_not_unicode():
    assert json.loads(as_json(spoken("Да."), "caf\udce9.wav").encode())["audio"] == "caf\udce9.wav"


def call():
    me, them = spoken("Shall we meet on Monday then? | | | | Good."), spoken("Yes. | | | <Noon> suits me.", start=0.9)
    return Transcript.together([me.said_by("Me"), them.said_by("Them")])


def test_speakers_take_turns_in_order_of_time_and_their_sentences_stay_whole():
    turns = ["Me: Shall we meet on Monday then?", "Them: Yes. <Noon> suits me.", "Me: Good."]
    assert call().text.split("\n") == FORMATS["txt"](call(), "").strip().split("\n\n") == turns
    assert as_timed_text(call()).splitlines()[1:3] == ["[00:00:00] Them: Yes.", "[00:00:04] Them: <Noon> suits me."]
    record = json.loads(as_json(call(), ""))
    assert [sentence["speaker"] for sentence in record["sentences"]] == ["Me", "Them", "Them", "Me"]
    assert "speaker" not in as_json(spoken("Alone."), "")


def test_cues_name_their_speakers_and_keep_their_times_when_both_talk():
    assert "00:00:00,900 --> 00:00:01,900\nThem: Yes.\n" in as_srt(call())
    assert "00:00:00.000 --> 00:00:01.800\n<v Me>Shall we meet on Monday then?\n" in as_vtt(call())


@pytest.mark.parametrize("kind", FORMATS)
def test_a_transcript_written_in_pieces_is_the_same_as_a_whole_one(kind):
    parts = [spoken("Hello there.").said_by("Me"), spoken("").said_by("Me"), spoken("Good day.", 5).said_by("Them")]
    pieces, whole = Pieces(kind, "call"), Transcript.together(parts)
    text = pieces.header + "".join(map(pieces.add, parts))
    if kind == "jsonl":
        words = [word for line in text.splitlines() for word in json.loads(line)["words"]]
        assert words == json.loads(as_json(whole, "call"))["words"]
    else:
        assert text == (as_timed_text(whole) if kind == "txt" else FORMATS[kind](whole, "call"))
