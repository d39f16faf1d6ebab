"""Publicly reported false diffs of types without a table, under the plugin and without it."""

import pytest

from sandbox.harness import Sandbox
from tests.other_types.fleet import CASES, Fleet, Trial

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def plain_faults(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("plain"), warm=True) as box:
        return Trial(Fleet(box, CASES, plugin=False)).create().faults


@pytest.mark.parametrize("name", CASES)
def test_plain_pulumi_gcp_gets_only_the_controls_right(plain_faults, name):
    assert bool(plain_faults[name]) != name.startswith("control-"), plain_faults[name]
