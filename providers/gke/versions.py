"""What GKE refuses of a version, and of a cluster's edit because of its pools, from state and code alone.

The limits are those of https://cloud.google.com/kubernetes-engine/versioning.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from ..decision.model import IN_PLACE, Change, Facts, Problem
from ..fields import wire
from ..fields.catalog import Field
from ..fields.meanings import Version, version_key
from ..fields.rules import Impossible, Sides
from ..fields.values import Path, Tree, dig
from .order import IDENTITY, METADATA_SERVER
from .pools.checks import pool_fields

#: Nodes may be this many minor versions behind their control plane.
_SKEW = 2
_MINIMUM = ("min_master_version",)
_REFRESH = "If GKE has upgraded it since the last refresh, run `pulumi refresh`."


def _minor(version: Any) -> int | None:
    """Returns the minor version, or None for an alias such as "latest" and for an unknown value."""
    numbers = version_key(version) if isinstance(version, str) else ()
    return numbers[1] if len(numbers) > 1 else None


def goes_back(declared: Tree, last: Tree, state: Tree) -> bool:
    """Returns True if the code takes the control plane back from a minor version that it gave it."""
    new, old = (_minor(dig(code, _MINIMUM)) for code in (declared, last))
    return new is not None and old is not None and new < old == _minor(state.get("master_version"))


def control_plane(changes: Sequence[Change], state: Tree) -> str:
    """Returns the control plane's version after `changes`, or its prefix. Empty if that is not known."""
    live = state.get("master_version") or ""
    wanted = next((each.new for each in changes if each.path == _MINIMUM and each.verdict in IN_PLACE), live)
    if _minor(wanted) is None:
        return ""
    return str(live if live and Version().meets(wanted, live) else wanted)


def _misfit(version: Any, master: Any) -> tuple[str, str] | None:
    """Returns why nodes cannot have `version` under a control plane at `master`, and the way out."""
    own, theirs = _minor(version), _minor(master)
    if own is None or theirs is None:
        return None
    # A prefix stands for the newest version that fits, so only the parts that both give are compared.
    parts = min(len(version_key(version)), len(version_key(master)))
    if version_key(version)[:parts] > version_key(master)[:parts]:
        return (
            f"nodes cannot be newer than their control plane, which is at {master}",
            f"Raise the cluster's min_master_version too. {_REFRESH}",
        )
    if theirs - own > _SKEW:
        return (
            f"nodes can be at most {_SKEW} minor versions behind their control plane, which is at {master}",
            f"Write 1.{theirs - _SKEW} or later.",
        )
    return None


def _with_nodes(change: Change, version: Any, master: str) -> Change:
    problem = _misfit(version, master) if change.verdict in IN_PLACE else None
    return change.refused(Impossible("", problem[0], hint=problem[1])) if problem else change


def review_pool(root: Field, changes: Sequence[Change], facts: Facts, sides: Sides) -> list[Change]:
    return [
        _with_nodes(each, each.new, facts.owner_version) if each.path == ("version",) else each
        for each in changes
    ]


def new_pool_problems(facts: Facts) -> Iterator[Problem]:
    if problem := _misfit(facts.declared.get("version"), facts.owner_version):
        yield Problem(("version",), f"cannot be given to a new pool: {problem[0]}. {problem[1]}")


def new_cluster_problems(facts: Facts) -> Iterator[Problem]:
    pools = facts.declared.get("node_pools")
    for name, pool in pools.items() if isinstance(pools, dict) else ():
        if problem := _misfit(dig(pool, "version"), dig(facts.declared, _MINIMUM)):
            text = f"cannot be given to a new pool: {problem[0]}. Change it, or min_master_version."
            yield Problem(("node_pools", name, "version"), text)


def review_cluster(changes: Sequence[Change], facts: Facts, sides: Sides) -> list[Change]:
    master = control_plane(changes, sides.state)

    def reviewed(change: Change) -> Change:
        if change.verdict not in IN_PLACE:
            return change
        if change.path == _MINIMUM:
            refusal = _skips(change.new, sides.state) or _outruns(change.new, facts, sides.state)
        elif change.path[0] == IDENTITY.paths and IDENTITY.goes(sides.at(IDENTITY.paths)):
            refusal = _identity_in_use(facts)
        else:
            return _with_nodes(change, _node_version(change.path, change.new), master)
        return change.refused(refusal) if refusal else change

    return list(map(reviewed, changes))


def _node_version(path: Path, value: Any) -> Any:
    """Returns the version that a change gives to nodes, if any."""
    if path == ("node_version",) or (path[0] == "node_pools" and path[2:] == ("version",)):
        return value
    return dig(value, "version") if path[0] == "node_pools" and len(path) == 2 else None


def _skips(wanted: Any, state: Tree) -> Impossible | None:
    new, old = _minor(wanted), _minor(live := state.get("master_version"))
    if new is None or old is None or new - old < 2:
        return None
    stages = ", then ".join(f"1.{minor}" for minor in range(old + 1, new + 1))
    return Impossible(
        "",
        f"the control plane is at {live}, and GKE upgrades it by one minor version at a time",
        hint=f"Use one update for each: {stages}. {_REFRESH}",
    )


def _outruns(wanted: Any, facts: Facts, state: Tree) -> Impossible | None:
    """Returns the refusal of a control plane that would be too far ahead of a pool.

    The control plane goes first, so a pool's own upgrade in the same update comes too late.
    """
    new, old = _minor(wanted), _minor(state.get("master_version"))
    if new is None or old is None or new <= old:
        return None
    for name, pool in ((state.get("node_pools") or {}) | _own_pools(facts)).items():
        if (minor := _minor(pool.get("version"))) is not None and new - minor > _SKEW:
            return Impossible(
                "",
                f"the pool {name} is at {pool['version']}, and nodes can be at most {_SKEW} minor versions "
                "behind their control plane",
                hint=f"Use two updates: first upgrade the pool to 1.{new - _SKEW} or later, then the "
                f"control plane. {_REFRESH}",
            )
    return None


def _identity_in_use(facts: Facts) -> Impossible | None:
    """Returns the refusal to turn Workload Identity off while a pool uses it.

    A pool of its own is updated after its cluster, so no route can put its edit first.
    """
    using = [
        each.id.rpartition("/")[2]
        for each in facts.members
        if all(
            METADATA_SERVER.is_on(dig(wire.read(pool_fields(), side), METADATA_SERVER.paths))
            for side in (each.inputs, each.outputs)
        )
    ]
    if not using:
        return None
    return Impossible(
        "",
        f"{METADATA_SERVER.name} needs {IDENTITY.name}, and still runs on {', '.join(sorted(using))}",
        hint=f"Use two updates: first set {METADATA_SERVER.paths}.mode='GCE_METADATA' on each of those "
        f"pools, then turn {IDENTITY.name} off.",
    )


def _own_pools(facts: Facts) -> dict[str, Tree]:
    """Returns by name the outputs of the cluster's pools that are resources of their own."""
    members = (each for each in facts.members if not each.pending_delete)
    return {each.id.rpartition("/")[2]: wire.read(pool_fields(), each.outputs) for each in members}
