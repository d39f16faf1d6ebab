import pytest

from tests.stacks.app import App


@pytest.fixture
def app(box):
    yield App(box)
    assert box.cloud.unmodelled == []
