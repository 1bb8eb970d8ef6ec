import mlx.core as mx
import numpy as np
import pytest

from parakeet_live.models.training.optimiser import Optimiser, learning_rate


def test_the_rate_warms_up_and_then_falls_along_a_cosine_to_a_millionth():
    rates = [learning_rate(1e-4, step, 100) for step in range(100)]
    assert [rates[step] for step in (0, 9, 54, 99)] == pytest.approx([1e-5, 1e-4, 5.05e-5, 1e-6])
    assert rates[9:] == sorted(rates[9:], reverse=True)
    assert learning_rate(1e-4, 0, 1) == 1e-4


def test_steps_are_those_of_adamw_with_gradients_clipped_at_1():
    random, optimiser = np.random.default_rng(0), Optimiser({}, {})
    weight, m, v = random.normal(size=6), 0, 0
    parameters = {"a": mx.array(weight[:2]), "b": mx.array(weight[2:])}
    for step, size in enumerate([5, 0.1, 2], 1):
        gradient = random.normal(size=6) * size
        optimiser.update(parameters, {"a": mx.array(gradient[:2]), "b": mx.array(gradient[2:])}, 0.1)
        gradient /= max(np.linalg.norm(gradient), 1)
        m, v = 0.9 * m + 0.1 * gradient, 0.98 * v + 0.02 * gradient**2
        weight = weight * (1 - 0.1 * 1e-3) - 0.1 * m / (1 - 0.9**step) / np.sqrt(v / (1 - 0.98**step))
    np.testing.assert_allclose(np.concatenate([parameters["a"], parameters["b"]]), weight, atol=1e-5)
