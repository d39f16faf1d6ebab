import pytest

from sandbox.harness import Sandbox
from tests.diff.direct import Direct


@pytest.fixture(scope="module")
def direct(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("direct")) as box:
        yield Direct(box)
