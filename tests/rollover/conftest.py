import pytest

from tests.api.conftest import cloud, fence  # noqa: F401
from tests.rollover.scene import Scene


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
