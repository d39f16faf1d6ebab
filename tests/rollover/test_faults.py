"""A fault or a kill at any step loses no node, and one more `up` finishes the move."""

from functools import partial

import pytest

from sandbox.emulator import Fault
from tests.rollover.scene import CREATE, DELETE, SIZE, mainly_components
from tests.stacks.app import killed_up

WRITE = ("POST|PUT|DELETE", "/clusters/")

slow = partial(pytest.param, marks=pytest.mark.slow)


@mainly_components
@pytest.mark.parametrize("shape", ["named", slow("inline")])
def test_a_pool_that_cannot_be_created_leaves_the_old_one(scene, shape):
    app = scene(shape).approve_all()
    app.cloud.limit_nodes(3 * SIZE)
    assert "Insufficient regional quota" in app.failing_up(*app.program(spot=True)).text
    app.heal()
    app.cloud.inject(Fault(*CREATE, "stockout", reason="RUNNING_WITH_ERROR"))
    assert "GCE_STOCKOUT" in app.failing_up().text
    app.assert_ends(spot=False, kept=True)
    app.stack.set_config("steady:approveAll", False)
    app.up(*app.program())
    assert app.writes() == []


@pytest.mark.slow
@pytest.mark.parametrize("shape", ["named", "inline"])
def test_killed_after_each_write_it_goes_on(scene, shape):
    app = scene(shape)
    app.approve(app.refused(*app.program(spot=True)))
    # Each run makes one more of the move's eight writes.
    for _ in range(8):
        killed_up(app, at=WRITE, when="after")
        assert len(app.cloud.effects) == 1
        app.count_nodes()
    app.up()
    assert app.writes() == []
    app.assert_ends(spot=True)
    app.assert_settled()


@pytest.mark.parametrize("writes", [3, 4, 5], ids=["before-it-has-gone", "in-the-gap", "after-it-is-back"])
@pytest.mark.slow
def test_a_revert_after_a_kill(scene, writes):
    app = scene("named")
    app.approve(app.refused(*app.program(spot=True)))
    killed_up(app, at=WRITE, when="after", skip=writes - 1)
    app.count_nodes()
    app.up(*app.program())
    app.assert_ends(spot=False, kept=writes == 3)
    app.assert_settled()


@pytest.mark.parametrize("then", ["refresh", "removal"])
@pytest.mark.slow
def test_no_temporary_pool_is_left_after_a_stockout_in_the_gap(scene, then):
    app = scene("named").approve_all()
    app.cloud.inject(Fault(*CREATE, "stockout", skip=1))
    assert "carries the load" in app.failing_up(*app.program(spot=True)).text
    if then == "removal":
        app.up(app.program()[0])
        assert app.pools() == {}
    else:
        app.refresh()
        app.up()
        app.assert_ends(spot=True)
        app.assert_settled()


@pytest.mark.slow
@mainly_components
def test_a_generated_name_survives_a_stockout(scene):
    app = scene("generated").approve_all()
    app.cloud.inject(Fault(*CREATE, "stockout", None))
    app.write(*app.program(spot=True))
    for _ in range(2):
        assert not app.run("up --skip-preview").ok
        assert app.name in app.pools()
    assert list(app.pools()) == [app.name]
    app.heal()
    app.up()
    app.assert_ends(spot=True)
    app.assert_settled()


@mainly_components
def test_without_rollover_a_stockout_never_costs_the_old_pool(scene):
    app = scene("generated", rollover=False).approve_all()
    app.cloud.inject(Fault(*CREATE, "stockout"))
    assert not app.run("up --skip-preview", *app.program(spot=True)).ok
    assert "GCE_STOCKOUT" in app.failing_up().text
    assert app.deletions() == []
    app.up(*app.program())
    app.assert_ends(spot=False)
    app.assert_settled()


@pytest.mark.slow
def test_a_generated_name_survives_a_kill_in_the_drain(scene):
    app = scene("generated").approve_all()
    killed_up(app, *app.program(spot=True), at=DELETE, when="before")
    app.count_nodes()
    app.up()
    app.assert_ends(spot=True)
