"""Microphone, sockets, desktop and command line: everything that touches the outside."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from parakeet_live.models.loading import EngineName
    from parakeet_live.streaming.recognizer import Recognizer


def load(model: str | None = None, engine: "EngineName" = "auto", *, batch: bool = False) -> "Recognizer":
    """Loads a hub name, a folder or a `.nemo` file. The first time it downloads and converts, with progress.

    On a CPU, `batch` makes `Recognizer.transcribe` faster on long or many files, and everything else slower.
    """
    from parakeet_live.daemon.primers import read_primer
    from parakeet_live.models.checkpoints import DEFAULT_MODEL
    from parakeet_live.models.errors import UserError
    from parakeet_live.models.loading import has_gpu, leave_gpu, load_network
    from parakeet_live.streaming.recognizer import Recognizer

    model = str(model or DEFAULT_MODEL)
    if engine == "auto" and has_gpu():
        try:
            return Recognizer(model, load_network(model, "mlx"), read_primer)
        except UserError:
            raise
        except Exception as error:
            import logging

            cause = " ".join(str(error).split())[:300] or type(error).__name__
            logging.getLogger(__name__).warning("the GPU failed (%s), so the model runs on the CPU", cause)
        leave_gpu()
        engine = "onnx"
    return Recognizer(model, load_network(model, engine, batch=batch), read_primer)
