"""The two sides of a call as labelled lines, in the order in which they began."""

from dataclasses import dataclass

from rich.console import Console
from rich.text import Text

from parakeet_live.daemon.printable import printable
from parakeet_live.daemon.protocol import Message
from parakeet_live.daemon.terminal.live import LiveCaptions
from parakeet_live.daemon.terminal.plain import PlainCaptions


@dataclass
class Turn:
    speaker: str
    start: float | None = None  # of its first word
    text: str = ""
    draft: str = ""
    finished: bool = False

    @property
    def line(self) -> Text:
        draft = self.draft if self.text else self.draft.lstrip(" ")
        label = (f"{printable(self.speaker)}: ", "bold")
        return Text.assemble(label, printable(self.text).lstrip(" "), (printable(draft), "dim"))


class Turns:
    """A finished utterance waits for one that began before it."""

    def __init__(self) -> None:
        self._turns: dict[int, Turn] = {}

    @property
    def waiting(self) -> list[Turn]:
        turns = [turn for turn in self._turns.values() if turn.text or turn.draft]
        return sorted(turns, key=lambda turn: (turn.start is None, turn.start))

    def follow(self, message: Message) -> None:
        if message["type"] != "partial" and message["type"] != "final":
            return
        turn = self._turns.setdefault(message["utterance"], Turn(message.get("speaker", "")))
        if message["type"] == "partial":
            turn.text += "".join(token["text"] for token in message["tokens"])
            turn.draft, starts = message["draft"], [token["start"] for token in message["tokens"]]
        else:
            turn.text, turn.draft, turn.finished = message["text"], "", True
            starts = [word["start"] for word in message["words"]]
        if turn.start is None and starts:
            turn.start = starts[0]

    def take(self, everything: bool = False) -> list[Text]:
        taken = []
        for turn in self.waiting:
            if not (turn.finished or everything):
                break
            turn.draft, turn.finished = "", True
            taken += [turn.line] * bool(turn.text)
            turn.text = ""
        self._turns = {number: turn for number, turn in self._turns.items() if turn.text or not turn.finished}
        return taken


class PlainCall(PlainCaptions):
    def __init__(self) -> None:
        super().__init__()
        self._turns = Turns()

    def show(self, message: Message) -> None:
        if "utterance" not in message:
            super().show(message)
        self._turns.follow(message)
        for line in self._turns.take():
            print(line.plain, flush=True)

    def close(self) -> None:
        for line in self._turns.take(everything=True):
            print(line.plain, flush=True)


class LiveCall(LiveCaptions):
    def __init__(self, console: Console) -> None:
        super().__init__(console)
        self._turns = Turns()

    def _follow(self, message: Message) -> None:
        self._turns.follow(message)
        self._finished += self._turns.take()

    def _open_text(self) -> Text:
        return Text("\n").join(turn.line for turn in self._turns.waiting)

    def _scroll_all(self) -> None:
        self._finished += self._turns.take(everything=True)
