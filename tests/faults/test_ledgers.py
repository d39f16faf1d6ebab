"""A command on the resource's URN misses its ledger, and a route has left pulumi-gcp's outputs stale."""

import pytest

from tests.faults.programs import beside_plain, cluster, dataproc, disk, opts, pool, pool_id

pytestmark = pytest.mark.slow


def resized_to_three(app, plain, **arguments):
    """With the default pool's one node, the cluster then has four."""
    for count in (1, 3):
        app.given(cluster(plain=plain, **arguments), pool(plain=plain, node_count=count, **arguments), disk())


@beside_plain("components")
def test_an_edit_after_state_rename_is_not_swallowed(app, plain):
    resized_to_three(app, plain)
    app.stack.require("state", "rename", "--yes", app.urn("work"), "batch")
    result = app.run("up", cluster(plain=plain), pool("batch", name="work", plain=plain), disk())
    assert app.nodes() == 2 or result.warnings or not result.ok


@beside_plain("components")
def test_an_edit_after_destroying_all_that_is_not_protected_is_made(app, plain):
    protected = opts("protect=True")
    resized_to_three(app, plain, opts=protected)
    app.stack.require("destroy", "--yes", "--exclude-protected")
    app.run("up", cluster(plain=plain, opts=protected), pool(plain=plain, opts=protected))
    assert app.nodes() == 2


@beside_plain("components")
def test_a_refresh_that_targets_a_pool_finds_that_it_was_shrunk_by_hand(app, plain):
    resized_to_three(app, plain)
    app.cloud.patch(pool_id(), {"_targetSize": 1})
    app.stack.require("refresh", "--yes", "--target", app.urn("work"))
    app.given()
    assert app.nodes() == 4


@beside_plain("components")
def test_targeting_a_cluster_with_its_dependents_creates_a_new_pool(app, plain):
    app.given(cluster(plain=plain))
    command = f"up --target {app.urn('prod')} --target-dependents"
    assert app.run(command, cluster(plain=plain), pool(plain=plain)).ok


def test_a_block_that_a_route_has_emptied_outlasts_a_refresh_and_a_rename(app):
    """pulumi-gcp's Check rejects an empty `lifecycle_config`, and the refresh has stored one."""
    app.given(dataproc(cluster_config={"lifecycle_config": {"idle_delete_ttl": "600s"}}))
    app.given(dataproc(cluster_config={}))
    app.stack.require("refresh", "--yes")
    app.given()
    app.stack.require("state", "rename", "--yes", app.urn("etl"), "batch")
    result = app.run("up", dataproc("batch", name="etl", cluster_config={}))
    assert result.ok, result.text
    assert app.writes() == []


@pytest.mark.parametrize("updates_between", [0, 1])
def test_undoing_a_rollover_after_state_rename_is_not_swallowed(app, updates_between):
    """pulumi-gcp's outputs are still those of the pool that the rollover has replaced."""

    def program(label, spot):
        work = pool(label, name="work", node_config={"spot": spot}, rollover=True)
        return cluster(remove_default_node_pool=True), work

    app.given(*program("work", False))
    app.approve(app.run("preview", *program("work", True)))
    app.given()
    app.stack.require("state", "rename", "--yes", app.urn("work"), "batch")
    for _ in range(updates_between):
        app.given(*program("batch", True))
        assert app.writes() == []
    app.approve(app.run("preview", *program("batch", False)))
    app.given()
    assert not app.cloud.get(pool_id())["config"].get("spot")
    app.assert_settled()


def test_undoing_the_rebuild_of_the_default_pool_after_state_rename_is_not_swallowed(app):
    def program(label, spot):
        return cluster(label, name="prod", node_config={"spot": spot})

    app.given(program("prod", False))
    app.approve(app.run("preview", program("prod", True)))
    app.given()
    assert app.pools()["default-pool"]["config"]["spot"]
    app.stack.require("state", "rename", "--yes", app.urn("prod"), "live")
    app.approve(app.run("preview", program("live", False)))
    app.given()
    assert not app.pools()["default-pool"]["config"].get("spot")
    app.assert_settled()


def test_undoing_the_rollover_of_an_inline_pool_after_state_rename_is_not_swallowed(app):
    def program(label, spot):
        pools = [{"name": "work", "node_count": 1, "node_config": {"spot": spot}}]
        return cluster(label, name="prod", initial_node_count=None, node_pools=pools, rollover=True)

    app.given(program("prod", False))
    app.approve(app.run("preview", program("prod", True)))
    app.given()
    app.stack.require("state", "rename", "--yes", app.urn("prod"), "live")
    app.approve(app.run("preview", program("live", False)))
    app.given()
    assert not app.cloud.get(pool_id())["config"].get("spot")
    app.assert_settled()
