"""With rollover on, a pool that is a resource of its own and leaves the code is drained, under the plugin."""

import pytest

from sandbox.emulator import Fault
from tests.rollover.scene import CREATE, SIZE
from tests.stacks.app import App, cluster, cluster_id, killed_up, opts, pool, pool_id

BARE = cluster(plain=True, remove_default_node_pool=True)
SCALED = {"node_count": None, "initial_node_count": 2, "autoscaling": {"max_node_count": 9}}


@pytest.fixture
def app(box):
    app = App(box).switch("init")
    app.stack.set_config("steady:rollover", True)
    app.stack.set_config("steady:approveAll", True)
    return app


def drains(app):
    return [tuple(each) for each in app.cloud.drains]


def test_blue_is_drained_once_green_runs_and_a_destroy_drains_nothing(app):
    app.box.install_plugin("9.1.0", app.stack.python)
    app.up(BARE, pool("blue", plain=True, opts=opts("version='9.1.0'"), **SCALED))
    app.cloud.inject(Fault(*CREATE, "stockout"))
    assert not app.run("up --skip-preview", BARE, pool("green", plain=True)).ok
    assert "does not run" in app.run("up --skip-preview").text and drains(app) == []
    app.cloud.patch(pool_id("green"), {"status": "RUNNING", "conditions": None})
    app.up()
    assert drains(app) == [("blue", True, False)]
    assert app.run("destroy --skip-preview").ok
    assert app.writes() == ["DELETE green", "DELETE prod"]


@pytest.mark.slow
def test_a_component_that_asked_for_it_is_drained_and_check_says_where_it_is_not(box):
    app, alone = App(box), cluster(remove_default_node_pool=True)
    app.stack.set_config("steady:approveAll", True)
    app.up(alone, pool(rollover=True, **SCALED))
    report = app.check(alone).stdout
    assert "would not be drained" in report and "pulumi-steady init" in report
    report = app.switch("init").check().stdout
    assert "would be drained" in report and "fixed access token" in report
    app.up()
    assert drains(app) == [("work", True, False)]


@pytest.mark.slow
def test_a_drain_that_is_given_up_starts_the_autoscaler_again(app):
    app.up(BARE, pool(plain=True, **SCALED))
    killed_up(app, BARE, at=("DELETE", "/nodePools/"), when="before")
    app.up(BARE, pool(plain=True, **SCALED))
    live = app.cloud.get(pool_id())
    assert live["autoscaling"]["maxNodeCount"] == 9 and not any(live["nodeDrainConfig"].values())


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["stockout", "kill"])
def test_without_rollover_the_size_outlives_the_old_pool(app, fault):
    app.stack.set_config("steady:rollover", None)
    limits = {"autoscaling": {"max_node_count": 50}}
    app.up(BARE, pool(plain=True, **SCALED | limits))
    app.cloud.patch(pool_id(), {"_targetSize": SIZE})
    edit = BARE, pool(plain=True, node_config={"spot": True}, **SCALED | limits)
    if fault == "kill":
        killed_up(app, *edit, at=CREATE, when="before")
    else:
        app.cloud.inject(Fault(*CREATE, "stockout"))
        assert "already deleted" in app.run("up --skip-preview", *edit).text
    app.up()
    assert app.cloud.running_nodes(cluster_id()).total() == SIZE
    assert not any(key.startswith("steady") for key in app.cloud.get(cluster_id()).get("resourceLabels", ()))
