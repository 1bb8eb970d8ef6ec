"""Threads share a step without changing it."""

from dataclasses import replace
from itertools import chain, count, islice

import mlx.core as mx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from parakeet_live.daemon.training.recipes import ADAPTERS
from parakeet_live.daemon.training.threads import even_shares, in_parallel
from parakeet_live.daemon.training.trainer import Batch, Trainer
from parakeet_live.models.checkpoints import locate, read
from parakeet_live.models.training.parameters import new_adapters
from parakeet_live.models.training.student import Student
from tests.fixtures import CHECKPOINTS


@given(st.lists(st.integers(1, 200), min_size=1, max_size=12), st.integers(1, 8))
def test_shares_hold_each_item_once_and_differ_by_at_most_the_largest(sizes, workers):
    shares = even_shares(sizes, workers)
    totals = [sum(sizes[index] for index in share) for share in shares]
    assert sorted(chain(*shares)) == list(range(len(sizes))) and len(shares) <= workers
    assert min(totals) > 0 and max(totals) - min(totals) <= max(sizes)


@pytest.mark.parametrize("workers", [1, 2])
def test_results_come_in_order_without_reading_every_item(workers):
    assert list(islice(in_parallel(str, count(), workers), 50)) == list(map(str, range(50)))


def test_the_loss_gradients_and_tokens_are_the_same_with_any_number_of_workers():
    model, random = read(locate(str(CHECKPOINTS["nemo-tdt-ctc"]))), np.random.default_rng(0)
    primer, guard, base, *clips = (
        random.standard_normal((n, model.spec.width), np.float32) for n in (6, 8, 8, 9, 7, 5)
    )
    batch = Batch(clips, [[4, 9], [], [20]], (guard, base))
    adapters = {k: v + mx.array(random.normal(0, 0.05, v.shape)) for k, v in new_adapters(model, 0, 2)[0].items()}
    mx.eval(adapters)
    alone = Trainer(Student(model, 0, "float32"), ADAPTERS, primer, 1, None)
    wanted_loss, wanted = alone.gradients(adapters, list(adapters), [batch])
    for workers in (2, 8):  # with 8, the general speech is a share of its own
        shared = replace(alone, workers=workers)
        loss, gradients = shared.gradients(adapters, list(adapters), [batch])
        assert loss == pytest.approx(wanted_loss, rel=1e-5)
        for name, value in wanted.items():
            assert mx.linalg.norm(gradients[name] - value) < 1e-4 * mx.linalg.norm(value), name
        assert list(shared.recognise(adapters, [batch] * 2)) == list(alone.recognise(adapters, [batch])) * 2
