"""Autoscaling policies. Recorded: their methods are synchronous. A cluster may name one that nobody made."""

from sandbox.emulator.documents import Json, fill
from sandbox.emulator.errors import ApiError
from sandbox.emulator.names import checked_name, name_of
from sandbox.emulator.routing import Call, Routes

routes = Routes("dataproc")

_POLICIES = "projects/*/(?:locations|regions)/*/autoscalingPolicies"
_DEFAULTS = {
    "basicAlgorithm": {"cooldownPeriod": "120s"},
    "secondaryWorkerConfig": {"weight": 1},
    "workerConfig": {"minInstances": 2, "weight": 1},
}


def respell(reference: str) -> str:
    return reference.replace("/locations/", "/regions/")


def _save(call: Call, policy_id: str) -> Json:
    policy = {**call.body, "id": name_of(policy_id), "name": policy_id}
    fill(policy, _DEFAULTS)
    call.tx.put(policy_id, policy)
    return policy


def _require(call: Call) -> Json:
    policy = call.tx.peek(respell(call.id))
    if policy is None:
        raise ApiError(404, f"Not found: Autoscaling Policy {respell(call.id)}")
    return policy


@routes.on("POST", _POLICIES, "AutoscalingPolicy")
def create_policy(call: Call) -> Json:
    policy_id = f"{respell(call.id)}/{checked_name(call.body.get('id'), 50)}"
    if call.tx.peek(policy_id):
        raise ApiError(409, f"Already exists: Autoscaling Policy {policy_id}")
    return _save(call, policy_id)


@routes.on("GET", f"{_POLICIES}/*")
def get_policy(call: Call) -> Json:
    return _require(call)


@routes.on("PUT", f"{_POLICIES}/*", "AutoscalingPolicy")
def update_policy(call: Call) -> Json:
    return _save(call, _require(call)["name"])


@routes.on("DELETE", f"{_POLICIES}/*")
def delete_policy(call: Call) -> Json:
    call.tx.delete(_require(call)["name"])
    return {}
