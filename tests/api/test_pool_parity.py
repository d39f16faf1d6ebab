"""A pool that a route creates is the pool that the real provider creates."""

from pulumi_gcp_steady.providers import kinds
from pulumi_gcp_steady.providers.fields import scopes
from tests.api.cloud import CLUSTER, POOL, Cloud

TAINT = {"key": "team", "value": "a", "effect": "NO_SCHEDULE"}
ON, OFF = {"enabled": True}, {"enabled": False}
POOLS = [
    {},
    {"node_count": 2, "node_config": {"machine_type": "n2-standard-4"}, "management": {"auto_repair": False}},
    {"node_config": {"oauth_scopes": [*scopes._SCOPE_ALIASES, "https://www.googleapis.com/auth/cloudkms"]}},
    {
        "initial_node_count": 1,
        "autoscaling": {"min_node_count": 0, "max_node_count": 3},
        "max_pods_per_node": 32,
        "node_locations": ["us-central1-b"],
        "upgrade_settings": {"max_surge": 2, "max_unavailable": 0},
        "network_config": {
            "pod_ipv4_cidr_block": "10.96.0.0/20",
            "create_pod_range": True,
            "pod_range": "own",
        },
        "node_config": {
            "kubelet_config": {"pod_pids_limit": 2048},
            "shielded_instance_config": {"enable_secure_boot": True},
            "guest_accelerators": [{"type": "nvidia-l4", "count": 0}],
            "advanced_machine_features": {"threads_per_core": 1},
            "gcfs_config": OFF,
            "spot": False,
        },
    },
    {
        "autoscaling": {"total_max_node_count": 4, "location_policy": "ANY"},
        "queued_provisioning": ON,
        "placement_policy": {"type": "COMPACT"},
        "node_drain_configs": [{"respect_pdb_during_node_pool_deletion": True}],
        "upgrade_settings": {
            "strategy": "BLUE_GREEN",
            "blue_green_settings": {"standard_rollout_policy": {"batch_percentage": 0.5}},
        },
        "network_config": {
            "enable_private_nodes": True,
            "network_performance_config": {"total_egress_bandwidth_tier": "TIER_1"},
            "pod_cidr_overprovision_config": {"disabled": True},
        },
        "node_config": {
            "machine_type": "g2-standard-4",
            "guest_accelerators": [
                {
                    "type": "nvidia-l4",
                    "count": 1,
                    "gpu_driver_installation_config": {"gpu_driver_version": "LATEST"},
                    "gpu_sharing_config": {"gpu_sharing_strategy": "MPS", "max_shared_clients_per_gpu": 2},
                }
            ],
            "boot_disk": {"disk_type": "pd-ssd", "size_gb": 50},
            "containerd_config": {"writable_cgroups": ON},
            "ephemeral_storage_local_ssd_config": {"local_ssd_count": 1},
            "flex_start": True,
            "gvnic": ON,
            "image_type": "UBUNTU_CONTAINERD",
            "kubelet_config": {"cpu_cfs_quota": False, "insecure_kubelet_readonly_port_enabled": "TRUE"},
            "labels": {"team": "a"},
            "linux_node_config": {
                "sysctls": {"net.core.somaxconn": "2048"},
                "hugepages_config": {"hugepage_size2m": 2},
            },
            "logging_variant": "MAX_THROUGHPUT",
            "max_run_duration": "3600s",
            "metadata": {"disable-legacy-endpoints": "true", "a": "b"},
            "reservation_affinity": {"consume_reservation_type": "NO_RESERVATION"},
            "resource_labels": {"cost": "a"},
            "resource_manager_tags": {"tagKeys/1": "tagValues/2"},
            "secondary_boot_disks": [{"disk_image": "cache", "mode": "CONTAINER_IMAGE_CACHE"}],
            "service_account": "nodes@demo-project.iam.gserviceaccount.com",
            "tags": ["web"],
            "taints": [TAINT],
            "workload_metadata_config": {"mode": "GCE_METADATA"},
        },
    },
]


def wire(field, value):
    if not field.children:
        return value
    if isinstance(value, list):
        return [wire(field, item) for item in value]
    return {field.children[name].wire: wire(field.children[name], item) for name, item in value.items()}


def stored(cloud):
    """The pool without what differs between any two creations."""
    pool = cloud.get(POOL.id)
    cloud.remove(POOL.id)
    pool["config"]["oauthScopes"].sort()
    # The provider sends this wrapper even when it is empty.
    if pool["config"].get("loggingConfig") == {"variantConfig": {}}:
        del pool["config"]["loggingConfig"]
    return {key: value for key, value in pool.items() if key not in ("etag", "instanceGroupUrls")}


def test_the_same_arguments_make_the_same_pool(box):
    cloud, provider, fields = Cloud(box.cloud), box.bridge(pollInterval="10ms"), kinds.NODE_POOL.root
    cloud.cluster()
    for values in POOLS:
        address = {"name": "workers", "cluster": "main", "location": "us-central1-a"}
        checked = provider.check("gcp:container/nodePool:NodePool", "workers", wire(fields, values) | address)
        assert checked.failures == []
        provider.create("gcp:container/nodePool:NodePool", checked.inputs)
        theirs = stored(cloud)
        cloud.run(CLUSTER, "pool-add", (), values, "workers")
        assert stored(cloud) == theirs
