"""What all Compute resources have in common."""

import secrets

from sandbox.emulator.documents import Json, now
from sandbox.emulator.errors import ApiError, stale
from sandbox.emulator.names import checked_name, link, name_of
from sandbox.emulator.store import Transaction

INSTANCE = "projects/*/zones/*/instances/*"


def not_found(resource_id: str) -> ApiError:
    return ApiError(404, f"The resource '{resource_id}' was not found")


def in_use(kind: str, resource_id: str, user: str) -> ApiError:
    message = f"The {kind} resource '{resource_id}' is already being used by '{user}'"
    return ApiError(400, message, reason="resourceInUseByAnotherResource")


def stored(tx: Transaction, resource_id: str) -> Json:
    document = tx.peek(resource_id)
    if document is None:
        raise not_found(resource_id)
    return document


def edit(tx: Transaction, resource_id: str) -> Json:
    stored(tx, resource_id)
    return tx.edit(resource_id)


def may_be_assumed(tx: Transaction, resource_id: str) -> bool:
    return tx.store.assume_existing and resource_id not in tx.store.deleted


def identity(kind: str, resource_id: str) -> Json:
    return {
        "kind": f"compute#{kind}",
        "id": str(secrets.randbits(63)),
        "name": name_of(resource_id),
        "creationTimestamp": now(),
        "selfLink": link(resource_id),
    }


def insert(tx: Transaction, collection: str, kind: str, document: Json) -> str:
    resource_id = f"{collection}/{checked_name(document.get('name'), 63)}"
    if tx.peek(resource_id):
        raise ApiError(409, f"The resource '{resource_id}' already exists")
    document.update(identity(kind, resource_id))
    tx.put(resource_id, document)
    return resource_id


def check_fingerprint(
    request: Json, current: Json, key: str = "fingerprint", *, required: bool = True
) -> None:
    if request.get(key, None if required else current[key]) != current[key]:
        raise stale("compute")


def require_stopped(instance: Json, purpose: str) -> None:
    if instance["status"] != "TERMINATED":
        message = f"The instance '{instance['name']}' must be stopped to {purpose}."
        raise ApiError(400, message)
