"""GKE's operations. Recorded, except for failures, which are documented."""

import time
import uuid

from sandbox.emulator.documents import PROJECT_NUMBER, Json
from sandbox.emulator.errors import rpc_status
from sandbox.emulator.gke.model import self_link
from sandbox.emulator.names import location_of, name_of, project_of
from sandbox.emulator.operations import Operation
from sandbox.emulator.routing import Call, Routes

routes = Routes("container")


def begin(operation_type: str, target: str) -> Operation:
    name = f"operation-{int(time.time() * 1000)}-{uuid.uuid4()}"
    return Operation(
        f"projects/{project_of(target)}/locations/{location_of(target)}/operations/{name}",
        operation_type,
        target,
        _render,
        creates=operation_type.startswith("CREATE"),
        deletes=operation_type.startswith("DELETE"),
    )


def _render(operation: Operation, done: bool) -> Json:
    def numbered_link(resource_id: str) -> str:
        return self_link(resource_id.replace(f"/{project_of(resource_id)}/", f"/{PROJECT_NUMBER}/", 1))

    view: Json = {
        "name": name_of(operation.id),
        "operationType": operation.type,
        "selfLink": numbered_link(operation.id),
        "startTime": operation.started,
        "status": "DONE" if done else "RUNNING",
        "targetLink": numbered_link(operation.target),
        "zone": location_of(operation.id),
    }
    if done:
        view["endTime"] = operation.ended
        if operation.error:
            view.update(
                statusMessage=operation.error, error=rpc_status(operation.error_status, operation.error)
            )
    return view


@routes.on("GET", "projects/*/locations/*/operations/*")
def get_operation(call: Call) -> Json:
    return call.poll()
