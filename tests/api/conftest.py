import os

import pytest

from sandbox.emulator import Emulator
from sandbox.fence import Fence
from tests.api.cloud import Cloud


@pytest.fixture(scope="package")
def fence():
    with Fence() as fence:
        yield fence


@pytest.fixture
def cloud(fence, monkeypatch):
    """An emulator, and an environment in which a call finds nothing else."""
    for name in list(os.environ):
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    for name, value in fence.env.items():
        monkeypatch.setenv(name, value)
    fence.refused.clear()
    with Emulator() as emulator:
        yield Cloud(emulator)
    assert emulator.unmodelled == []
    assert fence.refused == []
