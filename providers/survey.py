"""Looking at live pools before they are replaced, for the seats that can reach the cloud."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace

from .cloud.errors import Gone
from .decision import rollover
from .decision.decide import Decision, decide
from .decision.facts import Cluster, Sighting, Survey
from .fields.route import RouteError
from .gke import rollover as routes
from .update import LOOK_TIMEOUT, Watch


def surveyed(decision: Decision, watch: Callable[[str], Watch], always: bool = False) -> Decision:
    """`decision`, made again with a look at the pools if any is to be replaced or has been half replaced.

    `watch` takes a resource's ID. `always` is for a seat that cannot store anything before it acts.
    """
    facts, table = decision.facts, decision.plan.table
    if not table.moves or facts.cluster is not Cluster.KEPT or facts.importing:
        return decision
    wanted = facts.rollover or not decision.refusals
    names = {*facts.memory.outgoing, *(rollover.replaced(decision.plan) if wanted else ())}
    ids = [decision.plan.stored.get("id"), *(entry["id"] for entry in facts.memory.outgoing.values())]
    if not ((names or always) and (resource_id := next(filter(None, ids), ""))):
        return decision
    return decide(table, replace(facts, survey=survey(watch(resource_id), names)))


def survey(watch: Watch, names: Collection[str]) -> Survey:
    try:
        with watch.session(LOOK_TIMEOUT, writes=False) as client:
            client.creating = True
            pools = {name: Sighting(*fields) for name, fields in client.survey(names).items()}
            wanted = any(seen.temporary or name in names for name, seen in pools.items())
            return Survey(
                pools, watch.look(client, [("node_pools", name) for name in pools]) if wanted else {}
            )
    except Gone:
        return Survey({}, {})
    except RouteError as error:
        return Survey({}, {}, str(error))


def remove_temporary(watch: Watch, may: Callable[[], bool] = lambda: True) -> None:
    """Deletes the temporary pool of a pool that goes for good. `may` is asked if there is one."""
    found = survey(watch, ())
    if found.error:
        raise RouteError(found.error)
    if any(seen.temporary for seen in found.pools.values()) and may():
        with watch.session(routes.POOL_ROLLOVER.takes) as client:
            client.creating = True
            routes.remove_temporary(client)
