"""Dataproc clusters and their node groups."""

import re

from sandbox.emulator.dataproc import jobs
from sandbox.emulator.dataproc.defaults import build_cluster, complete_cluster
from sandbox.emulator.dataproc.operations import begin
from sandbox.emulator.documents import Json, assign, lookup, now
from sandbox.emulator.errors import ApiError, failed_precondition, invalid
from sandbox.emulator.names import checked_name, name_of, parent_of
from sandbox.emulator.operations import Operation
from sandbox.emulator.routing import Call, Routes

routes = Routes("dataproc")

_CLUSTERS = "projects/*/regions/*/clusters"
_WORKERS = "config.workerConfig.numInstances"
_USER_MAPPING = "config.securityConfig.identityConfig.userServiceAccountMapping"
_TIMERS = ("idleDeleteTtl", "autoDeleteTime", "autoDeleteTtl", "idleStopTtl", "autoStopTime", "autoStopTtl")
# Recorded: labels, the worker count and the user mapping. The rest is what gcloud sends.
_MASKS = {
    "labels",
    _WORKERS,
    _USER_MAPPING,
    "config.secondaryWorkerConfig.numInstances",
    "config.secondaryWorkerConfig.startupConfig.requiredRegistrationFraction",
    "config.autoscalingConfig.policyUri",
    *(f"config.lifecycleConfig.{timer}" for timer in _TIMERS),
}


def _require(call: Call, cluster_id: str) -> Json:
    cluster = call.tx.peek(cluster_id)
    if cluster is None:
        raise ApiError(404, f"Not found: Cluster {cluster_id}")
    return cluster


def _edit_running(call: Call, cluster_id: str) -> Json:
    state = _require(call, cluster_id)["status"]["state"]
    if state != "RUNNING":
        raise failed_precondition(f"Cluster '{name_of(cluster_id)}' must be running, but is {state}.")
    return call.tx.edit(cluster_id)


@routes.on("POST", _CLUSTERS, "Cluster")
def create_cluster(call: Call) -> Operation:
    cluster = call.body
    cluster_id = f"{call.id}/{checked_name(cluster.get('clusterName'), 51)}"
    if call.tx.peek(cluster_id):
        raise ApiError(409, f"Already exists: Failed to create cluster: Cluster {cluster_id}")
    build_cluster(call.tx, cluster_id, cluster)
    call.tx.put(cluster_id, cluster)
    return begin("CREATE", cluster_id, cluster, cluster)


@routes.on("GET", _CLUSTERS)
def list_clusters(call: Call) -> Json:
    return {"clusters": call.tx.store.children(call.id)}


@routes.on("GET", f"{_CLUSTERS}/*")
def get_cluster(call: Call) -> Json:
    cluster = _require(call, call.id)
    running = call.operations.look_at(call.id)
    if running is None:
        return cluster
    state = "CREATING" if running.creates else "DELETING" if running.deletes else "UPDATING"
    return {**cluster, "status": {"state": state, "stateStartTime": running.started}}


@routes.on("DELETE", f"{_CLUSTERS}/*")
def delete_cluster(call: Call) -> Operation:
    cluster = _require(call, call.id)
    call.tx.delete(call.id)
    jobs.kill_all(call.tx, call.id)
    return begin("DELETE", call.id, cluster, None)


@routes.on("PATCH", f"{_CLUSTERS}/*", "Cluster")
def update_cluster(call: Call) -> Operation:
    cluster = _edit_running(call, call.id)
    masks = call.query.get("updateMask", "").split(",")
    if any("elete" in mask for mask in masks) and not all("lifecycle" in mask for mask in masks):
        # Documented for gcloud, and assumed for the API.
        raise invalid("Scheduled deletion cannot be updated together with other settings.")
    if any("autoscaling" in mask for mask in masks) and any("nstances" in mask for mask in masks):
        # Reported by users of the API.
        raise invalid("The autoscaling policy cannot be updated together with a number of workers.")
    for mask in masks:
        path = re.sub(r"_([a-z])", lambda match: match[1].upper(), mask)
        if path not in _MASKS:
            raise invalid(f"The update mask path '{mask}' is not supported.")
        value = lookup(call.body, path)
        if path == "labels":
            own = {key: label for key, label in cluster["labels"].items() if key.startswith("goog-dataproc-")}
            value = {**(value or {}), **own}
        elif path == _WORKERS and (value or 0) < 2:
            raise invalid("A cluster needs at least 2 primary workers.")
        elif path == _USER_MAPPING and not lookup(cluster, _USER_MAPPING):
            # Assumed: multi-tenancy cannot be switched on later.
            raise invalid("The user mapping can only be updated on a cluster created with one.")
        elif path.endswith(("idleDeleteTtl", "autoDeleteTime")) and _sooner(value, lookup(cluster, path)):
            # Documented: a deletion timer can be put off or cancelled, not brought forward.
            raise invalid(f"The new value of '{mask}' must be greater than the current one.")
        elif value is None and ".auto" in path and path.endswith("Ttl"):
            path = path.removesuffix("Ttl") + "Time"
        assign(cluster, path, value)
    complete_cluster(call.id, cluster)
    cluster["statusHistory"] += [cluster["status"], {"state": "UPDATING", "stateStartTime": now()}]
    cluster["status"] = {"state": "RUNNING", "stateStartTime": now()}
    return begin("UPDATE", call.id, cluster, cluster)


def _sooner(new: str | None, old: str | None) -> bool:
    if not (new and old):
        return False
    return float(new[:-1]) < float(old[:-1]) if new.endswith("s") else new < old


def _node_group(cluster: Json, group_id: str) -> Json:
    for entry in cluster["config"].get("auxiliaryNodeGroups", []):
        if entry["nodeGroupId"] == name_of(group_id):
            return entry["nodeGroup"]
    raise ApiError(404, f"Not found: Node group {group_id}")


@routes.on("GET", f"{_CLUSTERS}/*/nodeGroups/*")
def get_node_group(call: Call) -> Json:
    return _node_group(_require(call, parent_of(call.id)), call.id)


@routes.on("POST", f"{_CLUSTERS}/*/nodeGroups/*", "ResizeNodeGroupRequest", verb="resize")
def resize_node_group(call: Call) -> Operation:
    cluster = _edit_running(call, parent_of(call.id))
    group = _node_group(cluster, call.id)
    assign(group, "nodeGroupConfig.numInstances", call.body.get("size"))
    complete_cluster(parent_of(call.id), cluster)
    return begin("RESIZE", call.id, cluster, group)
