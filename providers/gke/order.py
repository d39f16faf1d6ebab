"""The edits of clusters and pools that GKE takes in one order only."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from ..fields.order import Before, Feature, Pairing, needs
from ..fields.rules import Sides
from ..fields.values import dig
from .cluster_routes import AUTOPROVISIONING, SETTINGS
from .pools.routes import POOL_UPDATE

_GUIDES = "https://cloud.google.com/kubernetes-engine/docs"
_API = "https://cloud.google.com/kubernetes-engine/docs/reference/rest/v1beta1/projects.locations.clusters"

_in_pool = partial(needs, routes=(POOL_UPDATE,))
_in_cluster = partial(needs, routes=(*SETTINGS, AUTOPROVISIONING, POOL_UPDATE))


def _has(*path: str | int) -> Callable[[Any], Any]:
    return lambda block: dig(block, path)


def _says(name: str, word: str) -> Callable[[Any], bool]:
    return lambda block: bool(dig(block, name) == word)


_ENABLED = _has("enabled")


def _addon(name: str, argument: str) -> Feature:
    return Feature(name, f"addons_config.{argument}", _ENABLED)


def _is_added(feature: Feature) -> Pairing:
    return Pairing(f"{feature.name} is turned on", lambda first, then, _: feature.comes(then))


def _is_dropped(feature: Feature) -> Pairing:
    return Pairing(f"{feature.name} is turned off", lambda first, then, _: feature.goes(first))


_GVNIC = Feature("gVNIC", "node_config.gvnic", _ENABLED)
_STREAMING = Feature("image streaming", "node_config.gcfs_config", _ENABLED)
_CONFIDENTIAL = Feature("confidential computing", "node_config.confidential_nodes", _ENABLED)
_TIER_1 = Feature(
    "Tier 1 bandwidth",
    "network_config.network_performance_config",
    _says("total_egress_bandwidth_tier", "TIER_1"),
)

#: These hold for a cluster's default pool too. An inline pool's edits are one route, which keeps the order.
NODE_CONFIG_ORDER: tuple[Before, ...] = (
    *_in_pool(
        Feature("NCCL Fast Socket", "node_config.fast_socket", _ENABLED),
        _GVNIC,
        f"{_GUIDES}/how-to/nccl-fast-socket",
        kept_on=True,
    ),
    Before(
        _STREAMING.paths,
        "image streaming runs on some node images only",
        then="node_config.image_type",
        when=_is_dropped(_STREAMING),
        source=f"{_GUIDES}/how-to/image-streaming",
        routes=(POOL_UPDATE,),
    ),
    Before(
        "node_config.machine_type",
        "confidential nodes run on some machine series only",
        then=_CONFIDENTIAL.paths,
        when=_is_added(_CONFIDENTIAL),
        source=f"{_GUIDES}/how-to/confidential-gke-nodes",
        routes=(POOL_UPDATE,),
    ),
)

POOL_ORDER: tuple[Before, ...] = (
    *NODE_CONFIG_ORDER,
    *_in_pool(_TIER_1, _GVNIC, f"{_GUIDES}/how-to/using-gvnic", kept_on=True),
    Before(
        _TIER_1.paths,
        "Tier 1 bandwidth needs a large machine type",
        then="node_config.machine_type",
        when=_is_dropped(_TIER_1),
        source="https://cloud.google.com/compute/docs/networking/configure-vm-with-high-bandwidth-configuration",
        routes=(POOL_UPDATE,),
    ),
)


def _is_scoped(exclusions: Any) -> bool:
    scopes = (dig(each, "exclusion_options.scope") for each in _entries(exclusions))
    return any(scope not in (None, "", "NO_UPGRADES") for scope in scopes)


def _entries(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _frees_a_range(pool: Sides, ranges: Sides, resource: Sides) -> bool:
    """Returns True if a pool gives up a pod range that is taken off the cluster."""
    had, stays = (_entries(dig(side, "pod_range_names")) for side in (ranges.state, ranges.declared))
    return pool.state in had and pool.state not in stays and pool.declared != pool.state


IDENTITY = Feature("Workload Identity", "workload_identity_config", _has("workload_pool"))
METADATA_SERVER = Feature(
    "GKE's metadata server", "node_config.workload_metadata_config", _says("mode", "GKE_METADATA")
)
_FUSE = _addon("the Cloud Storage FUSE driver", "gcs_fuse_csi_driver_config")
_CHECKPOINTING = _addon("multi-tier checkpointing", "high_scale_checkpointing_config")
_LOAD_BALANCING = Feature(
    "the HTTP load balancing add-on",
    "addons_config.http_load_balancing",
    lambda block: not dig(block, "disabled"),
)
_CHANNEL = Feature(
    "a release channel",
    "release_channel",
    lambda block: dig(block, "channel") not in (None, "", "UNSPECIFIED"),
)
_RAY = "addons_config.ray_operator_configs"
_RAY_GUIDE = f"{_GUIDES}/add-on/ray-on-gke/how-to/collect-view-logs-metrics"

#: With the guide that says so. pulumi-gcp sends each of these before it sends Workload Identity.
_NEED_IDENTITY = (
    (_FUSE, f"{_GUIDES}/how-to/cloud-storage-fuse-csi-driver-setup"),
    (_CHECKPOINTING, f"{_GUIDES}/how-to/machine-learning/training/multi-tier-checkpointing"),
    (_addon("Backup for GKE", "gke_backup_agent_config"), f"{_GUIDES}/add-on/backup-for-gke/how-to/install"),
    (_addon("the Pod snapshot add-on", "pod_snapshot_config"), f"{_GUIDES}/how-to/pod-snapshots"),
    (
        _addon("Config Connector", "config_connector_config"),
        "https://cloud.google.com/config-connector/docs/how-to/install-upgrade-uninstall",
    ),
    (
        Feature("the Secret Manager add-on", "secret_manager_config", _ENABLED),
        "https://cloud.google.com/secret-manager/docs/secret-manager-managed-csi-component",
    ),
    (
        Feature("secret synchronization", "secret_sync_config", _ENABLED),
        "https://cloud.google.com/secret-manager/docs/sync-k8-secrets",
    ),
    (Feature("issuing mesh certificates", "mesh_certificates", _has("enable_certificates")), _API),
    (
        METADATA_SERVER._replace(paths="{node_config node_pools.node_config}.workload_metadata_config"),
        f"{_GUIDES}/how-to/workload-identity",
    ),
)

CLUSTER_ORDER: tuple[Before, ...] = (
    *NODE_CONFIG_ORDER,
    *(
        rule
        for feature, source in _NEED_IDENTITY
        for rule in _in_cluster(feature, IDENTITY, source, kept_off=True)
    ),
    *_in_cluster(Feature("ALTS", "workload_alts_config", _has("enable_alts")), IDENTITY, _API, kept_on=True),
    *_in_cluster(_CHECKPOINTING, _FUSE, dict(_NEED_IDENTITY)[_CHECKPOINTING], kept_on=True, kept_off=True),
    *_in_cluster(
        Feature("network policy enforcement", "network_policy", _ENABLED),
        Feature(
            "the network policy add-on",
            "addons_config.network_policy_config",
            lambda block: block is not None and not dig(block, "disabled"),
        ),
        f"{_GUIDES}/how-to/network-policy",
        kept_on=True,
    ),
    *_in_cluster(
        Feature(
            "the Gateway API",
            "gateway_api_config",
            lambda block: dig(block, "channel") not in (None, "", "CHANNEL_DISABLED", "CHANNEL_UNSPECIFIED"),
        ),
        _LOAD_BALANCING,
        f"{_GUIDES}/how-to/deploying-gateways",
        kept_on=True,
    ),
    *_in_cluster(
        Feature("collecting Ray's metrics", _RAY, _has(0, "ray_cluster_monitoring_config", "enabled")),
        Feature("managed Prometheus", "monitoring_config", _has("managed_prometheus", "enabled")),
        _RAY_GUIDE,
        kept_off=True,
    ),
    *_in_cluster(
        Feature("collecting Ray's logs", _RAY, _has(0, "ray_cluster_logging_config", "enabled")),
        Feature(
            "workload logging",
            "logging_config",
            lambda block: "WORKLOADS" in _entries(dig(block, "enable_components")),
        ),
        _RAY_GUIDE,
        kept_off=True,
    ),
    *_in_cluster(
        _addon("Config Connector", "config_connector_config"),
        Feature(
            "system monitoring",
            "monitoring_config",
            lambda block: "SYSTEM_COMPONENTS" in _entries(dig(block, "enable_components")),
        ),
        "https://cloud.google.com/config-connector/docs/how-to/install-upgrade-uninstall",
        kept_off=True,
    ),
    *_in_cluster(
        Feature(
            "a maintenance exclusion with a scope", "maintenance_policy.maintenance_exclusions", _is_scoped
        ),
        _CHANNEL,
        f"{_GUIDES}/troubleshooting/upgrades",
        kept_on=True,
    ),
    *_in_cluster(
        _CHANNEL,
        Feature(
            "node auto-upgrade",
            "node_pools.management",
            lambda block: dig(block, "auto_upgrade") is not False,
        ),
        f"{_GUIDES}/concepts/release-channels",
        kept_off=True,
    ),
    *_in_cluster(
        _CHANNEL,
        Feature(
            "auto-upgrade of provisioned pools",
            "cluster_autoscaling",
            lambda block: dig(block, "auto_provisioning_defaults.management.auto_upgrade") is not False,
        ),
        f"{_GUIDES}/concepts/release-channels",
        kept_on=True,
    ),
    Before(
        "node_pools.network_config.pod_range",
        "a pod range can only be taken off the cluster once no pool uses it",
        then="ip_allocation_policy.additional_pod_ranges_config",
        when=Pairing("the pool goes, and its range too", _frees_a_range),
        source=f"{_GUIDES}/how-to/multi-pod-cidr",
    ),
)
