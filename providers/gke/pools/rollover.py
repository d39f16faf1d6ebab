"""The routes that replace a pool while its nodes keep running.

They keep no state: each run reads from the live pools how far an earlier one came.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ...cloud.errors import Gone
from ...decision.model import Cloud
from ...fields.route import Route, RouteError, Step
from ...fields.values import Tree, dig, merged
from . import inheritance, life, notes, survey
from .inheritance import OWNER, SETTINGS
from .move import PoolMove
from .routes import DRAIN_TIME, POOL_UPDATE, RESPECTS_BUDGETS, drain, make_room, uncreatable, update

if TYPE_CHECKING:
    from ...cloud.mapping import Json
    from ..client import Gke


def _roll(gke: Gke, step: Step) -> None:
    name, pools, move = str(step.part), gke.pools(), PoolMove.load(step.outgoing)
    spare, pool = inheritance.temporary_name(name), pools.get(name)
    temporary = inheritance.temporary_of(pools, name)
    if step.replaces and spare in pools and not temporary:
        raise _name_taken(gke, name, spare)
    never_started = _has_never_started(move, pool, temporary)
    serving = None if never_started else pool
    values = life.succeeding(gke, step, serving or temporary)
    if not serving or step.replaces:
        life.creation(gke, name, values)
    if gke.rehearsing:
        return
    if never_started:
        drain(gke, name)
    elif pool and step.replaces and move.abrupt and not temporary:
        make_room(gke, step)
        life.delete(gke, name)
    elif pool and step.replaces:
        _stand_in(gke, step, values, pool, temporary)
        _hand_over(gke, step, name, spare)
    elif pool:
        _keep(gke, step, values)
        if life.is_broken(pool) or not inheritance.has_succeeded(pool, temporary):
            _give_up(gke, pool, temporary or pools.get(move.stray))
            return
    _take_back_the_load(gke, step, values)


def _name_taken(gke: Gke, name: str, spare: str) -> RouteError:
    return RouteError(
        f"The {gke.pool_label(spare)} has the name that the temporary pool needs, and lacks the label "
        f"{OWNER}={name}. It was left alone.\nDelete it, or replace the pool without rollover."
    )


def _take_back_the_load(gke: Gke, step: Step, values: Tree) -> None:
    """Creates the pool under its own name if it is absent, then drains the temporary one."""
    name = str(step.part)
    spare, temporary = inheritance.temporary_name(name), inheritance.temporary_of(gke.pools(), name)
    with _saying(f"The temporary pool {spare} carries the load." if temporary else "The old pool has gone."):
        _provide(gke, name, values)
    if temporary:
        _hand_over(gke, step, spare, name)
    notes.write(gke, name, None)


def _has_never_started(move: PoolMove, pool: Json | None, temporary: Json | None) -> bool:
    """Returns True if the pool is a new one that did not come to run, and that nothing depends on."""
    if temporary:
        spared = life.is_dead(pool) or (life.is_broken(pool) and not life.is_dead(temporary))
        return spared and inheritance.has_succeeded(pool, temporary)
    return bool(pool and life.is_dead(pool) and move.is_other_than(inheritance.groups(pool)))


def _stand_in(gke: Gke, step: Step, values: Tree, pool: Json, temporary: Json | None) -> None:
    """Returns once a temporary pool runs."""
    spare = inheritance.temporary_name(pool["name"])
    labels = inheritance.temporary_labels(pool, step.values, PoolMove.load(step.outgoing).edited)
    # Once a drain may have begun, the temporary pool has pods, and is kept for as long as it works.
    busy = inheritance.has_succeeded(pool, temporary) or life.is_broken(pool)
    outdated = inheritance.label(temporary, SETTINGS) != labels[SETTINGS] and not busy
    failed = life.is_dead(temporary) or (life.is_broken(temporary) and not life.is_dead(pool))
    if temporary and (outdated or failed):
        if (limits := inheritance.limits_of(temporary)) and not inheritance.limits_of(pool):
            update(gke, Step(POOL_UPDATE, ("autoscaling",), {"autoscaling": limits}, pool["name"]))
        drain(gke, spare)
    with _saying("The old pool is untouched."):
        _provide(gke, spare, merged(values, {"node_config": {"resource_labels": labels}}))


def _give_up(gke: Gke, pool: Json, temporary: Json | None) -> None:
    if temporary and life.is_dead(pool) and not life.is_dead(temporary):
        raise RouteError(
            f"The temporary pool {temporary['name']} was kept, because {gke.pool_label(pool['name'])} does "
            f"not run: {life.cause(pool)}.\nRepair that pool, or delete it and it is created again."
        )
    if temporary:
        drain(gke, temporary["name"])


def _succeed(gke: Gke, step: Step) -> None:
    move = PoolMove.load(step.outgoing)
    name, old_name = str(step.part), move.name
    if gke.rehearsing:
        return
    old = gke.pool(old_name) if old_name != name else None
    if old and move.is_other_than(inheritance.groups(old)):
        old = None
    values, new = life.succeeding(gke, step, old), gke.pool(name)
    if life.is_broken(new) and not life.is_dead(new) and (not old or life.is_dead(old)):
        # It serves in part, and nothing else does.
        return
    with _saying(f"The old pool {old_name} is kept until its successor runs." if old else ""):
        if move.retire:
            if life.is_broken(new):
                drain(gke, name)
            _provide(gke, name, values)
        else:
            try:
                life.await_running(gke, name)
            except life.Broken as error:
                way_out = "Remove the cause, delete that pool, and run `pulumi refresh`, then `pulumi up`."
                raise RouteError(f"{error}\n{way_out}") from None
        if old or move.size is not None:
            life.grow(gke, name, inheritance.size_in(values))
    if old and move.retire:
        drain(gke, old_name)


def _provide(gke: Gke, name: str, values: Tree) -> None:
    """Creates the pool unless it is there. If it is new and does not come to run, it is removed."""
    new = not gke.pool(name)
    try:
        life.create(gke, name, values)
    except life.Broken as error:
        if not new:
            raise RouteError(f"{error}\nRepair or delete that pool.") from None
        with _saying(str(error)):
            discard(gke, name)
        raise RouteError(f"{error} It has been removed.") from None


def discard(gke: Gke, name: str) -> None:
    """Deletes a pool that has just failed to start. One that works in part may have pods, and is drained."""
    (life.delete if life.is_dead(gke.pool(name)) else drain)(gke, name)


def _hand_over(gke: Gke, step: Step, old: str, new: str) -> None:
    """Grows the new pool to the old one's size, and drains the old one.

    The autoscaler may have resized either pool since the new one was asked for.
    """
    life.grow(gke, new, inheritance.size_in(life.succeeding(gke, step, gke.pool(old))))
    drain(gke, old)


def _keep(gke: Gke, step: Step, values: Tree) -> None:
    """Undoes what a drain may have done to a pool that stays after all, and makes its in-place edits."""
    fields = [each for each in step.fields if POOL_UPDATE.carries(each)]
    if values.get("autoscaling") and not dig(gke.pool(str(step.part)), "autoscaling.enabled"):
        fields.append("autoscaling")
    wanted = {**step.values, "autoscaling": values.get("autoscaling")}
    update(gke, Step(POOL_UPDATE, (*fields, RESPECTS_BUDGETS), wanted, step.part))


def remove_temporary(cloud: Cloud, may: Callable[[bool], bool] = lambda exists: True) -> None:
    """Deletes the temporary pool of a NodePool that goes for good. Raises RouteError.

    If there is one, `may` is asked first, and told whether the pool itself exists.
    """
    found = survey.take(cloud, ())
    if found.error:
        raise RouteError(found.error)
    moving = [seen for seen in found.pools.values() if seen.temporary]
    if moving and may(moving[0].exists):
        with cloud.session(POOL_ROLLOVER.takes) as gke:
            gke.creating = True
            if temporary := inheritance.temporary_of(gke.pools(), gke.own_pool):
                life.delete(gke, temporary["name"])


@contextmanager
def _saying(text: str) -> Iterator[None]:
    try:
        yield
    except Gone:
        raise
    except RouteError as error:
        raise RouteError(f"{error}\n{text}".strip()) from None


POOL_ROLLOVER = Route(
    "pool-rollover",
    _roll,
    bool,
    uncreatable,
    order=1,
    creates=True,
    deletes=True,
    takes=2 * DRAIN_TIME,
    renews=("instance_group_urls", "node_config"),
    brings=POOL_UPDATE.carries,
)
POOL_SUCCESSION = Route("pool-succession", _succeed, bool, order=-1, takes=DRAIN_TIME)
