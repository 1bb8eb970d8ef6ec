"""The JSON files beside a model.safetensors."""

import json
from pathlib import Path
from typing import Any

from parakeet_live.models.checkpoints import nemo_config, trained_layout, transformers_layout
from parakeet_live.models.checkpoints.tensors import MAX_INDEX_BYTES
from parakeet_live.models.errors import UserError


def read_json(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_INDEX_BYTES:
        raise UserError(f"{path.name} is larger than {MAX_INDEX_BYTES >> 20} MB")
    try:
        return dict(json.loads(path.read_bytes()))
    except (RecursionError, TypeError, ValueError) as error:
        raise UserError(f"{path.name} is damaged ({error})") from None


def read_config(path: Path) -> dict[str, Any]:
    """Refuses the config.json of any other kind of model."""
    config = read_json(path)
    if trained_layout.KEY in config:
        return config
    if config.get("ternary_modules"):
        raise UserError("Parakeet Redux's ternary weights are not supported")
    if isinstance(config.get("encoder"), dict) and "preprocessor" in config:
        nemo_config.check_family(config)
    elif config.get("model_type") not in transformers_layout.MODEL_TYPES or "encoder_config" not in config:
        raise UserError(f"it is not a Parakeet model (its model_type is {config.get('model_type')!r:.60})")
    return config
