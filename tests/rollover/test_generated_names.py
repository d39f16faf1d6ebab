"""The sweep for a pool with a generated name, which the engine itself replaces."""

import pytest

from sandbox.emulator import Fault
from tests.stacks.app import killed_up, opts

WRITE = ("POST|PUT|DELETE", "/clusters/")
WRITES = ["creation", "budgets", "autoscaler", "deletion"]


@pytest.mark.slow
@pytest.mark.parametrize("then", ["carry-on", "revert"])
@pytest.mark.parametrize("fault", ["killed", "failed"])
@pytest.mark.parametrize("write", WRITES)
def test_at_every_write(scene, write, fault, then):
    app = scene("generated")
    app.approve(app.refused(*app.program(spot=True)))
    if fault == "killed":
        killed_up(app, at=WRITE, when="after", skip=WRITES.index(write))
    else:
        app.cloud.inject(Fault(*WRITE, "operation_error", skip=WRITES.index(write)))
        assert not app.run("up --skip-preview").ok
    app.heal()
    unstored = write == "creation"
    if unstored and fault == "killed" and not app.plain:
        # Only the plugin can name the pool, and so know it again: see docs/rollover.md.
        (stray,) = app.pools().keys() - {app.name}
        app.cloud.remove(app.pool_id(stray))
    app.up(*app.program(spot=then == "carry-on"))
    app.assert_ends(spot=then == "carry-on", kept=unstored and then == "revert")


@pytest.mark.slow
def test_limits_that_the_engine_ignores_reach_the_new_pool(scene):
    app = scene("generated").approve_all()
    app.cloud.patch(app.pool_id(app.name), {"autoscaling": {"maxNodeCount": 70}})
    app.up(*app.program(spot=True, most=3, opts=opts("ignore_changes=['autoscaling']")))
    app.assert_ends(spot=True)
    assert [pool["autoscaling"]["maxNodeCount"] for pool in app.pools().values()] == [70]
    app.assert_settled()
