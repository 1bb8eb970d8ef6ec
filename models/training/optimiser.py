"""AdamW with clipped gradients, a warm-up and a cosine decay."""

import math
from collections.abc import Mapping

import mlx.core as mx
from mlx.optimizers import AdamW

from parakeet_live.models.training.layers import Parameters

BETAS = [0.9, 0.98]
WEIGHT_DECAY = 1e-3
MAX_NORM = 1.0
LAST_RATE = 1e-6
WARM_UP = 0.1  # of the steps


def learning_rate(peak: float, step: int, steps: int) -> float:
    """Of step number `step`, counted from 0."""
    warm, last = math.ceil(steps * WARM_UP), min(LAST_RATE, peak)
    if step < warm:
        return peak * (step + 1) / warm
    return last + (peak - last) * (1 + math.cos(math.pi * (step + 1 - warm) / (steps - warm))) / 2


class Optimiser:
    """Each parameter has its own count of steps, so one that was frozen at first gets its own bias correction."""

    def __init__(self, scales: Mapping[str, float], state: Parameters) -> None:
        self._scales = scales
        self.state = state  # `<parameter>.m`, `.v` and `.step`

    def update(self, parameters: Parameters, gradients: Parameters, rate: float) -> None:
        """In place, and uses up the gradients, so that a whole model is never held twice."""
        norm = math.sqrt(sum(float(mx.square(gradient).sum()) for gradient in gradients.values()))
        if not math.isfinite(norm):
            return
        for name in list(gradients):
            adam = AdamW(rate * self._scales.get(name, 1), BETAS, weight_decay=WEIGHT_DECAY, bias_correction=True)
            moments = {part: self.state.pop(f"{name}.{part}", mx.zeros_like(parameters[name])) for part in "mv"}
            adam.state["step"] = self.state[f"{name}.step"] = self.state.get(f"{name}.step", mx.array(0)) + 1
            gradient = gradients.pop(name) * (MAX_NORM / max(norm, MAX_NORM))
            parameters[name] = adam.apply_single(gradient, parameters[name], moments)
            self.state |= {f"{name}.{part}": moment for part, moment in moments.items()}
            mx.eval(parameters[name], moments)
