import re
import tempfile
from pathlib import Path
from unittest import mock

from parakeet_live.daemon import load
from parakeet_live.models.checkpoints import sources
from parakeet_live.streaming.events import Final


def words(text):
    return re.findall(r"[\w']+", text.lower())


def finals(events):
    return [event for event in events if isinstance(event, Final)]


def heard(job, samples):
    """The words that a stream or a file job makes of all the samples."""
    return words(" ".join(final.text for final in finals(job.feed(samples, end=True))))


def load_tiny(model, engine):
    """Its conversion stays out of the user's cache."""
    with tempfile.TemporaryDirectory() as root, mock.patch.object(sources, "conversions_root", lambda: Path(root)):
        return load(model, engine)
