"""What the rest of the program knows about a model, whichever layout it was stored in."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from parakeet_live.models.errors import UserError
from parakeet_live.models.languages import base, tag

Floats = NDArray[np.float32]

RATE = 16_000
HOP_SAMPLES = 160
REACH_S = 40


@dataclass(frozen=True)
class Spec:
    """Sizes and behaviour. It survives a round trip through JSON, so sequences are lists."""

    pieces: list[str]  # by id, without blank, whose id is len(pieces); U+2581 starts a word
    mels: int
    width: int
    layers: int
    heads: int
    kernel: int
    subsampling: int = 8
    separable_subsampling: bool = True  # NeMo's dw_striding; False is its striding
    causal_subsampling: bool = False
    scale_input: bool = False
    conv_norm: Literal["batch", "layer"] = "batch"
    conv_left: int = 4  # frames that the depthwise kernel reaches back; the rest of it looks ahead
    attention: Literal["full", "band", "chunked", "unified"] = "full"
    # [left, right] pairs, the default first; -1 is unlimited. A unified model's default is full attention, and it has
    # a [left, chunk, right] window for each chunk that it was trained with, the smallest first.
    contexts: list[list[int]] = field(default_factory=list)
    global_tokens: int = 0  # 0, or 1 when the first frame sees and is seen by all others
    preemphasis: float = 0.97
    normalise: Literal["per_feature", "all_features", "none"] = "per_feature"
    predictor_layers: int = 0  # 0 when there is no transducer
    joint_activation: Literal["relu", "sigmoid", "tanh"] = "relu"
    durations: list[int] = field(default_factory=list)  # empty for RNNT
    max_symbols: int = 10
    ctc: bool = False  # whether there is a CTC head, alone or beside the transducer
    prompts: dict[str, int] = field(default_factory=dict)  # language -> prompt index; "auto" is the default

    @property
    def blank(self) -> int:
        return len(self.pieces)

    @cached_property
    def cases(self) -> NDArray[np.int32]:
        """A number for each token and for blank, which those that differ in case alone share."""
        first: dict[str, int] = {}
        numbers = [first.setdefault(piece.lower(), token) for token, piece in enumerate(self.pieces)]
        return np.array([*numbers, self.blank], np.int32)

    @property
    def frame_samples(self) -> int:
        """The audio behind one encoder frame."""
        return HOP_SAMPLES * self.subsampling

    @property
    def halvings(self) -> int:
        return self.subsampling.bit_length() - 1

    @property
    def subsampling_lead(self) -> int:
        """How many frames before its own the features behind a frame begin."""
        return 2 if self.causal_subsampling else 1

    @property
    def reach(self) -> int:
        """The largest distance between two frames that has a position code of its own."""
        return REACH_S * RATE // self.frame_samples

    def frames_in(self, mel_frames: int) -> int:
        for _ in range(self.halvings if mel_frames else 0):
            mel_frames = mel_frames // 2 + 1 if self.causal_subsampling else (mel_frames + 1) // 2
        return mel_frames

    def prompt_index(self, language: str | None) -> int:
        """An exact name, or else the first region of that language."""
        if language is None:
            return self.prompts.get("auto", 0)
        indices = [index for name, index in self.prompts.items() if tag(name) == tag(language)]
        indices += [index for name, index in self.prompts.items() if base(name) == base(language)]
        if not indices:
            raise UserError(f"the model has no language {language!r}")
        return indices[0]


class Quantisation(NamedTuple):
    """As MLX names them."""

    mode: str
    bits: int
    group_size: int


class Packed(NamedTuple):
    """A matrix that was stored quantised."""

    quantisation: Quantisation
    load: Callable[[], Sequence[NDArray[Any]]]  # its levels, its scales and, in affine mode, its offsets


@dataclass(frozen=True)
class Checkpoint:
    """Weights have NeMo's names and PyTorch's axis order, and are read from disk as float32 when asked for.

    Three names are fixed where NeMo varies: the joint's output layer is `joint.head`, a CTC head is `ctc_head`, and
    an LSTM layer has one summed `decoder.prediction.dec_rnn.lstm.bias_l<n>`. Absent biases are absent keys.
    """

    spec: Spec
    weights: Mapping[str, Floats]
    packed: Mapping[str, Packed]  # `weights` has these too, expanded
