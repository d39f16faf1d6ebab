"""Reads and changes any resource by id, without going through its API."""

from sandbox.emulator.compute import instances, networks
from sandbox.emulator.documents import Json, fingerprint, merge, without
from sandbox.emulator.gke import model as gke
from sandbox.emulator.names import kind_of, name_of, parent_of, unlink
from sandbox.emulator.store import Store, Transaction


def find(store: Store, resource_id: str) -> Json | None:
    if kind_of(resource_id) == "nodePools":
        return gke.pool_named(store.get(parent_of(resource_id)) or {}, name_of(resource_id))
    return store.get(resource_id)


def all_ids(store: Store) -> list[str]:
    found = []
    for resource_id, document in store.items():
        found.append(resource_id)
        found.extend(f"{resource_id}/nodePools/{pool['name']}" for pool in document.get("nodePools", []))
    return found


def patch(tx: Transaction, resource_id: str, changes: Json) -> None:
    """Apply a merge patch, in which `_disk` is a VM's boot disk and `_targetSize` a pool's size."""
    kind = kind_of(resource_id)
    if kind == "nodePools":
        document = gke.pool_named(tx.edit(parent_of(resource_id)), name_of(resource_id))
        if document is None:
            raise KeyError(f"{resource_id} does not exist in the emulator")
    else:
        document = tx.edit(resource_id)
    merge(document, without(changes, "_disk", "_targetSize"))
    if "_disk" in changes:
        merge(tx.edit(unlink(document["disks"][0]["source"])), changes["_disk"])
    if "_targetSize" in changes:
        for pool in document.get("nodePools", [document]):
            gke.resize(tx, pool, changes["_targetSize"])
    if kind == "gkeClusters" and changes.get("nodeConfig") and document.get("nodePools"):
        # A cluster's nodeConfig only mirrors its first pool.
        merge(document["nodePools"][0]["config"], changes["nodeConfig"])


def remove(tx: Transaction, resource_id: str) -> None:
    """Delete a resource with whatever Google deletes along with it."""
    if find(tx.store, resource_id) is None:
        raise KeyError(f"{resource_id} does not exist in the emulator")
    removers = {
        "gkeClusters": gke.remove_cluster,
        "nodePools": gke.remove_pool,
        "instances": instances.remove,
    }
    removers.get(kind_of(resource_id), lambda tx, resource_id: tx.delete(resource_id))(tx, resource_id)


def seal(tx: Transaction) -> None:
    """Bring the derived fields, etags and fingerprints of everything changed up to date."""
    for resource_id, document in list(tx.changed.items()):
        if document is None:
            continue
        kind, epoch = kind_of(resource_id), tx.store.epochs[resource_id]
        if kind == "gkeClusters":
            gke.seal(tx, resource_id, document, epoch)
        elif kind == "instances":
            instances.seal(document, epoch)
        elif kind == "subnetworks":
            networks.seal_subnetwork(document, epoch)
        elif kind == "disks":
            document["labelFingerprint"] = fingerprint(document.get("labels"), epoch)
