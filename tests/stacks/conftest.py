import pytest

pytest.register_assert_rewrite("tests.stacks.app")

from tests.stacks.app import App  # noqa: E402


@pytest.fixture
def app(box):
    yield App(box)
    assert box.cloud.unmodelled == []
