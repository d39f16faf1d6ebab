"""Each field changed in the cloud, beside plain pulumi-gcp: a sample, and with `-m slow` all of them."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from pulumi_gcp_steady.providers.kinds import CLUSTER, DATAPROC, INSTANCE, NODE_POOL
from tests.diff import drift_sweep, sweep

SAMPLE = [
    (CLUSTER, "binary_authorization.evaluation_mode"),
    (CLUSTER, "maintenance_policy.daily_maintenance_window.start_time"),
    (CLUSTER, "master_authorized_networks_config.cidr_blocks.cidr_block"),
    (NODE_POOL, "autoscaling.max_node_count"),
    (NODE_POOL, "node_config.tags"),
    (DATAPROC, "cluster_config.autoscaling_config.policy_uri"),
    (DATAPROC, "cluster_config.lifecycle_config.idle_delete_ttl"),
]
BETA_SAMPLE = [
    (CLUSTER, "node_pools.node_config.kubelet_config.crash_loop_back_off.max_container_restart_period"),
    (NODE_POOL, "node_config.linux_node_config.custom_node_init.init_script.gcs_generation"),
    (NODE_POOL, "upgrade_settings.blue_green_settings.standard_rollout_policy.batch_node_count"),
    (INSTANCE, "network_interfaces.alias_ipv6_ranges.subnetwork_range_name"),
]
VM_SAMPLE = ["attached_disks.source", "metadata", "network_interfaces.alias_ip_ranges.ip_cidr_range"]


def faults(direct, table, field):
    return [
        text for text in drift_sweep.faults(direct, table, field) if not drift_sweep.is_listed(field, text)
    ]


def updatable(table):
    return [each for each in sweep.fields(table) if drift_sweep.can_drift(each)]


@pytest.mark.parametrize(("table", "path"), SAMPLE, ids=[path for _, path in SAMPLE])
def test_a_sample(direct, table, path):
    assert faults(direct, table, table.root.find(path)) == []


@pytest.mark.real_plugin("the stand-in's provider has no beta fields")
@pytest.mark.parametrize(("table", "path"), BETA_SAMPLE, ids=[path for _, path in BETA_SAMPLE])
def test_a_sample_of_beta_fields(direct, table, path):
    assert faults(direct, table, table.root.find(path)) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("table", "field"),
    [
        pytest.param(table, field, id=f"{table.component}.{field.path}")
        for table in (CLUSTER, NODE_POOL, DATAPROC)
        for field in updatable(table)
    ],
)
def test_every_field(direct, table, field):
    assert faults(direct, table, field) == []


@pytest.mark.parametrize(
    "fields",
    [
        pytest.param([INSTANCE.root.find(path) for path in VM_SAMPLE], id="sample"),
        pytest.param(updatable(INSTANCE), id="all", marks=pytest.mark.slow),
    ],
)
def test_the_fields_of_a_vm(direct, fields):
    """The provider sleeps for five seconds whenever it creates a VM, so these run side by side."""
    with ThreadPoolExecutor(40) as threads:
        found = threads.map(lambda field: (field.path, faults(direct, INSTANCE, field)), fields)
    assert {path: texts for path, texts in found if texts} == {}
