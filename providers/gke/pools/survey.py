"""A look at the pools that are to be replaced, and at what earlier runs have left."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ...cloud.errors import Gone
from ...decision.model import Cloud, Facts
from ...fields.route import RouteError
from ...fields.values import Tree, dig
from . import inheritance, notes
from .checks import Versions
from .move import Observed

if TYPE_CHECKING:
    from ...cloud.mapping import Json
    from ..client import Gke


class LivePool(NamedTuple):
    """One pool as the cloud has it."""

    exists: bool = False
    #: What its successor would take over from it, or from its temporary pool.
    found: Observed = Observed()
    #: If it has a temporary pool: the fingerprint of the arguments that this was made from.
    temporary: str = ""
    #: And the arguments that this did not take over.
    edited: Sequence[str] = ()
    #: It is not the pool that the temporary one was made for.
    succeeded: bool = False
    #: It has the settings that a drain begins with.
    ready_to_go: bool = False
    #: The name of a pool that exists, and that the plugin has named as the successor of this very pool.
    stray: str = ""

    @property
    def size(self) -> int | None:
        return self.found.get("size")

    @property
    def groups(self) -> Sequence[str]:
        return self.found.get("groups") or ()


class Survey(NamedTuple):
    """The pools that are to be replaced, or whose replacement has not ended."""

    pools: Mapping[str, LivePool]
    #: The resource, in the shape of pulumi-gcp's outputs.
    live: Tree
    error: str = ""
    versions: Versions | None = None
    #: The seat can store nothing between a pool's deletion and its creation.
    stores_only_at_end: bool = False
    #: The provider calls with a token that it cannot renew.
    fixed_token: bool = False


NOTHING = Survey({}, {})


def survey_in(facts: Facts) -> Survey:
    """Returns the survey in `facts`, or an empty one if none was taken."""
    return facts.survey or NOTHING


def take(cloud: Cloud, names: Collection[str]) -> Survey:
    """Reads these pools, and any other that has a temporary pool or was made ready for a drain."""
    try:
        with cloud.reading() as gke:
            return _take(cloud, gke, names)
    except Gone:
        return NOTHING
    except RouteError as error:
        return NOTHING._replace(error=str(error))


def _take(cloud: Cloud, gke: Gke, names: Collection[str]) -> Survey:
    gke.creating, pools = True, gke.pools()
    others = {inheritance.label(pool, inheritance.OWNER) for pool in pools.values()} - {""}
    others |= {name for name, pool in pools.items() if _is_ready_to_go(pool) or _stray(pools, name)}
    seen = {
        name: _live_pool(gke, pools, name)
        for name in {*names, *(others & {gke.own_pool} if gke.own_pool else others)}
    }
    wanted = [
        ("node_pools", each)
        for name, pool in seen.items()
        if pool.temporary or name in names
        for each in (name, inheritance.temporary_name(name))
    ]
    return Survey(seen, cloud.look(gke, wanted) if wanted else {}, versions=gke.versions if names else None)


def _is_ready_to_go(pool: Json | None) -> bool:
    drains = dig(pool, "nodeDrainConfig.respectPdbDuringNodePoolDeletion")
    return bool(drains) and not dig(pool, "autoscaling.enabled")


def _stray(pools: dict[str, Json], name: str) -> str:
    """Returns the name of the successor that the plugin has named for this very pool, if it exists."""
    derived = inheritance.successor_name(name, inheritance.groups(pools.get(name, {})))
    return derived if derived in pools and derived != name else ""


def _live_pool(gke: Gke, pools: dict[str, Json], name: str) -> LivePool:
    temporary = inheritance.temporary_of(pools, name)
    pool = None if dig(pools.get(name), "status") == "STOPPING" else pools.get(name)
    found: Observed = gke.inherited(each) if (each := pool or temporary) else {"size": notes.read(gke, name)}
    if limits := inheritance.limits_of(temporary):
        found.setdefault("limits", limits)
    return LivePool(
        exists=bool(pool),
        found=found,
        temporary=inheritance.label(temporary, inheritance.SETTINGS),
        edited=list(filter(None, inheritance.label(temporary, inheritance.EDITED).split("-"))),
        succeeded=inheritance.has_succeeded(pool, temporary),
        ready_to_go=_is_ready_to_go(pool),
        stray=_stray(pools, name),
    )
