"""Behaviour from NeMo's config, which .nemo archives hold as YAML and the MLX conversions as JSON."""

from typing import Any

from parakeet_live.models.checkpoints.architecture import require
from parakeet_live.models.errors import UserError
from parakeet_live.models.spec import HOP_SAMPLES, RATE

# Settings that leave no trace in the tensors. The first value is NeMo's default.
FRONT_END: dict[str, tuple[object, ...]] = {
    "sample_rate": (RATE,),
    "window_stride": (HOP_SAMPLES / RATE,),
    "window": ("hann",),
    "n_fft": (None, 512),
    "log": (True,),
    "log_zero_guard_type": ("add",),
    "frame_splicing": (1,),
    "exact_pad": (False,),
    "mag_power": (2.0,),
    "lowfreq": (0,),
    "highfreq": (None, RATE // 2),
    "mel_norm": ("slaney",),
}
ENCODER: dict[str, tuple[object, ...]] = {
    "subsampling": ("striding", "dw_striding"),
    "self_attention_model": ("rel_pos", "rel_pos_local_attn"),
    "att_context_style": ("regular", "chunked_limited", "chunked_limited_with_rc"),
    "conv_norm_type": ("batch_norm", "layer_norm"),
    "reduction": (None,),
    "global_attn_separate": (False,),
    # With more, NeMo mixes up their queries in a way that depends on the batch, so no one result is right.
    "global_tokens": (0, 1),
}


def check_family(config: dict[str, Any]) -> None:
    """Names the plain reasons why a NeMo model is not one of ours, before its weights are looked at."""
    encoder = config.get("encoder") or {}
    target = str(config.get("target", "EncDecCTC")).rpartition(".")[2]
    encoder_class = str(encoder.get("_target_", "ConformerEncoder")).rpartition(".")[2]
    if not encoder or not target.startswith(("EncDecCTC", "EncDecRNNT", "EncDecHybridRNNTCTC")):
        raise UserError(f"it is a NeMo {target!r:.60}, not a Parakeet CTC, RNNT or TDT model")
    require("the encoder", encoder_class, "ConformerEncoder")
    require("tokenizer.type", str((config.get("tokenizer") or {}).get("type", "bpe")).lower(), "bpe")
    if (config.get("decoding") or {}).get("model_type") == "multiblank":
        raise UserError("multi-blank transducers are not supported")


def listed_pieces(config: dict[str, Any]) -> list[str]:
    for block in (config, config.get("joint") or {}, config.get("decoder") or {}):
        if block.get("vocabulary"):
            return list(block["vocabulary"])
    raise UserError("it has neither a tokenizer nor a vocabulary in its config")


def behaviour(config: dict[str, Any], pieces: list[str]) -> dict[str, Any]:
    """An absent key has the default that NeMo gives it."""
    front_end, encoder = config["preprocessor"], config["encoder"]
    for block, rules in (("preprocessor", FRONT_END), ("encoder", ENCODER)):
        for key, supported in rules.items():
            require(f"{block}.{key}", config[block].get(key, supported[0]), *supported)
    require("preprocessor.window_size", front_end.get("window_size", 0.02), 0.025)
    if abs(float(front_end.get("log_zero_guard_value", 2**-24)) * 2**24 - 1) > 0.01:
        raise UserError("only a preprocessor.log_zero_guard_value of 2**-24 is supported")
    normalise = front_end.get("normalize", "per_feature")
    if isinstance(normalise, dict):
        raise UserError("fixed feature statistics in preprocessor.normalize are not supported")
    conv_context, preemphasis = encoder.get("conv_context_size"), front_end.get("preemph", 0.97)
    return {
        "pieces": pieces,
        "mels": int(front_end.get("features", 64)),
        "preemphasis": float(preemphasis or 0),
        "normalise": normalise if normalise in ("per_feature", "all_features") else "none",
        "subsampling": int(encoder.get("subsampling_factor", 4)),
        "separable_subsampling": encoder.get("subsampling") == "dw_striding",
        "causal_subsampling": bool(encoder.get("causal_downsampling")),
        "scale_input": bool(encoder.get("xscaling", True)),
        "conv_left": conv_context if conv_context in (None, "causal") else int(conv_context[0]),
        **_attention(encoder),
        **_transducer(config),
    }


def _attention(encoder: dict[str, Any]) -> dict[str, Any]:
    sizes = encoder.get("att_context_size") or [-1, -1]
    contexts = [[int(side) for side in pair] for pair in (sizes if isinstance(sizes[0], list) else [sizes])]
    style = encoder.get("att_context_style")
    band = {"attention": "band", "contexts": contexts[:1]}
    if encoder.get("self_attention_model") == "rel_pos_local_attn":
        return band | {"global_tokens": int(encoder.get("global_tokens") or 0)}
    if style == "chunked_limited_with_rc" and (trained := encoder.get("att_chunk_context_size")):
        return {"attention": "unified", "contexts": _windows(*([int(size) for size in sizes] for sizes in trained))}
    if style == "chunked_limited_with_rc" or contexts[0] == [-1, -1]:
        return {}
    if style == "chunked_limited" and contexts[0][1] >= 0:
        return {"attention": "chunked", "contexts": [pair for pair in contexts if pair[1] >= 0]}
    return band


def _windows(lefts: list[int], chunks: list[int], rights: list[int]) -> list[list[int]]:
    """Training mixes the sizes freely. NVIDIA recommends a right context of the chunk's size or a little more."""
    return [
        [max(lefts), chunk, max((right for right in rights if right <= chunk + 2), default=min(rights))]
        for chunk in sorted(set(chunks))
    ]


def _transducer(config: dict[str, Any]) -> dict[str, Any]:
    joint, decoding, defaults = (config.get(key) or {} for key in ("joint", "decoding", "model_defaults"))
    greedy = decoding.get("greedy") or {}
    durations = decoding.get("durations") or (joint.get("num_extra_outputs") and defaults.get("tdt_durations"))
    return {
        "joint_activation": str((joint.get("jointnet") or {}).get("activation", "relu")).lower(),
        "durations": [int(duration) for duration in durations or []],
        "max_symbols": int(greedy.get("max_symbols") or greedy.get("max_symbols_per_step") or 10),
        "prompts": {str(language): int(index) for language, index in (defaults.get("prompt_dictionary") or {}).items()},
    }
