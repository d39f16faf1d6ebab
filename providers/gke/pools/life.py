"""Creating, growing and deleting one pool. Each is safe to repeat."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ...cloud.errors import Gone, one_line, refuse_unsendable
from ...cloud.mapping import Json
from ...fields.route import RouteError, Step
from ...fields.values import Tree, dig
from ..rest_pool import new_pool
from .checks import unsendable, version_problem
from .inheritance import carried
from .move import Observed, PoolMove

if TYPE_CHECKING:
    from ...cloud.caller import Write
    from ..client import Gke


class Broken(RouteError):
    """A pool exists and does not run."""


def is_broken(pool: Json | None) -> bool:
    return dig(pool, "status") in ("ERROR", "RUNNING_WITH_ERROR")


def is_dead(pool: Json | None) -> bool:
    """Returns True if the pool is in ERROR. Any other broken pool works in part, and may be serving."""
    return bool(dig(pool, "status") == "ERROR")


def cause(pool: Json) -> str:
    said = [each.get("message") or each.get("canonicalCode") for each in pool.get("conditions", ())]
    return (
        one_line("; ".join(filter(None, said)) or pool.get("statusMessage") or "no cause is given")
        + f" ({pool.get('status')})"
    )


def creation(gke: Gke, name: str, values: Mapping[str, Any]) -> Write:
    refuse_unsendable(unsendable({**values, "name": name}))
    return gke.request("create_node_pool", {"parent": gke.path, "nodePool": new_pool(name, values)})


def vet(gke: Gke, values: Mapping[str, Any]) -> None:
    """Raises RouteError if a pool could not be created again. It is called before the deletion."""
    if values.get("version") and (problem := version_problem(values, gke.versions, deletes_first=True)):
        raise RouteError("Nothing was deleted: {}.\n{}".format(*problem))


def succeeding(gke: Gke, step: Step, old: Json | None) -> Tree:
    """Returns the step's arguments with what is taken from `old`, or from the record of it if it has gone."""
    live: Observed = gke.inherited(old) if old else {}
    if old and live["size"] is None:
        raise RouteError(
            f"The size of {gke.pool_label(old['name'])} cannot be read, so it was not replaced.\n"
            "Give the gcp provider's identity compute.instanceGroupManagers.get, then run `pulumi up` again."
        )
    return carried(dict(step.values), replace(PoolMove.load(step.outgoing), **live))


def create(gke: Gke, name: str, values: Mapping[str, Any]) -> None:
    """Returns once the pool runs."""
    request = creation(gke, name, values)
    if gke.rehearsing:
        return
    try:
        gke.change(f"create {gke.pool_label(name)}", lambda: None if gke.pool(name) else request)
    except Gone:
        raise
    except RouteError:
        if not is_broken(gke.pool(name)):
            raise
    await_running(gke, name)


def await_running(gke: Gke, name: str) -> None:
    """Waits until the pool runs, and raises if it is broken or gone.

    With a reply lost, the pool's status is all that is left of a failed operation.
    """

    def runs() -> bool:
        if not (pool := gke.pool(name)):
            raise RouteError(
                f"The {gke.pool_label(name)} does not exist.\nRun `pulumi refresh`, then `pulumi up`."
            )
        if is_broken(pool):
            raise Broken(f"GKE could not start {gke.pool_label(name)}: {cause(pool)}.")
        # Such a pool is reported as running before it has all its nodes.
        filling = dig(pool, "bestEffortProvisioning.enabled") and not gke.is_stable(pool)
        return pool.get("status") == "RUNNING" and not filling

    gke.caller.wait(f"{gke.pool_label(name)} to run", runs)


def grow(gke: Gke, name: str, size: int) -> None:
    def build() -> Write | None:
        sizes = gke.sizes(gke.pool(name) or {})
        if not sizes or min(sizes) >= size:
            return None
        body = {"name": gke.part_path(name), "nodeCount": max(size, *sizes)}
        return gke.request("set_node_pool_size", body, sizes)

    if size and build():
        gke.change(f"grow {gke.pool_label(name)} to {size} nodes in each zone", build)
        await_running(gke, name)


def delete(gke: Gke, name: str) -> None:
    request = gke.request("delete_node_pool", {"name": gke.part_path(name)})
    gke.change(f"delete {gke.pool_label(name)}", lambda: request if gke.pool(name) else None)
    # With the reply lost, there is no operation to wait for.
    if not gke.rehearsing and gke.pool(name):
        gke.rest()
