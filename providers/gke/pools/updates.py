"""The calls that change a live pool. GKE takes one concern per call."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ...cloud.mapping import Json
from ...cloud.rest import essence, merge, nest, overlaps, to_rest
from ...fields.route import RouteError
from ...fields.values import dig
from ..rest_node_config import ACCELERATORS
from ..rest_pool import POOL, fit_strategy

GPUS = "node_config.guest_accelerators"
_GPU_SETTINGS = (f"{GPUS}.gpu_driver_installation_config", f"{GPUS}.gpu_sharing_config")

# GKE puts these on GPU, TPU, Arm, Windows, sandboxed and queued pools, and workloads rely on them.
_GKE_TAINTS = (
    "nvidia.com/gpu",
    "google.com/tpu",
    "kubernetes.io/arch",
    "node.kubernetes.io/os",
    "sandbox.gke.io/",
    "components.gke.io/",
    "cloud.google.com/gke-",
    "cloud.google.com/compute-class",
)


@dataclass(frozen=True)
class Edit:
    """A pool as it is and as it should be, both in REST form, and the job that says so."""

    live: Mapping[str, Any]
    wanted: Mapping[str, Any]
    values: Mapping[str, Any]
    fields: tuple[str, ...]

    def both(self, place: str) -> tuple[Any, Any]:
        return dig(self.live, place), dig(self.wanted, place)


@dataclass(frozen=True)
class Concern:
    """Arguments that travel in one call. `build` gives its body, or None if the pool already agrees."""

    name: str
    paths: tuple[str, ...]
    build: Callable[[Edit], Json | None]
    method: str = "update_node_pool"
    #: The call overwrites the whole block, including arguments that did not change.
    whole: bool = False

    def body(self, live: Mapping[str, Any], values: Mapping[str, Any], fields: Iterable[str]) -> Json | None:
        fields = tuple(fields)
        return self.build(Edit(live, merge(POOL, live, values, fields), values, fields))


def is_gke_taint(key: str) -> bool:
    return key.startswith(_GKE_TAINTS)


def _meaning(value: Any) -> Any:
    """Returns what `essence` does, and the flags for which false differs from absent."""
    if isinstance(value, Mapping):
        return essence(value), value.get("cpuCfsQuota", True), "autoscaledRolloutPolicy" in str(value)
    return essence(value), True, False


def _object(path: str, place: str) -> Concern:
    """Returns the call for an object that is sent whole, and cleared by sending it empty."""

    def build(edit: Edit) -> Json | None:
        live, wanted = edit.both(place)
        if path in edit.fields and dig(to_rest(POOL, edit.values), place) is None:
            wanted = None
        return None if _meaning(live) == _meaning(wanted) else {place.split(".")[-1]: wanted or {}}

    return Concern(path, (path,), build, whole=True)


def _labels(path: str, place: str, key: str, gke_prefix: str) -> Concern:
    def build(edit: Edit) -> Json | None:
        live, wanted = (labels or {} for labels in edit.both(place))
        labels = {name: value for name, value in live.items() if name.startswith(gke_prefix)} | wanted
        return None if labels == live else {key: {"labels": labels}}

    return Concern(path, (path,), build)


def _taints(edit: Edit) -> Json | None:
    live, wanted = (taints or [] for taints in edit.both("config.taints"))
    keys = {taint.get("key") for taint in wanted}
    taints = wanted + [taint for taint in live if is_gke_taint(taint["key"]) and taint["key"] not in keys]
    if sorted(sorted(taint.items()) for taint in taints) == sorted(sorted(taint.items()) for taint in live):
        return None
    return {"taints": {"taints": taints}}


def _tags(edit: Edit) -> Json | None:
    live, wanted = (tags or [] for tags in edit.both("config.tags"))
    return None if set(live) == set(wanted) else {"tags": {"tags": wanted}}


def _locations(edit: Edit) -> Json | None:
    live, wanted = edit.both("locations")
    return None if not wanted or set(live or ()) == set(wanted) else {"locations": wanted}


def _version(edit: Edit) -> Json | None:
    live, wanted = edit.both("version")
    if not wanted or live == wanted or (live or "").startswith((f"{wanted}.", f"{wanted}-")):
        return None
    return {"nodeVersion": wanted}


def _size(edit: Edit) -> Json | None:
    live, wanted = edit.both("nodeCount")
    return None if wanted is None or live == wanted else {"nodeCount": wanted}


def _autoscaling(edit: Edit) -> Json | None:
    live, wanted = edit.both("autoscaling")
    if "autoscaling" not in to_rest(POOL, edit.values):
        return {"desiredNodePoolAutoscaling": {}} if dig(live, "enabled") else None
    wanted = {**(wanted or {}), "enabled": True}
    if "locationPolicy" not in wanted and (policy := dig(live, "locationPolicy")):
        wanted["locationPolicy"] = policy
    return None if essence(live) == essence(wanted) else {"desiredNodePoolAutoscaling": wanted}


def _management(edit: Edit) -> Json | None:
    live, wanted = (
        {key: bool(dig(side, key)) for key in ("autoRepair", "autoUpgrade")}
        for side in edit.both("management")
    )
    return None if live == wanted else {"management": wanted}


def _upgrade_settings(edit: Edit) -> Json | None:
    live, wanted = edit.both("upgradeSettings")
    wanted = fit_strategy(wanted or {})
    return None if _meaning(fit_strategy(live or {})) == _meaning(wanted) else {"upgradeSettings": wanted}


def _image(edit: Edit) -> Json | None:
    live_type, wanted_type = edit.both("config.imageType")
    live_image, wanted_image = edit.both("config.nodeImageConfig")
    new_type = wanted_type and wanted_type.upper() != (live_type or "").upper()
    if wanted_image and essence(wanted_image) != essence(live_image):
        return {
            "desiredImage": wanted_image.get("image", ""),
            "desiredImageProject": wanted_image.get("imageProject", ""),
            "desiredImageType": wanted_type if new_type else "CUSTOM_CONTAINERD",
        }
    if essence(live_image) and not wanted_image and not new_type:
        raise RouteError("node_config.node_image_configs can only be removed together with a new image_type.")
    return {"desiredImageType": wanted_type} if new_type else None


def _without_storage_pools(edit: Edit, body: Json) -> Json:
    """Returns the request that clears them as pulumi-gcp does: with the machine and disk named in full."""
    whole = {key: dig(edit.live, f"config.{key}") for key in ("machineType", "diskType", "diskSizeGb")}
    disk = body.get("bootDisk", {})
    whole |= {"diskType": disk.get("diskType") or whole["diskType"]}
    return whole | {"diskSizeGb": disk.get("sizeGb") or whole["diskSizeGb"]} | body


def _machine(edit: Edit) -> Json | None:
    """Returns the request for the machine type and the disk, or None if they are as wanted.

    Only what differs is sent: disk type and size each have two fields, which must not disagree.
    """
    body: Json = {}
    for key in ("machineType", "diskType", "diskSizeGb", "storagePools"):
        live, wanted = edit.both(f"config.{key}")
        if wanted and wanted != live:
            body[key] = wanted
    live, wanted = (disk or {} for disk in edit.both("config.bootDisk"))
    if changed := {key: value for key, value in wanted.items() if value != live.get(key)}:
        # What the old disk type was provisioned with need not suit the new one.
        retyped = "diskType" in changed or "diskType" in body
        source = dig(to_rest(POOL, edit.values), "config.bootDisk") or {} if retyped else wanted
        body["bootDisk"] = {key: value for key, value in source.items() if "provisioned" in key} | changed
    had, pools = edit.both("config.storagePools")
    if had and not pools:
        return _without_storage_pools(edit, body)
    return (body | {"storagePools": pools} if pools else body) if body else None


def _confidential(edit: Edit) -> tuple[Json, Json]:
    """Returns the live and the wanted setting of confidential nodes.

    The declared block is taken whole, because a switch of technology passes through "off".
    """
    live = dig(edit.live, "config.confidentialNodes") or {}
    return live, dig(to_rest(POOL, edit.values), "config.confidentialNodes") or {}


def _confidential_off(edit: Edit) -> Json | None:
    live, wanted = _confidential(edit)
    technology = live.get("confidentialInstanceType", "SEV")
    stays = essence(wanted) and wanted.get("confidentialInstanceType", technology) == technology
    return {"confidentialNodes": {}} if live.get("enabled") and not stays else None


def _confidential_on(edit: Edit) -> Json | None:
    live, wanted = _confidential(edit)
    return None if wanted.items() <= live.items() else {"confidentialNodes": wanted}


def _gpus(edit: Edit) -> Json | None:
    live = dig(edit.live, "config.accelerators") or []
    declared = {entry.get("type"): entry for entry in dig(edit.values, GPUS) or [] if entry.get("count")}
    have = {entry.get("acceleratorType"): int(entry.get("acceleratorCount", 0)) for entry in live}
    if have != {kind: int(entry["count"]) for kind, entry in declared.items()}:
        raise RouteError(f"GKE cannot change the type or count in {GPUS} of a live pool. Rebuild the pool.")
    settings = [field for field in edit.fields if overlaps(field, _GPU_SETTINGS)]
    fields = [
        path.removeprefix(GPUS + ".")
        for field in settings
        for path in (_GPU_SETTINGS if field == GPUS else [field])
    ]
    wanted = [merge(ACCELERATORS, entry, declared[entry["acceleratorType"]], fields) for entry in live]
    return None if essence(wanted) == essence(live) else {"accelerators": wanted}


def _run_duration(edit: Edit) -> Json | None:
    live, wanted = edit.both("config.maxRunDuration")
    if live and not wanted:
        raise _cannot_clear("node_config.max_run_duration")
    return None if live == wanted else {"maxRunDuration": wanted}


def _flex_start(edit: Edit) -> Json | None:
    live, wanted = map(bool, edit.both("config.flexStart"))
    return None if live == wanted else {"flexStart": wanted}


def _logging(edit: Edit) -> Json | None:
    place = "loggingConfig.variantConfig.variant"
    live, wanted = (variant or "DEFAULT" for variant in edit.both(f"config.{place}"))
    return None if live == wanted else nest(place, wanted)


def _network(edit: Edit) -> Json | None:
    live, wanted = (network or {} for network in edit.both("networkConfig"))
    body: Json = {}
    private = wanted.get("enablePrivateNodes")
    # Dropping the argument must not give the nodes public addresses.
    if dig(edit.values, "network_config.enable_private_nodes") is None:
        private = live.get("enablePrivateNodes")
    tier = wanted.get("networkPerformanceConfig")
    if essence(tier) != essence(live.get("networkPerformanceConfig")):
        body["networkPerformanceConfig"] = tier or {"totalEgressBandwidthTier": "TIER_UNSPECIFIED"}
    elif bool(private) == bool(live.get("enablePrivateNodes")):
        return None
    elif tier:
        body["networkPerformanceConfig"] = tier
    if private is not None:
        body["enablePrivateNodes"] = private
    return {"nodeNetworkConfig": body}


def _cannot_clear(path: str) -> RouteError:
    return RouteError(f"GKE has no call that clears {path}. Keep the setting, or rebuild the pool.")


def _if_turned_off(concern: Concern, place: str, on: Any = True) -> Concern:
    """Returns the same call, made only where it takes the value `on` from the REST field at `place`."""

    def build(edit: Edit) -> Json | None:
        live, wanted = edit.both(place)
        return concern.build(edit) if live == on != wanted else None

    return replace(concern, name=f"{concern.name} (off)", build=build)


def _config(*names: str) -> tuple[str, ...]:
    return tuple(f"node_config.{name}" for name in names)


_STREAMING = _object("node_config.gcfs_config", "config.gcfsConfig")
_FAST_SOCKET = _object("node_config.fast_socket", "config.fastSocket")
_NETWORK = Concern(
    "network_config",
    ("network_config.enable_private_nodes", "network_config.network_performance_config"),
    _network,
)

#: In the order of sending: first what governs how nodes are rolled, then what later settings require
#: (flex start needs autoscaling and no auto-repair; confidential nodes need fitting machines and zones).
#: A feature is turned off before what it needs, and on after that.
CONCERNS = (
    Concern("upgrade_settings", ("upgrade_settings",), _upgrade_settings),
    _object("node_drain_configs", "nodeDrainConfig"),
    Concern("management", ("management",), _management, "set_node_pool_management"),
    _object("maintenance_policies", "maintenancePolicy"),
    Concern("autoscaling", ("autoscaling",), _autoscaling, "update_cluster"),
    Concern("confidential nodes (off)", _config("confidential_nodes"), _confidential_off),
    _if_turned_off(_STREAMING, "config.gcfsConfig.enabled"),
    _if_turned_off(_FAST_SOCKET, "config.fastSocket.enabled"),
    _if_turned_off(_NETWORK, "networkConfig.networkPerformanceConfig.totalEgressBandwidthTier", "TIER_1"),
    Concern("node_locations", ("node_locations",), _locations),
    Concern("version", ("version",), _version),
    Concern("the node image", _config("image_type", "node_image_configs"), _image, "update_cluster"),
    _object("node_config.gvnic", "config.gvnic"),
    Concern(
        "machine type and disks",
        _config("machine_type", "disk_type", "disk_size_gb", "boot_disk", "storage_pools"),
        _machine,
    ),
    Concern("confidential nodes", _config("confidential_nodes"), _confidential_on),
    Concern("GPU settings", _GPU_SETTINGS, _gpus),
    Concern("node_config.flex_start", _config("flex_start"), _flex_start),
    _object("queued_provisioning", "queuedProvisioning"),
    Concern("node_config.max_run_duration", _config("max_run_duration"), _run_duration),
    Concern("node_config.logging_variant", _config("logging_variant"), _logging),
    _object("node_config.taint_config", "config.taintConfig"),
    _object("node_config.containerd_config", "config.containerdConfig"),
    Concern("node_config.taints", _config("taints"), _taints),
    Concern("node_config.tags", _config("tags"), _tags),
    _object("node_config.resource_manager_tags", "config.resourceManagerTags"),
    _labels("node_config.resource_labels", "config.resourceLabels", "resourceLabels", "goog-"),
    _labels("node_config.labels", "config.labels", "labels", "sandbox.gke.io/"),
    _object("node_config.workload_metadata_config", "config.workloadMetadataConfig"),
    _STREAMING,
    _object("node_config.kubelet_config", "config.kubeletConfig"),
    _object("node_config.linux_node_config", "config.linuxNodeConfig"),
    _object("node_config.windows_node_config", "config.windowsNodeConfig"),
    _FAST_SOCKET,
    _NETWORK,
    Concern("node_count", ("node_count",), _size, "set_node_pool_size"),
)


def concerns(fields: Iterable[str]) -> list[Concern]:
    """Returns the concerns that `fields` touch, in the order of sending."""
    fields = tuple(fields)
    return [concern for concern in CONCERNS if any(overlaps(path, fields) for path in concern.paths)]
