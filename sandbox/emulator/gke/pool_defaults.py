"""What GKE adds to a node pool. Recorded, unless a comment says otherwise."""

import secrets

from sandbox.emulator.documents import Json, assign, clone, fill, lookup
from sandbox.emulator.errors import ApiError, invalid
from sandbox.emulator.gke import model, versions
from sandbox.emulator.names import checked_name, unlink
from sandbox.emulator.store import Transaction

DEFAULT_SCOPES = [
    f"https://www.googleapis.com/auth/{scope}"
    for scope in (
        "devstorage.read_only",
        "logging.write",
        "monitoring",
        "service.management.readonly",
        "servicecontrol",
        "trace.append",
    )
]

# Documented: these machine series take no persistent disk.
_HYPERDISK_SERIES = ("a4", "c4", "m4", "n4")


def add_pool(tx: Transaction, cluster_id: str, cluster: Json, pool: Json) -> None:
    name = checked_name(pool.get("name"), 40)
    if model.pool_named(cluster, name):
        raise ApiError(409, f"Already exists: {cluster_id}/nodePools/{name}.")
    pool["version"] = versions.for_nodes(pool.get("version"), cluster["currentMasterVersion"])
    pool.setdefault("management", {"autoRepair": True, "autoUpgrade": True})
    pool.setdefault("upgradeSettings", {"maxSurge": 1})
    pool.setdefault("maxPodsConstraint", dict(cluster["defaultMaxPodsConstraint"]))
    # Documented: a node's range holds at least twice as many addresses as it has pods.
    pods = int(pool["maxPodsConstraint"].get("maxPodsPerNode", 110))
    pool.update(status="RUNNING", podIpv4CidrSize=32 - (2 * pods - 1).bit_length())
    _complete_network(tx, cluster, pool)
    config = pool.setdefault("config", {})
    if "workloadPool" in cluster.get("workloadIdentityConfig", {}):
        config.setdefault("workloadMetadataConfig", {"mode": "GKE_METADATA"})
    if lookup(cluster, "confidentialNodes.enabled"):
        config.setdefault("confidentialNodes", {"enabled": True})
    # Documented in NodeConfigDefaults: a new pool takes these from its cluster.
    defaults = clone(lookup(cluster, "nodePoolDefaults.nodeConfigDefaults", {}))
    if lookup(defaults, "loggingConfig.variantConfig.variant") == "DEFAULT":
        del defaults["loggingConfig"]
    for key in defaults.keys() & {"containerdConfig", "gcfsConfig", "loggingConfig"}:
        config.setdefault(key, defaults[key])
    fill(config, {"kubeletConfig": defaults.get("nodeKubeletConfig", {})})
    complete_pool(pool)
    pool.pop("instanceGroupUrls", None)
    model.place(tx, cluster_id, pool, pool.get("locations") or cluster["locations"])
    cluster.setdefault("nodePools", []).append(pool)


def _complete_network(tx: Transaction, cluster: Json, pool: Json) -> None:
    network = pool.setdefault("networkConfig", {})
    allocation = cluster["ipAllocationPolicy"]
    if network.pop("createPodRange", False):
        # Assumed: the name and place of a range that GKE creates.
        network.setdefault("podRange", f"gke-{pool['name']}-pods-{secrets.token_hex(4)}")
        block = network.get("podIpv4CidrBlock", "/14")
        if block.startswith("/"):
            network["podIpv4CidrBlock"] = f"10.{64 + 4 * (tx.store.serial('pods') % 12)}.0.0{block}"
    fill(
        network,
        {
            "networkTierConfig": {"networkTier": "NETWORK_TIER_DEFAULT"},
            "podIpv4CidrBlock": allocation["clusterIpv4CidrBlock"],
            "podRange": allocation["clusterSecondaryRangeName"],
            "subnetwork": cluster["networkConfig"]["subnetwork"],
        },
    )
    if "projects/" in network["subnetwork"]:
        network["subnetwork"] = unlink(network["subnetwork"])
    if lookup(cluster, "networkConfig.defaultEnablePrivateNodes"):
        network.setdefault("enablePrivateNodes", True)


def complete_pool(pool: Json) -> None:
    """The defaults that come back after an update too."""
    config = pool.setdefault("config", {})
    machine_type = config.setdefault("machineType", "e2-medium")
    disk_type = "hyperdisk-balanced" if machine_type.startswith(_HYPERDISK_SERIES) else "pd-balanced"
    config.setdefault("diskType", lookup(config, "bootDisk.diskType", disk_type))
    config.setdefault("diskSizeGb", int(lookup(config, "bootDisk.sizeGb", 100)))
    # Documented limits; the wording is assumed.
    if config["diskSizeGb"] < 10:
        raise invalid("The boot disk of a node has at least 10 GB.")
    if any("effect" not in taint for taint in config.get("taints", [])):
        raise invalid("A node taint needs an effect.")
    assign(config, "bootDisk.diskType", config["diskType"])
    assign(config, "bootDisk.sizeGb", str(config["diskSizeGb"]))
    config["imageType"] = config.get("imageType", "COS_CONTAINERD").upper()
    config.setdefault("shieldedInstanceConfig", {"enableIntegrityMonitoring": True})
    cgroup_mode = "V1" if lookup(config, "linuxNodeConfig.cgroupMode") == "CGROUP_MODE_V1" else "V2"
    config["effectiveCgroupMode"] = f"EFFECTIVE_CGROUP_MODE_{cgroup_mode}"
    # Assumed: the label's value for Spot and preemptible nodes.
    provisioning = next((kind for kind in ("spot", "preemptible") if config.get(kind)), "on-demand")
    fill(
        config,
        {
            "kubeletConfig": {"insecureKubeletReadonlyPortEnabled": False, "maxParallelImagePulls": 2},
            "metadata": {"disable-legacy-endpoints": "true"},
            "oauthScopes": DEFAULT_SCOPES,
            "resourceLabels": {"goog-gke-node-pool-provisioning-model": provisioning},
            "serviceAccount": "default",
            "windowsNodeConfig": {},
        },
    )
    fill(pool, {"upgradeSettings": {"strategy": "SURGE"}})
    if lookup(pool, "autoscaling.enabled"):
        pool["autoscaling"].setdefault("locationPolicy", "BALANCED")
