"""Passes the microphone's messages to every subscriber, and remembers enough to brief a late one."""

from collections.abc import Callable

from parakeet_live.daemon.protocol import Message, PartialMessage, StateMessage, encode

Callback = Callable[[Message, str], None]  # gets a message and its JSON; it must neither block nor change it


class Broadcast:
    def __init__(self, model: str) -> None:
        self.state: StateMessage = {"type": "state", "state": "idle", "owner": None, "device": None, "model": model}
        self.next_utterance = 0  # numbers go on from one dictation to the next
        self._open: dict[int, PartialMessage] = {}  # a call may have one for each side
        self._subscribers: list[Callback] = []

    def subscribe(self, subscriber: Callback) -> Callable[[], None]:
        """Gives the subscriber the state and the open utterance at once. Returns the function that unsubscribes."""
        subscriber(self.state, encode(self.state))
        for message in self._open.values():
            subscriber(message, encode(message))
        self._subscribers.append(subscriber)
        return lambda: self._subscribers.remove(subscriber)

    def publish(self, message: Message) -> None:
        if message["type"] == "state":
            if message == self.state:
                return
            self.state = message
            if message["state"] == "idle":
                self._open.clear()
        elif message["type"] == "partial":
            earlier = self._open[number]["tokens"] if (number := message["utterance"]) in self._open else []
            self._open[number] = {**message, "tokens": earlier + message["tokens"], "replay": True}
        elif message["type"] == "final":
            self._open.pop(message["utterance"], None)
        if isinstance(utterance := message.get("utterance"), int):
            self.next_utterance = max(self.next_utterance, utterance + 1)
        text = encode(message)
        for subscriber in tuple(self._subscribers):
            subscriber(message, text)
