"""The conversions published for parakeet-mlx and mlx-audio: NeMo's names, channels last, perhaps quantised."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from parakeet_live.models.checkpoints.architecture import LSTM, rename
from parakeet_live.models.checkpoints.tensors import Tensor
from parakeet_live.models.errors import UserError
from parakeet_live.models.spec import Packed, Quantisation

NAMES = {
    rf"^{LSTM}\.(\d+)\.Wx$": rf"{LSTM}.weight_ih_l\1",
    rf"^{LSTM}\.(\d+)\.Wh$": rf"{LSTM}.weight_hh_l\1",
    rf"^{LSTM}\.(\d+)\.bias$": rf"{LSTM}.bias_l\1",
}
TORCH_AXES = {3: (0, 2, 1), 4: (0, 3, 1, 2)}
# The left contexts, chunks and right contexts of NVIDIA's unified models, which mlx-audio's converter leaves out.
UNIFIED_SIZES = [[70], [1, 2, 7, 13], [0, 1, 2, 3, 4, 7, 13]]
# mode: (bits, group size), as MLX has them when the config is silent.
QUANTISATIONS = {"affine": (4, 64), "mxfp4": (4, 32), "mxfp8": (8, 32), "nvfp4": (4, 16)}


def nemo_names(config: dict[str, Any], stored: dict[str, Tensor]) -> dict[str, Tensor]:
    tensors = dict(stored)
    for module in [name.removesuffix(".scales") for name in stored if name.endswith(".scales")]:
        settings = config.get("quantization") or config.get("quantization_config")
        if not settings:
            raise UserError("the weights are quantised, but the config does not say how")
        own = settings.get(module)
        names = [f"{module}.{part}" for part in ("weight", "scales", "biases")]
        parts = [tensors.pop(name) for name in names if name in stored]
        tensors[f"{module}.weight"] = _dequantised(module, parts, own if isinstance(own, dict) else settings)
    return {
        name: tensor.transposed(*TORCH_AXES[len(tensor.shape)]) if len(tensor.shape) in TORCH_AXES else tensor
        for name, tensor in rename(tensors, NAMES).items()
    }


def nemotron_config(config: dict[str, Any]) -> dict[str, Any]:
    """mlx-audio's own schema for Nemotron, as NeMo would have written it.

    Its converter writes one default_att_context_size for every model, so the contexts from training are used instead.
    """
    encoder, prompts = config["encoder"], (config.get("prompt") or {}).get("prompt_dictionary") or {}
    if config.get("default_language") in prompts:
        prompts = {"auto": prompts[config["default_language"]]} | prompts
    return {
        "vocabulary": config["vocabulary"],
        "preprocessor": {"window_size": 0.025, "features": 128, "normalize": "NA"} | config["preprocessor"],
        "encoder": {
            "subsampling": "dw_striding",
            "subsampling_factor": 8,
            "causal_downsampling": True,
            "conv_context_size": "causal",
            "att_context_style": "chunked_limited",
            "att_context_size": [[56, 13]],
            "att_chunk_context_size": UNIFIED_SIZES,
            "xscaling": False,
            **encoder,
        },
        "joint": {"jointnet": config["joint"]},
        "decoding": {"greedy": {"max_symbols": config.get("max_symbols")}},
        "model_defaults": {"prompt_dictionary": prompts},
    }


def _dequantised(module: str, parts: list[Tensor], settings: dict[str, Any]) -> Tensor:
    """`parts` are the packed weight, its scales and, in affine mode, its offsets."""
    mode = settings.get("mode", "affine")
    if mode not in QUANTISATIONS:
        raise UserError(f"the quantisation mode {mode!r:.40} is not supported")
    bits = int(settings.get("bits", QUANTISATIONS[mode][0]))
    group_size = int(settings.get("group_size", QUANTISATIONS[mode][1]))
    if bits not in (2, 3, 4, 5, 6, 8) or group_size not in (16, 32, 64, 128):
        raise UserError(f"quantisation to {bits} bits in groups of {group_size} is not supported")
    rows, groups = parts[1].shape
    expected = [(rows, groups * group_size * bits / 32), *[(rows, groups)] * (2 if mode == "affine" else 1)]
    if [part.shape for part in parts] != expected:
        raise UserError(f"{module} is not quantised to {bits} bits in groups of {group_size}, as the config states")

    def stored() -> list[NDArray[Any]]:
        return [x.astype("f4") if x.dtype.kind == "f" else x for x in (part.load() for part in parts)]

    def load() -> NDArray[Any]:
        import mlx.core as mx

        packed, scales, *offsets = map(mx.array, stored())
        weight = mx.dequantize(packed, scales, offsets[0] if offsets else None, group_size, bits, mode)
        return np.array(weight.astype(mx.float32))

    return Tensor((rows, groups * group_size), load, Packed(Quantisation(mode, bits, group_size), stored))
