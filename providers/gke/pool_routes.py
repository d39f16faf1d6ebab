"""The routes of a pool, whether it is a resource of its own or part of a cluster."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from ..cloud.errors import Gone, refuse_unsendable
from ..cloud.mapping import Json
from ..cloud.rest import carried_by, overlaps
from ..fields.route import Route, RouteError, Step
from ..fields.values import dig
from . import pool_life as life
from .pool_checks import creation_problem, unsendable, update_problem
from .pool_heritage import temporary_of
from .pool_updates import CONCERNS, GPUS, Concern, concerns
from .rest_pool import POOL, pool_values

if TYPE_CHECKING:
    from ..cloud.caller import Write
    from .client import Gke


def update(gke: Gke, step: Step) -> None:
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
        label = gke.pool_label(step.pool or gke.own_pool)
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
    if pool := gke.pool(step.pool) if step.pool else gke.target():
        return pool
    raise RouteError(
        f"The {gke.pool_label(str(step.pool))} no longer exists.\nRun `pulumi refresh`, then `pulumi up`."
    )


def _add(gke: Gke, step: Step) -> None:
    try:
        life.create(gke, str(step.pool), life.succeeding(gke, step, None))
    except life.Broken as error:
        raise RouteError(f"{error}\nRemove the cause and delete that pool, or revert the change.") from None


def _remove(gke: Gke, step: Step) -> None:
    name, pools = str(step.pool), gke.pools()
    broken = [pool for pool in pools.values() if life.is_broken(pool)]
    if broken and name in pools and pools[name] not in broken and not gke.rehearsing:
        raise RouteError(
            f"The {gke.pool_label(name)} was kept, because the pool {broken[0]['name']}, which may be meant "
            f"to take its pods, does not run: {life.cause(broken[0])}.\nRepair or delete that pool first."
        )
    life.delete(gke, name)
    if temporary := temporary_of(pools, name):
        life.delete(gke, temporary["name"])


def _rebuild(gke: Gke, step: Step) -> None:
    name = str(step.pool)
    # What a failed attempt has left says nothing of the old pool.
    old = None if life.is_broken(pool := gke.pool(name)) and step.outgoing.get("size") else pool
    life.creation(gke, name, values := life.succeeding(gke, step, old))
    life.delete(gke, name)
    try:
        life.create(gke, name, values)
    except Gone:
        raise
    except RouteError as error:
        raise RouteError(f"The old pool is already deleted. {error}") from None


_UPDATABLE = carried_by(POOL, *(path for concern in CONCERNS for path in concern.paths))

# The GPU list may be named whole: the call itself verifies that types and counts stay.
POOL_UPDATE = Route("pool-update", update, lambda field: field == GPUS or _UPDATABLE(field), update_problem)
# New pools come first and removals last, so that evicted pods have somewhere to go.
POOL_ADD = Route("pool-add", _add, bool, creation_problem, order=-1, creates=True)
POOL_REBUILD = Route("pool-rebuild", _rebuild, bool, creation_problem, order=1, creates=True, deletes=True)
POOL_REMOVE = Route("pool-remove", _remove, bool, order=2, deletes=True)
