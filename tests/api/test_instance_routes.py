import pytest

from pulumi_gcp_steady.providers.cloud.rest import nest
from pulumi_gcp_steady.providers.fields.route import RouteError
from pulumi_gcp_steady.providers.fields.values import dig
from sandbox.emulator import Fault
from tests.api.cloud import DISK, VM, step

MODEL = "scheduling.provisioning_model"
PARAMS = "boot_disk.initialize_params"
HYPERDISK = {"diskType": "zones/us-central1-a/diskTypes/hyperdisk-balanced", "diskSizeGb": "100"}
POLICIES = "projects/demo-project/regions/us-central1/resourcePolicies"


def test_spot_and_back_bring_their_companions(cloud):
    cloud.vm(scheduling={"hostErrorTimeoutSeconds": 120})
    spot = cloud.run(VM, "scheduling", MODEL, nest(MODEL, "SPOT"), stop=True)
    assert spot["scheduling"].items() >= {
        ("provisioning_model", "SPOT"),
        ("preemptible", True),
        ("automatic_restart", False),
        ("on_host_maintenance", "TERMINATE"),
        ("host_error_timeout_seconds", 120),
    }
    back = cloud.run(VM, "scheduling", MODEL, {}, stop=True)
    assert back["scheduling"].items() >= {("provisioning_model", "STANDARD"), ("preemptible", False)}
    assert back["scheduling"].items() >= {("automatic_restart", True), ("on_host_maintenance", "MIGRATE")}
    assert "instance_termination_action" not in back["scheduling"]
    assert back["current_status"] == "RUNNING"
    assert cloud.verbs() == ["stop", "setScheduling", "start"] * 2


def test_run_time_limits_are_set_swapped_and_cleared(cloud):
    cloud.vm()
    names = ("max_run_duration", "termination_time", "instance_termination_action")
    for limits in (
        {"max_run_duration": {"seconds": 3600.0}, "instance_termination_action": "STOP"},
        {"termination_time": "2099-01-01T00:00:00Z", "instance_termination_action": "STOP"},
        {},
    ):
        fields = [f"scheduling.{name}" for name in names]
        seen = cloud.run(VM, "scheduling", fields, {"scheduling": limits}, stop=True)["scheduling"]
        assert {name: seen[name] for name in names if name in seen} == limits


def test_zero_recovery_time_is_sent(cloud):
    cloud.vm()
    field = "scheduling.local_ssd_recovery_timeout.seconds"
    cloud.run(VM, "scheduling", field, nest(field, 0), stop=True)
    assert cloud.sent()[1]["localSsdRecoveryTimeout"] == {"seconds": "0"}


def test_an_ordinary_sibling_changes_alone_on_a_running_vm(cloud):
    cloud.vm()
    before = cloud.get(VM.id)["scheduling"]
    cloud.run(VM, "scheduling", "scheduling.automatic_restart", nest("scheduling.automatic_restart", False))
    assert cloud.sent() == [{**before, "automaticRestart": False}]


def test_check_refuses_a_beta_sibling_before_the_vm_is_stopped(cloud):
    cloud.vm()
    job = step(
        "scheduling",
        (MODEL,),
        {"scheduling": {"provisioning_model": "SPOT", "maintenance_interval": "PERIODIC"}},
    )
    with cloud.session(VM) as session, pytest.raises(RouteError, match=r"scheduling\.maintenance_interval"):
        session.check(job)
    assert cloud.writes() == []


def test_accelerators_are_added_after_the_maintenance_policy_and_removed_by_count_zero(cloud):
    cloud.vm()
    for count, expected in ((2, [2]), (0, [])):
        values = {"guest_accelerators": [{"type": "nvidia-tesla-t4", "count": count}]}
        seen = cloud.run(VM, "accelerators", "guest_accelerators", values, stop=True)
        assert [card["count"] for card in seen.get("guest_accelerators", [])] == expected
    assert [verb for verb in cloud.verbs() if verb.startswith("set")] == [
        "setScheduling",
        "setMachineResources",
        "setMachineResources",
    ]


@pytest.mark.parametrize(
    "params", [{"provisioned_iops": 5000}, {"provisioned_iops": 5000, "provisioned_throughput": 400.0}]
)
def test_disk_performance_changes_in_one_call(cloud, params):
    cloud.vm("n4-standard-2", HYPERDISK)
    seen = cloud.run(
        VM, "boot-disk-performance", [f"{PARAMS}.{name}" for name in params], nest(PARAMS, params)
    )
    assert dig(seen, PARAMS).items() >= {**params, "size": 100}.items()
    assert [write.method for write in cloud.writes()] == ["PATCH"]


def test_snapshot_policy_is_swapped_old_one_first_and_removed(cloud):
    cloud.vm(disk={"resourcePolicies": [f"{POLICIES}/daily"]})
    field = f"{PARAMS}.resource_policies"
    for spelling in ("hourly", f"{POLICIES}/hourly"):
        assert dig(cloud.run(VM, "boot-disk-policies", field, nest(field, spelling)), field).endswith(
            "/hourly"
        )
    assert cloud.verbs() == ["removeResourcePolicies", "addResourcePolicies"]
    cloud.run(VM, "boot-disk-policies", field, {})
    assert "resourcePolicies" not in cloud.get(DISK)


@pytest.mark.parametrize(("resume", "verbs"), [(False, []), (True, ["start"])])
def test_a_stopped_vm_is_started_only_on_request(cloud, resume, verbs):
    cloud.vm()
    cloud.post(f"compute/v1/{VM.id}/stop", None)
    with cloud.session(VM) as session, session.stopped(resume, {}):
        assert cloud.verbs() == []
    assert cloud.verbs() == verbs


def test_local_ssd_data_is_kept(cloud):
    ssd = {"type": "SCRATCH", "initializeParams": {"diskType": "zones/us-central1-a/diskTypes/local-ssd"}}
    cloud.vm(scratch=[ssd])
    with cloud.session(VM) as session, session.stopped(False, {}):
        assert cloud.writes()[0].query["discardLocalSsd"] == "false"


def test_a_suspended_vm_is_left_alone(cloud):
    cloud.vm()
    cloud.patch(VM.id, {"status": "SUSPENDED"})
    with pytest.raises(RouteError, match="suspended"):
        cloud.run(VM, "scheduling", MODEL, nest(MODEL, "SPOT"), stop=True)
    assert cloud.writes() == []


def test_the_vm_is_started_after_a_failure(cloud):
    cloud.vm()
    cloud.inject(Fault("POST", "setScheduling", "operation_error", message="No Spot capacity"))
    with pytest.raises(RouteError, match="No Spot capacity"):
        cloud.run(VM, "scheduling", MODEL, nest(MODEL, "SPOT"), stop=True)
    assert cloud.get(VM.id)["status"] == "RUNNING"


def test_the_vm_is_started_after_time_ran_out(cloud):
    cloud.vm()
    cloud.inject(Fault("POST", "/start", "slow", polls=3))
    with cloud.session(VM) as session, session.stopped(False, {}):
        session.caller.deadline._end = 0
    assert cloud.verbs() == ["stop", "start"]


def test_a_failed_start_is_reported_with_the_first_failure(cloud):
    cloud.vm()
    cloud.inject(Fault("POST", "setScheduling", "operation_error", message="No Spot capacity"))
    cloud.inject(Fault("POST", "/start", "operation_error", message="Zone exhausted"))
    with pytest.raises(RouteError, match=r"(?s)No Spot capacity.*may still be stopped.*Zone exhausted"):
        cloud.run(VM, "scheduling", MODEL, nest(MODEL, "SPOT"), stop=True)


def test_a_cleared_setting_is_named_as_null_or_empty(cloud):
    affinity = {"key": "a", "operator": "IN", "values": ["b"]}
    cloud.vm(
        scheduling={
            "maxRunDuration": {"seconds": 600},
            "instanceTerminationAction": "DELETE",
            "nodeAffinities": [affinity],
        }
    )
    cloud.run(VM, "scheduling", ["scheduling.max_run_duration", "scheduling.node_affinities"], {}, stop=True)
    cleared = {"maxRunDuration": None, "instanceTerminationAction": None, "nodeAffinities": []}
    assert {key: cloud.writes()[1].body[key] for key in cleared} == cleared
    assert not cleared.keys() & cloud.get(VM.id)["scheduling"].keys()


@pytest.mark.parametrize("key", ["A" * 43 + "=", "B" * 42 + "A=", None], ids=["right", "wrong", "missing"])
def test_a_vm_with_a_supplied_key_is_stopped_only_if_it_can_be_started(cloud, key):
    disk = {"initializeParams": {"diskSizeGb": "10"}, "diskEncryptionKey": {"rawKey": "A" * 43 + "="}}
    cloud.vm(scratch=[disk])
    values = nest(MODEL, "SPOT") | {"attached_disks": [{"source": "vm-1", "disk_encryption_key_raw": key}]}
    if key == disk["diskEncryptionKey"]["rawKey"]:
        assert cloud.run(VM, "scheduling", MODEL, values, stop=True)["current_status"] == "RUNNING"
        assert cloud.verbs() == ["stop", "setScheduling", "startWithEncryptionKey"]
    else:
        with pytest.raises(RouteError, match="could not be started again"):
            cloud.run(VM, "scheduling", MODEL, values, stop=True)
        assert cloud.writes() == []


def test_a_policy_violation_is_not_retried(cloud):
    cloud.vm()
    cloud.inject(
        Fault("POST", "setScheduling", "status", times=None, status=412, message="Constraint violated")
    )
    with pytest.raises(RouteError, match="Constraint violated"):
        cloud.run(VM, "scheduling", MODEL, nest(MODEL, "SPOT"), stop=True)
    assert [each.path.rpartition("/")[2] for each in cloud.writes()] == ["stop", "setScheduling", "start"]
