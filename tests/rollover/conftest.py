import pytest

pytest.register_assert_rewrite("tests.stacks.app", "tests.rollover.scene")

from tests.rollover.scene import Scene  # noqa: E402


@pytest.fixture(params=["components", "plugin"])
def seat(request):
    return request.param


@pytest.fixture
def scene(box, seat):
    scenes = []

    def start(shape, **options):
        scenes.append(Scene(box, seat, shape, **options))
        return scenes[-1]

    yield start
    assert box.cloud.unmodelled == []
