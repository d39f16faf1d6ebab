"""The routes of a pool, whether it is a resource of its own or part of a cluster."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from ...cloud.errors import Gone, refuse_unsendable
from ...cloud.mapping import Json
from ...cloud.rest import carried_by, overlaps
from ...fields.route import Route, RouteError, Step
from ...fields.values import Tree, dig
from ..rest_pool import POOL, pool_values
from . import life, notes
from .checks import creation_problem, unsendable, update_problem
from .inheritance import OWNER, carried, label, temporary_of
from .move import PoolMove
from .updates import CONCERNS, GPUS, Concern, concerns

if TYPE_CHECKING:
    from ...cloud.caller import Write
    from ..client import Gke

_PDB = "respect_pdb_during_node_pool_deletion"
RESPECTS_BUDGETS = f"node_drain_configs.{_PDB}"
#: An hour for PodDisruptionBudgets, and one for the pods' grace periods.
DRAIN_TIME = 2 * 3600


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
        subject = gke.pool_label(step.part or gke.own_pool)
        gke.change(f"update {concern.name} of {subject}", partial(build, concern))


def _request(gke: Gke, step: Step, concern: Concern, pool: Json, fields: tuple[str, ...]) -> Write | None:
    body = concern.body(pool, step.values, fields)
    if body is None:
        return None
    if concern.method == "update_cluster":
        body = {"name": gke.path, "update": {**body, "desiredNodePoolId": pool["name"]}}
    else:
        body = {**body, "name": gke.part_path(pool["name"])}
    if concern.method == "update_node_pool":
        body["etag"] = pool.get("etag", "")
    values = pool_values(pool)
    return gke.request(concern.method, body, [dig(values, path) for path in concern.paths])


def _live(gke: Gke, step: Step) -> Json:
    if pool := gke.pool(step.part) if step.part else gke.target():
        return pool
    raise RouteError(
        f"The {gke.pool_label(str(step.part))} no longer exists.\nRun `pulumi refresh`, then `pulumi up`."
    )


def drain(gke: Gke, name: str) -> None:
    """Deletes a pool with its autoscaler off, and with regard to PodDisruptionBudgets."""
    pool = gke.pool(name)
    if pool and not (life.is_broken(pool) and set(gke.sizes(pool) or ()) == {0}):
        # GKE requires autoscaling on these.
        queued = dig(pool, "config.flexStart") or dig(pool, "queuedProvisioning.enabled")
        fields = (RESPECTS_BUDGETS,) if queued else (RESPECTS_BUDGETS, "autoscaling")
        try:
            update(gke, Step(POOL_UPDATE, fields, {"node_drain_configs": [{_PDB: True}]}, name))
        except RouteError as error:
            if isinstance(error, Gone) or not life.is_broken(pool):
                raise
            raise RouteError(
                f"The {gke.pool_label(name)} was kept: it is broken, may still be serving, and cannot be "
                f"made to respect PodDisruptionBudgets. {str(error).splitlines()[0]}\n"
                "Repair it, or drain its nodes and delete it yourself."
            ) from None
    life.delete(gke, name)


def _add(gke: Gke, step: Step) -> None:
    name = str(step.part)
    move = PoolMove.load(step.outgoing)
    # A refresh takes a pool out of state whose rebuilding was cut short.
    if step.last.keys() - {"name"} and not step.outgoing:
        move = PoolMove(size=notes.read(gke, name))
    try:
        life.create(gke, name, carried(dict(step.values), move))
    except life.Broken as error:
        raise RouteError(f"{error}\nRemove the cause and delete that pool, or revert the change.") from None
    notes.write(gke, name, None)


def _remove(gke: Gke, step: Step, delete: Callable[[Gke, str], None] = life.delete) -> None:
    name, pools = str(step.part), gke.pools()
    going = [each for each in (pools.get(name), temporary_of(pools, name)) if each]
    if not (gke.rehearsing or all(map(life.is_dead, going))):
        leaving = {name, *step.leaving}
        for other, pool in pools.items():
            if not leaving & {other, label(pool, OWNER)}:
                _await_taker(gke, name, pool)
    for pool in going:
        delete(gke, pool["name"])
    notes.write(gke, name, None)


def _await_taker(gke: Gke, name: str, pool: Json) -> None:
    """Waits for the pool that is to take the load of the pool `name`.

    Whichever run created the other pool, that run may have ended before the pool ran.
    """
    try:
        if life.is_broken(pool) or dig(pool, "bestEffortProvisioning.enabled"):
            life.await_running(gke, pool["name"])
    except life.Broken:
        raise RouteError(
            f"The {gke.pool_label(name)} was kept, because the pool {pool['name']}, which may be meant to "
            f"take its pods, does not run: {life.cause(gke.pool(pool['name']) or pool)}.\n"
            "Repair or delete that pool first."
        ) from None


def make_room(gke: Gke, step: Step) -> Tree:
    """Prepares for the deletion of a pool that is created again afterwards. Returns its new arguments."""
    name, move = str(step.part), PoolMove.load(step.outgoing)
    # What a failed attempt has left says nothing of the old pool.
    old = None if life.is_dead(pool := gke.pool(name)) and move.size else pool
    values = life.succeeding(gke, step, old)
    life.vet(gke, values)
    if old and move.labels_size:
        notes.keep(gke, name, gke.inherited(old)["size"], move.stored)
    return values


def _rebuild(gke: Gke, step: Step) -> None:
    name = str(step.part)
    life.creation(gke, name, values := make_room(gke, step))
    life.delete(gke, name)
    try:
        life.create(gke, name, values)
    except Gone:
        raise
    except RouteError as error:
        raise RouteError(f"The old pool is already deleted. {error}") from None
    notes.write(gke, name, None)


def uncreatable(step: Step) -> tuple[str, str] | None:
    """Returns why the step's pool could not be created, and the way out."""
    return creation_problem(dict(step.values))


_UPDATABLE = carried_by(POOL, *(path for concern in CONCERNS for path in concern.paths))

# The GPU list may be named whole: the call itself verifies that types and counts stay.
POOL_UPDATE = Route("pool-update", update, lambda field: field == GPUS or _UPDATABLE(field), update_problem)
# New pools come first and removals last, so that evicted pods have somewhere to go.
POOL_ADD = Route("pool-add", _add, bool, uncreatable, order=-1, creates=True)
POOL_REBUILD = Route("pool-rebuild", _rebuild, bool, uncreatable, order=1, creates=True, deletes=True)
POOL_REMOVE = Route("pool-remove", _remove, bool, order=2, deletes=True)
POOL_DRAIN = Route(
    "pool-drain", partial(_remove, delete=drain), bool, order=2, deletes=True, takes=DRAIN_TIME
)
