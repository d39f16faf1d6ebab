import pytest

pytest.register_assert_rewrite("tests.stacks.app")

from tests.stacks.app import App  # noqa: E402


@pytest.fixture
def app(box):
    """A project after `pulumi-steady init`."""
    yield App(box).switch("init")
    assert box.cloud.unmodelled == []
