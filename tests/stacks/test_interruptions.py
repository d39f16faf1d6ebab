"""Runs that are killed, aimed at a part of a component, or cannot read the state."""

import pytest

from sandbox.emulator import Fault
from tests.stacks.app import (
    Code,
    cluster,
    cluster_id,
    dataproc,
    dataproc_id,
    dns,
    gpu,
    killed_up,
    pool,
    pool_id,
    vm,
    vm_id,
)

SPOT = {"provisioning_model": "SPOT", "preemptible": True, "automatic_restart": False}

NEEDS_EXCLUDE = pytest.mark.engine_from((3, 158), "--exclude")


@pytest.mark.parametrize("when", [pytest.param("before", marks=pytest.mark.slow), "after"])
def test_killed_during_a_route(app, when):
    app.up(cluster(addons_config=dns(False)))
    assert killed_up(app, cluster(addons_config=dns(True)), at=("PUT", "/clusters/prod$"), when=when)
    assert app.dns_cache() is (when == "after")
    app.up()
    assert app.writes() == (["PUT prod"] if when == "before" else [])
    assert app.dns_cache()
    app.assert_settled()


@pytest.mark.slow
def test_killed_after_a_route_and_then_reverted(app):
    app.up(cluster(addons_config=dns(False)))
    assert killed_up(app, cluster(addons_config=dns(True)), at=("PUT", "/clusters/prod$"), when="after")
    app.up(cluster(addons_config=dns(False)))
    assert not app.dns_cache()
    app.assert_settled()


@pytest.mark.parametrize(
    "step",
    [
        "stop",
        pytest.param("setScheduling", marks=pytest.mark.slow),
        pytest.param("start", marks=pytest.mark.slow),
    ],
)
def test_killed_while_a_vm_is_stopped(app, step):
    app.up(vm())
    edited = vm(scheduling=SPOT, allow_stopping_for_update=True)
    assert killed_up(app, edited, at=("POST", f"/{step}$"), when="before" if step == "start" else "after")
    assert app.cloud.get(vm_id())["status"] == "TERMINATED"
    app.up()
    live = app.cloud.get(vm_id())
    assert (live["status"], live["scheduling"]["provisioningModel"]) == ("RUNNING", "SPOT")
    app.assert_settled()


@pytest.mark.slow
def test_killed_between_deleting_and_creating_a_rebuilt_pool(app):
    def program(spot):
        entries = [{"name": "work", "node_count": 1, "node_config": {"spot": spot}}, {"name": "other"}]
        return cluster(initial_node_count=None, node_pools=entries, allow_replace=True)

    app.up(program(False))
    assert killed_up(app, program(True), at=("POST", "/nodePools$"), when="before")
    assert app.cloud.get(pool_id()) is None
    app.up()
    assert app.cloud.get(pool_id())["config"]["spot"]
    app.assert_settled()


@pytest.mark.slow
@pytest.mark.parametrize("at", [("POST", "/clusters$"), ("POST", "/nodePools$")], ids=["cluster", "pool"])
def test_killed_during_a_create(app, at):
    assert killed_up(app, cluster(addons_config=dns(True)), pool(), at=at, when="before")
    app.up()
    assert app.deletions() == []
    assert app.dns_cache()
    assert app.cloud.get(pool_id())
    app.assert_settled()


@pytest.mark.parametrize(
    ("at", "when"),
    [
        pytest.param(("DELETE", "/nodePools/work$"), "after", marks=pytest.mark.slow),
        pytest.param(("DELETE", "/clusters/prod$"), "before", marks=pytest.mark.slow),
        pytest.param(("DELETE", "/clusters/prod$"), "after", marks=pytest.mark.slow),
        pytest.param(("POST", "/clusters$"), "before", marks=pytest.mark.slow),
        (("POST", "/nodePools$"), "before"),
    ],
    ids=str,
)
def test_killed_during_an_approved_replacement(app, at, when):
    app.up(cluster(), pool())
    assert killed_up(app, cluster(description="new", allow_replace=True), pool(), at=at, when=when)
    created = app.writes().count("POST clusters") if at[1] == "/nodePools$" else 0
    # Engines before 3.131 drop a cluster that awaits its creation from state while its pools refer to it.
    app.up(args=["--disable-integrity-checking"] * (at[1] == "/clusters$"))
    assert created + app.writes().count("POST clusters") == 1
    assert app.cloud.get(cluster_id())["description"] == "new"
    assert app.cloud.get(pool_id())
    app.assert_settled()


@pytest.mark.slow
def test_killed_during_the_replacement_of_a_cluster_without_pools(app):
    app.up(cluster())
    assert killed_up(
        app, cluster(description="new", allow_replace=True), at=("POST", "/clusters$"), when="before"
    )
    app.up()
    assert app.writes() == ["POST clusters"]
    app.assert_settled()


@pytest.mark.parametrize(("name", "token"), [("prod", "gcp:"), ("prod-ledger", "pulumi-python")])
@pytest.mark.slow
def test_targeting_one_child_loses_no_edit(app, name, token):
    app.up(cluster())
    target = app.record(name, token)["urn"]
    app.up(cluster(addons_config=dns(True), resource_labels={"team": "web"}), args=["--target", target])
    app.up()
    assert app.dns_cache()
    assert app.cloud.get(cluster_id())["resourceLabels"]["team"] == "web"
    assert app.assert_settled().warnings == []


def test_targeting_the_ledger_does_not_use_up_a_replacement(app):
    app.up(cluster())
    app.write(cluster(description="new", allow_replace=True))
    app.stack.up("--target", app.record("prod-ledger", "pulumi-python")["urn"])
    assert app.writes() == []
    app.refused(cluster(description="new"))


def test_up_with_refresh_repairs_drift_and_replaces_nothing(app):
    program = cluster(addons_config=dns(True), resource_labels={"team": "web"}), pool(node_config=gpu())
    app.up(*program)
    drift = {"addonsConfig": {"dnsCacheConfig": {"enabled": False}}, "resourceLabels": {"team": "other"}}
    app.cloud.patch(cluster_id(), drift)
    app.cloud.patch(pool_id(), {"config": {"metadata": {"added": "by the cloud"}}})
    app.up(args=["--refresh"])
    assert app.deletions() == []
    assert app.dns_cache()
    assert app.cloud.get(cluster_id())["resourceLabels"]["team"] == "web"
    app.assert_settled()


def test_an_unreadable_previous_state_stops_the_run(app):
    app.up(cluster())
    # The program asks for the state of a stack that does not exist.
    blind = Code("pulumi.get_stack = lambda: 'missing'")
    assert "cannot read this stack's previous state" in app.refused(blind, cluster(description="new")).text
    app.write(cluster())
    app.assert_settled()


def test_a_first_update_that_skips_checkpoints_works(app):
    app.stack.env |= {"PULUMI_SKIP_CHECKPOINTS": "true", "PULUMI_EXPERIMENTAL": "true"}
    assert app.up(cluster()).ops("gcp:") == ["create"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "flags",
    [
        "--target ETL",
        "--target ETL --target-dependents",
        pytest.param("--exclude **::prod --exclude-dependents", marks=NEEDS_EXCLUDE),
        pytest.param("--exclude **::prod --exclude **::work", marks=NEEDS_EXCLUDE),
    ],
)
def test_a_new_component_that_is_not_targeted_is_created_later(app, flags):
    app.up(dataproc(plain=True))
    program = dataproc(plain=True, labels={"a": "b"}), cluster(addons_config=dns(True)), pool()
    app.up(*program, args=flags.replace("ETL", app.urn("etl")).split())
    assert app.writes() == ["PATCH etl"]
    app.up()
    assert app.dns_cache()
    app.assert_settled()


@NEEDS_EXCLUDE
@pytest.mark.slow
@pytest.mark.parametrize("adopts", [False, True], ids=["new", "adopted"])
@pytest.mark.parametrize(
    ("pattern", "is_edited"),
    [("**::prod", False), ("**:GkeCluster::prod", True), ("**:Cluster::prod", False)],
)
def test_excluding_a_part_of_a_new_component_leaves_the_state_sound(app, pattern, is_edited, adopts):
    app.up(dataproc(plain=True), cluster(plain=True) if adopts else "")
    program = dataproc(plain=True, labels={"a": "b"}), cluster(resource_labels={"a": "b"})
    result = app.run(f"up --exclude {pattern}", *program)
    assert result.ok, result.text
    assert "PATCH etl" in app.writes() and len(app.writes()) == 1 + is_edited
    app.up()
    assert app.cloud.get(cluster_id())["resourceLabels"]["a"] == "b"
    app.assert_settled()


@pytest.mark.slow
def test_continue_on_error_keeps_a_failed_resource_from_its_routes(app):
    app.up(cluster(), dataproc())
    app.cloud.inject(Fault("POST", "setResourceLabels$", "status", status=403))
    program = cluster(addons_config=dns(True), resource_labels={"a": "b"}), dataproc(labels={"a": "b"})
    app.failing_up(*program, args=["--continue-on-error"])
    assert sorted(app.writes()) == ["PATCH etl", "POST prod:setResourceLabels"]
    # The provider stores a resource's first labels even when it has failed to send them.
    app.refresh()
    app.up()
    assert app.dns_cache()
    assert app.cloud.get(cluster_id())["resourceLabels"]["a"] == "b"
    app.assert_settled()


@pytest.mark.slow
def test_a_vm_that_pulumi_gcp_left_stopped_is_started_again_every_time(app):
    app.up(vm(allow_stopping_for_update=True))
    for _ in range(2):
        resized = vm(machine_type="n1-standard-4", allow_stopping_for_update=True)
        assert killed_up(app, resized, at=("POST", "/setMachineType$"), when="before")
        app.refresh()
        app.up(vm(allow_stopping_for_update=True))
        assert app.cloud.get(vm_id())["status"] == "RUNNING"


@pytest.mark.slow
def test_drift_that_only_the_ledgers_refresh_finds_is_named_and_kept(app):
    def program(cache, **labels):
        return cluster(addons_config=dns(cache)), cluster("edited", addons_config=dns(cache), **labels)

    app.up(*program(False))
    app.up(*program(True))
    for name in ("prod", "edited"):
        app.cloud.patch(cluster_id(name), {"addonsConfig": {"dnsCacheConfig": {"enabled": False}}})
    result = app.up(*program(True, resource_labels={"a": "b"}), args=["--refresh"])
    assert sum("[left-over]" in each and "dns_cache_config" in each for each in result.warnings) == 2
    app.up()
    assert [app.dns_cache(name) for name in ("prod", "edited")] == [True, True]


@pytest.mark.slow
def test_an_update_that_the_ledger_missed_can_be_taken_back(app):
    app.up(dataproc())
    app.up(dataproc(labels={"team": "web"}), args=["--target", app.record("etl")["urn"]])
    assert app.up(dataproc()).warnings == []
    assert "team" not in app.cloud.get(dataproc_id())["labels"]


@pytest.mark.slow
def test_a_pool_that_is_recreated_from_its_old_inputs_still_gets_its_edit(app):
    app.up(cluster(), pool(node_config=gpu()))
    app.write(cluster(description="new", allow_replace=True), pool(node_config=gpu("LATEST")))
    app.stack.up("--target", app.record("prod")["urn"])
    app.up()
    assert app.driver() == "LATEST"
    assert app.assert_settled().warnings == []


@pytest.mark.slow
def test_killed_after_a_route_added_something_that_is_then_given_up(app):
    def program(*names):
        return cluster(initial_node_count=None, node_pools=[{"name": name} for name in names])

    app.up(program("a"))
    assert killed_up(app, program("a", "work"), at=("POST", "/nodePools$"), when="after")
    assert app.cloud.get(pool_id())
    app.approve(app.refused(program("a")))
    app.up()
    assert app.cloud.get(pool_id()) is None
    app.assert_settled()


@pytest.mark.slow
@pytest.mark.engine_from((3, 160), "--run-program")
@pytest.mark.parametrize(("command", "writes"), [("refresh", []), ("destroy", ["DELETE etl"])])
def test_a_command_that_runs_the_program_and_creates_nothing_passes_a_new_component(app, command, writes):
    app.up(dataproc())
    result = app.run(f"{command} --run-program", dataproc(), cluster(), pool())
    assert (result.ok, app.writes()) == (True, writes), result.text
    app.up()
    app.assert_settled()


@pytest.mark.slow
@pytest.mark.engine_from((3, 259), "an older one may not answer a left-out creation like a failed one")
def test_a_creation_that_may_have_failed_ends_a_run_that_would_go_on_to_its_deletions(app):
    app.up(dataproc(plain=True))
    flags = ["--target", app.urn("etl"), "--target-dependents", "--continue-on-error"]
    assert "before any deletion" in app.failing_up(dataproc(plain=True), cluster(), args=flags).text
