"""container.Cluster."""

from __future__ import annotations

import hashlib
import ipaddress
import re
from collections.abc import Iterator, Sequence
from typing import Any

from ..decision.model import Change, Facts, Problem, Table, Verdict
from ..fields.catalog import Field
from ..fields.common import (
    A_PROJECT,
    A_SET,
    A_VERSION,
    API_DEFAULT,
    AT_CREATION,
    CLEARED,
    DELETION_POLICY,
    DROPS_EMPTY,
    ENTRY_REMOVED,
    ENUMERATIONS,
    FOUND_LATE,
    IN_PLACE,
    KEEPS_LABEL,
    NETWORK,
    NEVER_SENT,
    PULUMI_DEFAULT,
    PULUMI_ONLY,
    RENAMED,
    SET,
    SPELLINGS,
    SUBNETWORK,
    newer,
    reported_only,
)
from ..fields.meanings import (
    Caseless,
    Duration,
    KmsKey,
    Link,
    Project,
    Range,
    Recurrence,
    Scopes,
    Synonyms,
    TimeOfDay,
    Timestamp,
    Version,
    version_key,
)
from ..fields.rules import (
    RECREATES_NODES,
    REMOVES_NODES,
    Carried,
    Context,
    Default,
    Dormant,
    Emptiable,
    Fixed,
    Impossible,
    Means,
    NoEffect,
    Owned,
    Present,
    Renamed,
    RepairedBy,
    Routed,
    Rule,
    Sides,
    Sparse,
    Supplied,
    Unordered,
    Unsent,
    Updatable,
    When,
)
from ..fields.values import Tree, dig, put
from . import inline_pools, versions
from .cluster_removals import NAP, REMOVALS
from .cluster_routes import AUTOPROVISIONING, DNS_CACHE, LABELS, OPEN_CONTROL_PLANE
from .inline_pools import AUTOPILOT, POOLS, lacks_default_pool
from .node_pool import pool_view
from .order import CLUSTER_ORDER
from .pools.lifecycle import INLINE_POOLS
from .pools.unmanaged import unmanaged_pools
from .rest_cluster import DEFAULT_POOL

NODE_RANGE = "node_ipv4_cidr_block"
_DNS_CACHE = ("addons_config", "dns_cache_config")


def _ranges(here: Context) -> tuple[ipaddress.IPv4Network, ipaddress.IPv4Network] | None:
    try:
        return ipaddress.IPv4Network(str(here.values.state)), ipaddress.IPv4Network(str(here.values.declared))
    except ValueError:
        return None


def _default_pool_upgraded(here: Context) -> bool:
    automatic = dig(here.resource.state, ("node_pools", DEFAULT_POOL, "management", "auto_upgrade"))
    return automatic is not False and newer(here.values.state, here.values.declared)


def _is_passed(here: Context) -> bool:
    minimum, master = here.values.declared, here.resource.state.get("master_version") or here.values.state
    passed = isinstance(minimum, str) and newer(master, minimum) and not Version().meets(minimum, master)
    return passed and not versions.goes_back(*here.resource)


def _control_plane(components: Any) -> frozenset[Any]:
    return frozenset(components if isinstance(components, list) else ()) - {"SYSTEM_COMPONENTS", "WORKLOADS"}


_ZONAL = When("in a zonal cluster", lambda here: here.place.location != here.place.region, foresees=True)
_API_DOWN = "a zonal cluster's Kubernetes API will be down for some minutes"
_CONTROL_PLANE_LOGS = When(
    "a zonal cluster's control-plane logs change",
    lambda here: _ZONAL.holds(here) and len({_control_plane(side) for side in here.values[::2]}) > 1,
)
_LEAVES_VPC_SCOPE = When(
    "the cluster has Cloud DNS with VPC scope",
    lambda here: dig(here.resource.state, "dns_config.cluster_dns_scope") == "VPC_SCOPE",
)
_MIGRATING = When(
    "GKE is migrating the cluster", lambda here: str(here.values.state).startswith("MIGRATE_TO_")
)
_WIDENED = When("widened", lambda here: (both := _ranges(here)) and both[0].subnet_of(both[1]))
_NARROWED = When(
    "narrowed", lambda here: (both := _ranges(here)) and both[0] != both[1] and both[1].subnet_of(both[0])
)
_NETWORKING: tuple[Rule, ...] = (
    Fixed(
        """network subnetwork cluster_ipv4_cidr networking_mode default_max_pods_per_node
        dataplane_optimization_mode ip_allocation_policy
        private_cluster_config.{master_ipv4_cidr_block private_endpoint_subnetwork}""",
        AT_CREATION,
    ),
    Fixed(
        "datapath_provider",
        AT_CREATION,
        hint="GKE can migrate a VPC-native cluster to Dataplane V2 in place, in Preview: run `gcloud "
        "container clusters update --enable-dataplane-v2`, then `pulumi refresh`.",
    ),
    NoEffect("datapath_provider", "GKE is migrating the cluster to Dataplane V2", when=_MIGRATING),
    Routed(
        "master_authorized_networks_config",
        "pulumi-gcp leaves the allow list in force when the block goes",
        route=OPEN_CONTROL_PLANE,
        when=When("the block is removed", lambda here: here.values.declared is None),
        inherited=False,
        resets=True,
        shown=True,
    ),
    Carried(
        "control_plane_endpoints_config private_cluster_config",
        "sent together with the authorized networks",
        OPEN_CONTROL_PLANE,
        along="master_authorized_networks_config",
    ),
    Fixed("ip_allocation_policy.pod_cidr_overprovision_config", NEVER_SENT),
    Fixed("enable_l4_ilb_subsetting enable_fqdn_network_policy", "cannot be turned off again", when=CLEARED),
    Fixed("dns_config.additive_vpc_scope_dns_domain", "fixed at creation on Autopilot", when=AUTOPILOT),
    Updatable("node_locations", IN_PLACE, when=ENTRY_REMOVED, disruption=REMOVES_NODES),
    Updatable(
        """ip_allocation_policy.{additional_ip_ranges_configs additional_pod_ranges_config auto_ipam_config
        network_tier_config stack_type} private_cluster_config control_plane_endpoints_config
        master_authorized_networks_config default_snat_status disable_l4_lb_firewall_reconciliation
        enable_cilium_clusterwide_network_policy enable_fqdn_network_policy enable_l4_ilb_subsetting
        enable_multi_networking gateway_api_config in_transit_encryption_config node_locations
        service_external_ips_config""",
        IN_PLACE,
    ),
    Updatable(
        "enable_intranode_visibility network_policy private_ipv6_google_access",
        IN_PLACE,
        disruption=RECREATES_NODES,
    ),
    Updatable(
        "dns_config",
        IN_PLACE,
        instead={"cluster_dns": "PLATFORM_DEFAULT"},
        disruption="pods keep the old resolver, and may fail lookups, until their pool is upgraded or new",
    ),
    Impossible(
        "dns_config.{cluster_dns cluster_dns_scope cluster_dns_domain}",
        "VPC scope cannot be turned off, nor its domain changed",
        when=_LEAVES_VPC_SCOPE,
    ),
    Updatable(
        "network_performance_config",
        IN_PLACE,
        disruption=RECREATES_NODES,
        instead={"total_egress_bandwidth_tier": "TIER_UNSPECIFIED"},
    ),
    Impossible(
        NODE_RANGE,
        "a subnetwork cannot shrink, and a new one cannot overlap it",
        when=_NARROWED,
        hint="Keep the range, widen it, or choose one that does not overlap it.",
    ),
    Updatable(NODE_RANGE, "the subnetwork is widened in place", when=_WIDENED),
    Fixed(
        NODE_RANGE,
        "needs another subnetwork, and a cluster cannot move",
        hint="A range that contains the old one is applied in place. To stay in a subnetwork that the "
        "component did not create, name it in subnetwork instead.",
    ),
    reported_only("private_cluster_config.{peering_name private_endpoint public_endpoint}"),
    Unsent("node_pools.node_locations", "pulumi-gcp does not send it when it creates the cluster"),
    Present("ip_allocation_policy", "even empty, it makes the cluster VPC-native"),
    Present("master_authorized_networks_config", "even empty, it closes the control plane to other networks"),
    Means("network", SPELLINGS, NETWORK),
    Means(
        """subnetwork private_cluster_config.private_endpoint_subnetwork
        ip_allocation_policy.additional_ip_ranges_configs.subnetwork""",
        SPELLINGS,
        SUBNETWORK,
    ),
    Means(
        "cluster_ipv4_cidr ip_allocation_policy.{cluster_ipv4_cidr_block services_ipv4_cidr_block}",
        "a range may be given by its size",
        Range(),
    ),
    Means(f"{NODE_RANGE} private_cluster_config.master_ipv4_cidr_block", SPELLINGS, Range(by_size=False)),
    Means("master_authorized_networks_config.cidr_blocks.cidr_block", SPELLINGS, Range(by_size=False)),
    Unordered(
        """ip_allocation_policy.{additional_ip_ranges_configs
        additional_ip_ranges_configs.pod_ipv4_range_names}""",
        A_SET,
    ),
    Default("datapath_provider", API_DEFAULT, "LEGACY_DATAPATH"),
    Default("dns_config.cluster_dns", API_DEFAULT, "PLATFORM_DEFAULT"),
    Default("gateway_api_config.channel", API_DEFAULT, "CHANNEL_DISABLED"),
    Default("in_transit_encryption_config", API_DEFAULT, "IN_TRANSIT_ENCRYPTION_DISABLED"),
    Default("private_ipv6_google_access", API_DEFAULT, "PRIVATE_IPV6_GOOGLE_ACCESS_DISABLED"),
    Default("network_performance_config.total_egress_bandwidth_tier", API_DEFAULT, "DEFAULT"),
)

_FEATURES: tuple[Rule, ...] = (
    Fixed(
        """name project location description enable_autopilot enable_kubernetes_alpha enable_tpu tpu_config
        confidential_nodes master_auth
        user_managed_keys_config.{cluster_ca etcd_api_ca etcd_peer_ca aggregation_ca}""",
        AT_CREATION,
    ),
    Fixed("enable_k8s_beta_apis.enabled_apis", "an API cannot be disabled again", when=ENTRY_REMOVED),
    Updatable(
        """addons_config allow_net_admin anonymous_authentication_config authenticator_groups_config
        autopilot_cluster_policy_config autopilot_privileged_admissions
        cluster_autoscaling
        cluster_telemetry cost_management_config database_encryption desired_emulated_version
        enable_k8s_beta_apis
        enable_legacy_abac enterprise_config fleet gke_auto_upgrade_config identity_service_config
        logging_config
        logging_service maintenance_policy managed_machine_learning_diagnostics_config
        managed_opentelemetry_config mesh_certificates min_master_version monitoring_config monitoring_service
        node_creation_config node_pool_auto_config node_pool_defaults notification_config pod_autoscaling
        protect_config rbac_binding_config release_channel resource_labels
        resource_usage_export_config security_posture_config user_managed_keys_config
        vertical_pod_autoscaling workload_alts_config
        workload_identity_config""",
        IN_PLACE,
    ),
    Updatable("min_master_version", IN_PLACE, when=_ZONAL, disruption=_API_DOWN),
    Updatable("logging_config.enable_components", IN_PLACE, when=_CONTROL_PLANE_LOGS, disruption=_API_DOWN),
    Updatable(
        "enable_shielded_nodes", IN_PLACE, when=_ZONAL, disruption=f"{RECREATES_NODES}, and {_API_DOWN}"
    ),
    Updatable(
        "node_pool_auto_config.node_kubelet_config",
        IN_PLACE,
        disruption="GKE will recreate every Autopilot node at once, maintenance window or not",
    ),
    Updatable(
        "node_pool_defaults.node_config_defaults.gcfs_config",
        IN_PLACE,
        disruption="in the next window, GKE will recreate the nodes of pools with no setting of their own",
    ),
    Updatable(
        """node_version enable_shielded_nodes addons_config.{network_policy_config lustre_csi_driver_config}
        node_pool_defaults.node_config_defaults.containerd_config""",
        IN_PLACE,
        disruption=RECREATES_NODES,
    ),
    Updatable(
        "secret_manager_config secret_sync_config",
        IN_PLACE,
        instead={"enabled": False, "rotation_config": {"enabled": False}},
    ),
    Updatable("pod_security_policy_config", IN_PLACE, instead={"enabled": False}),
    Updatable("binary_authorization", IN_PLACE, instead={"evaluation_mode": "DISABLED"}),
    Renamed(
        "binary_authorization.enabled",
        RENAMED,
        to="evaluation_mode",
        values=((True, "PROJECT_SINGLETON_POLICY_ENFORCE"), (False, "DISABLED")),
    ),
    NoEffect(
        "fleet",
        "the cluster was registered through the fleet's own API, and pulumi-gcp then ignores this block",
        when=When(
            "the cluster is pre-registered", lambda here: dig(here.resource.state, "fleet.pre_registered")
        ),
        hint="Change the membership where it was made, such as in its gkehub.Membership.",
        suppressed=True,
    ),
    NoEffect("min_master_version", "the control plane keeps its version", when=CLEARED),
    NoEffect(
        "min_master_version",
        "the control plane is past this version, and is not downgraded",
        when=When("lower than the control plane's version", _is_passed),
    ),
    Impossible(
        "min_master_version",
        "GKE does not take a control plane back to an earlier minor version",
        when=When(
            "lowered from the control plane's minor version", lambda here: versions.goes_back(*here.resource)
        ),
        hint="Keep the old value, or remove the argument. The control plane stays as it is either way.",
    ),
    Emptiable("resource_labels", KEEPS_LABEL, LABELS),
    Means("project fleet.project", A_PROJECT, Project()),
    NoEffect("desired_emulated_version", A_VERSION, when=CLEARED),
    *DELETION_POLICY,
    # pulumi-gcp sends rollback_safe_upgrade with the control plane's next upgrade.
    Updatable(
        "deletion_protection ignore_node_count_changes rollback_safe_upgrade skip_node_pool_refresh",
        PULUMI_ONLY,
    ),
    NoEffect(
        f"""cluster_autoscaling.{{resource_limits autoscaling_profile}} {NAP}.{{disk_size disk_type
        image_type}}
        dns_config.{{cluster_dns cluster_dns_domain cluster_dns_scope}}""",
        "Autopilot chooses it, and pulumi-gcp ignores an edit",
        when=AUTOPILOT,
    ),
    Routed(
        "addons_config.dns_cache_config",
        "one call with only this add-on",
        route=DNS_CACHE,
        shown=True,
        disruption=RECREATES_NODES,
        hint="GKE rolls the nodes in the next maintenance window, so the update may finish first.",
    ),
    Routed(
        f"{NAP}.boot_disk_kms_key",
        "a default for pools that are provisioned later",
        route=AUTOPROVISIONING,
        when=SET,
    ),
    Fixed(f"{NAP}.boot_disk_kms_key", "GKE is not known to clear the key"),
    Carried("cluster_autoscaling", "sent together with the auto-provisioning disk key", AUTOPROVISIONING),
    reported_only(
        f"""master_auth.{{client_certificate client_key cluster_ca_certificate}}
        enterprise_config.cluster_tier
        fleet.{{membership membership_id membership_location pre_registered}}
        {NAP}.management.upgrade_options
        maintenance_policy.daily_maintenance_window.duration tpu_config.ipv4_cidr_block
        maintenance_policy.disruption_budget.{{last_disruption_time last_minor_version_disruption_time}}
        user_managed_keys_config.control_plane_disk_encryption_key_versions
        control_plane_endpoints_config.dns_endpoint_config.endpoint"""
    ),
    # Not the upgrade settings, to which the route adds a surge that would then count as drift.
    RepairedBy(
        f"""cluster_autoscaling.{{auto_provisioning_locations autoscaling_profile enabled resource_limits
        default_compute_class_enabled}} {NAP}.{{disk_size disk_type image_type management min_cpu_platform
        oauth_scopes service_account shielded_instance_config}}""",
        FOUND_LATE,
        AUTOPROVISIONING,
    ),
    Supplied(
        """cluster_autoscaling.auto_provisioning_defaults control_plane_endpoints_config dns_config
        node_pool_auto_config.linux_node_config node_pool_defaults rbac_binding_config""",
        "GKE sets it on a new cluster, by its version and mode",
    ),
    Supplied("addons_config.cloudrun_config.load_balancer_type", "GKE sets it along with the add-on"),
    Owned(
        "dns_config.cluster_dns",
        "GKE has begun to name its own default resolver",
        When("left out, and kube-dns is in use", lambda here: here.values[::2] == (None, "KUBE_DNS")),
    ),
    Sparse("node_pool_defaults.node_config_defaults.containerd_config.registry_hosts.hosts.cas", DROPS_EMPTY),
    Dormant(
        """binary_authorization network_policy pod_security_policy_config secret_manager_config
        secret_sync_config""",
        "pulumi-gcp takes a block that is off for none",
    ),
    Supplied("private_cluster_config", "GKE repeats here what the pools and the endpoints are set to"),
    Owned(
        "node_version",
        "GKE upgrades the nodes by itself",
        When("auto-upgrade is on and the live version is newer", _default_pool_upgraded),
    ),
    Means(
        "node_version min_master_version", "a prefix stands for any version that starts with it", Version()
    ),
    Means(
        f"{NAP}.oauth_scopes",
        "aliases stand for URLs, and GKE may add the logging and monitoring scopes",
        Scopes(sometimes=("logging-write", "monitoring", "monitoring-write")),
    ),
    Means(f"{NAP}.min_cpu_platform", "no minimum", Synonyms(("automatic", "Automatic"), "")),
    Means("addons_config.istio_config.auth", API_DEFAULT, Synonyms(("AUTH_NONE",), "")),
    Means(f"{NAP}.image_type", SPELLINGS, Caseless()),
    Means(f"{NAP}.boot_disk_kms_key database_encryption.key_name", SPELLINGS, KmsKey()),
    Means("notification_config.pubsub.topic", SPELLINGS, Link()),
    Means(
        "database_encryption.state",
        "GKE reports encryption under either name",
        Synonyms(("ALL_OBJECTS_ENCRYPTION_ENABLED",), "ENCRYPTED"),
    ),
    Means(
        "maintenance_policy.{recurring_window maintenance_exclusions}.{start_time end_time}",
        "GKE answers in UTC",
        Timestamp(),
    ),
    Means("maintenance_policy.daily_maintenance_window.start_time", SPELLINGS, TimeOfDay()),
    Means(
        "maintenance_policy.{recurring_window recurring_maintenance_window}.recurrence",
        SPELLINGS,
        Recurrence(),
    ),
    Means(
        f"""{NAP}.upgrade_settings.blue_green_settings.{{node_pool_soak_duration
        standard_rollout_policy.batch_soak_duration}} secret_manager_config.rotation_config.rotation_interval
        secret_sync_config.rotation_config.rotation_interval rollback_safe_upgrade.control_plane_soak_duration
        maintenance_policy.disruption_budget.{{minor_version_disruption_interval
        patch_version_disruption_interval}}
        maintenance_policy.recurring_maintenance_window.window_duration""",
        SPELLINGS,
        Duration(),
    ),
    Unordered(
        f"""logging_config.enable_components monitoring_config.enable_components {NAP}.oauth_scopes
        cluster_autoscaling.{{resource_limits auto_provisioning_locations}} autopilot_privileged_admissions
        notification_config.pubsub.filter.event_types node_pool_auto_config.network_tags.tags""",
        A_SET,
    ),
    Default(
        f"""disable_l4_lb_firewall_reconciliation enable_cilium_clusterwide_network_policy enable_legacy_abac
        enable_fqdn_network_policy enable_multi_networking {NAP}.shielded_instance_config.enable_secure_boot
        resource_usage_export_config.enable_network_egress_metering""",
        PULUMI_DEFAULT,
        False,
        in_schema=True,
    ),
    Default("binary_authorization.evaluation_mode", API_DEFAULT, "DISABLED"),
    Default("confidential_nodes.confidential_instance_type", API_DEFAULT, "SEV"),
    Default("database_encryption.state", API_DEFAULT, "DECRYPTED"),
    Default("node_pool_defaults.node_config_defaults.logging_variant", API_DEFAULT, "DEFAULT"),
)


def _view(state: Tree, declared: Tree, last: Tree) -> Tree:
    pools = state.get("node_pools") or {}
    # GKE also reports other resources' pools here, whose secrets are not marked as such.
    if declared.get("remove_default_node_pool") is True or (pools and DEFAULT_POOL not in pools):
        state = put(state, ("node_config",), None)
    ours = {DEFAULT_POOL}.union(
        *(each for code in (declared, last) if isinstance(each := code.get("node_pools"), dict))
    )
    if not ours.issuperset(pools):
        state = {**state, "node_pools": {name: pool for name, pool in pools.items() if name in ours}}
    if DEFAULT_POOL in pools and next(iter(pools)) != DEFAULT_POOL:
        # GKE fills the cluster's node_config from whichever pool comes first.
        state = put(state, ("node_config",), pools[DEFAULT_POOL].get("node_config"))
    state = pool_view(state, declared, last)
    for name, pool in pools.items():
        codes = [dig(code, ("node_pools", name)) for code in (declared, last)]
        if any(codes):
            state = put(state, ("node_pools", name), pool_view(pool, *codes))
    if declared.get("remove_default_node_pool") is True and lacks_default_pool(state):
        # State only repeats the code here, and has nothing after an import.
        state = {**state, "remove_default_node_pool": True}
    return _with_reached_minimum(state, declared, last)


def _with_reached_minimum(state: Tree, declared: Tree, last: Tree) -> Tree:
    minimum, master = declared.get("min_master_version"), state.get("master_version")
    reached = (
        isinstance(minimum, str) and master and (Version().meets(minimum, master) or newer(master, minimum))
    )
    if reached and not versions.goes_back(declared, last, state):
        # State only repeats the code here. What counts is that the control plane has reached the minimum.
        state = {**state, "min_master_version": minimum}
    return state


def _problems(declared: Tree, state: Tree) -> Iterator[Problem]:
    if dig(declared, _DNS_CACHE) is not None:
        version: Any = state.get("master_version") or declared.get("min_master_version")
        if declared.get("enable_autopilot", state.get("enable_autopilot")) is True:
            yield Problem(
                _DNS_CACHE, "cannot be set on Autopilot, where the cache is always on. Remove the block."
            )
        elif dig(declared, (*_DNS_CACHE, "enabled")) is True and (1,) < version_key(version) < (1, 15):
            yield Problem(_DNS_CACHE, f"needs GKE 1.15 or later, not {version}. Upgrade the cluster first.")
    block = declared.get(NODE_RANGE)
    if isinstance(block, str) and ":" in block:
        yield Problem((NODE_RANGE,), "must be an IPv4 range.")
    elif isinstance(block, str) and block.endswith(("/30", "/31", "/32")):
        yield Problem((NODE_RANGE,), "is too small: a subnetwork's range is /29 or wider.")


def _review(root: Field, changes: Sequence[Change], facts: Facts, sides: Sides) -> list[Change]:
    # A new range brings a new subnetwork: that is one change, under the name that the user wrote.
    if any(
        each.path == (NODE_RANGE,) and each.verdict in (Verdict.REPLACES, Verdict.IMPOSSIBLE)
        for each in changes
    ):
        changes = [each for each in changes if each.path != ("subnetwork",)]
    return versions.review_cluster(inline_pools.review(root, changes, facts, sides), facts, sides)


def _project_number(state: Tree) -> str:
    """Returns the project's number, which is part of the DNS endpoint's name."""
    endpoint = dig(state, "control_plane_endpoints_config.dns_endpoint_config.endpoint")
    found = re.match(r"gke-[0-9a-f]+-(\d+)\.", str(endpoint))
    return found[1] if found else ""


def _incarnation(state: Tree) -> list[str]:
    """Returns what tells this cluster from an earlier one of its name.

    The DNS endpoint holds a hash per cluster. The CA is second best, because rotation changes it.
    """
    endpoint = dig(state, "control_plane_endpoints_config.dns_endpoint_config.endpoint")
    mark = endpoint or dig(state, "master_auth.cluster_ca_certificate")
    return [hashlib.sha256(str(mark).encode()).hexdigest()[:16]] if mark else []


CLUSTER = Table(
    kind="container.Cluster",
    token="gcp:container/cluster:Cluster",
    component="GkeCluster",
    noun="cluster",
    loss="The cluster, its node pools and every workload on it {would} be deleted.",
    service=__package__,
    catalog="cluster",
    located_by="location",
    incarnation=_incarnation,
    marked_in=("control_plane_endpoints_config", "master_auth"),
    timeout=90 * 60,
    inherits=(),
    always_held=("autopilot_privileged_admissions", "node_pool_auto_config"),
    extra={NODE_RANGE: "str"},
    view=_view,
    project_number=_project_number,
    own_link=lambda state: state.get("self_link"),
    check=_problems,
    check_new=versions.new_cluster_problems,
    version=versions.control_plane,
    review=_review,
    mirrors=("node_config", "node_pools"),
    unmanaged_parts=unmanaged_pools,
    lifecycle=INLINE_POOLS,
    rules=(*POOLS, *_NETWORKING, *_FEATURES, *REMOVALS, *CLUSTER_ORDER, ENUMERATIONS),
)
