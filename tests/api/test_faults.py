import threading

import pytest

from pulumi_gcp_steady.providers.cloud.errors import Gone
from pulumi_gcp_steady.providers.cloud.rest import nest
from pulumi_gcp_steady.providers.fields.route import RouteError
from pulumi_gcp_steady.providers.fields.values import dig
from sandbox.emulator import Fault
from tests.api.cloud import CLUSTER, DATAPROC, POOL, TOKEN, VM, Cloud, Target, step

WRITE = "PUT|POST|PATCH|DELETE"
TAGS = "node_config.tags"
EDITS = {
    "cluster": (
        Cloud.cluster,
        CLUSTER,
        "autoprovisioning",
        "cluster_autoscaling.autoscaling_profile",
        "OPTIMIZE_UTILIZATION",
    ),
    "pool": (Cloud.pool, POOL, "pool-update", TAGS, ["web"]),
    "dataproc": (
        Cloud.dataproc,
        DATAPROC,
        "dataproc-update",
        "cluster_config.lifecycle_config.idle_stop_ttl",
        "900s",
    ),
    "vm": (Cloud.vm, VM, "scheduling", "scheduling.automatic_restart", False),
}


@pytest.fixture(params=EDITS)
def edit(request, cloud):
    """Makes one edit to a resource that exists, and says whether it is live afterwards."""
    create, target, route, field, value = EDITS[request.param]
    create(cloud)

    def run(**options):
        return dig(cloud.run(target, route, field, nest(field, value), **options), field) == value

    run.target = target
    return run


@pytest.mark.parametrize(
    "fault",
    [
        {"kind": "busy", "times": 4},
        {"kind": "status", "status": 429},
        {"kind": "status", "status": 500, "times": 2},
        {"kind": "status", "status": 403, "message": "Quota exceeded for 'Queries per minute'"},
        {"kind": "drop"},
        {"kind": "stale"},
        {"kind": "lost_reply"},
        {"kind": "lost_reply", "status": 503},
    ],
    ids=lambda fault: f"{fault['kind']}{fault.get('status', '')}",
)
def test_a_passing_fault_ends_in_one_effect(cloud, edit, fault):
    injected = cloud.inject(Fault(WRITE, "", **fault))
    cloud.inject(Fault(WRITE, "", "slow", None, polls=3))
    assert edit()
    assert injected.fired == injected.times
    assert len(cloud.effects) == 1


def test_reads_and_polls_are_repeated_without_repeating_the_write(cloud, edit):
    faults = [
        cloud.inject(Fault("GET", "/operations/", "status", 2, status=404)),
        cloud.inject(Fault("GET", "/operations/", "drop")),
        cloud.inject(Fault("GET", "", "status", status=502)),
    ]
    assert edit()
    assert [fault.fired for fault in faults] == [2, 1, 1]
    assert len(cloud.writes()) == 1


@pytest.mark.parametrize(
    ("fault", "text"),
    [
        ({"kind": "operation_error", "message": "Out of capacity"}, "failed: Out of capacity"),
        ({"kind": "status", "status": 403, "message": "Required 'x.update'"}, "permission denied.*x.update"),
        ({"kind": "status", "status": 400, "message": f"Bad header {TOKEN}"}, r"Bad header \[secret\]"),
        ({"kind": "status", "status": 404, "message": "No such key ring"}, "No such key ring"),
    ],
)
def test_a_final_failure_names_its_cause_and_is_not_repeated(cloud, edit, fault, text):
    cloud.inject(Fault(WRITE, "", times=None, **fault))
    with pytest.raises(RouteError, match=text) as caught:
        edit()
    assert not isinstance(caught.value, Gone)
    assert len(str(caught.value).splitlines()) <= 2
    assert caught.value.__context__ is None
    assert len(cloud.writes()) == 1


def test_a_resource_deleted_just_before_the_write_is_gone(cloud, edit):
    cloud.inject(Fault(WRITE, "", "before", callback=lambda request: cloud.remove(edit.target.id)))
    with pytest.raises(Gone, match="pulumi refresh"):
        edit()
    with pytest.raises(Gone):
        cloud.observe(edit.target)


@pytest.mark.parametrize("fault", [{"kind": "slow", "polls": 10**9}, {"kind": "busy"}], ids=["slow", "busy"])
def test_the_deadline_ends_the_wait(cloud, fault):
    cloud.pool()
    cloud.inject(Fault("PUT", "", times=None, **fault))
    with pytest.raises(RouteError, match=r"(?si)timed out after 0.3 s.*may still finish"):
        cloud.run(POOL, "pool-update", TAGS, nest(TAGS, ["web"]), timeout=0.3)


def test_a_stale_etag_rebuilds_the_request_from_what_is_live(cloud):
    cloud.pool()
    meanwhile = nest("config.kubeletConfig.cpuManagerPolicy", "static")
    cloud.inject(Fault("PUT", "", "before", callback=lambda request: cloud.patch(POOL.id, meanwhile)))
    field = "node_config.kubelet_config.pod_pids_limit"
    kubelet = cloud.run(POOL, "pool-update", field, nest(field, 2048))["node_config"]["kubelet_config"]
    assert [write.status for write in cloud.writes()] == [409, 200]
    assert (kubelet["pod_pids_limit"], kubelet["cpu_manager_policy"]) == (2048, "static")


def test_a_lost_reply_is_not_repeated_although_gke_respelled_the_value(cloud):
    cloud.pool()
    cloud.patch(POOL.id, {"version": "1.20.1-gke.1"})
    cloud.inject(Fault("PUT", "", "lost_reply"))
    cloud.run(POOL, "pool-update", ["version", TAGS], {"version": "-", **nest(TAGS, ["web"])})
    assert cloud.sent() == [{"nodeVersion": "-"}, {"tags": {"tags": ["web"]}}]


def test_the_callers_check_is_heeded_after_a_call_in_doubt(cloud):
    cloud.pool()
    cloud.inject(Fault("PUT", "", "drop"))
    with cloud.session(POOL) as session:
        session.run(step("pool-update", (TAGS,), nest(TAGS, ["web"])), lambda: True)
    assert len(cloud.writes()) == 1


@pytest.mark.parametrize("method", ["DELETE", "POST"])
def test_a_rebuild_survives_a_lost_reply(cloud, method):
    cloud.pool()
    cloud.inject(Fault(method, "", "lost_reply"))
    cloud.inject(Fault(method, "", "slow", polls=4))
    cloud.run(CLUSTER, "pool-rebuild", (), nest("node_config.spot", True), "workers")
    assert [write.method for write in cloud.writes()] == ["DELETE", "POST"]
    assert cloud.get(POOL.id)["config"]["spot"] is True


def test_a_rebuild_that_fails_half_way_says_so(cloud):
    cloud.pool()
    cloud.inject(Fault("POST", "", "operation_error", message="Out of capacity"))
    with pytest.raises(RouteError, match=r"old pool is already deleted.*Out of capacity"):
        cloud.run(CLUSTER, "pool-rebuild", (), {}, "workers")


@pytest.mark.parametrize("edit", ["dataproc", "vm"], indirect=True)
def test_a_repeat_carries_the_same_request_id(cloud, edit):
    cloud.inject(Fault(WRITE, "", "drop"))
    assert edit()
    first, second = cloud.writes()
    assert first.query["requestId"] == second.query["requestId"]


def test_a_precondition_that_keeps_failing_is_given_up(cloud):
    cloud.dataproc()
    cloud.patch(DATAPROC.id, {"status": {"state": "STOPPED"}})
    _, _, route, field, value = EDITS["dataproc"]
    with pytest.raises(RouteError, match="must be running"):
        cloud.run(DATAPROC, route, field, nest(field, value))
    assert len(cloud.writes()) == 3


def test_rest_outlasts_an_operation_left_by_an_earlier_run(cloud):
    cloud.pool()
    cloud.inject(Fault("POST", "", "slow", polls=6))
    cloud.send(f"v1/{POOL.id}:setSize", {"nodeCount": 4})
    with cloud.session(POOL) as session:
        session.rest()
        assert session.observe()["node_count"] == 4


def test_progress_names_the_step_and_the_reason_to_wait(cloud):
    cloud.pool()
    cloud.inject(Fault("PUT", "", "busy"))
    lines = []
    cloud.run(POOL, "pool-update", TAGS, nest(TAGS, ["web"]), progress=lines.append)
    assert "node_config.tags of node pool workers" in lines[0]
    assert "incompatible operation" in lines[1]


def test_a_cluster_and_its_pools_take_turns_while_others_do_not_wait(cloud):
    def enters(target):
        outcome = []

        def enter():
            try:
                with cloud.session(target, timeout=0):
                    outcome.append(True)
            except RouteError:
                outcome.append(False)

        thread = threading.Thread(target=enter)
        thread.start()
        thread.join()
        return outcome[0]

    with cloud.session(CLUSTER):
        assert not enters(POOL)
        assert enters(Target(CLUSTER.kind, CLUSTER.id + "2"))
    assert enters(POOL)


def test_a_malformed_target_or_a_foreign_field_is_refused(cloud):
    with pytest.raises(RouteError, match="not the ID"):
        cloud.observe(Target(VM.kind, "vm"))
    with pytest.raises(RouteError, match="scheduling cannot change hostname"):
        cloud.run(VM, "scheduling", "hostname", {})
    assert cloud.requests == []
