"""Messages as lines of text, one for each utterance, with the part that has not been given out open to erases."""

from parakeet_live.daemon.protocol import Message
from parakeet_live.streaming.text.running import RunningText

TOO_LATE = "some of the text above has been taken back"


class Lines:
    """A mark that begins an utterance stays on the line before, so the next word is what starts a new line."""

    def __init__(self) -> None:
        self.text = ""  # what has not been taken
        self.revisable = False  # erases may come
        self.ended = False  # the last line is whole, but for such a mark
        self._running = RunningText()
        self._open = self._just_ended = False

    def follow(self, message: Message) -> bool:
        """Returns False for an erase that reaches into text which was taken."""
        just_ended, self._just_ended = self._just_ended, False
        if message["type"] == "state":
            self.revisable = message.get("style") == "dictation"
            self.ended |= message["state"] == "idle"
        elif message["type"] == "partial":
            self._add(message["utterance"], "".join(token["text"] for token in message["tokens"]))
        elif message["type"] == "final":
            if not self._open and message["text"]:
                self._add(message["utterance"], " " + message["text"])
            self._just_ended = self._open
            self.ended, self._open = True, False
            if not self.revisable:
                self._running = RunningText()
        elif message["type"] == "erase":
            kept = len(self.text) - self._running.erase(message["utterance"], message["keep"])
            self.ended &= not just_ended or "\n" in self.text[max(kept, 0) :]  # it was cut short for the erase's sake
            self.text = self.text[: max(kept, 0)]
            return kept >= 0
        return True

    def take(self, count: int | None = None) -> str:
        taken, self.text = self.text[:count], "" if count is None else self.text[count:]
        return taken

    def _add(self, utterance: int, text: str) -> None:
        if not text:
            return
        self._open = True
        self._running.add(utterance, text)
        if self.ended and (" " in text or "\n" in text):
            self.ended = False
            text = text if "\n" in text.partition(" ")[0] else text.replace(" ", "\n", 1)
        self.text += text
