"""Removing or emptying a value is sent, refused or reported."""

import pytest

from tests.stacks.app import (
    REGION,
    cluster,
    cluster_id,
    pool,
    pool_id,
    vm,
    vm_id,
)


@pytest.mark.slow
def test_an_edit_to_the_empty_string_is_sent_or_reported(app):
    app.up(vm(min_cpu_platform="Intel Skylake", allow_stopping_for_update=True))
    result = app.run("up", vm(min_cpu_platform="", allow_stopping_for_update=True))
    kept = app.cloud.get(vm_id()).get("minCpuPlatform") == "Intel Skylake"
    assert not kept or "no effect" in result.text or "not take effect" in result.text


def test_removing_a_false_whose_default_is_on_is_sent_or_reported(app):
    app.up(cluster(addons_config={"gce_persistent_disk_csi_driver_config": {"enabled": False}}))
    result = app.run("up", cluster())
    driver = app.cloud.get(cluster_id())["addonsConfig"].get("gcePersistentDiskCsiDriverConfig", {})
    assert driver.get("enabled") or "gce_persistent_disk_csi_driver_config" in result.text


@pytest.mark.slow
def test_removing_the_privileged_allowlist_revokes_it(app):
    autopilot = {"location": REGION, "initial_node_count": None, "enable_autopilot": True}
    app.up(cluster(**autopilot, autopilot_privileged_admissions=["gs://vendor/agent.yaml"]))
    app.run("up", cluster(**autopilot))
    assert "gs://vendor" not in str(app.cloud.get(cluster_id().replace("us-central1-a", REGION)))


@pytest.mark.slow
def test_removing_a_pools_extra_networks_needs_a_new_pool(app):
    host = cluster(
        enable_multi_networking=True, datapath_provider="ADVANCED_DATAPATH", ip_allocation_policy={}
    )
    extra = {"additional_node_network_configs": [{"network": "back", "subnetwork": "back-a"}]}
    app.up(host, pool(network_config={"enable_private_nodes": False, **extra}))
    assert not app.run("preview", host, pool(network_config={"enable_private_nodes": False})).ok


def test_an_inline_pool_dropped_while_adopting_is_not_kept_in_silence(app):
    def program(*names, plain=False):
        return cluster(
            plain=plain, initial_node_count=None, node_pools=[{"name": n, "node_count": 1} for n in names]
        )

    app.up(program("a", "b", plain=True))
    result = app.run("up", program("a"))
    assert not app.cloud.get(pool_id("b")) or not result.ok or result.warnings


@pytest.mark.slow
def test_an_expiring_ssh_key_in_the_code_is_sent(app):
    key = 'ops:ssh-rsa AAAA google-ssh {"userName":"ops@example.com","expireOn":"2031-01-01T00:00:00+0000"}'
    app.up(vm(metadata={"app": "1"}))
    app.run("up", vm(metadata={"app": "1", "ssh-keys": key}))
    assert key in [item["value"] for item in app.cloud.get(vm_id())["metadata"]["items"]]
