"""The routes of a pool, whether it is a resource of its own or part of a cluster."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from ..cloud.errors import Gone, refuse_unsendable
from ..cloud.mapping import Json
from ..cloud.rest import carried_by, overlaps
from ..fields.route import Route, RouteError, Step
from ..fields.values import dig
from .pool_checks import creation_problem, unsendable, update_problem
from .pool_updates import CONCERNS, GPUS, Concern, concerns
from .rest_pool import POOL, new_pool, pool_values

if TYPE_CHECKING:
    from ..cloud.caller import Write
    from .client import Gke


def _update(gke: Gke, step: Step) -> None:
    touched = concerns(step.fields)
    paths = [path for concern in touched for path in concern.paths]
    refuse_unsendable([path for path in unsendable(step.values) if overlaps(path, paths)])

    def build(concern: Concern) -> Write | None:
        pool = _live(gke, step)
        if concern.whole:
            # A declared sibling unknown to the client is missing from what it reads, and would be erased.
            _request(gke, step, concern, pool, concern.paths)
        sized = "node_count" in concern.paths and not gke.rehearsing
        return _request(gke, step, concern, gke.with_size(pool) if sized else pool, step.fields)

    for concern in touched:
        label = gke.pool_label(gke.own_pool or str(step.pool))
        gke.change(f"update {concern.name} of {label}", partial(build, concern))


def _request(gke: Gke, step: Step, concern: Concern, pool: Json, fields: tuple[str, ...]) -> Write | None:
    body = concern.body(pool, step.values, fields)
    if body is None:
        return None
    if concern.method == "update_cluster":
        body = {"name": gke.path, "update": {**body, "desiredNodePoolId": pool["name"]}}
    else:
        body = {**body, "name": gke.pool_path(pool["name"])}
    if concern.method == "update_node_pool":
        body["etag"] = pool.get("etag", "")
    values = pool_values(pool)
    return gke.request(concern.method, body, [dig(values, path) for path in concern.paths])


def _live(gke: Gke, step: Step) -> Json:
    if pool := gke.target() if gke.own_pool else gke.pool(str(step.pool)):
        return pool
    raise RouteError(
        f"The {gke.pool_label(str(step.pool))} no longer exists.\nRun `pulumi refresh`, then `pulumi up`."
    )


def _creation(gke: Gke, step: Step) -> Write:
    refuse_unsendable(unsendable({**step.values, "name": step.pool}))
    return gke.request(
        "create_node_pool", {"parent": gke.path, "nodePool": new_pool(str(step.pool), step.values)}
    )


def _add(gke: Gke, step: Step) -> None:
    name, creation = str(step.pool), _creation(gke, step)
    gke.change(f"create {gke.pool_label(name)}", lambda: None if gke.pool(name) else creation)
    # With the reply lost, the pool's status is all that is left of a failed operation.
    if not gke.rehearsing and (pool := gke.pool(name) or {}).get("status") == "ERROR":
        raise RouteError(
            f"GKE could not create {gke.pool_label(name)}: {pool.get('statusMessage', 'ERROR')}\n"
            "Remove the cause, delete that pool, then run `pulumi up` again."
        )


def _remove(gke: Gke, step: Step) -> None:
    name = str(step.pool)
    deletion = gke.request("delete_node_pool", {"name": gke.pool_path(name)})
    gke.change(f"delete {gke.pool_label(name)}", lambda: deletion if gke.pool(name) else None)


def _rebuild(gke: Gke, step: Step) -> None:
    _creation(gke, step)
    _remove(gke, step)
    try:
        _add(gke, step)
    except Gone:
        raise
    except RouteError as error:
        raise RouteError(f"The old pool is already deleted. {error}") from None


_UPDATABLE = carried_by(POOL, *(path for concern in CONCERNS for path in concern.paths))

# The GPU list may be named whole: the call itself verifies that types and counts stay.
POOL_UPDATE = Route("pool-update", _update, lambda field: field == GPUS or _UPDATABLE(field), update_problem)
# New pools come first and removals last, so that evicted pods have somewhere to go.
POOL_ADD = Route("pool-add", _add, bool, creation_problem, order=-1, creates=True)
POOL_REBUILD = Route("pool-rebuild", _rebuild, bool, creation_problem, order=1, creates=True, deletes=True)
POOL_REMOVE = Route("pool-remove", _remove, bool, order=2, deletes=True)
