"""Tells the layouts apart, and turns whatever is wrong with a checkpoint into one line."""

import struct
import tarfile
import zipfile
import zlib

import yaml

from parakeet_live.models.checkpoints import mlx_layout, nemo_config, trained_layout, transformers_layout
from parakeet_live.models.checkpoints.architecture import assemble
from parakeet_live.models.checkpoints.configs import read_config, read_json
from parakeet_live.models.checkpoints.files import CONFIG, PROCESSORS, TOKENIZER, WEIGHTS
from parakeet_live.models.checkpoints.nemo_archive import read_archive
from parakeet_live.models.checkpoints.sources import Location
from parakeet_live.models.checkpoints.tensors import read_safetensors
from parakeet_live.models.errors import UserError
from parakeet_live.models.spec import Checkpoint

BROKEN_CONTAINER = (EOFError, struct.error, tarfile.TarError, zipfile.BadZipFile, zlib.error)
# What a value of the wrong kind raises, wherever in a config or an index it stands.
BROKEN_VALUE = (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError, yaml.YAMLError)


def read_layout(source: Location) -> Checkpoint:
    try:
        return _read(source)
    except (UserError, OSError) as error:
        cause = str(error)
    except BROKEN_CONTAINER as error:
        cause = f"the file is truncated or damaged ({error})"
    except BROKEN_VALUE as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else f"it is damaged ({error})"
    advice = f"; if the download was damaged, `parakeet-live models fetch {source.name}` repairs it"
    cause = "".join(character if character.isprintable() else " " for character in cause[:300])
    raise UserError(f"cannot use {source.name}: {cause}{advice if source.downloaded else ''}")


def _read(source: Location) -> Checkpoint:
    files = {file.name: file for file in source.files}
    if CONFIG not in files:
        config, pieces, tensors = read_archive(source.files[0])
        return assemble(source.name, tensors, nemo_config.behaviour(config, pieces))
    config = read_config(files[CONFIG])
    tensors = read_safetensors(files[WEIGHTS])
    if trained_layout.KEY in config:
        return assemble(source.name, tensors, trained_layout.behaviour(config))
    if "encoder_config" in config:
        if TOKENIZER not in files:
            raise UserError(f"it lacks {TOKENIZER}; save the processor beside the model")
        processor = {
            key: value for name in PROCESSORS if name in files for key, value in read_json(files[name]).items()
        }
        behaviour = transformers_layout.behaviour(config, processor, read_json(files[TOKENIZER]))
        return assemble(source.name, transformers_layout.nemo_names(tensors), behaviour)
    tensors = mlx_layout.nemo_names(config, tensors)
    if config.get("model_type") == "nemotron_asr":
        config = mlx_layout.nemotron_config(config)
    return assemble(source.name, tensors, nemo_config.behaviour(config, nemo_config.listed_pieces(config)))
