"""The losses and their gradients, against PyTorch, warprnnt-numba and transformers."""

from itertools import product

import mlx.core as mx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from parakeet_live.models.checkpoints import locate, read, transformers_layout
from parakeet_live.models.network import EncoderInput, complete
from parakeet_live.models.training import lattices
from parakeet_live.models.training.losses import text_loss
from parakeet_live.models.training.parameters import new_adapters, trained_weight, whole_weights
from parakeet_live.models.training.student import Student, frozen_part
from tests.fixtures import CHECKPOINTS, HERE, expected

KERNELS = pytest.mark.parametrize("precision", [None, "float32"], ids=["mlx", "numpy"])


def checkpoint(name):
    return read(locate(str(CHECKPOINTS[name])))


def loss_and_gradients(student, parameters, inputs, texts):
    def loss(parameters):
        network = student.network(parameters)
        return text_loss(
            network, complete(network.encoding([EncoderInput(student.frames(network, x)) for x in inputs])), texts
        )

    return mx.value_and_grad(loss)(parameters)


@KERNELS
@pytest.mark.parametrize("head", ["ctc", "rnnt", "tdt"])
def test_the_loss_and_every_weights_gradient_match(head, precision):
    oracle, model = np.load(HERE / "expected" / f"losses-{head}.npz"), checkpoint(f"transformers-{head}")
    inputs = [expected(f"transformers-{head}")["features"][:frames] for frames in oracle["frames"]]
    texts = [list(map(int, tokens.split())) for tokens in oracle["tokens"]]
    loss, gradients = loss_and_gradients(Student(model, None, precision), whole_weights(model), inputs, texts)
    assert float(loss) == pytest.approx(oracle["losses"].sum(), rel=1e-5)
    wanted = transformers_layout.nemo_names(dict(zip(oracle["names"], oracle["gradients"], strict=True)))
    wanted = {name.replace("bias_ih", "bias"): values for name, values in wanted.items() if "bias_hh" not in name}
    assert wanted.keys() == gradients.keys()
    for name, values in wanted.items():
        found = np.random.RandomState(0).normal(size=(8, gradients[name].size)) @ np.array(gradients[name]).ravel()
        np.testing.assert_allclose(found, values, atol=1e-3 * np.abs(values).max() + 1e-3, err_msg=name)


@pytest.mark.parametrize("name", CHECKPOINTS)
def test_a_student_above_a_cut_encodes_as_the_whole_model_does(name):
    model, oracle = checkpoint(name), expected(name)
    below = frozen_part(Student(model, None, None).network({}), 1, oracle["features"])
    student = Student(model, 1, "float32")
    network = student.network(new_adapters(model, 1, 2)[0])
    (encoded,) = complete(network.encoding([EncoderInput(student.frames(network, below))]))
    np.testing.assert_allclose(encoded, oracle["encoded"], atol=1e-4)


@pytest.mark.parametrize(("precision", "tolerance"), [(None, 1e-3), ("float32", 1e-3), ("uint8", 0.2)])
def test_adapters_get_the_gradients_of_the_weights_that_they_are_added_to(precision, tolerance):
    model, features, texts = checkpoint("nemo-tdt-ctc"), expected("nemo-tdt-ctc")["features"], [[4, 9, 9, 20]]
    random = np.random.default_rng(0)
    adapters = {k: v + mx.array(random.normal(0, 0.05, v.shape)) for k, v in new_adapters(model, 0, 2)[0].items()}
    merged = {name: mx.array(trained_weight(model.weights, adapters, name)) for name in whole_weights(model)}
    whole = Student(model, None, None)
    wanted_loss, wanted = loss_and_gradients(whole, merged, [features], texts)
    below = frozen_part(whole.network({}), 0, features)
    loss, gradients = loss_and_gradients(Student(model, 0, precision), adapters, [below], texts)
    assert float(loss) == pytest.approx(float(wanted_loss), rel=tolerance / 10)
    for layer in {name.rpartition(".")[0] for name in adapters}:
        weight = mx.flatten(wanted[f"{layer}.weight"], 1)
        for part, value in {
            "up": weight @ adapters[f"{layer}.down"].T,
            "down": adapters[f"{layer}.up"].T @ weight,
        }.items():
            assert mx.linalg.norm(gradients[f"{layer}.{part}"] - value) < tolerance * mx.linalg.norm(value), layer


@given(st.integers(1, 5), st.integers(0, 3), st.sets(st.integers(0, 4)), st.integers(0, 99))
def test_the_tdt_loss_sums_every_alignment_whatever_the_durations(frames, tokens, more, seed):
    durations = sorted({1} | more)
    scores = np.random.default_rng(seed).normal(-1, 1, (frames, tokens + 1, 2 + len(durations)))

    def onward(t, u):
        total = 0.0
        for emits, (index, jump) in product((0, 1), enumerate(durations)):
            chance = np.exp(scores[t, u, emits] + scores[t, u, 2 + index])
            if (t + jump, u, emits) == (frames, tokens, 0):
                total += chance
            elif t + jump < frames and u + emits <= tokens and jump + emits:
                total += chance * onward(t + jump, u + emits)
        return total

    if likelihood := onward(0, 0):
        loss, taken = lattices.tdt(scores, durations)
        assert loss == pytest.approx(-np.log(likelihood))
        assert taken[..., 1].sum() == pytest.approx(tokens)
        assert (taken[..., 2:] @ durations).sum() == pytest.approx(frames)
