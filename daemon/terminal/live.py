"""Captions in a terminal: finished text scrolls, and below it the open utterance and a status line are redrawn."""

from rich.console import Console
from rich.text import Text

from parakeet_live.daemon.printable import printable
from parakeet_live.daemon.protocol import Message

METER_CELLS = 12
METER_DBFS = (-66.0, -6.0)
COLOURS = {"idle": "dim", "starting": "yellow", "listening": "green", "finishing": "yellow"}
ERASE_RIGHT, ERASE_BELOW, UP = "\x1b[K", "\x1b[J", "\x1b[A"
NO_WRAP, WRAP = "\x1b[?7l", "\x1b[?7h"


class LiveCaptions:
    """Between draws the cursor rests at the start of the redrawn part, where it stays however the terminal rewraps.

    rich's own `Live` counts rows back from the end, and leaves stale ones behind after a resize.
    """

    def __init__(self, console: Console) -> None:
        self._console = console
        self._finished: list[Text] = []
        self._committed = self._draft = ""
        self._scrolled = 0  # characters of the open utterance that have left the redrawn part
        self._state, self._device = "starting", ""
        self._dbfs, self._lag_s = METER_DBFS[0], 0.0

    def show(self, message: Message) -> None:
        if message["type"] == "state":
            self._state, self._device = message["state"], printable(message["device"] or "")
        elif message["type"] == "level":
            self._dbfs, self._lag_s = message["dbfs"], message["lag_s"]
        elif message["type"] == "partial":
            self._committed = (self._committed + printable("".join(t["text"] for t in message["tokens"]))).lstrip(" ")
            self._draft = printable(message["draft"])
        elif message["type"] == "final":
            self._committed = printable(message["text"])
            self._end_utterance()
        elif message["type"] == "warning" or message["type"] == "error":
            style = "red" if message["type"] == "error" else "yellow"
            self._finished.append(Text(f"! {printable(message['message'])}", style))
        self.draw()

    def draw(self, closing: bool = False) -> None:
        self._scroll_full_lines()
        finished = [line for text in self._finished for line in self._wrap(text)]
        self._finished = []
        live: list[Text] = []
        if not closing:
            committed = self._committed[self._scrolled :]
            text = Text.assemble(committed, (self._draft if committed else self._draft.lstrip(" "), "dim"))
            live = [*self._wrap(text), self._status()][-self._console.height :]
        # A terminal narrows before it tells us, and a row that wrapped then would put the cursor's return out.
        redrawn = NO_WRAP + self._rows(live).removesuffix("\n") + WRAP
        self._console.file.write("\r" + self._rows(finished) + redrawn + ERASE_BELOW + "\r" + UP * (len(live) - 1))
        self._console.file.flush()

    def close(self) -> None:
        """Leaves the committed text, and neither draft nor status."""
        self._end_utterance()
        self.draw(closing=True)

    def _end_utterance(self) -> None:
        if rest := self._committed[self._scrolled :].strip(" "):
            self._finished.append(Text(rest))
        self._committed, self._draft, self._scrolled = "", "", 0

    def _scroll_full_lines(self) -> None:
        """A long utterance would outgrow the screen, and its top could no longer be redrawn."""
        while len(lines := self._wrap(Text(rest := self._committed[self._scrolled :]))) > 2:
            self._finished.append(lines[0])
            self._scrolled += len(rest) - len(rest[len(lines[0].plain.rstrip(" ")) :].lstrip(" ").removeprefix("\n"))

    def _rows(self, lines: list[Text]) -> str:
        with self._console.capture() as capture:
            for line in lines:
                self._console.print(line, no_wrap=True, overflow="crop")
        return capture.get().replace("\n", f"{ERASE_RIGHT}\n")

    def _wrap(self, text: Text) -> list[Text]:
        text.plain = text.plain.replace("\t", " ")
        return list(text.wrap(self._console, max(self._console.width - 1, 2)))

    def _status(self) -> Text:
        low, high = METER_DBFS
        cells = round(METER_CELLS * min(max((self._dbfs - low) / (high - low), 0), 1))
        status = Text.assemble(
            (f"● {self._state}  ", COLOURS.get(self._state, "")),
            ("━" * cells, "red" if self._dbfs > high else "green"),
            ("─" * (METER_CELLS - cells), "dim"),
            (f"  lag {self._lag_s:.1f} s", "yellow" if self._lag_s >= 1 else "dim"),
            (f"  {self._device}", "dim"),
        )
        status.truncate(self._console.width - 1, overflow="ellipsis")
        return status
