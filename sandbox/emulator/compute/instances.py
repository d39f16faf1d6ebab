"""A VM's life and its disks. Creation, stop and start are recorded; the refusals are documented."""

import base64
import hashlib

from sandbox.emulator.compute import common, disks, interfaces
from sandbox.emulator.compute.common import INSTANCE
from sandbox.emulator.compute.operations import begin
from sandbox.emulator.documents import PROJECT_NUMBER, Json, assign, fill, fingerprint, now, without
from sandbox.emulator.errors import Unmodelled, invalid
from sandbox.emulator.names import link, name_of, parent_of, resolve, unlink
from sandbox.emulator.operations import Operation
from sandbox.emulator.routing import Call, Routes
from sandbox.emulator.store import Transaction

routes = Routes("compute")

_DEFAULTS: Json = {
    "cpuPlatform": "Intel Broadwell",
    "deletionProtection": False,
    "shieldedInstanceConfig": {
        "enableIntegrityMonitoring": True,
        "enableSecureBoot": False,
        "enableVtpm": True,
    },
    "shieldedInstanceIntegrityPolicy": {"updateAutoLearnPolicy": True},
    "startRestricted": False,
}
_HYPERDISK_SERIES = ("a4", "c4", "m4", "n4")
_DISK_FIELDS = {"diskName": "name", "diskSizeGb": "sizeGb", "diskType": "type"}


def complete(instance_id: str, instance: Json) -> None:
    """Respell references, add defaults and refuse contradictions, after a create or any update."""
    zone_id = parent_of(instance_id)
    if "machineType" not in instance:
        raise invalid("Required field 'resource.machineType' not specified")
    instance["machineType"] = link(resolve(instance["machineType"], f"{zone_id}/machineTypes"))
    instance["zone"] = link(zone_id)
    fill(instance, _DEFAULTS)
    gpus = [gpu for gpu in instance.get("guestAccelerators", []) if gpu.get("acceleratorCount")]
    for gpu in gpus:
        gpu["acceleratorType"] = link(resolve(gpu.get("acceleratorType", ""), f"{zone_id}/acceleratorTypes"))
    assign(instance, "guestAccelerators", gpus)
    assign(
        instance, "resourcePolicies", disks.policy_links(instance_id, instance.get("resourcePolicies", []))
    )
    for account in instance.get("serviceAccounts", []):
        if account.get("email", "default") == "default":
            account["email"] = f"{PROJECT_NUMBER}-compute@developer.gserviceaccount.com"
    _complete_scheduling(instance.setdefault("scheduling", {}), has_gpus=bool(gpus))


def _complete_scheduling(scheduling: Json, *, has_gpus: bool) -> None:
    spot = scheduling.setdefault("provisioningModel", "STANDARD") == "SPOT"
    preemptible = scheduling.setdefault("preemptible", spot)
    restarts = scheduling.setdefault("automaticRestart", not preemptible)
    migrates = (
        scheduling.setdefault("onHostMaintenance", "TERMINATE" if preemptible else "MIGRATE") == "MIGRATE"
    )
    limited = "maxRunDuration" in scheduling or "terminationTime" in scheduling
    standard = scheduling["provisioningModel"] == "STANDARD"
    if spot and not preemptible:
        raise invalid("provisioningModel SPOT contradicts preemptible false.")
    if preemptible and (restarts or migrates):
        raise invalid("A preemptible VM needs automaticRestart false and onHostMaintenance TERMINATE.")
    if has_gpus and migrates:
        raise invalid("Instances with guest accelerators do not support live migration.")
    if "maxRunDuration" in scheduling and "terminationTime" in scheduling:
        raise invalid("Only one of maxRunDuration and terminationTime can be set.")
    if standard and limited != ("instanceTerminationAction" in scheduling):
        raise invalid(
            "A standard VM needs an instanceTerminationAction if, and only if, its run time is limited."
        )
    if spot:
        # Stopping is the documented default; that it is echoed is assumed.
        scheduling.setdefault("instanceTerminationAction", "STOP")


def seal(instance: Json, epoch: int) -> None:
    metadata, tags = instance.setdefault("metadata", {}), instance.setdefault("tags", {})
    metadata.update(kind="compute#metadata", fingerprint=fingerprint(metadata.get("items"), epoch))
    tags["fingerprint"] = fingerprint(tags.get("items"), epoch)
    instance["labelFingerprint"] = fingerprint(instance.get("labels"), epoch)
    for interface in instance.get("networkInterfaces", []):
        interface["fingerprint"] = fingerprint(without(interface, "fingerprint"), epoch)
    instance["fingerprint"] = fingerprint(without(instance, "fingerprint"), epoch)


def _sealed_key(key: Json) -> Json:
    """Documented: only a supplied key's hash is kept. A wrapped key is hashed here as it is."""
    if not (supplied := key.get("rawKey") or key.get("rsaEncryptedKey")):
        return key
    return {"sha256": base64.b64encode(hashlib.sha256(base64.b64decode(supplied)).digest()).decode()}


def _attach(tx: Transaction, instance_id: str, instance: Json, attached: Json) -> None:
    others = instance.setdefault("disks", [])
    index = max((other["index"] for other in others), default=0) + 1
    if attached.setdefault("boot", False):
        index = 0
    parameters = attached.pop("initializeParams", {})
    assign(attached, "diskEncryptionKey", _sealed_key(attached.get("diskEncryptionKey", {})) or None)
    if attached.setdefault("type", "PERSISTENT") == "SCRATCH":
        size = parameters.get("diskSizeGb", "375")
        fill(attached, {"deviceName": f"local-ssd-{index}", "diskSizeGb": size})
    else:
        disk = _disk_for(tx, instance_id, instance, attached, parameters)
        attached.update(source=disk["selfLink"], diskSizeGb=disk["sizeGb"])
        fill(attached, {key: disk[key] for key in ("architecture", "guestOsFeatures") if key in disk})
    defaults = {"autoDelete": False, "deviceName": f"persistent-disk-{index}", "interface": "SCSI"}
    fill(attached, {**defaults, "mode": "READ_WRITE"})
    attached.update(index=index, kind="compute#attachedDisk")
    for key in ("deviceName", "index", "source"):
        if key in attached and any(other.get(key) == attached[key] for other in others):
            raise invalid(f"A disk with {key} '{attached[key]}' is already attached.")
    others.insert(len(others) if index else 0, attached)


def _disk_for(tx: Transaction, instance_id: str, instance: Json, attached: Json, parameters: Json) -> Json:
    zone_id = parent_of(instance_id)
    if "source" in attached:
        disk_id = resolve(attached["source"], f"{zone_id}/disks")
    else:
        disk = {_DISK_FIELDS.get(key, key): value for key, value in parameters.items()}
        disk.pop("resourceManagerTags", None)
        suffix = "" if attached["boot"] else f"-{len(instance['disks'])}"
        disk.setdefault("name", instance["name"] + suffix)
        if name_of(instance["machineType"]).startswith(_HYPERDISK_SERIES):
            disk.setdefault("type", "hyperdisk-balanced")
        assign(disk, "diskEncryptionKey", attached.get("diskEncryptionKey"))
        disk_id = disks.create(tx, zone_id, disk)
    if tx.peek(disk_id):
        tx.edit(disk_id).setdefault("users", []).append(link(instance_id))
    return disks.require(tx, disk_id)


def _release(tx: Transaction, instance_id: str, attached: Json, *, delete: bool) -> None:
    disk_id = unlink(attached.get("source", ""))
    if tx.peek(disk_id) is None:
        return
    disk = tx.edit(disk_id)
    assign(disk, "users", [user for user in disk.get("users", []) if user != link(instance_id)])
    if delete:
        tx.delete(disk_id)


def remove(tx: Transaction, instance_id: str) -> None:
    for attached in common.stored(tx, instance_id)["disks"]:
        _release(tx, instance_id, attached, delete=attached.get("autoDelete", False))
    tx.delete(instance_id)


@routes.on("POST", "projects/*/zones/*/instances", "Instance")
def insert_instance(call: Call) -> Operation:
    if call.query.keys() & {"sourceInstanceTemplate", "sourceMachineImage"}:
        raise Unmodelled("instance templates and machine images")
    instance = without(call.body, "params", "disks", "networkInterfaces")
    instance_id = common.insert(call.tx, call.id, "instance", instance)
    instance.update(status="RUNNING", lastStartTimestamp=now())
    complete(instance_id, instance)
    if not call.body.get("disks") or not call.body.get("networkInterfaces"):
        raise invalid("An instance needs at least one disk and one network interface.")
    for attached in call.body["disks"]:
        _attach(call.tx, instance_id, instance, attached)
    instance["networkInterfaces"] = call.body["networkInterfaces"]
    interfaces.name_all(instance["networkInterfaces"])
    for interface in instance["networkInterfaces"]:
        interfaces.complete(call.tx, instance_id, interface)
    return begin(call, "insert", instance_id)


@routes.on("GET", INSTANCE)
def get_instance(call: Call) -> Json:
    instance = common.stored(call.tx, call.id)
    running = call.operations.look_at(call.id)
    passing = {"insert": "PROVISIONING", "start": "STAGING", "stop": "STOPPING", "delete": "STOPPING"}
    return {**instance, "status": passing.get(running.type, instance["status"])} if running else instance


@routes.on("DELETE", INSTANCE)
def delete_instance(call: Call) -> Operation:
    if common.stored(call.tx, call.id).get("deletionProtection"):
        raise invalid(f"Resource '{call.id}' cannot be deleted while it is protected against deletion.")
    remove(call.tx, call.id)
    return begin(call, "delete")


@routes.on("POST", INSTANCE, verb="stop|suspend")
def stop(call: Call) -> Operation:
    instance = common.edit(call.tx, call.id)
    local_ssd = any(attached.get("type") == "SCRATCH" for attached in instance["disks"])
    if local_ssd and "discardLocalSsd" not in call.query:
        raise invalid("VM has a Local SSD attached but an undefined value for `discard-local-ssd`.")
    instance.update(status="TERMINATED" if call.verb == "stop" else "SUSPENDED", lastStopTimestamp=now())
    return begin(call)


@routes.on("POST", INSTANCE, verb="start|resume")
@routes.on("POST", INSTANCE, "InstancesStartWithEncryptionKeyRequest", verb="startWithEncryptionKey")
def start(call: Call) -> Operation:
    """Documented: a disk under a customer-supplied key needs that key at every start."""
    instance = common.edit(call.tx, call.id)
    given = {
        unlink(disk["source"]): _sealed_key(disk.get("diskEncryptionKey", {}))
        for disk in call.body.get("disks", [])
    }
    for disk in instance["disks"]:
        key = disk.get("diskEncryptionKey", {})
        if "sha256" in key and call.verb != "resume" and given.get(unlink(disk["source"])) != key:
            raise invalid(f"The disk '{disk['source']}' is protected with a customer supplied key.")
    instance.update(status="RUNNING", lastStartTimestamp=now())
    return begin(call)


def _attached(call: Call, instance: Json) -> Json:
    for attached in instance["disks"]:
        if attached["deviceName"] == call.query.get("deviceName"):
            return attached
    raise invalid(f"No attached disk found with device name '{call.query.get('deviceName')}'")


@routes.on("POST", INSTANCE, "AttachedDisk", verb="attachDisk")
def attach_disk(call: Call) -> Operation:
    _attach(call.tx, call.id, common.edit(call.tx, call.id), call.body)
    return begin(call)


@routes.on("POST", INSTANCE, verb="detachDisk")
def detach_disk(call: Call) -> Operation:
    instance = common.edit(call.tx, call.id)
    attached = _attached(call, instance)
    if attached["boot"]:
        common.require_stopped(instance, "detach its boot disk")
    instance["disks"].remove(attached)
    _release(call.tx, call.id, attached, delete=False)
    return begin(call)


@routes.on("POST", INSTANCE, verb="setDiskAutoDelete")
def set_disk_auto_delete(call: Call) -> Operation:
    _attached(call, common.edit(call.tx, call.id))["autoDelete"] = call.query.get("autoDelete") == "true"
    return begin(call)
