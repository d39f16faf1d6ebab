import pytest

from sandbox import pair
from sandbox.harness import Sandbox

pytest.register_assert_rewrite("tests.stacks.app", "tests.rollover.scene")


def pytest_sessionstart(session):
    if reporter := session.config.pluginmanager.get_plugin("terminalreporter"):
        reporter.write_line(pair.describe())


def pytest_runtest_setup(item):
    for mark in item.iter_markers("stand_in"):
        if pair.real_plugin():
            pytest.skip(f"needs the stand-in: {mark.args[0]}")
    for mark in item.iter_markers("real_plugin"):
        if not pair.real_plugin():
            pytest.skip(f"needs the real plugin: {mark.args[0]}")
    for mark in item.iter_markers("engine_before"):
        (major, minor), reason = mark.args
        if pair.engine_version() >= (major, minor):
            pytest.skip(f"needs an engine before {major}.{minor}: {reason}")
    for mark in item.iter_markers("engine_from"):
        (major, minor), reason = mark.args
        if pair.engine_version() < (major, minor):
            pytest.skip(f"needs engine {major}.{minor}: {reason}")


@pytest.fixture
def box(tmp_path):
    """A sandbox with its own emulator, backend and Pulumi home.

    It is warm. For a stack whose program starts a fresh interpreter, pass `python=sys.executable`.
    """
    with Sandbox(tmp_path / "sandbox", warm=True) as sandbox:
        yield sandbox
