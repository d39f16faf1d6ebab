"""When the API misbehaves, a run either gets through or says why, and one more `up` converges."""

import threading

import pytest

from sandbox.emulator import Fault
from tests.stacks.app import cluster, cluster_id, dataproc, dataproc_id, dns, gpu, opts, pool, pool_id

PASSING = {
    "busy": ("busy", {}),
    "limited": ("status", {"status": 429}),
    "broken": ("status", {"status": 503}),
    "dropped": ("drop", {}),
    "lost": ("lost_reply", {}),
    "stale": ("stale", {}),
    "slow": ("slow", {"polls": 2}),
}


@pytest.mark.slow
def test_passing_faults_are_retried_and_nothing_is_applied_twice(app):
    app.up(*(cluster(name) for name in PASSING))
    faults = [
        app.cloud.inject(Fault("PUT", f"/clusters/{name}$", kind, **details))
        for name, (kind, details) in PASSING.items()
    ]
    app.up(*(cluster(name, addons_config=dns(True)) for name in PASSING))
    assert [fault.fired for fault in faults] == [1] * len(faults)
    assert sorted(effect.target for effect in app.cloud.effects) == sorted(map(cluster_id, PASSING))
    assert all(map(app.dns_cache, PASSING))
    app.assert_settled()


@pytest.mark.slow
def test_a_lasting_fault_ends_at_the_resources_timeout(app):
    def program(cache):
        return cluster(
            addons_config=dns(cache), opts=opts("custom_timeouts=pulumi.CustomTimeouts(update='2s')")
        )

    app.up(program(False))
    app.cloud.inject(Fault("PUT", "/clusters/prod$", "busy", times=None))
    message = app.failing_up(program(True)).errors[0]
    assert "2 s" in message
    assert "Not applied: addons_config.dns_cache_config.enabled" in message
    app.cloud.clear_faults()
    app.up()
    assert app.dns_cache()


@pytest.mark.slow
def test_failures_name_their_cause_and_what_was_applied(app):
    def program(edited):
        entry = {"name": "work", "node_count": 1, "node_config": gpu("LATEST" if edited else "DEFAULT")}
        return cluster(addons_config=dns(edited), initial_node_count=None, node_pools=[entry])

    app.up(program(False))
    app.cloud.inject(
        Fault("PUT", "/clusters/prod$", "status", status=403, message="no container.clusters.update")
    )
    message = app.failing_up(program(True)).errors[0]
    assert 'GkeCluster "prod"' in message
    assert "no container.clusters.update" in message
    assert "Already applied: nothing" in message

    app.cloud.inject(Fault("PUT", "/nodePools/work$", "operation_error", message="out of L4 GPUs"))
    message = app.failing_up().errors[0]
    assert "out of L4 GPUs" in message
    assert "Already applied: addons_config.dns_cache_config.enabled." in message
    assert 'Not applied: node_pools["work"].node_config.guest_accelerators[0]' in message
    assert (app.dns_cache(), app.driver()) == (True, "DEFAULT")

    app.up()
    assert app.writes() == ["PUT work"]
    assert app.driver() == "LATEST"
    app.assert_settled()


def test_reverting_the_code_after_half_an_update_undoes_that_half(app):
    app.up(cluster(addons_config=dns(False)), pool(node_config=gpu()))
    app.cloud.inject(Fault("PUT", "/nodePools/work$", "operation_error", message="out of L4 GPUs"))
    app.failing_up(cluster(addons_config=dns(True)), pool(node_config=gpu("LATEST")))
    app.up(cluster(addons_config=dns(False)), pool(node_config=gpu()))
    assert app.writes() == ["PUT prod"]
    assert not app.dns_cache()
    app.assert_settled()


def test_a_route_that_the_cloud_ignores_is_reported_and_not_sent_again(app):
    app.up(cluster())
    app.cloud.inject(Fault("PUT", "/clusters/prod$", "no_effect"))
    result = app.up(cluster(addons_config=dns(True)))
    assert any("did not take effect" in each and "dns_cache_config" in each for each in result.warnings)
    assert "did not take effect" in app.assert_settled().text


@pytest.mark.slow
def test_a_resource_deleted_behind_our_back_is_named_and_comes_back(app):
    app.up(cluster(), pool(node_config=gpu()))
    app.cloud.remove(pool_id())
    message = app.failing_up(cluster(), pool(node_config=gpu("LATEST"))).errors[0]
    assert "pulumi refresh" in message
    app.refresh()
    app.up()
    assert app.driver() == "LATEST"
    app.assert_settled()


@pytest.mark.slow
def test_routes_on_a_cluster_and_its_pools_never_overlap(app):
    def program(edited):
        config = gpu("LATEST" if edited else "DEFAULT")
        return cluster(addons_config=dns(edited)), *(pool(name, node_config=config) for name in "abc")

    app.up(*program(False))
    app.cloud.inject(Fault("PUT", "/clusters/prod", "slow", times=None, polls=1))
    result = app.up(*program(True))
    assert [write.status for write in app.cloud.writes()] == [200] * 4
    assert app.writes()[0] == "PUT prod"
    assert "Starting to switch the DNS cache of GKE cluster prod" in result.text


@pytest.mark.slow
def test_an_unrelated_failure_loses_no_edit_and_replaces_nothing_twice(app):
    def fail_after(method, path):
        """The unrelated resource fails while our resource's own write is under way."""
        begun, unrelated = threading.Event(), ("POST", "/regions/.*/clusters$")
        app.cloud.inject(Fault(*unrelated, "before", callback=lambda request: begun.wait(60)))
        app.cloud.inject(Fault(*unrelated, "status", status=400, message="unrelated"))
        app.cloud.inject(Fault(method, path, "before", callback=lambda request: begun.set()))
        app.cloud.inject(Fault(method, path, "slow", seconds=1))

    fail_after("POST", "/locations/.*/clusters$")
    app.failing_up(cluster(description="a"), dataproc("first", plain=True))
    app.refused(cluster(description="b"))
    app.up(cluster(description="a"))
    assert app.writes() == []

    fail_after("POST", "/locations/.*/clusters$")
    replaced = cluster(description="b", addons_config=dns(True), allow_replace=True)
    app.failing_up(replaced, dataproc("first", plain=True))
    deleted = app.deletions()
    app.up(replaced)
    assert deleted + app.deletions() == ["prod"]
    assert app.dns_cache()
    app.assert_settled()


@pytest.mark.slow
def test_an_edit_that_pulumi_gcp_stored_and_failed_to_send_is_not_lost(app):
    def program(count):
        return dataproc(cluster_config={"worker_config": {"num_instances": count}}), cluster()

    app.up(*program(2))
    app.cloud.inject(Fault("PATCH", "/clusters/etl$", "operation_error", message="out of CPUs"))
    app.failing_up(*program(4))
    assert app.record("etl")["outputs"]["clusterConfig"]["workerConfig"]["numInstances"] == 4
    message = app.refused().errors[0]
    assert "cluster_config.worker_config.num_instances" in message
    assert "Run `pulumi refresh`" in message
    app.refresh()
    app.up()
    assert app.cloud.get(dataproc_id())["config"]["workerConfig"]["numInstances"] == 4


def test_an_edit_that_pulumi_gcp_failed_to_send_is_sent_again(app):
    app.up(cluster(resource_labels={"team": "db"}))
    app.cloud.inject(Fault("POST", "setResourceLabels$", "operation_error", message="not today"))
    app.failing_up(cluster(resource_labels={"team": "web"}, addons_config=dns(True)))
    app.up()
    assert app.cloud.get(cluster_id())["resourceLabels"]["team"] == "web"
    assert app.dns_cache()
    app.assert_settled()
