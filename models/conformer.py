"""The FastConformer encoder, cut into stages at each attention.

Between two attentions every frame is on its own but for a short convolution, so one stage takes the frames of many
streams at once, packed as rows with no padding, and reads the weights once for all of them. Attention has no weights
and runs for each stream against that stream's cache. Shapes: T rows, N keys, P positions, H heads, D width.
"""

import math
from collections.abc import Callable

import mlx.core as mx
import numpy as np

from parakeet_live.models.layers import NORM_EPSILON, Layer, Layers, Linear, Stage, relu
from parakeet_live.models.spec import Floats, Spec


def subsampling(spec: Spec, make: Layers) -> Stage:
    """(mel frames, mels) -> (T, D)"""

    def convolution(index: int) -> Layer:
        name = f"encoder.pre_encode.conv.{index}"
        weight = make.weights[f"{name}.weight"]
        kernel, bias = make.constant(weight.transpose(0, 2, 3, 1)), make.constant(make.weights[f"{name}.bias"])
        if weight.shape[-1] == 1:
            return lambda x: mx.conv2d(x, kernel) + bias
        groups = len(weight) if index and spec.separable_subsampling else 1
        padding = ([2, 2] if spec.causal_subsampling else [1, 1], [1, 1])
        return lambda x: mx.conv_general(x, kernel, stride=2, padding=padding, groups=groups) + bias

    steps: list[Layer] = []
    for halving in range(spec.halvings):
        for _ in range(2 if halving and spec.separable_subsampling else 1):
            steps.append(convolution(len(steps)))
        steps.append(relu)
    project = make.linear("encoder.pre_encode.out", gain=math.sqrt(spec.width) if spec.scale_input else 1)

    def run(features: mx.array) -> tuple[mx.array]:
        x = mx.expand_dims(features, (0, 3))
        for step in steps:
            x = step(x)
        return (project(mx.flatten(x.squeeze(0).transpose(0, 2, 1), 1)),)

    return Stage(make.compiled(run), [make.example(40, spec.mels)])


def attention(spec: Spec, make: Layers) -> Stage:
    """Queries (T, D) twice, keys and values (N, D), positions (P, D), which position (1, H, T, N), masks (T, N)."""

    def heads(x: mx.array) -> mx.array:
        return mx.unflatten(x, 1, (1, spec.heads, -1)).transpose(1, 2, 0, 3)

    def run(
        content: mx.array, query: mx.array, keys: mx.array, values: mx.array, positions: mx.array, *rest: mx.array
    ) -> tuple[mx.array]:
        which, *masks = rest
        content, query, keys, values = map(heads, (content, query, keys, values))
        scores = mx.take_along_axis(make.product(query, heads(positions).swapaxes(2, 3)), which, 3)
        if masks:
            scores = scores + masks[0]
        if (
            spec.global_tokens
        ):  # a second column for each key, scored by the plain query and open where either is global
            plain = heads(masks[2]) @ keys.swapaxes(2, 3) + masks[1]
            scores = mx.concatenate([content @ keys.swapaxes(2, 3) + scores, plain], 3)
            mixed = mx.softmax(scores, -1, precise=True) @ mx.concatenate([values, values], 2)
        else:
            mixed = make.attention(content, keys, values, scores)
        return (mx.flatten(mixed.transpose(2, 0, 1, 3), 1),)

    examples = [make.example(rows, spec.width) for rows in (5, 5, 7, 7, 11)] + [
        mx.zeros((1, spec.heads, 5, 7), mx.int32)
    ]
    examples += [make.example(5, 7)] * (spec.attention != "full")
    examples += [make.example(5, 7), make.example(5, spec.width)] * bool(spec.global_tokens)
    return Stage(run, examples)


def between_attentions(spec: Spec, make: Layers, index: int) -> Stage:
    """What follows attention `index - 1` and leads up to attention `index`.

    Returns the residual (T, D), the convolution's new inputs unless it is the first stage, then queries, keys and
    values unless it is the last.
    """
    x = make.example(5, spec.width)
    before = _before_attention(spec, make, f"encoder.layers.{index}") if index < spec.layers else lambda x: (x,)
    if index == 0:
        return Stage(before, [x])
    after = _after_attention(spec, make, f"encoder.layers.{index - 1}")

    def run(*inputs: mx.array) -> tuple[mx.array, ...]:
        x, gated = after(*inputs)
        x, *rest = before(x)
        return x, gated, *rest

    order = [mx.zeros(rows, mx.int32) for rows in (spec.kernel + 6, 5)]
    return Stage(run, [x, make.example(5, spec.width), make.example(3, spec.width), *order])


def language_prompt(spec: Spec, make: Layers) -> Stage:
    """Frames (T, D) and one row (1, hidden) of `prompt_table` -> (T, D)"""
    weight = make.weights["prompt_kernel.0.weight"]
    first, second = make.affine(weight[:, : spec.width]), make.linear("prompt_kernel.2")
    return Stage(
        lambda x, prompt: (second(relu(first(x) + prompt)),),
        [make.example(5, spec.width), make.example(1, len(weight))],
    )


def prompt_table(spec: Spec, make: Layers) -> Floats:
    """What each one-hot prompt adds to the first layer's output."""
    return make.weights["prompt_kernel.0.weight"][:, spec.width :].T + make.weights["prompt_kernel.0.bias"]


def position_codes(spec: Spec) -> Floats:
    """(2 * reach + 1, D): the code of each distance from -reach to reach. The past is positive."""
    angles = np.arange(-spec.reach, spec.reach + 1)[:, None] * 10_000 ** (-np.arange(0, spec.width, 2) / spec.width)
    return np.stack([np.sin(angles), np.cos(angles)], -1).reshape(-1, spec.width).astype(np.float32)


def position_table(spec: Spec, make: Layers, index: int) -> Floats:
    return position_codes(spec) @ make.weights[f"encoder.layers.{index}.self_attn.linear_pos.weight"].T


def _feed_forward(make: Layers, block: str, number: int) -> Layer:
    norm = make.norm(f"{block}.norm_feed_forward{number}")
    widen = make.linear(f"{block}.feed_forward{number}.linear1")
    narrow = make.linear(f"{block}.feed_forward{number}.linear2", gain=0.5)
    return make.compiled(lambda x: x + narrow(make.silu(widen(norm(x)))))


def _before_attention(spec: Spec, make: Layers, block: str) -> Callable[[mx.array], tuple[mx.array, ...]]:
    feed, project = _feed_forward(make, block, 1), attention_inputs(spec, make, block)
    return lambda x: project(feed(x))


def attention_inputs(spec: Spec, make: Layers, block: str) -> Callable[[mx.array], tuple[mx.array, ...]]:
    """The residual (T, D) -> itself, then queries, keys and values"""
    scale = (spec.width // spec.heads) ** -0.5
    norm = make.norm(f"{block}.norm_self_att")
    project = make.linears(*(Linear(f"{block}.self_attn.linear_{name}", scale if name == "q" else 1) for name in "qkv"))
    u, v = (make.constant(make.weights[f"{block}.self_attn.pos_bias_{name}"].flatten() * scale) for name in "uv")

    def run(x: mx.array) -> tuple[mx.array, ...]:
        query, keys, values = project(norm(x))
        return x, query + u, query + v, keys, values, *[query] * bool(spec.global_tokens)

    return run


def _after_attention(spec: Spec, make: Layers, block: str) -> Callable[..., tuple[mx.array, mx.array]]:
    mix, norm = make.linear(f"{block}.self_attn.linear_out"), make.norm(f"{block}.norm_conv")
    halves = slice(spec.width), slice(spec.width, None)
    widen = make.linears(*(Linear(f"{block}.conv.pointwise_conv1", rows=rows) for rows in halves))
    depthwise, project = _depthwise(spec, make, f"{block}.conv"), make.linear(f"{block}.conv.pointwise_conv2")
    feed, norm_out = _feed_forward(make, block, 2), make.norm(f"{block}.norm_out")

    @make.compiled
    def finish(x: mx.array, signal: mx.array, gate: mx.array, *layout: mx.array) -> tuple[mx.array, mx.array]:
        """`spread` lays each stream's rows between their `context` rows; `pick` takes the real outputs back."""
        gated, (context, spread, pick) = signal * make.sigmoid(gate), layout
        convolved = mx.take(depthwise(mx.take(mx.concatenate([gated, context]), spread, 0)), pick, 0)
        return norm_out(feed(x + project(make.silu(convolved)))), gated

    def run(x: mx.array, attended: mx.array, *layout: mx.array) -> tuple[mx.array, mx.array]:
        x = x + mix(attended)
        return finish(x, *widen(norm(x)), *layout)

    return run


def _depthwise(spec: Spec, make: Layers, name: str) -> Layer:
    """The unpadded depthwise convolution and its norm. Batch norm is folded into the kernel."""
    weight = make.weights[f"{name}.depthwise_conv.weight"].transpose(0, 2, 1)
    bias = make.weights.get(f"{name}.depthwise_conv.bias", np.zeros(spec.width, np.float32))
    norm = make.norm(f"{name}.batch_norm") if spec.conv_norm == "layer" else lambda x: x
    if spec.conv_norm == "batch":
        parts = ("weight", "bias", "running_mean", "running_var")
        gain, shift, mean, variance = (make.weights[f"{name}.batch_norm.{part}"] for part in parts)
        gain = gain / np.sqrt(variance + NORM_EPSILON)
        weight, bias = weight * gain[:, None, None], gain * (bias - mean) + shift
    kernel, offset = make.constant(weight), make.constant(bias)
    return lambda x: norm((make.depthwise(mx.expand_dims(x, 0), kernel) + offset).squeeze(0))
