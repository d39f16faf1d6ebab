"""How a cluster, its pools and their instance groups hang together.

Pools live inside their cluster's object; a pool's size lives in its instance group managers.
"""

import secrets

from sandbox.emulator.documents import Json, assign, fingerprint, lookup, now, without
from sandbox.emulator.errors import ApiError, stale
from sandbox.emulator.names import is_zone, link, location_of, name_of, parent_of, project_of, unlink
from sandbox.emulator.operations import Operation
from sandbox.emulator.store import Transaction

CLUSTER = "projects/*/locations/*/clusters/*"
POOL = f"{CLUSTER}/nodePools/*"


def _api_path(resource_id: str) -> str:
    if is_zone(location_of(resource_id)):
        return resource_id.replace("/locations/", "/zones/", 1)
    return resource_id


def self_link(resource_id: str) -> str:
    return f"https://container.googleapis.com/v1beta1/{_api_path(resource_id)}"


def require_cluster(tx: Transaction, cluster_id: str) -> Json:
    cluster = tx.peek(cluster_id)
    if cluster is None:
        raise ApiError(404, f"Not found: {_api_path(cluster_id)}.")
    return cluster


def edit_cluster(tx: Transaction, cluster_id: str) -> Json:
    require_cluster(tx, cluster_id)
    return tx.edit(cluster_id)


def pool_named(cluster: Json, name: str) -> Json | None:
    return next((pool for pool in cluster.get("nodePools", []) if pool["name"] == name), None)


def require_pool(cluster: Json, name: str) -> Json:
    pool = pool_named(cluster, name)
    if pool is None:
        raise ApiError(404, f'Not found: node pool "{name}" not found.')
    return pool


def as_seen(pool: Json, running: Operation | None) -> Json:
    if running is None or not running.target.endswith(f"/nodePools/{pool['name']}"):
        return pool
    status = "PROVISIONING" if running.creates else "STOPPING" if running.deletes else "RECONCILING"
    return {**pool, "status": status}


def check_etag(request: Json, document: Json) -> None:
    if request.get("etag", document["etag"]) != document["etag"]:
        raise stale("container")


def place(tx: Transaction, cluster_id: str, pool: Json, zones: list[str]) -> None:
    """Give a pool one instance group in each zone, keeping those that it already has there."""
    existing = {location_of(unlink(url)): url for url in pool.get("instanceGroupUrls", [])}
    sizes = [_size(tx, url) for url in existing.values()]
    stem = f"gke-{name_of(cluster_id)[:20]}-{pool['name'][:16]}"
    urls = []
    for zone in zones:
        collection = f"projects/{project_of(cluster_id)}/zones/{zone}/instanceGroupManagers"
        url = existing.get(zone) or link(f"{collection}/{stem}-{secrets.token_hex(4)}-grp")
        _ensure_group(tx, url, sizes[0] if sizes else pool.get("initialNodeCount", 0))
        urls.append(url)
    pool.update(locations=list(zones), instanceGroupUrls=urls)


def resize(tx: Transaction, pool: Json, nodes_per_zone: int) -> None:
    for url in pool["instanceGroupUrls"]:
        _ensure_group(tx, url, nodes_per_zone)
        tx.edit(unlink(url))["targetSize"] = nodes_per_zone


def _size(tx: Transaction, url: str) -> int:
    return (tx.peek(unlink(url)) or {}).get("targetSize", 0)


def _ensure_group(tx: Transaction, url: str, size: int) -> None:
    group_id = unlink(url)
    if tx.peek(group_id) is None:
        group = {
            "kind": "compute#instanceGroupManager",
            "id": str(secrets.randbits(63)),
            "name": name_of(group_id),
            "baseInstanceName": name_of(group_id).removesuffix("-grp"),
            "creationTimestamp": now(),
            "instanceGroup": url.replace("/instanceGroupManagers/", "/instanceGroups/"),
            "selfLink": url,
            "status": {"isStable": True},
            "targetSize": size,
            "zone": link(parent_of(group_id)),
        }
        tx.put(group_id, group)


def remove_cluster(tx: Transaction, cluster_id: str) -> None:
    for url in require_cluster(tx, cluster_id).get("instanceGroupUrls", []):
        tx.delete(unlink(url))
    tx.delete(cluster_id)


def remove_pool(tx: Transaction, pool_id: str) -> None:
    cluster = edit_cluster(tx, parent_of(pool_id))
    pool = require_pool(cluster, name_of(pool_id))
    assign(cluster, "nodePools", [other for other in cluster["nodePools"] if other is not pool])


def seal(tx: Transaction, cluster_id: str, cluster: Json, epoch: int) -> None:
    pools = cluster.get("nodePools", [])
    urls = []
    for pool in pools:
        pool["selfLink"] = self_link(f"{cluster_id}/nodePools/{pool['name']}")
        pool["etag"] = fingerprint(without(pool, "etag"), epoch)
        for url in pool.get("instanceGroupUrls", []):
            _ensure_group(tx, url, pool.get("initialNodeCount", 0))
            urls.append(url)
    for url in set(cluster.get("instanceGroupUrls", [])) - set(urls):
        tx.delete(unlink(url))
    assign(cluster, "instanceGroupUrls", urls)
    assign(cluster, "currentNodeCount", sum(_size(tx, url) for url in urls) or None)
    # Recorded: nodeConfig shows the first pool, and vanishes with the last.
    assign(cluster, "nodeConfig", pools[0].get("config") if pools else None)
    if pools and "version" in pools[0]:
        cluster["currentNodeVersion"] = pools[0]["version"]
    cluster["labelFingerprint"] = fingerprint(cluster.get("resourceLabels"), epoch)
    policy_version = fingerprint(lookup(cluster, "maintenancePolicy.window"), epoch)
    assign(cluster, "maintenancePolicy.resourceVersion", policy_version)
    cluster["etag"] = fingerprint(without(cluster, "etag"), epoch)
