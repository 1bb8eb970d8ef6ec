"""Sizes from the tensors, and the proof that they and the config describe one whole model.

Every layout ends here, with its tensors under NeMo's names.
"""

import re
from dataclasses import replace
from typing import Any

from parakeet_live.models.checkpoints.tensors import Tensor, Weights
from parakeet_live.models.errors import UserError
from parakeet_live.models.spec import Checkpoint, Spec

LSTM = "decoder.prediction.dec_rnn.lstm"
FIRST = "encoder.layers.0"
# Parakeet Ultra's vad_head detects speech for its makers' runtime, and plays no part in recognition.
UNUSED = re.compile(r"preprocessor\..*|vad_head\..*|.*\.num_batches_tracked")
# The 11 layers of a block that NeMo's use_bias governs.
OPTIONAL = re.compile(r"encoder\.layers\.\d+\.(feed_forward\d\.linear\d|self_attn\.linear_\w+|conv\.\w+_conv\d?)\.bias")

Shapes = dict[str, tuple[int, ...]]


def rename(tensors: dict[str, Tensor], rules: dict[str, str]) -> dict[str, Tensor]:
    """Applies each pattern and replacement to every name, in order."""
    for pattern, replacement in rules.items():
        tensors = {re.sub(pattern, replacement, name): tensor for name, tensor in tensors.items()}
    return tensors


def require(setting: str, value: object, *supported: object) -> None:
    if value not in supported:
        raise UserError(f"{setting} is {value!r:.60}, and only {' or '.join(map(repr, supported))} is supported")


def assemble(model: str, stored: dict[str, Tensor], behaviour: dict[str, Any]) -> Checkpoint:
    """`behaviour` has the fields of Spec that only a config can tell. Its `conv_left` may be None or "causal"."""
    tensors = _with_fixed_names(stored)
    kernel = _size(tensors, f"{FIRST}.conv.depthwise_conv.weight", 2)
    left = behaviour["conv_left"]
    behaviour = behaviour | {"conv_left": {None: (kernel - 1) // 2, "causal": kernel - 1}.get(left, left)}
    spec = Spec(
        width=_size(tensors, "encoder.pre_encode.out.weight", 0),
        layers=_count(tensors, r"encoder\.layers\.(\d+)\."),
        heads=_size(tensors, f"{FIRST}.self_attn.pos_bias_u", 0),
        kernel=kernel,
        conv_norm="batch" if f"{FIRST}.conv.batch_norm.running_mean" in tensors else "layer",
        predictor_layers=_count(tensors, rf"{LSTM}\.weight_ih_l(\d+)"),
        ctc="ctc_head.weight" in tensors,
        **behaviour,
    )
    if "prompt_kernel.0.weight" not in tensors:
        spec = replace(spec, prompts={})
    _check_settings(spec)
    expected = _subsampling_shapes(spec, tensors) | _block_shapes(spec, tensors) | _head_shapes(spec, tensors)
    _check_shapes(tensors, expected)
    packed = {name: tensor.packed for name, tensor in tensors.items() if tensor.packed}
    return Checkpoint(spec, Weights(model, tensors), packed)


def _with_fixed_names(stored: dict[str, Tensor]) -> dict[str, Tensor]:
    rules = {r"^joint\.joint_net\.[12]\.": "joint.head.", r"^(ctc_)?decoder\.decoder_layers\.0\.": "ctc_head."}
    tensors = rename({name: tensor for name, tensor in stored.items() if not UNUSED.fullmatch(name)}, rules)
    for name in [name for name in tensors if name.startswith(f"{LSTM}.bias_ih_")]:
        other = name.replace("_ih_", "_hh_")
        if other in tensors and tensors[other].shape == tensors[name].shape:
            tensors[name.replace("_ih_", "_")] = _sum(tensors.pop(name), tensors.pop(other))
    return tensors


def _sum(first: Tensor, second: Tensor) -> Tensor:
    return Tensor(first.shape, lambda: first.load().astype("f4") + second.load())


def _size(tensors: dict[str, Tensor], name: str, axis: int) -> int:
    if name not in tensors:
        raise UserError(f"the weights lack {name}")
    shape = tensors[name].shape
    if len(shape) <= axis or not shape[axis]:
        raise UserError(f"{name} has the impossible shape {shape}")
    return shape[axis]


def _count(tensors: dict[str, Tensor], pattern: str) -> int:
    return len({match[1] for name in tensors if (match := re.match(pattern, name))})


def _check_settings(spec: Spec) -> None:
    require("the subsampling factor", spec.subsampling, 4, 8)
    require("the joint's activation", spec.joint_activation, "relu", "sigmoid", "tanh")
    rules = {
        "there is neither a transducer nor a CTC head": spec.predictor_layers or spec.ctc,
        "the vocabulary is not a list of text pieces": all(isinstance(piece, str) for piece in spec.pieces),
        "the convolution's context does not fit its kernel": 0 <= spec.conv_left < spec.kernel,
        "a duration is negative": all(duration >= 0 for duration in spec.durations),
        "the limit of symbols per frame is not positive": spec.max_symbols > 0,
        "the pre-emphasis is not from 0 to 1": 0 <= spec.preemphasis <= 1,
        "the attention context is impossible": all(_is_possible(spec, context) for context in spec.contexts),
    }
    for fault, holds in rules.items():
        if not holds:
            raise UserError(fault)


def _is_possible(spec: Spec, context: list[int]) -> bool:
    if spec.attention == "unified":
        left, chunk, right = context
        return left >= 0 and chunk > 0 and right >= 0 and sum(context) <= spec.reach
    return len(context) == 2 and context[0] >= -1 and context[1] >= (0 if spec.attention == "chunked" else -1)


def _layer(name: str, *shape: int) -> Shapes:
    return {f"{name}.weight": shape, f"{name}.bias": shape[:1]}


def _subsampling_shapes(spec: Spec, tensors: dict[str, Tensor]) -> Shapes:
    conv = "encoder.pre_encode.conv"
    channels = _size(tensors, f"{conv}.0.weight", 0)
    shapes = _layer(f"{conv}.0", channels, 1, 3, 3)
    for stage in range(1, spec.halvings):
        if spec.separable_subsampling:
            shapes |= _layer(f"{conv}.{3 * stage - 1}", channels, 1, 3, 3)
            shapes |= _layer(f"{conv}.{3 * stage}", channels, channels, 1, 1)
        else:
            shapes |= _layer(f"{conv}.{2 * stage}", channels, channels, 3, 3)
    bins = spec.frames_in(spec.mels)  # the convolutions shorten both axes alike
    return shapes | _layer("encoder.pre_encode.out", spec.width, channels * bins)


def _block_shapes(spec: Spec, tensors: dict[str, Tensor]) -> Shapes:
    width, inner = spec.width, _size(tensors, f"{FIRST}.feed_forward1.linear1.weight", 0)
    if width % spec.heads:
        raise UserError(f"a width of {width} cannot be shared among {spec.heads} heads")
    block: Shapes = {"self_attn.linear_pos.weight": (width, width)}
    for norm in ("feed_forward1", "self_att", "conv", "feed_forward2", "out"):
        block |= _layer(f"norm_{norm}", width)
    for half in ("feed_forward1", "feed_forward2"):
        block |= _layer(f"{half}.linear1", inner, width) | _layer(f"{half}.linear2", width, inner)
    for projection in ("q", "k", "v", "out"):
        block |= _layer(f"self_attn.linear_{projection}", width, width)
    block |= {f"self_attn.pos_bias_{bias}": (spec.heads, width // spec.heads) for bias in "uv"}
    block |= _layer("conv.pointwise_conv1", 2 * width, width, 1) | _layer("conv.pointwise_conv2", width, width, 1)
    block |= _layer("conv.depthwise_conv", width, 1, spec.kernel) | _layer("conv.batch_norm", width)
    if spec.conv_norm == "batch":
        block |= {f"conv.batch_norm.running_{statistic}": (width,) for statistic in ("mean", "var")}
    # A bias may be absent, but then from every block.
    absent = {name for name in block if OPTIONAL.fullmatch(f"{FIRST}.{name}") and f"{FIRST}.{name}" not in tensors}
    block = {name: shape for name, shape in block.items() if name not in absent}
    return {f"encoder.layers.{layer}.{name}": shape for layer in range(spec.layers) for name, shape in block.items()}


def _head_shapes(spec: Spec, tensors: dict[str, Tensor]) -> Shapes:
    classes = spec.blank + 1
    shapes = _layer("ctc_head", classes, spec.width, 1) if spec.ctc else {}
    if "prompt_kernel.0.weight" in tensors:
        inner, inputs = (_size(tensors, "prompt_kernel.0.weight", axis) for axis in (0, 1))
        if "auto" not in spec.prompts or not all(0 <= index < inputs - spec.width for index in spec.prompts.values()):
            raise UserError("the weights take a language prompt, but the config has no fitting prompt_dictionary")
        shapes |= _layer("prompt_kernel.0", inner, inputs) | _layer("prompt_kernel.2", spec.width, inner)
    if spec.predictor_layers:
        hidden, joint = _size(tensors, "decoder.prediction.embed.weight", 1), _size(tensors, "joint.enc.weight", 0)
        shapes["decoder.prediction.embed.weight"] = (classes, hidden)
        for layer in range(spec.predictor_layers):
            shapes |= {f"{LSTM}.weight_{side}_l{layer}": (4 * hidden, hidden) for side in ("ih", "hh")}
            shapes[f"{LSTM}.bias_l{layer}"] = (4 * hidden,)
        shapes |= _layer("joint.enc", joint, spec.width) | _layer("joint.pred", joint, hidden)
        shapes |= _layer("joint.head", classes + len(spec.durations), joint)
    return shapes


def _check_shapes(tensors: dict[str, Tensor], expected: Shapes) -> None:
    for name, shape in expected.items():
        if name not in tensors:
            raise UserError(f"the weights lack {name}")
        if tensors[name].shape != shape:
            raise UserError(f"{name} has the shape {tensors[name].shape}, but the config and vocabulary need {shape}")
    if extra := sorted(tensors.keys() - expected.keys()):
        raise UserError(f"it has layers that no supported architecture has, such as {extra[0]!r:.100}")
