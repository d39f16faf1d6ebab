import pytest

from sandbox.harness import Sandbox


@pytest.fixture
def box(tmp_path):
    """A sandbox with its own emulator, backend and Pulumi home."""
    with Sandbox(tmp_path / "sandbox") as sandbox:
        yield sandbox
