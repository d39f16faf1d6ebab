import pytest

from pulumi_gcp_steady.providers.cloud.rest import nest
from pulumi_gcp_steady.providers.fields.route import RouteError
from pulumi_gcp_steady.providers.fields.values import dig
from tests.api.cloud import DATAPROC

SECONDARY = "cluster_config.preemptible_worker_config.num_instances"
TIMERS = "cluster_config.lifecycle_config"
USERS = "cluster_config.security_config.identity_config.user_service_account_mapping"
GROUP_SIZE = "cluster_config.auxiliary_node_groups.node_groups.node_group_config.num_instances"


def live_group(name, size):
    return {
        "nodeGroupId": name,
        "nodeGroup": {"roles": ["DRIVER"], "nodeGroupConfig": {"numInstances": size}},
    }


def groups(*sizes):
    declared = [
        {"node_group_id": name, "node_groups": [{"node_group_config": {"num_instances": size}}]}
        for name, size in sizes
    ]
    return {"cluster_config": {"auxiliary_node_groups": declared}, "graceful_decommission_timeout": "120s"}


def test_secondary_workers_come_and_go_gracefully(cloud):
    cloud.dataproc()
    assert dig(cloud.run(DATAPROC, "dataproc-update", SECONDARY, nest(SECONDARY, 2.0)), SECONDARY) == 2
    seen = cloud.run(DATAPROC, "dataproc-update", SECONDARY, {"graceful_decommission_timeout": "120s"})
    assert not dig(seen, SECONDARY)
    grow, shrink = cloud.writes()
    assert grow.body == {"config": {"secondaryWorkerConfig": {"numInstances": 2}}}
    assert shrink.query["gracefulDecommissionTimeout"] == "120s"


def test_timers_are_set_and_cleared_in_one_call(cloud):
    kept = "2099-01-01T00:00:00Z"
    cloud.dataproc(lifecycleConfig={"idleDeleteTtl": "7200s", "idleStopTtl": "1800s", "autoDeleteTime": kept})
    timers = {"idle_delete_ttl": "14400s", "auto_delete_time": "2099-01-01T01:00:00+01:00"}
    seen = dig(cloud.run(DATAPROC, "dataproc-update", TIMERS, nest(TIMERS, timers)), TIMERS)
    (write,) = cloud.writes()
    assert (
        write.query["updateMask"] == "config.lifecycleConfig.idleDeleteTtl,config.lifecycleConfig.idleStopTtl"
    )
    assert (seen["idle_delete_ttl"], seen.get("idle_stop_ttl"), seen["auto_delete_time"]) == (
        "14400s",
        None,
        kept,
    )


def test_user_mapping_is_replaced_whole(cloud):
    cloud.dataproc(securityConfig={"identityConfig": {"userServiceAccountMapping": {"a@example.com": "a"}}})
    users = {"b@example.com": "b", "c@example.com": "c"}
    assert dig(cloud.run(DATAPROC, "dataproc-update", USERS, nest(USERS, users)), USERS) == users


def test_only_driver_groups_that_differ_are_resized(cloud):
    cloud.dataproc(auxiliaryNodeGroups=[live_group("one", 2), live_group("two", 3)])
    seen = cloud.run(DATAPROC, "driver-group-size", GROUP_SIZE, groups(("two", 1), ("one", 2)))
    (write,) = cloud.writes()
    assert write.path.endswith("/nodeGroups/two:resize")
    assert write.body["gracefulDecommissionTimeout"] == "120s"
    live = seen["cluster_config"]["auxiliary_node_groups"]
    assert [group["node_groups"][0]["node_group_config"]["num_instances"] for group in live] == [2, 1]


def test_a_group_without_an_id_is_found_by_position(cloud):
    cloud.dataproc(auxiliaryNodeGroups=[live_group("generated", 2)])
    cloud.run(DATAPROC, "driver-group-size", GROUP_SIZE, groups((None, 4)))
    assert cloud.verbs() == ["generated:resize"]


def test_a_missing_group_stops_the_job_before_any_write(cloud):
    cloud.dataproc(auxiliaryNodeGroups=[live_group("one", 2)])
    with pytest.raises(RouteError, match="no driver group two"):
        cloud.run(DATAPROC, "driver-group-size", GROUP_SIZE, groups(("one", 3), ("two", 1)))
    assert cloud.writes() == []


def test_a_deletion_timer_is_shortened_by_cancelling_it_and_travels_alone(cloud):
    cloud.dataproc(lifecycleConfig={"idleDeleteTtl": "7200s"})
    values = {
        "cluster_config": {
            "lifecycle_config": {"idle_delete_ttl": "900s"},
            "preemptible_worker_config": {"num_instances": 2},
        }
    }
    seen = cloud.run(DATAPROC, "dataproc-update", [TIMERS, SECONDARY], values)
    assert dig(seen, TIMERS)["idle_delete_ttl"] == "900s"
    masks = [write.query["updateMask"].rpartition(".")[2] for write in cloud.writes()]
    assert masks == ["numInstances", "idleDeleteTtl", "idleDeleteTtl"]
