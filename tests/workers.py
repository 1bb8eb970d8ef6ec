"""Shares the tests among four workers. Two mostly wait for real time to pass, and two compute while they do."""

import os

import pytest

from parakeet_live.models import engine_onnx

# The first group that has a test's folder or file takes it.
COMPUTING = {
    "speech": ("tests/streaming/test_speech.py", "tests/models", "tests/text"),
    "tiny": ("tests/streaming", "tests/training"),
}
GROUPS = COMPUTING | {"desktop": ("tests/desktop", "tests/editors", "tests/indicator", "tests/service"), "daemon": ""}

# A second thread would spin while it waits for a core. Daemons run the model on their usual number.
engine_onnx.MAX_THREADS = 1
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def group_of(test):
    return next(name for name, paths in GROUPS.items() if test.nodeid.startswith(paths))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for test in items:
        test.add_marker(pytest.mark.xdist_group(group_of(test)))


def pytest_runtest_setup(item):
    """A worker cannot take its priority back, so it yields only when it is sure to get no other group."""
    if os.environ.get("PYTEST_XDIST_WORKER_COUNT") == str(len(GROUPS)) and group_of(item) in COMPUTING:
        os.nice(19)
