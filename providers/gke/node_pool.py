"""container.NodePool. The cluster's table reuses these rules for its inline and default pools."""

from __future__ import annotations

from typing import Any

from ..decision.model import Table
from ..fields.common import (
    A_MACHINE,
    A_NAME,
    A_PLACE,
    A_PROJECT,
    A_RANGE,
    A_SET,
    A_SIZE,
    A_VERSION,
    API_DEFAULT,
    API_SETS,
    AT_CREATION,
    BETA_COMPUTED,
    CLEARED,
    DELETION_POLICY,
    DROPS_EMPTY,
    ENTRY_REMOVED,
    ENUMERATIONS,
    FOUND_LATE,
    IN_PLACE,
    KEEPS_LABEL,
    LOWERED,
    NETWORK,
    NEVER_SENT,
    NEW_ONES_HAVE,
    PULUMI_DEFAULT,
    PULUMI_ONLY,
    RENAMED,
    SET,
    SPELLINGS,
    SUBNETWORK,
    WITH_SSDS,
    left_to_machine,
    newer,
    reported_only,
    standard_pmu,
)
from ..fields.meanings import (
    Caseless,
    Duration,
    Entries,
    KmsKey,
    LastSegment,
    MachineType,
    Meaning,
    Place,
    Project,
    Range,
    Reference,
    Scopes,
    Synonyms,
    Version,
)
from ..fields.rules import (
    RECREATES_NODES,
    REMOVES_NODES,
    Carried,
    Container,
    Context,
    Default,
    Emptied,
    Filled,
    Fixed,
    Kept,
    Means,
    NoEffect,
    Owned,
    Present,
    Protects,
    Renamed,
    RepairedBy,
    Resets,
    Routed,
    Rule,
    Sparse,
    Supplied,
    Unordered,
    Updatable,
    When,
)
from ..fields.scopes import NODE_DEFAULTS
from ..fields.values import Tree, dig, put
from . import versions
from .order import POOL_ORDER
from .pools.lifecycle import OWN_POOL
from .pools.routes import POOL_UPDATE
from .pools.updates import is_gke_taint

GKE_UPDATES = "pulumi-gcp would replace for it, but GKE updates it in place"
_STALE_COUNT = "GKE resizes the pool; pulumi-gcp could go on reporting the old count"
_CONFIDENTIAL_TYPE = "node_config.confidential_nodes.confidential_instance_type"
_BETWEEN_TYPES = "has to change between the old confidential type and the new"
_BLUE_GREEN = "upgrade_settings.blue_green_settings"
_STANDARD_ROLLOUT = f"{_BLUE_GREEN}.standard_rollout_policy"
_SCARCE = (
    "node_config.spot",
    "node_config.preemptible",
    "node_config.flex_start",
    "queued_provisioning.enabled",
)
_CFS_QUOTA = ("node_config", "kubelet_config", "cpu_cfs_quota")


class _Taints(Meaning):
    def cloud_adds(self, item: Any) -> bool:
        return is_gke_taint(item.get("key", ""))


def _empties_a_label(here: Context) -> bool:
    declared, _, state = here.values
    return isinstance(declared, dict) and any(
        value == "" != dig(state, (key,)) for key, value in declared.items()
    )


_CLUSTER = Reference("clusters", "locations")
_AUTOSCALED = When("autoscaling is on", lambda here: dig(here.scope.declared, "autoscaling") is not None)
_UPGRADED = When(
    "auto-upgrade is on and the live version is newer",
    lambda here: (
        dig(here.scope.state, "management.auto_upgrade") and newer(here.values.state, here.values.declared)
    ),
)
_TYPED_OR_OFF = When(
    "set, changed, or removed with confidential nodes turned off",
    lambda here: here.values.declared or not dig(here.parent.declared, "enabled"),
)

NODE_CONFIG: tuple[Rule, ...] = (
    Fixed("node_config", AT_CREATION),
    Updatable("node_config.{labels taints tags resource_manager_tags taint_config}", IN_PLACE),
    Updatable(
        """node_config.{boot_disk containerd_config disk_size_gb disk_type fast_socket gcfs_config gvnic
        image_type kubelet_config linux_node_config logging_variant machine_type node_image_configs
        resource_labels storage_pools windows_node_config workload_metadata_config
        confidential_nodes.enabled}""",
        IN_PLACE,
        disruption=RECREATES_NODES,
    ),
    Fixed(
        """node_config.{sandbox_config gpudirect_strategy
        advanced_machine_features.performance_monitoring_unit
        sole_tenant_config.min_node_cpus}""",
        NEVER_SENT,
    ),
    standard_pmu("node_config.advanced_machine_features"),
    Routed(
        "node_config.storage_pools",
        "older releases of pulumi-gcp leave the storage pools as they are",
        route=POOL_UPDATE,
        when=CLEARED,
        disruption=RECREATES_NODES,
    ),
    Routed(
        """node_config.{guest_accelerators.gpu_driver_installation_config
        guest_accelerators.gpu_sharing_config
        max_run_duration flex_start}""",
        GKE_UPDATES,
        route=POOL_UPDATE,
        when=SET,
        disruption=RECREATES_NODES,
    ),
    Routed(
        "node_config.confidential_nodes.confidential_instance_type",
        GKE_UPDATES,
        route=POOL_UPDATE,
        when=_TYPED_OR_OFF,
        disruption=RECREATES_NODES,
    ),
    Routed(
        "node_config.kubelet_config.cpu_cfs_quota",
        "state has false for off and for unset, which means on, so only the API can tell",
        route=POOL_UPDATE,
        when=When(
            "first written while state has false", lambda s: s.values.last is None and not s.values.state
        ),
        disruption=RECREATES_NODES,
    ),
    Routed(
        "node_config.labels",
        KEEPS_LABEL,
        route=POOL_UPDATE,
        when=When("a label gets an empty value", _empties_a_label),
    ),
    Carried("node_config.confidential_nodes", "sent together with the confidential type", POOL_UPDATE),
    Carried("node_config.machine_type", _BETWEEN_TYPES, POOL_UPDATE, along=_CONFIDENTIAL_TYPE),
    reported_only("node_config.effective_taints"),
    NoEffect(
        "node_config.ephemeral_storage_local_ssd_config.local_ssd_count",
        "GKE fills it in for the machine type",
        when=left_to_machine("node_config.machine_type", WITH_SSDS),
    ),
    Means(
        "node_config.oauth_scopes",
        "aliases stand for URLs, and GKE may add the logging and monitoring scopes",
        Scopes(sometimes=("logging-write", "monitoring", "monitoring-write")),
    ),
    Means(
        "node_config.metadata",
        "GKE turns the legacy metadata endpoints off unless told otherwise",
        Entries(
            implied=(("disable-legacy-endpoints", "true"),),
            sometimes="serial-port-logging-enable|install-ssh-psm",
        ),
    ),
    Means("node_config.resource_labels", "GKE adds labels of its own", Entries(reserved="goog-gke-.*")),
    Means(
        "node_config.labels",
        "GKE labels sandboxed and special nodes",
        Entries(sometimes=r"(sandbox\.gke\.io|cloud\.google\.com)/.*"),
    ),
    Means("node_config.taints", "GKE taints GPU, Arm, Windows and sandboxed pools", _Taints()),
    Means("node_config.machine_type", SPELLINGS, MachineType()),
    Means("node_config.{disk_type boot_disk.disk_type guest_accelerators.type}", SPELLINGS, LastSegment()),
    Means("node_config.{image_type sandbox_config.type sandbox_config.sandbox_type}", SPELLINGS, Caseless()),
    Renamed("node_config.sandbox_config.sandbox_type", RENAMED, to="type"),
    Means("node_config.boot_disk_kms_key", SPELLINGS, KmsKey()),
    Means("node_config.secondary_boot_disks.disk_image", SPELLINGS, Reference("images", "global")),
    Means("node_config.storage_pools", SPELLINGS, Reference("storagePools", "zones")),
    Means("node_config.min_cpu_platform", "no minimum", Synonyms(("automatic", "Automatic"), "")),
    Means(
        """node_config.{max_run_duration kubelet_config.cpu_cfs_quota_period
        kubelet_config.image_maximum_gc_age
        kubelet_config.image_minimum_gc_age kubelet_config.eviction_soft_grace_period.{imagefs_available
        imagefs_inodes_free memory_available nodefs_available nodefs_inodes_free pid_available}}""",
        SPELLINGS,
        Duration(),
    ),
    Unordered(
        """node_config.{tags taints storage_pools kubelet_config.allowed_unsafe_sysctls
        sole_tenant_config.node_affinities.values}""",
        A_SET,
    ),
    Default("node_config.service_account", API_DEFAULT, "default"),
    Default("node_config.oauth_scopes", "what pulumi-gcp sends", NODE_DEFAULTS),
    Default("node_config.{metadata labels}", "removing the map removes its entries", {}),
    Default("node_config.guest_accelerators", "removing the list removes the GPUs", []),
    Default("node_config.local_ssd_count", "removing the count removes the disks", 0),
    Default("node_config.logging_variant", API_DEFAULT, "DEFAULT"),
    Default("node_config.local_ssd_encryption_mode", API_DEFAULT, "STANDARD_ENCRYPTION"),
    Default("node_config.reservation_affinity.consume_reservation_type", API_DEFAULT, "ANY_RESERVATION"),
    Default("node_config.kubelet_config.cpu_cfs_quota", API_DEFAULT, True),
    Default("node_config.kubelet_config.{cpu_manager_policy topology_manager.policy}", API_DEFAULT, "none"),
    Default("node_config.kubelet_config.topology_manager.scope", API_DEFAULT, "container"),
    Default("node_config.kubelet_config.memory_manager.policy", API_DEFAULT, "None"),
    Default("node_config.kubelet_config.cpu_cfs_quota_period", API_DEFAULT, "100ms"),
    Default("node_config.kubelet_config.container_log_max_files", API_DEFAULT, 5),
    Default("node_config.kubelet_config.container_log_max_size", API_DEFAULT, "10Mi"),
    Default("node_config.kubelet_config.image_gc_high_threshold_percent", API_DEFAULT, 85),
    Default("node_config.kubelet_config.image_gc_low_threshold_percent", API_DEFAULT, 80),
    Default("node_config.kubelet_config.image_minimum_gc_age", API_DEFAULT, "2m"),
    Default("node_config.workload_metadata_config.mode", API_DEFAULT, "GCE_METADATA"),
    Default("node_config.min_cpu_platform", "no minimum", "automatic"),
    Default("node_config.shielded_instance_config.enable_secure_boot", PULUMI_DEFAULT, False, in_schema=True),
    Default(
        "node_config.linux_node_config.custom_node_init.init_script.gcs_generation",
        "without a script there is none",
        0,
    ),
    Filled(
        """node_config.{gpudirect_strategy node_image_configs node_image_configs.{image image_project}
        taint_config.architecture_taint_behavior
        kubelet_config.{shutdown_grace_period_seconds shutdown_grace_period_critical_pods_seconds}
        linux_node_config.custom_node_init.init_script.gcs_generation}""",
        BETA_COMPUTED,
    ),
    Filled("node_config.taint_config", "pulumi-gcp sends nothing when the block is removed"),
    Supplied(
        """node_config.{confidential_nodes containerd_config fast_socket gvnic kubelet_config
        linux_node_config windows_node_config}""",
        "GKE sets it for some machine types, versions and cluster settings",
    ),
    RepairedBy("node_config", FOUND_LATE, POOL_UPDATE),
    Kept("node_config.{machine_type disk_type boot_disk.disk_type}", A_MACHINE),
    Kept(
        """node_config.{disk_size_gb boot_disk kubelet_config.{max_parallel_image_pulls
        shutdown_grace_period_seconds shutdown_grace_period_critical_pods_seconds}}""",
        A_SIZE,
    ),
    Kept(
        """node_config.{node_image_configs linux_node_config.custom_node_init.init_script.gcs_generation
        guest_accelerators.gpu_driver_installation_config}""",
        A_VERSION,
    ),
    Kept(
        "node_config.workload_metadata_config",
        "left out, the mode follows the cluster's Workload Identity, and GKE has no call that unsets it",
    ),
    Resets("node_config.image_type", NEW_ONES_HAVE, "COS_CONTAINERD"),
    Kept(
        """node_config.{confidential_nodes containerd_config gcfs_config logging_variant
        kubelet_config.insecure_kubelet_readonly_port_enabled}""",
        "left out, a new pool takes it from its cluster, and GKE has no call that unsets it",
    ),
    Resets(
        """node_config.{fast_socket.enabled gvnic.enabled kubelet_config.single_process_oom_kill
        linux_node_config.{accurate_time_config.enable_ptp_kvm_time_sync swap_config.{enabled
        encryption_config.disabled}}}""",
        NEW_ONES_HAVE,
        False,
    ),
    Sparse("node_config.containerd_config.registry_hosts.hosts.cas", DROPS_EMPTY),
    Container("node_config", "it needs none of its fields, and means nothing by itself"),
    Resets("node_config.linux_node_config.cgroup_mode", NEW_ONES_HAVE, "CGROUP_MODE_UNSPECIFIED"),
    Resets(
        "node_config.linux_node_config.transparent_hugepage_enabled",
        NEW_ONES_HAVE,
        "TRANSPARENT_HUGEPAGE_ENABLED_UNSPECIFIED",
    ),
    Resets("node_config.taint_config.architecture_taint_behavior", NEW_ONES_HAVE, "ARM"),
    Protects("node_config.confidential_nodes.enabled", "the nodes' memory will no longer be encrypted"),
    Protects("node_config.linux_node_config.node_kernel_module_loading.policy", "unsigned modules will load"),
    Protects("node_config.{tags resource_manager_tags}", "firewall rules for these tags will stop applying"),
)

_LABELS_CLEARED = Routed(
    "node_config.labels",
    "pulumi-gcp makes no call when the last label goes",
    route=POOL_UPDATE,
    when=CLEARED,
)

#: What a pool's own resource, an inline pool and the default pool have in common.
POOL_NODE_CONFIG = (_LABELS_CLEARED, *NODE_CONFIG)

POOL: tuple[Rule, ...] = (
    *POOL_NODE_CONFIG,
    Fixed(
        "name name_prefix max_pods_per_node network_config placement_policy queued_provisioning", AT_CREATION
    ),
    Fixed("best_effort_provisioning", "not known to be updatable"),
    Fixed("placement_policy.{type tpu_topology} network_config.pod_cidr_overprovision_config", NEVER_SENT),
    Routed("node_count", _STALE_COUNT, route=POOL_UPDATE, when=LOWERED, disruption=REMOVES_NODES),
    Routed("node_count", _STALE_COUNT, route=POOL_UPDATE),
    NoEffect(
        "node_locations",
        "GKE takes an empty list for no change",
        when=When("emptied", lambda here: here.values.declared == []),
        hint="To move the pool, list the zones that you want.",
    ),
    Updatable("node_locations", IN_PLACE, when=ENTRY_REMOVED, disruption=REMOVES_NODES),
    Updatable("autoscaling management node_locations upgrade_settings node_drain_configs", IN_PLACE),
    Updatable(
        "version network_config.{enable_private_nodes network_performance_config}",
        IN_PLACE,
        disruption=RECREATES_NODES,
    ),
    Routed("queued_provisioning", GKE_UPDATES, route=POOL_UPDATE, when=SET, disruption=RECREATES_NODES),
    Routed(
        "network_config.network_performance_config",
        "pulumi-gcp leaves the tier as it is when the block goes",
        route=POOL_UPDATE,
        when=CLEARED,
        disruption=RECREATES_NODES,
    ),
    Routed("maintenance_policies", "pulumi-gcp plans an update for it and sends nothing", route=POOL_UPDATE),
    NoEffect(
        "initial_node_count",
        "only used when the pool is created",
        hint="To resize the pool, set node_count or autoscaling.",
    ),
    NoEffect("network_config.create_pod_range", "only used when the pool is created"),
    Owned("node_count", "the autoscaler sets the count", _AUTOSCALED),
    Owned("version", "GKE upgrades the pool by itself", _UPGRADED),
    Means("version", "a prefix stands for any version that starts with it", Version()),
    Means("network_config.pod_ipv4_cidr_block", "a range may be given by its size", Range()),
    Means("network_config.additional_node_network_configs.network", SPELLINGS, NETWORK),
    Means(
        """network_config.{subnetwork additional_node_network_configs.subnetwork
        additional_pod_network_configs.subnetwork}""",
        SPELLINGS,
        SUBNETWORK,
    ),
    Means("placement_policy.policy_name", SPELLINGS, Reference("resourcePolicies", "regions")),
    Means(
        """upgrade_settings.blue_green_settings.{node_pool_soak_duration
        standard_rollout_policy.batch_soak_duration
        autoscaled_rollout_policy.wait_for_drain_duration} node_drain_configs.{grace_termination_duration
        pdb_timeout_duration}""",
        SPELLINGS,
        Duration(),
    ),
    Default("network_config.network_performance_config.total_egress_bandwidth_tier", API_DEFAULT, "DEFAULT"),
    Default("network_config.additional_node_network_configs", "removing the list removes the networks", []),
    Carried("node_locations", _BETWEEN_TYPES, POOL_UPDATE, along=_CONFIDENTIAL_TYPE),
    Present(f"{_BLUE_GREEN}.autoscaled_rollout_policy", "even empty, it chooses the autoscaled rollout"),
    Default(f"{_STANDARD_ROLLOUT}.{{batch_node_count batch_percentage}}", "no size is asked for", 0),
    Default(f"{_STANDARD_ROLLOUT}.batch_soak_duration", API_DEFAULT, "0s"),
    Supplied(_STANDARD_ROLLOUT, "it is GKE's default policy"),
    Filled(f"{_BLUE_GREEN}.autoscaled_rollout_policy.wait_for_drain_duration", BETA_COMPUTED),
    Filled("maintenance_policies.exclusion_until_end_of_supports.{start_time end_time}", BETA_COMPUTED),
    Kept("maintenance_policies.exclusion_until_end_of_supports.{start_time end_time}", API_SETS),
    Kept("node_count max_pods_per_node *.additional_pod_network_configs.max_pods_per_node", A_SIZE),
    Supplied("network_config.network_performance_config", "a new pool takes it from the cluster"),
    RepairedBy(
        "autoscaling management network_config node_drain_configs node_locations upgrade_settings version",
        FOUND_LATE,
        POOL_UPDATE,
    ),
    Kept("name name_prefix", A_NAME),
    Kept("version", A_VERSION),
    Kept("node_locations network_config.{subnetwork additional_node_network_configs}", A_PLACE),
    Kept("network_config.{pod_ipv4_cidr_block pod_range}", A_RANGE),
    Kept(
        "network_config.enable_private_nodes",
        "left out, it follows the cluster, and GKE has no call that unsets it",
    ),
    Kept(_BLUE_GREEN, "GKE keeps a pool's blue-green timings and batch sizes until it is sent others"),
    Kept(
        "autoscaling.location_policy",
        "GKE chooses the policy of such a pool by its kind",
        when=When(
            "on Spot, preemptible, flex-start or queued nodes",
            lambda here: any(dig(here.scope.declared, each) for each in _SCARCE),
        ),
    ),
    Resets("network_config.pod_cidr_overprovision_config.disabled", NEW_ONES_HAVE, False),
    Sparse("maintenance_policies maintenance_policies.exclusion_until_end_of_supports", DROPS_EMPTY),
    Emptied("network_config.additional_node_network_configs", "pulumi-gcp would replace the pool for that"),
    Resets("autoscaling.location_policy", NEW_ONES_HAVE, "BALANCED"),
    Resets("upgrade_settings.max_surge", NEW_ONES_HAVE, 1),
    Resets("upgrade_settings.max_unavailable", NEW_ONES_HAVE, 0),
    Resets("node_drain_configs", NEW_ONES_HAVE, [{"respect_pdb_during_node_pool_deletion": False}]),
)


def pool_view(state: Any, declared: Any, last: Any) -> Any:
    """Returns a pool's state, less what pulumi-gcp misreports."""
    if dig(declared, _CFS_QUOTA) is False and dig(last, _CFS_QUOTA) is None and not dig(state, _CFS_QUOTA):
        state = put(state, _CFS_QUOTA, None)
    return _with_managed_taints(state, declared, last)


def _with_managed_taints(state: Any, *codes: Any) -> Any:
    """Returns a pool's state with the live taints whose keys are or were declared.

    pulumi-gcp reports only those whose keys it had in state before, which misses any that a route added.
    """
    live = dig(state, "node_config.effective_taints")
    if not isinstance(live, list):
        return state
    taints = (dig(code, "node_config.taints") for code in codes)
    keys = {dig(taint, "key") for found in taints if isinstance(found, list) for taint in found}
    return put(state, ("node_config", "taints"), [taint for taint in live if taint.get("key") in keys])


def _instance_groups(state: Tree) -> list[str]:
    return [url.rsplit("/", 1)[-1] for url in state.get("instance_group_urls") or ()]


def _future_cluster(declared: Tree, place: Place) -> str:
    cluster = declared.get("cluster")
    return str(_CLUSTER.canon(cluster, declared, place)) if isinstance(cluster, str) else ""


NODE_POOL = Table(
    kind="container.NodePool",
    token="gcp:container/nodePool:NodePool",
    component="GkeNodePool",
    noun="pool",
    loss="Its nodes {would} be deleted and their pods restarted. "
    "By default GKE ignores PodDisruptionBudgets when it deletes a pool.",
    service=__package__,
    catalog="node_pool",
    located_by="location",
    incarnation=_instance_groups,
    marked_in=("instance_group_urls",),
    timeout=120 * 60,
    never_held=("cluster",),
    view=pool_view,
    own_link=lambda state: dig(state, ("instance_group_urls", 0)),
    owner=lambda pool_id: pool_id.rpartition("/nodePools/")[0],
    owner_argument="cluster",
    future_owner=_future_cluster,
    check_new=versions.new_pool_problems,
    review=versions.review_pool,
    lifecycle=OWN_POOL,
    rules=(
        *POOL,
        *POOL_ORDER,
        Fixed("project location cluster", AT_CREATION),
        # An inline pool is rebuilt by a route, which sends any level.
        Fixed(
            "node_config.advanced_machine_features.performance_monitoring_unit",
            "fixed at creation, and a pool that pulumi-gcp 9 creates with STANDARD gets no unit at all",
            when=When("another level becomes STANDARD", lambda here: here.values.declared == "STANDARD"),
            hint="To keep a unit, use pulumi-gcp 10, or write ENHANCED, which has more events than STANDARD.",
        ),
        *DELETION_POLICY,
        ENUMERATIONS,
        Kept("project location", A_PLACE),
        Means("project", A_PROJECT, Project()),
        Updatable("ignore_node_count_changes", PULUMI_ONLY),
        Means("cluster", "a name, an ID or a link", _CLUSTER),
    ),
)
