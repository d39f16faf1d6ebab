import subprocess
import sys

import pytest
from google.cloud import compute_v1, container_v1

from pulumi_gcp_steady.providers import kinds
from pulumi_gcp_steady.providers.cloud import protos
from pulumi_gcp_steady.providers.cloud.rest import from_rest, to_rest, unmapped
from pulumi_gcp_steady.providers.compute.rest_instance import INSTANCE
from pulumi_gcp_steady.providers.gke.pools.checks import unsendable
from pulumi_gcp_steady.providers.gke.pools.updates import CONCERNS
from pulumi_gcp_steady.providers.gke.rest_cluster import CLUSTER
from pulumi_gcp_steady.providers.gke.rest_pool import POOL
from tests.api.cloud import ROUTES

WORDS = {
    "architecture_taint_behavior": "NONE",
    "autoscaling_profile": "OPTIMIZE_UTILIZATION",
    "capabilities": ["HOST_CAPABILITY_PULL"],
    "cgroup_mode": "CGROUP_MODE_V2",
    "confidential_instance_type": "TDX",
    "consume_reservation_type": "NO_RESERVATION",
    "effect": "NO_EXECUTE",
    "gpu_driver_version": "LATEST",
    "gpu_sharing_strategy": "MPS",
    "gpudirect_strategy": "RDMA",
    "insecure_kubelet_readonly_port_enabled": "TRUE",
    "local_ssd_encryption_mode": "EPHEMERAL_KEY_ENCRYPTION",
    "location_policy": "ANY",
    "logging_variant": "MAX_THROUGHPUT",
    "node_kernel_module_loading.policy": "ENFORCE_SIGNED_MODULES",
    "operator": "NOT_IN",
    "osversion": "OS_VERSION_LTSC2022",
    "performance_monitoring_unit": "ENHANCED",
    "placement_policy.type": "COMPACT",
    "sandbox_config.type": "GVISOR",
    "sandbox_type": "gvisor",
    "secondary_boot_disks.mode": "CONTAINER_IMAGE_CACHE",
    "strategy": "BLUE_GREEN",
    "total_egress_bandwidth_tier": "TIER_1",
    "transparent_hugepage_defrag": "TRANSPARENT_HUGEPAGE_DEFRAG_NEVER",
    "transparent_hugepage_enabled": "TRANSPARENT_HUGEPAGE_ENABLED_NEVER",
    "workload_metadata_config.mode": "GKE_METADATA",
}
BETA_ONLY = (
    "ephemeral_storage_config.",
    "host_maintenance_policy.",
    "additional_node_network_configs.stack_type",
    "scheduling.maintenance_interval",
)
# These steer pulumi-gcp or are filled in by the API. node_count has a call of its own.
NOT_IN_THE_OBJECT = {
    *("cluster", "location", "project", "deletion_policy", "ignore_node_count_changes", "name_prefix"),
    *("effective_taints", "instance_group_urls", "managed_instance_group_urls", "upgrade_options"),
    *("start_time", "end_time", "node_count"),
}


def sample(field):
    for suffix, word in WORDS.items():
        if f".{field.path}".endswith(f".{suffix}"):
            return word
    # Text that is also a duration suits every other string.
    return {"str": "90s", "int": 7.0, "float": 0.5, "bool": True, "list": ["90s"], "map": {"a.b/c": "d"}}[
        field.shape.partition("<")[0].partition(":")[0]
    ]


def samples(block):
    """For each leaf, its path and arguments that set nothing else."""
    for field in block.children.values():
        if field.output or field.name in NOT_IN_THE_OBJECT:
            continue
        if not field.children:
            yield field.path, {field.name: sample(field)}
        for path, inner in samples(field):
            yield path, {field.name: inner if field.shape == "block" else [inner]}


def contains(whole, part):
    if isinstance(part, dict):
        return isinstance(whole, dict) and all(contains(whole.get(key), item) for key, item in part.items())
    if isinstance(part, list):
        return isinstance(whole, list) and len(whole) == len(part) and all(map(contains, whole, part))
    return whole == part


def under(resource, name):
    return [
        (path, {name: inner}) for path, inner in samples(getattr(kinds, resource.upper()).root.find(name))
    ]


@pytest.mark.parametrize(
    ("table", "message", "cases"),
    [
        (POOL, container_v1.NodePool, list(samples(kinds.NODE_POOL.root))),
        (POOL, container_v1.NodePool, list(samples(kinds.CLUSTER.root.find("node_pools")))),
        (POOL, container_v1.NodePool, under("cluster", "node_config")),
        (CLUSTER, container_v1.Cluster, under("cluster", "cluster_autoscaling")),
        (INSTANCE, compute_v1.Instance, under("instance", "scheduling")),
    ],
    ids=["pool", "inline pool", "default pool", "cluster_autoscaling", "scheduling"],
)
def test_every_field_survives_the_client_or_is_reported(table, message, cases):
    assert len(cases) > 20
    for path, values in cases:
        if any(name in path for name in BETA_ONLY):
            assert unmapped(table, values) == [path.removeprefix("node_pools.")]
            continue
        assert unmapped(table, values) == [], path
        back = from_rest(table, protos.dump(protos.parse(message, to_rest(table, values))))
        assert contains(back, values), path


def test_unset_beta_fields_are_not_reported():
    config = {"host_maintenance_policy": {"maintenance_interval": None}, "ephemeral_storage_config": {}}
    assert unsendable({"name": "a", "node_config": config, "newer": None, "cluster": "main"}) == []


def test_fields_newer_than_the_mapping_are_reported():
    values = {"node_config": {"taints": [{"key": "a", "newer": 1}], "shiny": {"enabled": True}}}
    assert unsendable(values) == ["node_config.shiny.enabled", "node_config.taints.newer"]


def test_a_pool_needs_more_than_a_prefix():
    assert unsendable({"name_prefix": "a-"}) == ["name_prefix"]


@pytest.mark.parametrize(
    ("route", "field", "expected"),
    [
        ("pool-update", "node_config.guest_accelerators.gpu_sharing_config.gpu_sharing_strategy", True),
        ("pool-update", "node_config.guest_accelerators.count", False),
        ("pool-update", "node_config.guest_accelerators", True),
        ("pool-update", "node_config.labels.example.com/team", True),
        ("pool-update", "node_config.kubelet_config", True),
        ("pool-update", "node_config.kubelet_config.newer", False),
        ("pool-update", "node_config.spot", False),
        ("pool-update", "node_config", False),
        ("pool-update", "network_config.pod_range", False),
        ("autoprovisioning", "cluster_autoscaling.auto_provisioning_defaults.boot_disk_kms_key", True),
        ("dns-cache", "addons_config.http_load_balancing.disabled", False),
        ("dataproc-update", "cluster_config.lifecycle_config.idle_stop_ttl", True),
        ("dataproc-update", "cluster_config.lifecycle_config.idle_start_time", False),
        ("scheduling", "scheduling.max_run_duration.seconds", True),
        ("scheduling", "scheduling.maintenance_interval", False),
        ("boot-disk-performance", "boot_disk.initialize_params.size", False),
    ],
)
def test_carries(route, field, expected):
    assert ROUTES[route].carries(field) is expected


def test_every_concern_names_real_arguments():
    pool = kinds.NODE_POOL.root
    for concern in CONCERNS:
        for path in concern.paths:
            assert pool.find(path) and ROUTES["pool-update"].carries(path)


def test_importing_loads_no_google_library():
    code = (
        "import sys; before = set(sys.modules); import pulumi_gcp_steady.providers.update; "
        "print([name for name in set(sys.modules) - before "
        "if name.startswith(('google.cloud', 'google.auth', 'requests'))])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
