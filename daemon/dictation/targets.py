"""Gives each phrase of a dictation to the target that had the focus when it was spoken, however late the model is."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import takewhile
from typing import Protocol

from parakeet_live.daemon.config.profiles import Profile
from parakeet_live.daemon.system.loops import post
from parakeet_live.streaming.events import Event, Final, Partial
from parakeet_live.streaming.text import Style, TextRules
from parakeet_live.streaming.text.cursor import Cursor
from parakeet_live.streaming.text.formatter import Formatter


class Target(Protocol):
    """A place for text, such as a window."""

    profile: Profile

    def is_current(self) -> bool:
        """Whether more text would go on from the last. If not, it is entered anew."""

    def enter(self) -> Cursor | None:
        """The text that follows is for it."""

    def leave(self) -> None:
        """Only the end of its last phrase follows."""


Aim = Callable[[Target], None]


class Typing(Protocol):
    """The desktop, as a dictation sees it."""

    def follow(self, aim: Aim) -> bool:
        """If it will type this dictation, it calls `aim` soon, and again whenever the focus moves."""

    def type_again(self, text: str) -> None: ...


class _Apart(Cursor):
    """Keeps a space between the texts of two targets, for the history and the subscribers."""

    needs_space = True


class Targets:
    """Stands in for its formatter. `heard_s` says how much audio there is, and `style` which style a profile gets."""

    def __init__(self, formatter: Formatter, heard_s: Callable[[], float], style: Callable[[Profile], Style]) -> None:
        self.formatter = formatter
        self.focused = Profile()  # for the speech that the microphone hears now
        self._heard_s, self._style, self._rules = heard_s, style, formatter.rules
        self._loop, self._aimed = asyncio.get_running_loop(), asyncio.Event()
        self._moves: deque[tuple[float, Target]] = deque()
        self._target: Target | None = None
        self._between_phrases, self._needs_space = True, False

    async def follow(self, typing: Typing | None) -> None:
        """Returns when the first target is known, or at once if there will be none."""
        if typing and typing.follow(self._aim):
            await self._aimed.wait()
            self._enter(self._moves.popleft()[1])

    def configure(self, rules: TextRules) -> None:
        self._rules = rules
        self.formatter.rules = self._target.profile.rules(rules) if self._target else rules

    def process(self, event: Event, language: str | None) -> Iterator[Event]:
        """Each event must be published before the next is asked for."""
        for result in self._results(event, language):
            if isinstance(result, Partial) and result.tokens:
                self._needs_space = not result.tokens[-1].text[-1:].isspace()
            yield result

    def end(self) -> list[Event]:
        return self.formatter.end()

    def _results(self, event: Event, language: str | None) -> Iterator[Event]:
        if isinstance(event, Partial) and self._target:
            closing = tuple(takewhile(lambda token: not any(map(str.isalnum, token.text)), event.tokens))
            if words := event.tokens[len(closing) :]:
                if self._between_phrases and (target := self._next(self._target, words[0].end)):
                    self._target.leave()
                    yield from self.formatter.process(replace(event, tokens=closing, draft="", paused=False), language)
                    yield from self.formatter.end()
                    self._enter(target)
                    event = replace(event, tokens=words)
                self._between_phrases = False
        self._between_phrases |= isinstance(event, Final) or (isinstance(event, Partial) and event.paused)
        yield from self.formatter.process(event, language)

    def _aim(self, target: Target) -> None:
        self.focused = target.profile
        self._moves.append((self._heard_s(), target))
        post(self._loop, self._aimed.set)

    def _next(self, current: Target, spoken_s: float) -> Target | None:
        target = current
        while self._moves and self._moves[0][0] <= spoken_s:
            target = self._moves.popleft()[1]
        return None if target is current and target.is_current() else target

    def _enter(self, target: Target) -> None:
        cursor = target.enter()
        if cursor and self._needs_space:
            cursor = _Apart(cursor.before, cursor.after)
        self._target = target
        self.configure(self._rules)
        self.formatter.restart(self._style(target.profile), cursor)
