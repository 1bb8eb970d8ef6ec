"""Captions in a terminal: finished text scrolls, and below it the open utterance and a status line are redrawn."""

from rich.console import Console
from rich.text import Text

from parakeet_live.daemon.printable import printable
from parakeet_live.daemon.protocol import Message
from parakeet_live.daemon.terminal.lines import TOO_LATE, Lines

METER_CELLS = 12
METER_DBFS = (-66.0, -6.0)
COLOURS = {"idle": "dim", "starting": "yellow", "listening": "green", "finishing": "yellow"}
PAUSED = "the microphone is lent to a dictation"
ERASE_RIGHT, ERASE_BELOW, UP = "\x1b[K", "\x1b[J", "\x1b[A"
NO_WRAP, WRAP = "\x1b[?7l", "\x1b[?7h"


class LiveCaptions:
    """Between draws the cursor rests at the start of the redrawn part, where it stays however the terminal rewraps.

    rich's own `Live` counts rows back from the end, and leaves stale ones behind after a resize.
    """

    def __init__(self, console: Console) -> None:
        self._console = console
        self._finished: list[Text] = []
        self._lines, self._draft = Lines(), ""  # text that is taken from the lines has left the redrawn part
        self._state, self._device = "starting", ""
        self._dbfs, self._lag_s = METER_DBFS[0], 0.0

    def show(self, message: Message) -> None:
        self._follow(message)
        if message["type"] == "state":
            self._state, self._device = message["state"], printable(message["device"] or "")
            if message.get("paused"):
                self._device = PAUSED
        elif message["type"] == "level":
            self._dbfs, self._lag_s = message["dbfs"], message["lag_s"]
        elif message["type"] == "warning" or message["type"] == "error":
            style = "red" if message["type"] == "error" else "yellow"
            self._finished.append(Text(f"! {printable(message['message'])}", style))
        self.draw()

    def draw(self, closing: bool = False) -> None:
        self._scroll_full_lines()
        finished = [line for text in self._finished for line in self._wrap(text)]
        self._finished = []
        live = [] if closing else [*self._wrap(self._open_text()), self._status()][-self._console.height :]
        # A terminal narrows before it tells us, and a row that wrapped then would put the cursor's return out.
        redrawn = NO_WRAP + self._rows(live).removesuffix("\n") + WRAP
        self._console.file.write("\r" + self._rows(finished) + redrawn + ERASE_BELOW + "\r" + UP * (len(live) - 1))
        self._console.file.flush()

    def close(self) -> None:
        """Leaves the committed text, and neither draft nor status."""
        self._scroll_all()
        self.draw(closing=True)

    def _follow(self, message: Message) -> None:
        if not self._lines.follow(message):
            self._finished.append(Text(f"! {TOO_LATE}", "yellow"))
        if self._lines.ended and not self._lines.revisable:
            self._scroll_all()
        if message["type"] == "partial":
            self._draft = printable(message["draft"])
        elif message["type"] == "final":
            self._draft = ""

    def _open_text(self) -> Text:
        committed = printable(self._lines.text).lstrip(" \n")
        draft = self._draft.replace(" ", "\n", self._lines.ended) if committed else self._draft.lstrip(" ")
        return Text.assemble(committed, (draft, "dim"))

    def _scroll_all(self) -> None:
        if rest := printable(self._lines.take()).strip(" \n"):
            self._finished.append(Text(rest))

    def _scroll_full_lines(self) -> None:
        """A long text would outgrow the screen, and its top could no longer be redrawn."""
        lines = self._lines
        rows = max(self._console.height // 2 * lines.revisable, 2)
        while len(wrapped := self._wrap(Text(rest := lines.text.lstrip(" \n")))) > rows:
            self._finished.append(Text(printable(wrapped[0].plain)))
            lines.take(len(lines.text) - len(rest) + max(len(wrapped[0].plain.rstrip(" ")), 1))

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
