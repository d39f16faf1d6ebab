import pytest

from sandbox.emulator import Fault
from tests.stacks.app import vm, vm_id

SPOT = {"provisioning_model": "SPOT", "preemptible": True, "automatic_restart": False}
T4 = [{"type": "nvidia-tesla-t4", "count": 1}]
TERMINATE = {"on_host_maintenance": "TERMINATE"}
POLICY = "projects/demo-project/regions/us-central1/resourcePolicies/nightly"


def disk(**params):
    return {"initialize_params": {"image": "debian-cloud/debian-12", "type": "hyperdisk-balanced", **params}}


def test_every_route_arrives_and_a_later_update_by_pulumi_gcp_undoes_none(app):
    def program(edited, **others):
        others["allow_stopping_for_update"] = True
        limit = {"max_run_duration": {"seconds": 7200}, "instance_termination_action": "STOP"}
        tuned = disk(provisioned_iops=5000, provisioned_throughput=300, resource_policies=POLICY)
        return (
            vm("spot", scheduling=SPOT | TERMINATE if edited else None, **others),
            vm("timed", scheduling=limit if edited else None, **others),
            vm("cuda", scheduling=TERMINATE, guest_accelerators=T4 if edited else None, **others),
            vm("fast", machine_type="n4-standard-2", boot_disk=tuned if edited else disk(), **others),
        )

    def routed():
        spot, timed, cuda, fast = (app.cloud.get(vm_id(name)) for name in ("spot", "timed", "cuda", "fast"))
        boot = app.cloud.get(vm_id("fast").replace("instances", "disks"))
        return (
            spot["scheduling"]["provisioningModel"],
            int(timed["scheduling"]["maxRunDuration"]["seconds"]),
            cuda["guestAccelerators"][0]["acceleratorCount"],
            (int(boot["provisionedIops"]), int(boot["provisionedThroughput"]), len(boot["resourcePolicies"])),
            {each["status"] for each in (spot, timed, cuda, fast)},
        )

    wanted = ("SPOT", 7200, 1, (5000, 300, 1), {"RUNNING"})
    app.up(*program(False))
    result = app.up(*program(True))
    assert "replace" not in result.ops()
    assert sum("the VM will be stopped and started again" in each for each in result.warnings) == 3
    assert routed() == wanted
    assert app.up(*program(True, labels={"team": "web"})).ops("gcp:") == ["update"] * 4
    assert routed() == wanted
    app.assert_settled()
    app.refresh()
    assert app.assert_settled().warnings == []


@pytest.mark.slow
def test_a_vm_is_stopped_only_with_permission_and_started_again_after_a_failure(app):
    app.up(vm(), vm("sized"), vm("scripted", metadata_startup_script="echo 1"))
    text = app.failing_preview(
        vm(scheduling=SPOT | TERMINATE),
        vm("sized", machine_type="n1-standard-4"),
        vm("scripted", metadata_startup_script="echo 2"),
    ).text
    assert text.count("Set allow_stopping_for_update=True") == 2
    assert 'metadata["startup-script"]' in text

    app.cloud.inject(Fault("POST", "setScheduling", "operation_error", message="no Spot capacity"))
    result = app.failing_up(
        vm(scheduling=SPOT | TERMINATE, allow_stopping_for_update=True),
        vm("sized"),
        vm("scripted", metadata_startup_script="echo 1"),
    )
    assert "no Spot capacity" in result.text
    assert app.writes() == ["POST stop", "POST setScheduling", "POST start"]
    assert app.cloud.get(vm_id())["status"] == "RUNNING"
    app.up()
    assert app.cloud.get(vm_id())["scheduling"]["provisioningModel"] == "SPOT"
    app.assert_settled()


@pytest.mark.slow
def test_what_a_route_changes_on_the_side_is_not_taken_for_drift(app):
    app.up(vm(scheduling=SPOT, allow_stopping_for_update=True))
    standard = {"provisioning_model": "STANDARD", "preemptible": False}
    app.up(vm(scheduling=standard, allow_stopping_for_update=True))
    assert "instanceTerminationAction" not in app.cloud.get(vm_id())["scheduling"]
    assert app.assert_settled().warnings == []
    app.refresh()
    assert app.assert_settled().warnings == []
