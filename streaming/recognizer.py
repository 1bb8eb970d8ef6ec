"""One loaded model, which makes any number of live streams and file jobs. Use it on the thread that loaded it."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from parakeet_live.models.checkpoints import DEFAULT_MODEL
from parakeet_live.models.errors import UserError
from parakeet_live.models.languages import base
from parakeet_live.models.network import Network, complete
from parakeet_live.streaming.audio.detector import Detector
from parakeet_live.streaming.events import Event
from parakeet_live.streaming.job import Job
from parakeet_live.streaming.live.stream import Stream
from parakeet_live.streaming.offline import files
from parakeet_live.streaming.options import Options
from parakeet_live.streaming.resources import Primers, Resources
from parakeet_live.streaming.search import scripts
from parakeet_live.streaming.search.tasks import caught, run_together
from parakeet_live.streaming.warm_up import warm_up

DEFAULTS = Options()


class Recognizer:
    def __init__(self, name: str, network: Network, primers: Primers) -> None:
        self.name, self.spec, self.engine_name = name, network.spec, network.engine.name
        self.languages = scripts.spoken_by(network.spec)
        self._resources = Resources(network, primers)
        self.cased = self._resources.cased
        self._resources.primer(None)  # both are kept, so that the first words do not wait for them
        Detector()
        if network.gpu:
            warm_up(self._resources)

    def check(self, options: Options) -> None:
        """Raises UserError if this model cannot honour the options."""
        if options.decoder == "ctc" and not self.spec.ctc:
            raise UserError(f"{self.name} has no CTC head, so it cannot use the ctc decoder")
        if (language := options.language) is None or base(language) in self.languages:
            return
        if self.name == DEFAULT_MODEL or not scripts.may_speak(self.spec, language):
            known = f"; it has {', '.join(self.languages)}" if self.languages else ""
            raise UserError(f"{self.name} has no language {language!r}{known}")

    def stream(self, options: Options = DEFAULTS, after: Job | None = None) -> Job:
        """Live audio. It starts out expecting the language that was last heard in `after`."""
        self.check(options)
        return Stream(self._resources, options, after.last_speech if isinstance(after, Stream) else None)

    def file(self, options: Options = DEFAULTS) -> Job:
        """A recording, which gives a `Final` for each segment. Memory stays flat if it is not pushed while ready."""
        self.check(options)
        return files.FileJob(self._resources, options)

    def advance(self, jobs: Sequence[Job]) -> list[list[Event] | Exception]:
        """One step of each job. Streams share one pass through the network.

        Cancel a job that gets an exception in place of its events, and all of them if the shared pass raises.
        """
        return complete(run_together(self._resources.network, [caught(job.step()) for job in jobs]))

    def transcribe(
        self,
        sources: Iterable[files.Source],
        options: Options = DEFAULTS,
        on_segment: Callable[[list[files.Result]], None] = lambda results: None,
    ) -> Iterator[list[files.Result]]:
        """For each source of sample blocks, in order: its segments, and notices of speech that gave no words.

        Short sources are batched. `on_segment` is given the results of the source in hand as they come.
        """
        self.check(options)
        return files.transcribe(self._resources, sources, options, on_segment)
