"""Finds a model by hub name or path, and reads it whichever way it was stored. Importing this is cheap."""

from typing import TYPE_CHECKING

from parakeet_live.models.checkpoints.sources import Location, converted_folder, locate, make_converted_folder

if TYPE_CHECKING:
    from parakeet_live.models.spec import Checkpoint

__all__ = ["DEFAULT_MODEL", "Location", "converted_folder", "locate", "make_converted_folder", "read"]

DEFAULT_MODEL = "nvidia/parakeet-tdt-0.6b-v3"


def read(source: Location) -> "Checkpoint":
    """Checks every name and shape now; the weights stay on disk until they are asked for."""
    from parakeet_live.models.checkpoints.layouts import read_layout

    return read_layout(source)
