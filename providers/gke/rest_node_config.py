"""A pool's ``node_config`` in the GKE v1 API.

``ephemeral_storage_config`` and ``host_maintenance_policy`` are missing because only v1beta1 has them.
"""

from __future__ import annotations

from ..cloud.mapping import DURATION, ENUM, FLAG, INT, LONG, MAP, TEXT, TEXTS, Block, Leaf
from ..fields import scopes

_SWITCH = Block({"enabled": FLAG})
_TAINT = {"key": TEXT, "value": TEXT, "effect": ENUM}
_SIGNALS = Block(
    dict.fromkeys(
        (
            "imagefs_available",
            "imagefs_inodes_free",
            "memory_available",
            "nodefs_available",
            "nodefs_inodes_free",
            "pid_available",
        ),
        TEXT,
    )
)
_SECRET = {"gcp_secret_manager_secret_uri": TEXT}
_SWAP_SIZE = {
    "swap_size_gib": LONG(excludes=("swapSizePercent",)),
    "swap_size_percent": INT(excludes=("swapSizeGib",)),
}

SHIELDED = Block({"enable_integrity_monitoring": FLAG(default=True), "enable_secure_boot": FLAG})

_KUBELET = Block(
    {
        "allowed_unsafe_sysctls": TEXTS,
        "container_log_max_files": INT,
        "container_log_max_size": TEXT,
        "cpu_cfs_quota": FLAG(default=True, explicit=True, silent=None),
        "cpu_cfs_quota_period": TEXT,
        "cpu_manager_policy": TEXT,
        "crash_loop_back_off": Block({"max_container_restart_period": TEXT}),
        "eviction_max_pod_grace_period_seconds": INT,
        "eviction_minimum_reclaim": _SIGNALS,
        "eviction_soft": _SIGNALS,
        "eviction_soft_grace_period": _SIGNALS,
        "image_gc_high_threshold_percent": INT,
        "image_gc_low_threshold_percent": INT,
        "image_maximum_gc_age": TEXT,
        "image_minimum_gc_age": TEXT,
        "insecure_kubelet_readonly_port_enabled": Leaf(
            lambda value: str(value).upper() == "TRUE",
            lambda value: "TRUE" if value else "FALSE",
            default="FALSE",
            silent="FALSE",
            explicit=True,
        ),
        "max_parallel_image_pulls": INT,
        "memory_manager": Block({"policy": TEXT}),
        "pod_pids_limit": LONG,
        "shutdown_grace_period_critical_pods_seconds": INT(explicit=True),
        "shutdown_grace_period_seconds": INT(explicit=True),
        "single_process_oom_kill": FLAG(explicit=True),
        "topology_manager": Block({"policy": TEXT, "scope": TEXT}),
    }
)

_LINUX = Block(
    {
        "accurate_time_config": Block({"enable_ptp_kvm_time_sync": FLAG(explicit=True)}),
        "cgroup_mode": ENUM,
        "custom_node_init": Block(
            {"init_script": Block({**_SECRET, "gcs_generation": LONG, "gcs_uri": TEXT})}
        ),
        "hugepages_config": Block({"hugepage_size1g": INT, "hugepage_size2m": INT}, "hugepages"),
        "node_kernel_module_loading": Block({"policy": ENUM}),
        "swap_config": Block(
            {
                "boot_disk_profile": Block(
                    _SWAP_SIZE, marker=True, excludes=("dedicatedLocalSsdProfile", "ephemeralLocalSsdProfile")
                ),
                "dedicated_local_ssd_profile": Block(
                    {"disk_count": LONG},
                    marker=True,
                    excludes=("bootDiskProfile", "ephemeralLocalSsdProfile"),
                ),
                "ephemeral_local_ssd_profile": Block(
                    _SWAP_SIZE, marker=True, excludes=("bootDiskProfile", "dedicatedLocalSsdProfile")
                ),
                "enabled": FLAG(explicit=True),
                "encryption_config": Block({"disabled": FLAG(explicit=True)}),
            }
        ),
        "sysctls": MAP,
        "transparent_hugepage_defrag": ENUM,
        "transparent_hugepage_enabled": ENUM,
    }
)

_REGISTRY_HOST = Block(
    {
        "host": TEXT,
        "capabilities": TEXTS,
        "cas": Block(_SECRET, "ca", many=True),
        "clients": Block({"cert": Block(_SECRET), "key": Block(_SECRET)}, "client", many=True),
        "dial_timeout": DURATION,
        "headers": Block({"key": TEXT, "values": TEXTS("value")}, "header", many=True),
        "override_path": FLAG,
    },
    many=True,
)

_CONTAINERD = Block(
    {
        "private_registry_access_config": Block(
            {
                "enabled": FLAG,
                "certificate_authority_domain_configs": Block(
                    {"fqdns": TEXTS, "gcp_secret_manager_certificate_config": Block({"secret_uri": TEXT})},
                    "certificateAuthorityDomainConfig",
                    many=True,
                ),
            }
        ),
        "registry_hosts": Block({"server": TEXT, "hosts": _REGISTRY_HOST}, many=True),
        "writable_cgroups": _SWITCH,
    }
)

ACCELERATORS = Block(
    {
        "count": LONG("acceleratorCount"),
        "type": TEXT("acceleratorType"),
        "gpu_driver_installation_config": Block({"gpu_driver_version": ENUM}),
        "gpu_partition_size": TEXT,
        "gpu_sharing_config": Block({"gpu_sharing_strategy": ENUM, "max_shared_clients_per_gpu": LONG}),
    },
    "accelerators",
    many=True,
)

NODE_CONFIG = Block(
    {
        "advanced_machine_features": Block(
            {
                "threads_per_core": LONG,
                "enable_nested_virtualization": FLAG(explicit=True),
                "performance_monitoring_unit": ENUM,
            }
        ),
        "boot_disk": Block(
            {"disk_type": TEXT, "provisioned_iops": LONG, "provisioned_throughput": LONG, "size_gb": LONG}
        ),
        "boot_disk_kms_key": TEXT,
        "confidential_nodes": Block({"enabled": FLAG, "confidential_instance_type": ENUM}),
        "containerd_config": _CONTAINERD,
        "disk_size_gb": INT,
        "disk_type": TEXT,
        "effective_taints": None,
        "enable_confidential_storage": FLAG,
        "ephemeral_storage_local_ssd_config": Block({"local_ssd_count": INT, "data_cache_count": INT}),
        "fast_socket": _SWITCH,
        "flex_start": FLAG(explicit=True),
        "gcfs_config": _SWITCH,
        "gpudirect_strategy": Leaf(
            lambda value: ENUM.send(value.upper()), at="gpuDirectConfig.gpuDirectStrategy"
        ),
        "guest_accelerators": ACCELERATORS,
        "gvnic": _SWITCH,
        "image_type": TEXT,
        "kubelet_config": _KUBELET,
        "labels": MAP,
        "linux_node_config": _LINUX,
        "local_nvme_ssd_block_config": Block({"local_ssd_count": INT}),
        "local_ssd_count": INT,
        "local_ssd_encryption_mode": ENUM,
        "logging_variant": ENUM("loggingConfig.variantConfig.variant", silent="DEFAULT"),
        "machine_type": TEXT,
        "max_run_duration": DURATION,
        "metadata": MAP,
        "min_cpu_platform": TEXT,
        "node_group": TEXT,
        "node_image_configs": Block({"image": TEXT, "image_project": TEXT}, "nodeImageConfig", boxed=True),
        "oauth_scopes": Leaf(scopes.expand, list),
        "preemptible": FLAG,
        "reservation_affinity": Block({"consume_reservation_type": ENUM, "key": TEXT, "values": TEXTS}),
        "resource_labels": MAP,
        "resource_manager_tags": MAP("resourceManagerTags.tags"),
        # The beta argument sandbox_type is the same setting in lower case.
        "sandbox_config": Block(
            {"sandbox_type": Leaf(str.upper, str.lower, "type"), "type": Leaf(str.upper)}
        ),
        "secondary_boot_disks": Block({"disk_image": TEXT, "mode": ENUM}, many=True),
        "service_account": TEXT,
        "shielded_instance_config": SHIELDED,
        "sole_tenant_config": Block(
            {
                "node_affinities": Block({"key": TEXT, "operator": ENUM, "values": TEXTS}, many=True),
                "min_node_cpus": INT,
            }
        ),
        "spot": FLAG,
        "storage_pools": TEXTS,
        "tags": TEXTS,
        "taint_config": Block({"architecture_taint_behavior": ENUM}),
        "taints": Block(_TAINT, many=True),
        "windows_node_config": Block({"osversion": ENUM("osVersion")}),
        "workload_metadata_config": Block({"mode": ENUM}),
    },
    "config",
)
