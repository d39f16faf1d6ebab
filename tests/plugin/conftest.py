import pytest

from tests.stacks.app import App


@pytest.fixture
def app(box):
    """A project after `pulumi-steady init`."""
    yield App(box).switch("init")
    assert box.cloud.unmodelled == []
