"""What Dataproc adds to and respells in a cluster. Recorded, unless a comment says otherwise."""

import re
import secrets
import time
import uuid

from sandbox.emulator.compute import networks
from sandbox.emulator.dataproc import policies
from sandbox.emulator.documents import PROJECT_NUMBER, Json, assign, fill, lookup, now
from sandbox.emulator.errors import Unmodelled, invalid
from sandbox.emulator.names import link, location_of, name_of, project_of, region_of, resolve, unlink
from sandbox.emulator.store import Transaction

DEFAULT_IMAGE = "2.2"

_AUTH = "https://www.googleapis.com/auth/"
# Documented: these join any explicit list.
_ALWAYS_GRANTED = ("cloud.useraccounts.readonly", "devstorage.read_write", "logging.write")
_OLD_DEFAULT_SCOPES = (
    *_ALWAYS_GRANTED,
    "bigquery",
    "bigtable.admin.table",
    "bigtable.data",
    "devstorage.full_control",
    "monitoring.write",
)
# Minor version -> its newest patch and default system. Only 2.0 and 2.2 are recorded.
_IMAGES = {
    "1.5": (90, "debian10"),
    "2.0": (99, "debian10"),
    "2.1": (90, "debian11"),
    "2.2": (84, "debian12"),
}
# A few of the 60 to 72 properties that the real API returns.
_PROPERTIES = {
    "core:fs.gs.block.size": "134217728",
    "hdfs:dfs.datanode.address": "0.0.0.0:9866",
    "spark:spark.scheduler.mode": "FAIR",
    "yarn:yarn.scheduler.minimum-allocation-mb": "1",
}
_MULTI_TENANCY = "dataproc:dataproc.dynamic.multi.tenancy.enabled"
_HYPERDISK_SERIES = ("c4", "n4")


def build_cluster(tx: Transaction, cluster_id: str, cluster: Json) -> None:
    """Turn the body of a create request into the cluster that a read returns."""
    if "virtualClusterConfig" in cluster:
        raise Unmodelled("Dataproc clusters on GKE")
    region, identity = location_of(cluster_id), str(uuid.uuid4())
    cluster.update(
        clusterUuid=identity,
        projectId=project_of(cluster_id),
        status={"state": "RUNNING", "stateStartTime": now()},
        statusHistory=[{"state": "CREATING", "stateStartTime": now()}],
    )
    config = cluster.setdefault("config", {})
    labels = {
        "goog-dataproc-cluster-create-timestamp": str(int(time.time())),
        "goog-dataproc-cluster-name": cluster["clusterName"],
        "goog-dataproc-cluster-uuid": identity,
        "goog-dataproc-drz-resource-uuid": f"cluster-{identity}",
        "goog-dataproc-location": region,
    }
    if not lookup(config, "gceClusterConfig.zoneUri"):
        labels["goog-dataproc-autozone"] = "enabled"
    cluster.setdefault("labels", {}).update(labels)
    fill(
        config,
        {
            "configBucket": f"dataproc-staging-{region}-{PROJECT_NUMBER}-abcd1234",
            "tempBucket": f"dataproc-temp-{region}-{PROJECT_NUMBER}-efgh5678",
            "endpointConfig": {},
            "gceClusterConfig": {},
            "softwareConfig": {"properties": _PROPERTIES},
        },
    )
    software = config["softwareConfig"]
    software["imageVersion"] = _full_version(software.get("imageVersion", tx.store.dataproc_image))
    if config["endpointConfig"].get("enableHttpPortAccess"):
        # Assumed.
        gateway = f"https://{identity[:8]}-dot-{region}.dataproc.googleusercontent.com"
        config["endpointConfig"]["httpPorts"] = {"YARN ResourceManager": f"{gateway}/yarn/"}
    for action in config.get("initializationActions", []):
        action.setdefault("executionTimeout", "600s")
    _build_machines(tx, cluster_id, config)
    _build_groups(cluster_id, cluster)
    complete_cluster(cluster_id, cluster)


def _full_version(wanted: str) -> str:
    """Documented: a short version resolves to the newest patch."""
    match = re.fullmatch(r"(\d+\.\d+)(?:\.(\d+(?:-RC\d+)?))?(?:-([a-z][-a-z0-9]*))?", wanted)
    if match is None:
        raise invalid(f"Could not find a Dataproc image for version '{wanted}'.")
    patch, system = _IMAGES.get(match[1], (10, "debian12"))
    return f"{match[1]}.{match[2] or patch}-{match[3] or system}"


def _minor(config: Json) -> tuple[int, ...]:
    return tuple(int(part) for part in config["softwareConfig"]["imageVersion"].split(".")[:2])


def _build_machines(tx: Transaction, cluster_id: str, config: Json) -> None:
    machines, project, region = config["gceClusterConfig"], project_of(cluster_id), location_of(cluster_id)
    zone = name_of(machines.get("zoneUri", "us-central1-a" if region == "global" else f"{region}-a"))
    machines["zoneUri"] = link(f"projects/{project}/zones/{zone}")
    if "networkUri" in machines and "subnetworkUri" in machines:
        raise invalid("Only one of network_uri and subnetwork_uri can be set.")
    network, subnetwork = networks.connect(
        tx, project, region_of(zone), machines.get("networkUri"), machines.get("subnetworkUri")
    )
    if "subnetworkUri" in machines:
        machines["subnetworkUri"] = link(subnetwork)
    else:
        machines["networkUri"] = link(network)

    minor = _minor(config)
    machines.setdefault("internalIpOnly", minor >= (2, 2))
    if minor >= (2, 2):
        shielded = {"enableIntegrityMonitoring": True, "enableSecureBoot": True, "enableVtpm": True}
        machines.setdefault("shieldedInstanceConfig", shielded)
    if "serviceAccountScopes" in machines:
        scopes = {*machines["serviceAccountScopes"], *(_AUTH + scope for scope in _ALWAYS_GRANTED)}
    else:
        scopes = {
            _AUTH + scope for scope in (("cloud-platform",) if minor >= (2, 1) else _OLD_DEFAULT_SCOPES)
        }
    if config["softwareConfig"]["properties"].get(_MULTI_TENANCY) == "true":
        scopes.add(_AUTH + "cloudkms")
        fill(machines, {"metadata": {"block-project-ssh-keys": "true", "hermetic-vm": "true"}})
    machines["serviceAccountScopes"] = sorted(scopes)


def _build_groups(cluster_id: str, cluster: Json) -> None:
    config = cluster["config"]
    fill(config, {"masterConfig": {"numInstances": 1}})
    if config["softwareConfig"]["properties"].get("dataproc:dataproc.allow.zero.workers") != "true":
        fill(config, {"workerConfig": {"numInstances": 2}})
    for entry in config.get("auxiliaryNodeGroups", []):
        # Assumed: how driver groups are named.
        group_id = entry.setdefault("nodeGroupId", f"driver-{secrets.token_hex(4)}")
        fill(entry, {"nodeGroup": {"nodeGroupConfig": {}}})
        entry["nodeGroup"]["name"] = f"{cluster_id}/nodeGroups/{group_id}"


def complete_cluster(cluster_id: str, cluster: Json) -> None:
    """The defaults and derived fields that follow an update too."""
    config, name = cluster["config"], cluster["clusterName"]
    if master := config.get("masterConfig"):
        _complete_group(config, master, f"{name}-m")
        if master.get("numInstances") == 1:
            master["instanceNames"] = [f"{name}-m"]
    if "workerConfig" in config:
        _complete_group(config, config["workerConfig"], f"{name}-w")
    if "secondaryWorkerConfig" in config:
        _complete_secondary(cluster_id, config)
    for entry in config.get("auxiliaryNodeGroups", []):
        _complete_group(config, entry["nodeGroup"]["nodeGroupConfig"], f"{name}-{entry['nodeGroupId']}")
    if policy := lookup(config, "autoscalingConfig.policyUri"):
        config["autoscalingConfig"]["policyUri"] = policies.respell(policy)
    lifecycle = config.get("lifecycleConfig", {})
    # Documented: a time to live is input only, and comes back as the time at which it ends.
    for action in ("Delete", "Stop"):
        if ttl := lifecycle.pop(f"auto{action}Ttl", None):
            lifecycle[f"auto{action}Time"] = now(float(ttl.removesuffix("s")))
        if f"idle{action}Ttl" in lifecycle:
            lifecycle.setdefault("idleStartTime", now())


def _complete_secondary(cluster_id: str, config: Json) -> None:
    group, workers = config["secondaryWorkerConfig"], config.get("workerConfig", {})
    if "machineTypeUri" in workers:
        group.setdefault("machineTypeUri", workers["machineTypeUri"])
    group.setdefault("preemptibility", "PREEMPTIBLE")
    assign(group, "isPreemptible", group["preemptibility"] != "NON_PREEMPTIBLE" or None)
    _complete_group(config, group, f"{name_of(cluster_id)}-sw")
    if group.get("numInstances"):
        manager = f"dataproc-{name_of(cluster_id)}-sw"
        managed = {"instanceGroupManagerName": manager, "instanceTemplateName": manager}
        group.setdefault("managedGroupConfig", managed)


def _complete_group(config: Json, group: Json, stem: str) -> None:
    zone = unlink(config["gceClusterConfig"]["zoneUri"])
    # Recorded: the default was n2 in 2025 and n4 in 2026.
    machine_type = group.get("machineTypeUri", "n2-standard-4")
    group["machineTypeUri"] = link(resolve(machine_type, f"{zone}/machineTypes"))
    for accelerator in group.get("accelerators", []):
        kind = resolve(accelerator.get("acceleratorTypeUri", ""), f"{zone}/acceleratorTypes")
        accelerator["acceleratorTypeUri"] = link(kind)
    hyperdisk = name_of(machine_type).startswith(_HYPERDISK_SERIES)
    image = "dataproc-" + config["softwareConfig"]["imageVersion"].lower().replace(".", "-")
    fill(
        group,
        {
            "diskConfig": {
                "bootDiskSizeGb": 1000,
                "bootDiskType": "hyperdisk-balanced" if hyperdisk else "pd-standard",
            },
            "imageUri": link(f"projects/cloud-dataproc/global/images/{image}"),
            "minCpuPlatform": "AUTOMATIC",
            "preemptibility": "NON_PREEMPTIBLE",
        },
    )
    assign(group, "instanceNames", [f"{stem}-{index}" for index in range(group.get("numInstances", 0))])
