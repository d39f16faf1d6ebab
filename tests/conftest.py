import pytest

from sandbox.harness import Sandbox


@pytest.fixture
def box(tmp_path):
    """A sandbox with its own emulator, backend and Pulumi home.

    It is warm. For a stack whose program starts a fresh interpreter, pass `python=sys.executable`.
    """
    with Sandbox(tmp_path / "sandbox", warm=True) as sandbox:
        yield sandbox
