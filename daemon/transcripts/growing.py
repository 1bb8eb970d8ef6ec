"""Captions saved as a transcript with times and speakers, which is whole and valid after every word."""

import os
from collections import defaultdict
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from stat import S_ISREG

from parakeet_live.daemon.printable import printable
from parakeet_live.daemon.protocol import Message, to_event
from parakeet_live.daemon.terminal.plain import open_to_append, unwritable
from parakeet_live.daemon.transcripts.formats import Pieces
from parakeet_live.daemon.transcripts.transcript import Transcript, join, split_sentences
from parakeet_live.models.errors import UserError
from parakeet_live.streaming.events import Final, Partial, Span, Token
from parakeet_live.streaming.words import final

SETTLE_S = 20.0  # a sentence this far behind the newest word can no longer be overtaken by a side that is late


class GrowingTranscript:
    """The sentences that may still grow or change places are the file's tail, which is written again at each word."""

    def __init__(self, path: Path, kind: str, audio: str) -> None:
        if kind in ("srt", "vtt") and path.is_file() and path.stat().st_size:
            raise UserError(f"{path} exists, and subtitles cannot be added to; choose another name")
        self._path, self._pieces, self._file = path, Pieces(kind, audio), open_to_append(path)
        self._rewritable = S_ISREG(os.fstat(self._file.fileno()).st_mode)
        self._tail: list[bytes] = []
        self._finished: defaultdict[str | None, list[Span]] = defaultdict(list)  # each speaker's unsettled words
        self._open: defaultdict[str | None, list[Token]] = defaultdict(list)
        self._write([self._pieces.header], [])

    def show(self, message: Message) -> None:
        if message["type"] == "partial" or message["type"] == "final":
            speaker, event = message.get("speaker"), to_event(message)
            if isinstance(event, Final):
                self._finished[speaker] += _said_by(speaker, event.words)
                self._open[speaker] = []
            elif isinstance(event, Partial) and event.tokens:
                self._open[speaker] += event.tokens
            else:
                return
            self._save(SETTLE_S if self._rewritable else 0.0)

    def close(self) -> None:
        for speaker, tokens in self._open.items():
            self._finished[speaker] += _said_by(speaker, final(0, tokens, 0, 0).words)
        self._open.clear()
        self._save(0.0)

    def _save(self, settle_s: float) -> None:
        sentences: list[list[Span]] = []
        for speaker in sorted({*self._finished, *self._open}, key=str):
            words = self._finished[speaker] + _said_by(speaker, final(0, self._open[speaker], 0, 0).words)
            sentences += split_sentences(words)
        sentences.sort(key=lambda words: words[0].start)
        newest_s, settled = max((words[-1].end for words in sentences), default=0.0), []
        while sentences and (first := sentences[0])[-1].end <= newest_s - settle_s:
            if len(first) > len(finished := self._finished[first[0].speaker]):
                break
            del finished[: len(first)]
            settled.append(self._pieces.add(_transcript(sentences.pop(0))))
        trial = deepcopy(self._pieces)
        self._write(settled, [trial.add(_transcript(words)) for words in sentences if self._rewritable])

    def _write(self, settled: list[str], tail: list[str]) -> None:
        """Only whole pieces are cut off, from the first that differs, and one write puts them back."""
        before, pieces = self._tail, [piece.encode() for piece in (*settled, *tail)]
        same = [*(old == new for old, new in zip(before, pieces, strict=False)), False].index(False)
        self._tail, data = pieces[len(settled) :], b"".join(pieces[same:])
        try:
            if stale := sum(map(len, before[same:])):
                self._file.truncate(os.fstat(self._file.fileno()).st_size - stale)
            while data:
                data = data[self._file.write(data) :]
        except OSError as error:
            raise unwritable(self._path, error) from None


def _said_by(speaker: str | None, words: tuple[Span, ...]) -> list[Span]:
    return [replace(word, text=printable(word.text), speaker=speaker) for word in words]


def _transcript(words: list[Span]) -> Transcript:
    return Transcript(join(word.text for word in words), tuple(words))
