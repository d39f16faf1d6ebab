"""What is tried. Arguments and expected answers come from the cases in tests/cases/data where there is one.

In a text, $name is the name of all of a trial's resources. There are also $project, $zone, $region,
$address and $kms_key.
"""

from __future__ import annotations

import copy
from dataclasses import dataclass, field
from typing import Any

from sandbox.emulator.documents import Json, merge
from tests.cases.corpus import CASES

_CASES = {case.name: case.data for case in CASES}


@dataclass(frozen=True)
class ByHand:
    """A call that changes a VM behind Pulumi's back. It carries the fingerprint of `part`."""

    method: str
    verb: str
    part: str
    body: Json


@dataclass(frozen=True)
class Claim:
    """After `edit` and an update, the cloud has `live`; and after a refresh, nothing more is planned."""

    text: str
    #: A merge patch on the arguments. Without one, the claim is about the resource as it was created.
    edit: Json = field(default_factory=dict)
    #: Part of the REST object. `_disk` is a VM's boot disk.
    live: Json = field(default_factory=dict)
    #: The routes that it takes, separated by spaces.
    route: str = ""
    #: A regular expression for the update's writes, each as "sender METHOD last-segment;". Empty means none.
    writes: str = ""
    approved: bool = False
    #: In place of an edit. The update then has --refresh.
    by_hand: ByHand | None = None
    #: A job is started on the Dataproc cluster before the edit, and has to end well.
    with_job: bool = False
    #: In place of an edit: another stack, under the plugin, imports the resource by this ID.
    imported_as: str = ""


@dataclass(frozen=True)
class GoogleTrial:
    name: str
    #: The component. A pool gets a cluster of its own, and its `live` is that cluster's.
    kind: str
    #: What it bills for, at its peak.
    creates: str
    arguments: Json
    claims: tuple[Claim, ...]
    #: What is made for it besides a network and a subnetwork.
    props: tuple[str, ...] = ()


def merged(*patches: Json) -> Json:
    result: Json = {}
    for patch in patches:
        merge(result, copy.deepcopy(patch))
    return result


def _before(case: str) -> Json:
    return dict(_CASES[case]["before"])


def _case(case: str, text: str, route: str = "", writes: str = "") -> Claim:
    return Claim(text, _CASES[case]["after"], _CASES[case].get("live_after", {}), route, writes)


def _call(method: str, segment: str = r"\S+") -> str:
    return rf"(route {method} {segment};)+"


def _stopped(verb: str) -> str:
    return rf"route POST stop;(route POST set\w+;)*route POST {verb};route POST start;"


def _pools(*pools: Json) -> Json:
    return {"node_pools": [{"node_count": 1, "node_config": _NODE} | each for each in pools]}


def _in_pool(pool: Json) -> Json:
    return {"nodePools": [{"status": "RUNNING"} | pool]}


def _drivers(count: int) -> Json:
    group = {"roles": ["DRIVER"], "node_group_config": {**_SMALL, "num_instances": count}}
    return {
        "cluster_config": {"auxiliary_node_groups": [{"node_group_id": "drivers", "node_groups": [group]}]}
    }


def _interface(**more: Any) -> Json:
    return {"network_interfaces": [{"network": "$name", "subnetwork": "$name"} | more]}


def _addons(**switches: bool) -> Json:
    return {"addons_config": {f"{name}_config": {"enabled": on} for name, on in switches.items()}}


def _with_identity(on: bool) -> Json:
    """Workload Identity, and settings that need it."""
    return _addons(gcs_fuse_csi_driver=on, config_connector=on, gke_backup_agent=on) | {
        "workload_identity_config": {"workload_pool": "$project.svc.id.goog" if on else ""},
        "mesh_certificates": {"enable_certificates": on},
        "secret_manager_config": {"enabled": on},
        "secret_sync_config": {"enabled": on},
    }


def _networking(on: bool) -> Json:
    """Network policy and the Gateway API, with their add-ons."""
    return {
        "network_policy": {"enabled": on, "provider": "CALICO" if on else "PROVIDER_UNSPECIFIED"},
        "gateway_api_config": {"channel": "CHANNEL_STANDARD" if on else "CHANNEL_DISABLED"},
        "addons_config": {
            name: {"disabled": not on} for name in ("network_policy_config", "http_load_balancing")
        },
    }


def _ray(*, logs: bool, metrics: bool) -> Json:
    """Ray's logs and metrics, with what collects them."""
    ray = {
        "ray_cluster_logging_config": {"enabled": logs},
        "ray_cluster_monitoring_config": {"enabled": metrics},
    }
    return {
        "addons_config": {"ray_operator_configs": [{"enabled": True, **ray}]},
        "logging_config": {"enable_components": ["SYSTEM_COMPONENTS", *(["WORKLOADS"] if logs else [])]},
        "monitoring_config": {"managed_prometheus": {"enabled": metrics}},
    }


def _fast_socket(on: bool) -> Json:
    return {"node_config": {"gvnic": {"enabled": on}, "fast_socket": {"enabled": on}}}


def _emptied(argument: str, place: str, route: str, writes: str) -> tuple[Claim, Claim]:
    return (
        Claim("A label is added", {argument: {"owner": "data"}}, writes=r"\S+ \S+ \S+;"),
        Claim("And emptied", {argument: {"owner": ""}}, {place: {"owner": ""}}, route, writes),
    )


def _in_addons(*names: str) -> str:
    return " ".join(f"addons_config.{name}" for name in names)


def _machine(kind: str, platform: str | None, policy: str) -> Json:
    return {"machine_type": kind, "min_cpu_platform": platform, "scheduling": {"on_host_maintenance": policy}}


_NODE = {"machine_type": "e2-medium", "disk_size_gb": 30}
CLUSTER = {
    "name": "$name",
    "location": "$zone",
    "network": "$name",
    "subnetwork": "$name",
    "deletion_protection": False,
}
_SMALL = {"machine_type": "e2-standard-4", "disk_config": {"boot_disk_size_gb": 50}}
_DATAPROC = {
    "name": "$name",
    "region": "$region",
    "cluster_config": {
        "gce_cluster_config": {"subnetwork": "$name", "internal_ip_only": True},
        "software_config": {"image_version": "2.2"},
        "master_config": _SMALL,
        "worker_config": _SMALL,
    },
}
_VM: Json = {"name": "$name", "zone": "$zone", "allow_stopping_for_update": True, **_interface()}
_POOL = {"location": "$zone", "node_count": 1, "node_config": _NODE, "rollover": True}
_SPOT, _IS_SPOT = {"node_config": {"spot": True}}, _in_pool({"config": {"spot": True}})
_ADD, _REMOVE, _ANY = r"\S+ POST nodePools;", r"\S+ DELETE \S+;", r"(route (PUT|POST) (?!nodePools)\S+;)*"
_A_CLUSTER, _A_DATAPROC = "a GKE cluster with one node", "a Dataproc cluster of 3 e2-standard-4"

TRIALS = (
    GoogleTrial(
        "scopes",
        "DataprocCluster",
        _A_DATAPROC,
        merged(_before("core-dataproc-scopes-cloud-platform"), _DATAPROC),
        (
            Claim("The scopes that Dataproc adds plan nothing"),
            *_emptied("labels", "labels", "dataproc-labels", _call("PATCH")),
        ),
        ("firewall rule",),
    ),
    GoogleTrial(
        "internal-ip",
        "DataprocCluster",
        _A_DATAPROC,
        merged(_DATAPROC, _before("core-dataproc-internal-ip-false"), {"name": "$name", "region": "$region"}),
        (
            Claim(
                "internal_ip_only=False arrives on image 2.2",
                live={"config": {"gceClusterConfig": {"internalIpOnly": False}}},
            ),
        ),
        ("firewall rule",),
    ),
    GoogleTrial(
        "ranges",
        "GkeCluster",
        _A_CLUSTER,
        merged(_before("core-cluster-ranges-and-network-name"), CLUSTER),
        (
            Claim("A cluster's respelled ranges and network plan nothing"),
            *_emptied("resource_labels", "resourceLabels", "cluster-labels", _call("POST")),
        ),
    ),
    GoogleTrial(
        "vm-network",
        "ComputeInstance",
        "an e2-medium VM",
        merged(
            _before("core-instance-network-partial-path"), _VM, _interface(network="global/networks/$name")
        ),
        (
            Claim("A VM's respelled network plans nothing"),
            Claim("Nor does writing it by name", _interface()),
            *_emptied("labels", "labels", "vm-labels", _call("POST", "setLabels")),
        ),
    ),
    GoogleTrial(
        "cluster",
        "GkeCluster",
        _A_CLUSTER,
        merged(
            _before("core-cluster-dns-cache-off"), _before("cluster-authorized-networks-removed"), CLUSTER
        ),
        (
            _case("core-cluster-dns-cache-off", "The DNS cache goes off in place", "dns-cache", _call("PUT")),
            _case("core-cluster-dns-cache-on", "And on again", "dns-cache", _call("PUT")),
            _case(
                "cluster-authorized-networks-removed",
                "Removed authorized networks go off",
                "authorized-networks",
                _call("PUT"),
            ),
        ),
    ),
    GoogleTrial(
        "cluster-order",
        "GkeCluster",
        _A_CLUSTER,
        merged(CLUSTER, _pools({"name": "one"}), _networking(True), _ray(logs=False, metrics=False)),
        (
            Claim(
                "Network policy and the Gateway API go off before their add-ons",
                _networking(False),
                {"addonsConfig": {"networkPolicyConfig": {"disabled": True}}},
                "network_policy gateway_api_config "
                + _in_addons("network_policy_config", "http_load_balancing"),
                r"(route PUT \S+;)*" + _call("POST", r"\S+:setNetworkPolicy") + _call("PUT"),
            ),
            Claim(
                "Workload Identity goes on before what needs it",
                _with_identity(True),
                {"addonsConfig": {"gcsFuseCsiDriverConfig": {"enabled": True}}},
                "workload_identity_config mesh_certificates secret_manager_config secret_sync_config "
                + _in_addons(
                    "gcs_fuse_csi_driver_config", "config_connector_config", "gke_backup_agent_config"
                ),
                _call("PUT"),
            ),
            Claim("And off after it", _with_identity(False), writes=r"(\S+ PUT \S+;)+"),
            Claim(
                "Workload logging goes on before Ray's logs",
                _ray(logs=True, metrics=False),
                route="logging_config " + _in_addons("ray_operator_configs"),
                writes=_call("PUT"),
            ),
            Claim(
                "Prometheus goes on before Ray's metrics",
                _ray(logs=True, metrics=True),
                {"monitoringConfig": {"managedPrometheusConfig": {"enabled": True}}},
                "monitoring_config",
                _call("PUT"),
            ),
            Claim(
                "Workload Identity goes on before checkpointing and Pod snapshots",
                merged(_with_identity(True), _addons(high_scale_checkpointing=True, pod_snapshot=True)),
                {"addonsConfig": {"podSnapshotConfig": {"enabled": True}}},
                _in_addons("high_scale_checkpointing_config", "pod_snapshot_config"),
                _call("PUT"),
            ),
        ),
    ),
    GoogleTrial(
        "channel-order",
        "GkeCluster",
        _A_CLUSTER,
        merged(CLUSTER, _pools({"name": "one"}), {"release_channel": {"channel": "REGULAR"}}),
        (
            Claim(
                "A cluster leaves its channel before a pool stops upgrading itself",
                _pools({"name": "one", "management": {"auto_repair": True, "auto_upgrade": False}})
                | {"release_channel": {"channel": "UNSPECIFIED"}},
                writes=r"\S+ PUT \S+;" + _call("POST", "one:setManagement"),
            ),
            Claim(
                "And joins one after the pool has started again",
                _pools({"name": "one", "management": {"auto_repair": True, "auto_upgrade": True}})
                | {"release_channel": {"channel": "REGULAR"}},
                {"releaseChannel": {"channel": "REGULAR"}},
                "release_channel",
                _call("POST", "one:setManagement") + _call("PUT"),
            ),
        ),
    ),
    GoogleTrial(
        "pool-order",
        "GkeNodePool",
        f"{_A_CLUSTER}, and an empty pool",
        merged({"location": "$zone", "node_count": 0, "node_config": _NODE}, _fast_socket(True)),
        (
            Claim("Fast Socket goes off before gVNIC", _fast_socket(False), {}, "pool-update", _call("PUT")),
            Claim(
                "A pool gets its machine type before it turns confidential",
                {"node_config": {"machine_type": "n2d-standard-2", "confidential_nodes": {"enabled": True}}},
                _in_pool({"config": {"confidentialNodes": {"enabled": True}}}),
                "pool-update",
                _call("PUT"),
            ),
        ),
    ),
    GoogleTrial(
        "vm-order",
        "ComputeInstance",
        "a VM with 2 CPUs",
        merged(
            _before("instance-cpu-platform-dropped-for-e2"), _VM, _machine("e2-standard-2", None, "MIGRATE")
        ),
        (
            Claim(
                "A VM leaves E2 before it gets a minimum platform and stops migrating",
                _machine("n2d-standard-2", "AMD Milan", "TERMINATE"),
                {"status": "RUNNING", "minCpuPlatform": "AMD Milan"},
                "machine scheduling",
                _stopped("setScheduling"),
            ),
            Claim(
                "It moves from AMD to Intel with its minimum platform",
                _machine("n2-standard-2", "Intel Ice Lake", "TERMINATE"),
                {"status": "RUNNING", "minCpuPlatform": "Intel Ice Lake"},
                "machine",
                _stopped("setMinCpuPlatform"),
            ),
        ),
    ),
    GoogleTrial(
        "vm-cores",
        "ComputeInstance",
        "a VM with 8 CPUs",
        merged(
            _before("instance-cpu-platform-dropped-for-e2"),
            _VM,
            _machine("n2-standard-8", None, "MIGRATE"),
            {"advanced_machine_features": {"visible_core_count": 4}},
        ),
        (
            Claim(
                "A VM hides cores before it moves to a machine that has fewer",
                {"machine_type": "n2-standard-2", "advanced_machine_features": {"visible_core_count": 1}},
                {"status": "RUNNING", "advancedMachineFeatures": {"visibleCoreCount": 1}},
                "machine",
                r"(pulumi-gcp \S+ \S+;)+" + _stopped("setMachineType"),
            ),
        ),
    ),
    GoogleTrial(
        "disk-key",
        "GkeCluster",
        f"{_A_CLUSTER} and auto-provisioning",
        merged(
            _before("cluster-nap-boot-disk-key"),
            CLUSTER,
            {
                "cluster_autoscaling": {
                    "auto_provisioning_defaults": {"boot_disk_kms_key": None, "disk_size": 30}
                }
            },
        ),
        (
            Claim(
                "The auto-provisioning disk key is set in place",
                {"cluster_autoscaling": {"auto_provisioning_defaults": {"boot_disk_kms_key": "$kms_key"}}},
                {"autoscaling": {"autoprovisioningNodePoolDefaults": {"bootDiskKmsKey": "$kms_key"}}},
                "autoprovisioning",
                _call("PUT"),
            ),
        ),
    ),
    GoogleTrial(
        "inline-pools",
        "GkeCluster",
        "a GKE cluster with two nodes",
        CLUSTER | _pools({"name": "one"}),
        (
            Claim(
                "An inline pool is added",
                _pools({"name": "one"}, {"name": "two"}),
                {"nodePools": [{"name": "one"}, {"name": "two"}]},
                "pool-add",
                _call("POST", "nodePools"),
            ),
            Claim(
                "One is rebuilt, and the cluster stays",
                _pools({"name": "one"}, {"name": "two", "node_config": _NODE | {"spot": True}}),
                {"nodePools": [{"name": "one"}, {"name": "two", "config": {"spot": True}}]},
                "pool-rebuild",
                _ANY + _call("DELETE", "two") + _call("POST", "nodePools"),
                approved=True,
            ),
            Claim(
                "One is removed",
                _pools({"name": "one"}),
                _in_pool({"name": "one"}),
                "pool-remove",
                _ANY + _call("DELETE", "two"),
                approved=True,
            ),
            Claim(
                "With rollover, one that leaves is drained first",
                _pools({"name": "three"}) | {"rollover": True},
                _in_pool({"name": "three"}),
                "pool-drain",
                _call("POST", "nodePools") + _call("PUT", "one") + _ANY + _call("DELETE", "one"),
                approved=True,
            ),
        ),
    ),
    GoogleTrial(
        "gpu-driver",
        "GkeNodePool",
        f"{_A_CLUSTER}, and an empty pool for L4 GPUs",
        _before("pool-gpu-driver-version") | {"location": "$zone", "node_count": 0},
        (
            Claim(
                "A pool's GPU driver changes in place",
                _CASES["pool-gpu-driver-version"]["after"],
                _in_pool(_CASES["pool-gpu-driver-version"]["live_after"]),
                "pool-update",
                _call("PUT"),
            ),
        ),
    ),
    GoogleTrial(
        "rollover",
        "GkeNodePool",
        "a GKE cluster with two nodes",
        _POOL | {"name": "work"},
        (
            Claim(
                "A named pool rolls over, and each successor comes first",
                _SPOT,
                _IS_SPOT,
                "pool-rollover",
                (_ANY + _ADD + _ANY + _REMOVE) * 2 + _ANY,
                approved=True,
            ),
        ),
    ),
    GoogleTrial(
        "succession",
        "GkeNodePool",
        "a GKE cluster with two nodes",
        _POOL,
        (
            Claim(
                "A pool with a generated name rolls over",
                _SPOT,
                _IS_SPOT,
                "pool-succession",
                _ANY + _ADD + _ANY + _call("PUT") + _ANY + _REMOVE,
                approved=True,
            ),
        ),
    ),
    GoogleTrial(
        "vm",
        "ComputeInstance",
        "an n4-standard-2 VM with a 100 GB Hyperdisk",
        merged(
            _before("instance-boot-iops-raised"), _VM, _interface(access_configs=[{"nat_ip": "$address"}])
        ),
        (
            _case(
                "instance-boot-iops-raised",
                "A boot disk's IOPS rise",
                "boot-disk-performance",
                _call("PATCH"),
            ),
            Claim(
                "It gets a snapshot schedule",
                {"boot_disk": {"initialize_params": {"resource_policies": "$name"}}},
                {
                    "_disk": {
                        "resourcePolicies": [
                            "https://www.googleapis.com/compute/v1/projects/$project/regions/$region"
                            "/resourcePolicies/$name"
                        ]
                    }
                },
                "boot-disk-policies",
                _call("POST", "addResourcePolicies"),
            ),
            Claim(
                "A reserved address that leaves the code is given up",
                _interface(access_configs=[{}]),
                {"networkInterfaces": [{"accessConfigs": [{"type": "ONE_TO_ONE_NAT"}]}]},
                "external-address",
                _call("POST", "deleteAccessConfig") + _call("POST", "addAccessConfig"),
            ),
            Claim(
                "A VM becomes Spot in place",
                {
                    "scheduling": {
                        "provisioning_model": "SPOT",
                        "preemptible": True,
                        "automatic_restart": False,
                    }
                },
                {"status": "RUNNING", "scheduling": {"provisioningModel": "SPOT"}},
                "scheduling",
                _stopped("setScheduling"),
            ),
        ),
        ("address", "snapshot schedule"),
    ),
    GoogleTrial(
        "vm-drift",
        "ComputeInstance",
        "an n2-standard-4 VM",
        merged(_before("instance-dynamic-nic-added"), _VM),
        (
            Claim(
                "Metadata added by hand goes in `up --refresh`",
                live={"metadata": {"items": None}},
                route="metadata",
                writes=_call("POST", "setMetadata"),
                by_hand=ByHand(
                    "POST", "setMetadata", "metadata", {"items": [{"key": "by", "value": "hand"}]}
                ),
            ),
            Claim(
                "So does an alias range",
                live={"networkInterfaces": [{"aliasIpRanges": None}]},
                route="alias-ranges",
                writes=_call("PATCH", "updateNetworkInterface"),
                by_hand=ByHand(
                    "PATCH",
                    "updateNetworkInterface?networkInterface=nic0",
                    "networkInterfaces",
                    {"aliasIpRanges": [{"ipCidrRange": "10.20.8.0/28"}]},
                ),
            ),
            Claim(
                "A VLAN interface is added to a running VM",
                {"network_interfaces": [*_VM["network_interfaces"], {"subnetwork": "$name-2", "vlan": 12}]},
                {"networkInterfaces": [{"name": "nic0"}, {"vlan": 12}]},
                "vlan-interfaces",
                _call("POST", "addNetworkInterface"),
            ),
            Claim(
                "And removed",
                _interface(),
                {"networkInterfaces": [{"name": "nic0"}]},
                "vlan-interfaces",
                _call("POST", "deleteNetworkInterface"),
            ),
        ),
        ("second network", "second subnetwork"),
    ),
    GoogleTrial(
        "vm-gpu",
        "ComputeInstance",
        "an n1-standard-4 VM with a T4 GPU",
        merged(_before("instance-gpu-count-zero"), _VM),
        (
            _case(
                "instance-gpu-count-zero",
                "A VM's GPU is taken off",
                "accelerators",
                _stopped("setMachineResources"),
            ),
        ),
    ),
    GoogleTrial(
        "workers",
        "DataprocCluster",
        "a Dataproc cluster of 5 e2-standard-4",
        merged(_before("dataproc-secondary-workers-added"), _DATAPROC),
        (
            _case(
                "dataproc-secondary-workers-added",
                "The first secondary workers are added in place",
                "dataproc-update",
                _call("PATCH"),
            ),
        ),
        ("firewall rule",),
    ),
    GoogleTrial(
        "jobs",
        "DataprocCluster",
        _A_DATAPROC,
        merged(_DATAPROC, {"rollover": True, "labels": {"team": "data"}}),
        (
            Claim(
                "A replacement waits for the active job",
                {"cluster_config": {"gce_cluster_config": {"tags": ["new"]}}},
                {"config": {"gceClusterConfig": {"tags": ["new"]}}},
                writes=r"pulumi-gcp DELETE \S+;pulumi-gcp POST clusters;",
                approved=True,
                with_job=True,
            ),
            Claim("A running cluster is imported", imported_as="$project/$region/$name"),
        ),
        ("firewall rule",),
    ),
    GoogleTrial(
        "drivers",
        "DataprocCluster",
        "a Dataproc cluster of 5 e2-standard-4",
        merged(_DATAPROC, _drivers(1)),
        (
            Claim(
                "A driver group is resized in place",
                _drivers(2),
                {
                    "config": {
                        "auxiliaryNodeGroups": [{"nodeGroup": {"nodeGroupConfig": {"numInstances": 2}}}]
                    }
                },
                "driver-group-size",
                _call("POST", "drivers:resize"),
            ),
        ),
        ("firewall rule",),
    ),
)
