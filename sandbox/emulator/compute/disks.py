"""Zonal disks. Creation is recorded; updates and their limits are documented."""

import re

from sandbox.emulator.compute import catalog, common
from sandbox.emulator.compute.operations import begin
from sandbox.emulator.documents import Json, assign, fill, without
from sandbox.emulator.errors import invalid
from sandbox.emulator.names import (
    link,
    location_of,
    name_of,
    parent_of,
    project_of,
    region_of,
    resolve,
    unlink,
)
from sandbox.emulator.operations import Operation
from sandbox.emulator.routing import Call, Routes
from sandbox.emulator.store import Transaction

routes = Routes("compute")

_DISKS = "projects/*/zones/*/disks"
_DISK = f"{_DISKS}/*"
_PERFORMANCE = ("provisionedIops", "provisionedThroughput")
_UPDATABLE = (*_PERFORMANCE, "accessMode", "architecture", "sizeGb")


def policy_links(owner_id: str, references: list[str]) -> list[str]:
    collection = (
        f"projects/{project_of(owner_id)}/regions/{region_of(location_of(owner_id))}/resourcePolicies"
    )
    return [link(resolve(reference, collection)) for reference in references]


def change_policies(call: Call, owner: Json) -> Operation:
    """addResourcePolicies and removeResourcePolicies, of a disk or a VM."""
    policies = list(owner.get("resourcePolicies", []))
    adding = call.verb.startswith("add")
    for policy in policy_links(call.id, call.body.get("resourcePolicies", [])):
        if (policy in policies) == adding:
            raise invalid(f"Resource policy '{unlink(policy)}' is {'already' if adding else 'not'} attached.")
        policies = [*policies, policy] if adding else [other for other in policies if other != policy]
    assign(owner, "resourcePolicies", policies)
    return begin(call)


def create(tx: Transaction, zone_id: str, disk: Json) -> str:
    disk_id = common.insert(tx, f"{zone_id}/disks", "disk", disk)
    _complete(disk_id, disk)
    return disk_id


def _complete(disk_id: str, disk: Json) -> None:
    zone_id = parent_of(disk_id)
    disk_type = resolve(disk.get("type", "pd-standard"), f"{zone_id}/diskTypes")
    disk.update(status="READY", type=link(disk_type), zone=link(zone_id))
    if "sourceImage" in disk:
        image = catalog.image(resolve(disk["sourceImage"], f"projects/{project_of(disk_id)}/global/images"))
        disk["sourceImage"] = image["selfLink"]
        features = [{"type": name} for name in ("UEFI_COMPATIBLE", "VIRTIO_SCSI_MULTIQUEUE", "GVNIC")]
        fill(disk, {"architecture": "X86_64", "guestOsFeatures": features, "sizeGb": image["diskSizeGb"]})
    fill(disk, {"enableConfidentialCompute": False, "physicalBlockSizeBytes": "4096", "sizeGb": "500"})
    if name_of(disk_type) == "hyperdisk-balanced":
        size = int(disk["sizeGb"])
        fill(
            disk, {"provisionedIops": str(3000 + 6 * size), "provisionedThroughput": str(140 + 3 * size // 2)}
        )
    assign(disk, "resourcePolicies", policy_links(disk_id, disk.get("resourcePolicies", [])))


def require(tx: Transaction, disk_id: str) -> Json:
    """A disk that was created, or is taken to exist."""
    if tx.peek(disk_id) is not None or not common.may_be_assumed(tx, disk_id):
        return common.stored(tx, disk_id)
    disk = common.identity("disk", disk_id)
    _complete(disk_id, disk)
    return disk


@routes.on("POST", _DISKS, "Disk")
def insert_disk(call: Call) -> Operation:
    return begin(
        call, "insert", create(call.tx, call.id.removesuffix("/disks"), without(call.body, "params"))
    )


@routes.on("GET", _DISK)
def get_disk(call: Call) -> Json:
    return require(call.tx, call.id)


@routes.on("DELETE", _DISK)
def delete_disk(call: Call) -> Operation:
    if users := require(call.tx, call.id).get("users"):
        raise common.in_use("disk", call.id, unlink(users[0]))
    call.tx.delete(call.id)
    return begin(call, "delete")


def _grow(call: Call, disk: Json, size: str) -> None:
    if int(size) <= int(disk["sizeGb"]):
        raise invalid(f"New disk size '{size}' GiB must be larger than existing size '{disk['sizeGb']}' GiB.")
    disk["sizeGb"] = size
    for user in disk.get("users", []):
        for attached in call.tx.edit(unlink(user))["disks"]:
            if attached.get("source") == disk["selfLink"]:
                attached["diskSizeGb"] = size


@routes.on("POST", _DISK, "DisksResizeRequest", verb="resize")
def resize_disk(call: Call) -> Operation:
    _grow(call, common.edit(call.tx, call.id), call.body.get("sizeGb", "0"))
    return begin(call)


@routes.on("PATCH", _DISK, "Disk")
def update_disk(call: Call) -> Operation:
    disk = common.edit(call.tx, call.id)
    for mask in (call.query.get("paths") or call.query.get("updateMask", "")).split(","):
        key = re.sub(r"_([a-z])", lambda match: match[1].upper(), mask)
        if key not in _UPDATABLE or key not in call.body:
            raise invalid(f"Invalid value for 'paths': '{mask}' is not updatable, or has no value.")
        if key in _PERFORMANCE and not name_of(disk["type"]).startswith("hyperdisk-"):
            raise invalid(f"{key} cannot be updated on a disk of type {name_of(disk['type'])}.")
        if key == "sizeGb":
            _grow(call, disk, call.body[key])
        disk[key] = call.body[key]
    return begin(call, "update")


@routes.on("POST", _DISK, "ZoneSetLabelsRequest", verb="setLabels")
def set_labels(call: Call) -> Operation:
    disk = common.edit(call.tx, call.id)
    common.check_fingerprint(call.body, disk, "labelFingerprint")
    assign(disk, "labels", call.body.get("labels"))
    return begin(call)


@routes.on("POST", _DISK, "DisksAddResourcePoliciesRequest", verb="addResourcePolicies")
@routes.on("POST", _DISK, "DisksRemoveResourcePoliciesRequest", verb="removeResourcePolicies")
def change_disk_policies(call: Call) -> Operation:
    disk = common.edit(call.tx, call.id)
    operation = change_policies(call, disk)
    if len(disk.get("resourcePolicies", [])) > 1:
        raise invalid("A disk can have only one snapshot schedule.")
    return operation
