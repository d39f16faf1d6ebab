"""Compute's zonal, regional and global operations. Recorded, except for failures, which are documented."""

import secrets
import time
import uuid
from http import HTTPStatus

from sandbox.emulator.documents import Json
from sandbox.emulator.names import link, name_of, parent_of
from sandbox.emulator.operations import Operation
from sandbox.emulator.routing import Call, Routes

routes = Routes("compute")

_OPERATION = "projects/*/(?:global|regions/*|zones/*)/operations/*"
_CODES = {403: "QUOTA_EXCEEDED", 429: "RATE_LIMIT_EXCEEDED", 503: "ZONE_RESOURCE_POOL_EXHAUSTED"}


def begin(call: Call, operation_type: str = "", target: str = "") -> Operation:
    """By default, an operation named after the call's verb, on the resource that it addresses."""
    target = target or call.id
    scope, number = parent_of(target), str(secrets.randbits(63))
    target_number = (call.tx.peek(target) or call.tx.store.get(target) or {}).get("id", "0")

    def render(operation: Operation, done: bool) -> Json:
        view: Json = {
            "kind": "compute#operation",
            "id": number,
            "name": name_of(operation.id),
            "insertTime": operation.started,
            "operationType": operation.type,
            "progress": 100 if done else 0,
            "selfLink": link(operation.id),
            "startTime": operation.started,
            "status": "DONE" if done else "RUNNING",
            "targetId": target_number,
            "targetLink": link(target),
            "user": "user@example.com",
        }
        if not scope.endswith("/global"):
            view["zone" if "/zones/" in scope else "region"] = link(scope)
        if done:
            view["endTime"] = operation.ended
        if done and operation.error:
            status = operation.error_status
            view["error"] = {
                "errors": [{"code": _CODES.get(status, "INTERNAL_ERROR"), "message": operation.error}]
            }
            view.update(httpErrorStatusCode=status, httpErrorMessage=HTTPStatus(status).phrase.upper())
        return view

    return Operation(
        f"{scope}/operations/operation-{int(time.time() * 1000)}-{uuid.uuid4().hex}",
        operation_type or call.verb,
        target,
        render,
        creates=operation_type == "insert",
        deletes=operation_type == "delete",
    )


@routes.on("GET", _OPERATION)
@routes.on("POST", _OPERATION, verb="wait")
def get_operation(call: Call) -> Json:
    """Documented: `wait` may return an unfinished operation. Here it never blocks."""
    return call.poll()
