"""The routes that replace a pool while its nodes keep running.

They keep no state: each run reads from the live pools how far an earlier one came.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from ..cloud.errors import Gone
from ..decision.table import Moves
from ..fields.route import Route, RouteError, Step
from ..fields.values import Tree, dig, merged
from . import pool_heritage as heritage
from . import pool_life as life
from .pool_checks import creation_problem
from .pool_heritage import ORIGIN, OWNER, SETTINGS
from .pool_routes import POOL_UPDATE, update

if TYPE_CHECKING:
    from .client import Gke

_PDB = "respect_pdb_during_node_pool_deletion"
#: An hour for PodDisruptionBudgets, and one for the pods' grace periods.
_DRAIN = 2 * 3600


def _roll(gke: Gke, step: Step) -> None:
    name, pools = str(step.pool), gke.pools()
    spare, pool, temporary = (
        heritage.temporary_name(name),
        pools.get(name),
        heritage.temporary_of(pools, name),
    )
    if step.replaces and spare in pools and not temporary:
        raise RouteError(
            f"The {gke.pool_label(spare)} has the name that the temporary pool needs, and lacks the label "
            f"{OWNER}={name}. It was left alone.\nDelete it, or replace the pool without rollover."
        )
    succeeded = heritage.has_succeeded(pool, temporary)
    stillborn = succeeded and life.is_broken(pool) and not life.is_broken(temporary)
    values = life.succeeding(gke, step, temporary if stillborn else pool or temporary)
    life.creation(gke, name, values)
    if gke.rehearsing:
        return
    if stillborn:
        life.delete(gke, name)
    elif pool and step.replaces:
        settings = heritage.fingerprint(step.values)
        outdated = not (succeeded or life.is_broken(pool)) and heritage.label(temporary, SETTINGS) != settings
        if temporary and (outdated or life.is_broken(temporary)):
            _retire(gke, spare)
        labels = {OWNER: name, ORIGIN: heritage.digest(heritage.groups(pool)), SETTINGS: settings}
        with _saying("The old pool is untouched."):
            _provide(gke, spare, merged(values, {"node_config": {"resource_labels": labels}}))
        _hand_over(gke, step, name, spare)
    elif pool:
        _keep(gke, step)
        if not succeeded:
            if temporary:
                _retire(gke, spare)
            return
    with _saying(f"The temporary pool {spare} carries the load." * bool(temporary or pool)):
        _provide(gke, name, values)
    if heritage.temporary_of(gke.pools(), name):
        _hand_over(gke, step, spare, name)


def _succeed(gke: Gke, step: Step) -> None:
    name, old_name = str(step.pool), step.outgoing["name"]
    if gke.rehearsing:
        return
    old = gke.pool(old_name) if old_name != name else None
    if old and set(heritage.groups(old)).isdisjoint(step.outgoing["groups"]):
        old = None
    values = life.succeeding(gke, step, old)
    with _saying(f"The old pool {old_name} is kept until its successor runs." * bool(old)):
        if step.outgoing["retire"]:
            if life.is_broken(gke.pool(name)):
                life.delete(gke, name)
            _provide(gke, name, values)
        else:
            try:
                life.await_running(gke, name)
            except life.Broken as error:
                way_out = "Remove the cause, delete that pool, and run `pulumi refresh`, then `pulumi up`."
                raise RouteError(f"{error}\n{way_out}") from None
        if old or step.outgoing.get("size") is not None:
            life.grow(gke, name, heritage.size_in(values))
    if old and step.outgoing["retire"]:
        _retire(gke, old_name)


def _provide(gke: Gke, name: str, values: Tree) -> None:
    """Creates the pool unless it is there. One that does not come to run is removed."""
    try:
        life.create(gke, name, values)
    except life.Broken as error:
        life.delete(gke, name)
        raise RouteError(f"{error} It has been removed.") from None


def _hand_over(gke: Gke, step: Step, old: str, new: str) -> None:
    """The autoscaler may have resized either pool since the new one was asked for."""
    life.grow(gke, new, heritage.size_in(life.succeeding(gke, step, gke.pool(old))))
    _retire(gke, old)


def _retire(gke: Gke, name: str) -> None:
    pool = gke.pool(name)
    if pool and not life.is_broken(pool):
        # GKE requires autoscaling on these.
        queued = dig(pool, "config.flexStart") or dig(pool, "queuedProvisioning.enabled")
        fields = (f"node_drain_configs.{_PDB}", *["autoscaling"] * (not queued))
        update(gke, Step(POOL_UPDATE, fields, {"node_drain_configs": [{_PDB: True}]}, name))
    life.delete(gke, name)


def _keep(gke: Gke, step: Step) -> None:
    """Undoes what `_retire` may have done to a pool that stays after all, and makes its in-place edits."""
    fields = [each for each in step.fields if POOL_UPDATE.carries(each)]
    if step.values.get("autoscaling") and not dig(gke.pool(str(step.pool)), "autoscaling.enabled"):
        fields.append("autoscaling")
    update(gke, Step(POOL_UPDATE, (*fields, f"node_drain_configs.{_PDB}"), step.values, step.pool))


def remove_if_broken(gke: Any) -> str:
    """For a pool that pulumi-gcp has just failed to create. Returns GKE's cause if it was removed."""
    gke.creating = True
    if not ((pool := gke.pool(gke.own_pool)) and life.is_broken(pool)):
        return ""
    life.delete(gke, gke.own_pool)
    return life.cause(pool)


def remove_temporary(gke: Any) -> None:
    """For a pool that is being deleted for good."""
    if temporary := heritage.temporary_of(gke.pools(), gke.own_pool):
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
    "pool-rollover", _roll, bool, creation_problem, order=1, creates=True, deletes=True, takes=2 * _DRAIN
)
POOL_SUCCESSION = Route("pool-succession", _succeed, bool, order=-1, takes=_DRAIN)
MOVES = Moves(
    POOL_ROLLOVER,
    POOL_SUCCESSION,
    heritage.carried,
    heritage.clash,
    heritage.fingerprint,
    heritage.temporary_name,
)
