"""Dataproc's operations. The Python client parses them strictly, so they hold no unknown field."""

import uuid

from sandbox.emulator.documents import Json, clone, without
from sandbox.emulator.errors import rpc_status
from sandbox.emulator.names import kind_of, location_of, name_of, project_of
from sandbox.emulator.operations import Operation
from sandbox.emulator.routing import Call, Routes

routes = Routes("dataproc")

_TYPES = "type.googleapis.com/google.cloud.dataproc.v1"


def begin(operation_type: str, target: str, cluster: Json, result: Json | None) -> Operation:
    """`result` is the cluster or node group that the finished operation returns."""
    if kind_of(target) == "nodeGroups":
        message, subject = "NodeGroup", {"nodeGroupId": name_of(target)}
    else:
        message, subject = "Cluster", {"clusterName": cluster["clusterName"]}

    def render(operation: Operation, done: bool) -> Json:
        state = "DONE" if done else "PENDING"
        since = operation.ended if done else operation.started
        metadata = {
            "@type": f"{_TYPES}.{message}OperationMetadata",
            "clusterUuid": cluster["clusterUuid"],
            "operationType": operation.type,
            "status": {"state": state, "innerState": state, "stateStartTime": since},
            **subject,
        }
        view: Json = {"name": operation.id, "metadata": metadata}
        if not done:
            return view
        if operation.error:
            return {**view, "done": True, "error": rpc_status(operation.error_status, operation.error)}
        if result is None:
            return {**view, "done": True, "response": {"@type": "type.googleapis.com/google.protobuf.Empty"}}
        return {**view, "done": True, "response": {"@type": f"{_TYPES}.{message}", **_summary(result)}}

    return Operation(
        f"projects/{project_of(target)}/regions/{location_of(target)}/operations/{uuid.uuid4()}",
        operation_type,
        target,
        render,
        creates=operation_type == "CREATE",
        deletes=operation_type == "DELETE",
    )


def _summary(result: Json) -> Json:
    """Recorded: an operation's copy of the cluster has no status and names no VM."""
    summary = clone(without(result, "status", "statusHistory"))
    for group in ("masterConfig", "workerConfig", "secondaryWorkerConfig"):
        summary.get("config", {}).get(group, {}).pop("instanceNames", None)
    return summary


@routes.on("GET", "projects/*/regions/*/operations/*")
def get_operation(call: Call) -> Json:
    return call.poll()
