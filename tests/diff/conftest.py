import pytest

from sandbox.harness import Sandbox
from tests.diff.rig import Rig


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("rig")) as box:
        yield Rig(box)
