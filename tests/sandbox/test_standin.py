"""The stand-in behaves as pulumi-gcp does: first without the engine, then under it."""

import contextlib
import json
import os
import re
import signal
import sys
import threading
import time

import psutil
import pytest

from sandbox.emulator import Fault
from sandbox.harness import ACCESS_TOKEN, Sandbox
from sandbox.standin.attribution import LABEL
from sandbox.standin.bridge import deletes_before_replacing
from sandbox.standin.schema import CLUSTER, DATAPROC, DISK, INSTANCE
from sandbox.standin.terraform import UNKNOWN, ProviderError
from sandbox.standin.values import Secret, reveal

GKE = {"name": "main", "location": "us-central1", "initialNodeCount": 1, "deletionProtection": False}
GKE_ID = "projects/demo-project/locations/us-central1/clusters/main"


@pytest.fixture
def bridge(box):
    return box.bridge()


def checked(bridge, token, news, olds=None):
    result = bridge.check(token, "res", news, olds)
    assert result.failures == []
    return reveal(result.inputs)


def deployed(bridge, token, news):
    inputs = checked(bridge, token, news)
    return reveal(bridge.create(token, inputs)), inputs


def test_check_fills_defaults_and_keeps_a_generated_name(bridge):
    first = checked(bridge, CLUSTER, {"nodeConfig": {"shieldedInstanceConfig": {}}})
    assert re.fullmatch("res-[0-9a-f]{7}", first["name"])
    assert first["__defaults"] == ["deletionProtection", "enableShieldedNodes", "name", "network"]
    assert first["nodeConfig"]["shieldedInstanceConfig"] == {
        "enableIntegrityMonitoring": True,
        "__defaults": ["enableIntegrityMonitoring"],
    }
    assert checked(bridge, CLUSTER, {}, first)["name"] == first["name"]
    assert checked(bridge, CLUSTER, {})["name"] != first["name"]
    assert not deletes_before_replacing(first)
    assert deletes_before_replacing(checked(bridge, CLUSTER, GKE))


def test_check_leaves_out_a_default_that_would_conflict(bridge):
    inputs = checked(bridge, CLUSTER, {"enableAutopilot": True})
    assert "enableShieldedNodes" not in inputs
    assert inputs["network"] == "default"


@pytest.mark.parametrize(
    ("news", "path", "reason"),
    [
        ({"addonsConfig": {}}, "addonsConfig", "must be specified"),
        ({"tpuConfig": {"enabled": True}}, "tpuConfig", "binary does not"),
        ({"nodeConfig": {"diskSize": 10}}, "nodeConfig.diskSize", "unknown key"),
        ({"nodeConfig": {"diskSizeGb": "big"}}, "nodeConfig.diskSizeGb", "expected a number"),
    ],
)
def test_check_rejects(bridge, news, path, reason):
    where, why = bridge.check(CLUSTER, "res", news).failures[0]
    assert where.startswith(path)
    assert reason in why


def test_outputs_have_the_real_plugins_shape(bridge):
    inputs = checked(bridge, CLUSTER, GKE)
    outputs, _ = bridge.refresh(CLUSTER, reveal(bridge.create(CLUSTER, inputs)), inputs)
    assert outputs["id"] == GKE_ID
    assert outputs["resourceUsageExportConfig"] is None
    assert outputs["nodeConfig"]["guestAccelerators"] == []
    assert (outputs["resourceLabels"], outputs["description"], outputs["enableTpu"]) == ({}, "", False)
    assert "schema_version" in json.loads(outputs["__meta"])
    assert "__standin_patches" in outputs
    assert outputs["effectiveLabels"] == outputs["pulumiLabels"] == Secret({LABEL: "true"})
    assert isinstance(outputs["masterAuth"]["clientKey"], Secret)
    assert not bridge.diff(CLUSTER, reveal(outputs), inputs).changed


def test_refresh_rewrites_only_the_inputs_that_exist(box, bridge):
    outputs, inputs = deployed(bridge, CLUSTER, GKE | {"resourceLabels": {"team": "a"}})
    box.cloud.patch(GKE_ID, {"resourceLabels": {"team": "b", "extra": "x"}, "description": "drifted"})
    outputs, after = bridge.refresh(CLUSTER, outputs, inputs)
    assert after["resourceLabels"] == {"team": "b"}
    assert after.keys() == inputs.keys()
    assert outputs["description"] == "drifted"
    box.cloud.remove(GKE_ID)
    assert bridge.refresh(CLUSTER, reveal(outputs), after) is None


def test_a_hold_keeps_the_stored_output_in_diff_and_update(box, bridge):
    outputs, inputs = deployed(
        bridge, CLUSTER, GKE | {"description": "old", "nodeConfig": {"labels": {"a": "1"}}}
    )
    news = inputs | {"description": "new", "nodeConfig": {"labels": {"a": "2", "b": "2"}}}
    assert bridge.diff(CLUSTER, outputs, news).details == {
        "description": "UPDATE_REPLACE",
        "nodeConfig.labels.a": "UPDATE",
        "nodeConfig.labels.b": "ADD",
    }
    assert not bridge.diff(CLUSTER, outputs, news, ["description", "nodeConfig"]).changed
    assert bridge.diff(CLUSTER, outputs, news, ["*", "Description"]).replaces == ["description"]
    with pytest.raises(ProviderError, match="needs a replacement, for description"):
        bridge.update(CLUSTER, outputs, news)

    bridge.update(CLUSTER, outputs, news, ["description", "nodeConfig.labels.a"])
    assert box.cloud.get(GKE_ID)["nodePools"][0]["config"]["labels"] == {"a": "1", "b": "2"}


def test_holding_a_leaf_does_not_hide_the_arrival_of_its_block(bridge):
    outputs, inputs = deployed(bridge, CLUSTER, GKE)
    news = inputs | {"dnsConfig": {"clusterDns": "CLOUD_DNS"}}
    assert bridge.diff(CLUSTER, outputs, news, ["dnsConfig.clusterDns"]).details == {"dnsConfig": "ADD"}
    assert not bridge.diff(CLUSTER, outputs, news, ["dnsConfig"]).changed


def test_a_list_of_one_scalar_is_flattened_too(bridge):
    vm = {
        "zone": "us-central1-a",
        "machineType": "e2-small",
        "bootDisk": {"initializeParams": {"image": "debian-cloud/debian-12"}},
        "networkInterfaces": [{"network": "default"}],
        "resourcePolicies": "nightly",
    }
    assert (
        bridge.create(INSTANCE, checked(bridge, INSTANCE, vm), preview=True)["resourcePolicies"] == "nightly"
    )


def test_previews_carry_unknowns_and_write_nothing(box, bridge):
    outputs, inputs = deployed(bridge, CLUSTER, GKE)
    box.cloud.clear_requests()
    planned = bridge.create(CLUSTER, checked(bridge, CLUSTER, GKE | {"network": UNKNOWN}), preview=True)
    assert (planned["name"], planned["network"], planned["endpoint"]) == ("main", UNKNOWN, UNKNOWN)
    assert bridge.diff(CLUSTER, outputs, inputs | {"network": UNKNOWN}).replaces == ["network"]
    planned = bridge.update(CLUSTER, outputs, inputs | {"resourceLabels": UNKNOWN}, preview=True)
    assert (planned["resourceLabels"], planned["endpoint"]) == (UNKNOWN, outputs["endpoint"])
    assert box.cloud.writes() == []


@pytest.mark.slow
def test_attribution_label_follows_the_provider_settings(box, bridge):
    def labels(outputs):
        return box.cloud.get(outputs["id"]).get("labels", {})

    disk = {"zone": "us-central1-a", "size": 10}
    assert labels(deployed(bridge, DISK, disk)[0]) == {LABEL: "true"}
    assert LABEL not in labels(deployed(bridge, DATAPROC, {"region": "us-central1"})[0])

    unlabelled = box.bridge(addPulumiAttributionLabel="false", defaultLabels='{"team": "a"}')
    outputs, inputs = deployed(unlabelled, DISK, disk)
    assert labels(outputs) == {"team": "a"}
    assert not box.bridge(defaultLabels={"team": "a"}).diff(DISK, outputs, inputs).changed
    proactive = box.bridge(defaultLabels={"team": "a"}, pulumiAttributionLabelAdditionStrategy="PROACTIVE")
    assert labels(proactive.update(DISK, outputs, inputs)) == {"team": "a", LABEL: "true"}


def test_settings_come_from_the_environment_but_never_from_default_credentials(box):
    with pytest.raises(ProviderError, match="no credentials"):
        box.bridge(accessToken=None).check(CLUSTER, "res", GKE)
    box.env |= {"GOOGLE_OAUTH_ACCESS_TOKEN": "from-env", "GOOGLE_PROJECT": "env-project"}
    box.cloud.tokens = ["from-env"]
    outputs, _ = deployed(box.bridge(accessToken=None, project=None), CLUSTER, GKE)
    assert outputs["project"] == "env-project"


def test_the_environment_holds_no_real_credential(tmp_path, monkeypatch):
    for name in ("GOOGLE_CREDENTIALS", "GCLOUD_KEYFILE_JSON", "CLOUDSDK_CONFIG", "PULUMI_ACCESS_TOKEN"):
        monkeypatch.setenv(name, "real")
    with Sandbox(tmp_path) as box:
        assert "real" not in box.env.values()
        assert box.env["HOME"] != os.environ.get("HOME")


@pytest.mark.slow
def test_the_old_provider_serves_too_and_its_state_can_be_upgraded(box):
    box.provider = "5.34"
    old = box.bridge()
    assert old.check(CLUSTER, "res", GKE | {"deletionPolicy": "DELETE"}).failures
    outputs, inputs = deployed(old, CLUSTER, GKE)
    assert not old.diff(CLUSTER, outputs, inputs).changed
    box.provider = "7.33"
    new = box.bridge()
    outputs, inputs = reveal(list(new.refresh(CLUSTER, outputs, inputs)))
    assert not new.diff(CLUSTER, outputs, checked(new, CLUSTER, GKE, inputs)).changed


def program(arguments="", options="", before="", after=""):
    return f"""
import pulumi
import pulumi_gcp as gcp
{before}
cluster = gcp.container.Cluster(
    "main", name="main", location="us-central1", initial_node_count=1, deletion_protection=False,
    opts=pulumi.ResourceOptions({options}), {arguments}
)
{after}
"""


def test_life_cycle_under_the_engine(box):
    stack = box.stack(program('description=pulumi.Output.secret("hush")'))
    assert stack.up().ops() == ["create"]
    state = json.dumps(stack.export())
    assert "hush" not in state
    assert ACCESS_TOKEN not in state

    box.cloud.tokens = ["rotated"]
    stack.set_config("gcp:accessToken", "rotated", secret=True)
    result = stack.up()
    assert result.ok and result.steps == [], result

    box.cloud.patch(GKE_ID, {"description": "drifted"})
    assert stack.refresh().ops() == ["update"]
    result = stack.preview()
    assert result.ops() == ["delete-replaced", "replace", "create-replacement"], result
    assert result.steps[1].diffs == ["description"]
    assert stack.destroy().ops("Cluster") == ["delete"]
    assert box.cloud.get(GKE_ID) is None


def test_import_through_an_explicit_provider(box):
    deployed(box.bridge(addPulumiAttributionLabel=False), CLUSTER, GKE)
    box.cloud.clear_requests()
    box.cloud.tokens = ["explicit"]
    arguments = box.provider_args() | {"access_token": "explicit", "default_labels": {}}
    options = f'provider=provider, import_="{GKE_ID}", ignore_changes=["deletionProtection"]'
    result = box.stack(program("", options, f'provider = gcp.Provider("own", **{arguments})')).up()
    assert result.ok and result.ops() == ["import"], result
    assert box.cloud.writes() == []


def test_a_create_that_times_out_is_still_recorded(box):
    box.cloud.inject(Fault("POST", "/clusters$", "slow", seconds=600))
    program = """
        import pulumi, pulumi_gcp as gcp
        options = pulumi.ResourceOptions(custom_timeouts=pulumi.CustomTimeouts(create="1s"))
        gcp.dataproc.Cluster("etl", region="us-central1", opts=options)
    """
    stack = box.stack(program)
    result = stack.up()
    assert not result.ok and "timeout" in result.errors[0], result
    assert stack.export()["deployment"]["resources"][-1]["initErrors"]


@pytest.mark.stand_in("it tests a switch of the stand-in")
def test_replaying_holds_hides_a_pool_from_its_clusters_replacement(box):
    pool = (
        'gcp.container.NodePool("pool", cluster=cluster.name, location="us-central1", '
        'opts=pulumi.ResourceOptions(ignore_changes=["cluster"]))'
    )
    stack = box.stack(program(after=pool))
    assert stack.up().ok
    stack.write(program('description="new"', after=pool))
    assert "replace" in stack.preview().ops("NodePool")
    box.replay_holds = True
    result = stack.preview()
    assert "replace" in result.ops("Cluster"), result
    assert result.ops("NodePool") == []


@pytest.mark.stand_in("the real plugin outlives a killed engine")
def test_a_killed_engine_leaves_no_process_and_the_stack_recovers(box):
    reached = threading.Event()
    box.cloud.inject(Fault("POST", "/clusters$", "slow", seconds=600))
    box.cloud.inject(Fault("POST", "/clusters$", "after", callback=lambda _: reached.set()))
    stack = box.stack(program())
    run = stack.start("up")
    while not reached.wait(0.05):
        assert run.running, run.wait()

    def plugins():
        found = []
        for process in run.processes():
            with contextlib.suppress(psutil.Error):
                found += re.findall("standin|terraform-provider", " ".join(process.cmdline()))
        return found

    assert plugins()
    os.kill(run.pid, signal.SIGKILL)
    for _ in range(600):
        if not plugins():
            break
        time.sleep(0.05)
    assert plugins() == []
    assert not run.kill().ok
    assert run.processes() == []
    assert [operation["type"] for operation in stack.recover()] == ["creating"]
    assert stack.recover() == []


@pytest.mark.parametrize("python", [None, sys.executable], ids=["warm", "cold"])
def test_a_program_gets_its_config_streams_and_exit_code(box, python):
    program = """
        import os, sys, pulumi
        print("preloaded" if "pulumi_gcp.compute.instance" in sys.modules else "fresh", os.environ["EXTRA"])
        pulumi.log.warn(pulumi.Config().require("note"))
        raise pulumi.RunError("stopped")
    """
    stack = box.stack(program, config={"note": "careful"}, python=python)
    stack.env["EXTRA"] = "extra"
    result = stack.preview()
    assert not result.ok
    assert ("fresh extra" if python else "preloaded extra") in result.text
    assert result.warnings == ["careful"]
    assert result.errors[0] == "stopped"
