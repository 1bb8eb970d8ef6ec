"""A dictation's audio, for a user who has asked to keep it. Any sign that it is private drops all of it."""

from parakeet_live.daemon.audio import to_pcm
from parakeet_live.daemon.protocol import Message
from parakeet_live.daemon.storage.kept_audio import MAX_DICTATION_BYTES
from parakeet_live.models.spec import Floats


class Recording:
    def __init__(self, wanted: bool) -> None:
        self.pcm = bytearray() if wanted else None

    def put(self, samples: Floats) -> None:
        if self.pcm is not None:
            self.pcm += to_pcm(samples)
            if len(self.pcm) > MAX_DICTATION_BYTES:
                self.pcm = None

    def take(self) -> bytearray | None:
        pcm, self.pcm = self.pcm, None
        return pcm

    def follow(self, message: Message) -> None:
        """A password field cancels the dictation. Speech that was ignored is someone else's, and is not in the text."""
        if message["type"] == "ignored" or message.get("cancelled") or message.get("asleep"):
            self.pcm = None
