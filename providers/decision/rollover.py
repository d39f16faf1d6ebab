"""Replacing pools: which roll over, what a new pool takes from the old, and what is left of an earlier run.

A pool that keeps its name rolls over by a route, so the engine sees an update. One that gets a new name is
replaced by the engine, and a route comes between the creation and the deletion.

An entry of `Memory.outgoing` has what `Sighting.found` has, and:

============  ===========================================================================
``id``        The ID of the resource: the cluster's for a pool that is part of it.
``edited``    The arguments that the edit changes, which are not taken from the old pool.
``settings``  For a pool that rolls over and keeps its name: the new arguments' fingerprint.
``retire``    It rolls over to a new name.
============  ===========================================================================
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ..fields import paths
from ..fields.handling import UNCLASSIFIED
from ..fields.rules import Fixed, Rebuilds
from ..fields.values import Path, Tree, dig, merged, within
from . import steps
from .change import NEED_APPROVAL, PENDING, Change, Verdict
from .facts import Cluster, Facts, Sighting
from .memory import Reading
from .notices import Kind, Move, Notice
from .plan import Plan
from .table import Table

_ELSEWHERE = ("cluster", "location", "project")
_SIZES = ("node_count", "initial_node_count")
_ALREADY_MOVED = "a rollover that did not finish has already given the pool this value"


def replaced(plan: Plan) -> dict[str, Path]:
    """The pools that the edit replaces, by name."""
    table = plan.table
    changes = plan.of(*NEED_APPROVAL) if table.is_pool else plan.of(Verdict.REBUILDS) if table.pools else ()
    return {_arguments(plan, pool)["name"]: pool for pool in (table.pool_at(each.path) for each in changes)}


def _arguments(plan: Plan, pool: Path) -> Tree:
    return plan.table.pool_arguments(pool, plan.declared, plan.state)


def _unfinished(table: Table, facts: Facts) -> Iterator[tuple[str, Path, Sighting]]:
    """The pools in the code that an earlier run began to roll over."""
    for name, seen in facts.survey.pools.items() if facts.survey else ():
        entry, pool = (
            facts.memory.outgoing.get(name, {}),
            table.pools.named(name, facts.declared) if table.pools else (),
        )
        if "settings" in entry and seen.exists:
            seen = seen._replace(succeeded=set(entry["groups"]).isdisjoint(dig(seen.found, "groups")))
        begun = seen.temporary or ("settings" in entry and (seen.succeeded or not seen.exists))
        if begun and (pool or table.is_pool):
            yield name, pool, seen


def caught_up(table: Table, facts: Facts) -> Facts:
    """`facts` with the live values of the pools that were recreated behind pulumi-gcp's back."""
    if not facts.survey:
        return facts
    readings = facts.readings
    for _, pool, seen in _unfinished(table, facts):
        live = facts.survey.live if seen.succeeded else {}
        for path in [pool] * bool(live) if pool else [(name,) for name in live if name not in _SIZES]:
            only_ours = (
                {"name_prefix": prefix} if (prefix := dig(facts.declared, (*path, "name_prefix"))) else None
            )
            fresh = Reading(path, merged(only_ours, dig(live, path)), dig(facts.stored, path))
            readings = (*(each for each in readings if not within(each.path, path)), fresh)
    return replace(facts, readings=readings)


def resumed(facts: Facts, plan: Plan) -> Plan:
    """Once the old pool has gone, going back on the edit is a replacement of its own."""
    if not facts.survey:
        return plan
    table, changes, rolled = plan.table, plan.changes, set()
    for name, pool, seen in _unfinished(table, facts):
        rolled.add(pool)
        made_from = dig(facts.memory.outgoing, (name, "settings")) or seen.temporary
        if table.moves and seen.succeeded and made_from != table.moves.fingerprint(_arguments(plan, pool)):
            changes = tuple(_reverted(table, each) if within(each.path, pool) else each for each in changes)
    return replace(plan, changes=changes, rolled=frozenset(rolled))


def _reverted(table: Table, change: Change) -> Change:
    rule = next((each for each in paths.field_at(table.root, change.path).handlings if not each.when), None)
    if change.verdict is not Verdict.DRIFTED or not isinstance(rule, (Fixed, Rebuilds)):
        return change
    verdict = Verdict.REPLACES if table.is_pool else Verdict.REBUILDS
    return replace(change, verdict=verdict, rule=rule, why=_ALREADY_MOVED, drift=False)


def _keeps_name(facts: Facts, plan: Plan) -> bool:
    renamed = any(each.path[0] in ("name", "name_prefix") for each in plan.of(Verdict.REPLACES))
    return not plan.table.is_pool or ("name" in facts.declared and not renamed)


def _moves_away(plan: Plan) -> bool:
    return any(each.path[0] in _ELSEWHERE for each in plan.of(Verdict.REPLACES))


def obstacle(facts: Facts, plan: Plan) -> Notice | None:
    """The refusal of an edit that is to roll over and cannot."""
    table, replacing = plan.table, tuple(plan.of(Verdict.REPLACES))
    if not table.moves or facts.cluster is not Cluster.KEPT:
        return None
    if not table.is_pool and any(each.rule is not UNCLASSIFIED for each in replacing):
        others = ", ".join(sorted({each.name for each in facts.members} & facts.stack.program.rolling))
        why = "the cluster is replaced too, and its pools go with it" + (others and f" ({others})")
        return Notice(Kind.NO_ROLLOVER, replacing, about=why) if facts.rollover or others else None
    for pool in replaced(plan).values():
        if (facts.rollover or pool in plan.rolled) and (why := _why_not(facts, plan, pool)):
            changes = tuple(each for each in plan.of(*NEED_APPROVAL) if within(each.path, pool))
            return Notice(Kind.NO_ROLLOVER, changes, about=why)
    return None


def _why_not(facts: Facts, plan: Plan, pool: Path) -> str:
    moves, values = plan.table.moves, _arguments(plan, pool)
    assert moves
    if _moves_away(plan):
        return "the new pool is in another cluster, to which no pod can be drained"
    if plan.table.is_pool and any(each.rule is UNCLASSIFIED for each in plan.of(Verdict.REPLACES)):
        return "only the engine knows whether it replaces the pool, and it might delete first"
    if not _keeps_name(facts, plan):
        unfinished = "a rollover under the old name has to finish first" * (pool in plan.rolled)
        return unfinished or moves.clash(values, plan.state)
    problem = facts.routing and moves.rollover.problem(steps.for_pool(plan, moves.rollover, pool, ()))
    return problem[0] if problem else moves.clash(values, values)


def arranged(facts: Facts, plan: Plan) -> Plan:
    """`plan` once it may go ahead: with the pools that roll over, and with what to remember of each."""
    table, earlier = plan.table, plan.memory.outgoing
    if not table.moves or facts.cluster is Cluster.REPLACED or (table.pools and plan.of(Verdict.REPLACES)):
        return replace(plan, rolled=frozenset(), memory=replace(plan.memory, outgoing={}))
    going, keeps_name = replaced(plan), _keeps_name(facts, plan)
    rolled = plan.rolled | {pool for pool in going.values() if facts.rollover and keeps_name}
    outgoing = {name: entry for name, entry in earlier.items() if _lasts(facts, plan, name, entry)}
    for name, pool in going.items():
        # A pool that never came to run is no guide: the one that it was to succeed is.
        if not (table.is_pool and any(steps.is_succeeded(plan, each) for each in outgoing.values())):
            outgoing[name] = _entry(facts, plan, name, pool)
            outgoing[name].pop("settings", None)
        if pool in rolled:
            settings = table.moves.fingerprint(_arguments(plan, pool))
            outgoing = {**({} if table.is_pool else outgoing), name: _entry(facts, plan, name, pool)}
            outgoing[name]["settings"] = settings
    changes = plan.changes
    if table.is_pool and rolled:
        changes = tuple(
            replace(each, verdict=Verdict.REBUILDS) if each.verdict is Verdict.REPLACES else each
            for each in changes
        )
    return replace(plan, changes=changes, rolled=rolled, memory=replace(plan.memory, outgoing=outgoing))


def _sighting(facts: Facts, name: str) -> Sighting:
    return facts.survey.pools.get(name, Sighting()) if facts.survey else Sighting()


def _lasts(facts: Facts, plan: Plan, name: str, entry: Tree) -> bool:
    """Whether there is more to do for an entry: a replacement that never began leaves nothing."""
    seen, pools = _sighting(facts, name), plan.table.pools
    if pools and not pools.named(name, plan.declared):
        return False
    if "settings" in entry:
        return not facts.survey or any(name == each for each, _, _ in _unfinished(plan.table, facts))
    return not seen.exists or steps.is_succeeded(plan, entry) or facts.stored is None


def _entry(facts: Facts, plan: Plan, name: str, pool: Path) -> Tree:
    table, earlier = plan.table, plan.memory.outgoing.get(name, {})
    found = _sighting(facts, name).found or {}
    if _moves_away(plan):
        found = {key: found[key] for key in found.keys() & {"size", "groups"}}
    inside = (each for each in plan.of(*PENDING, Verdict.NO_EFFECT) if within(each.path, pool))
    edited = {steps.field_of(table, each.path).partition(".")[0] for each in inside if each.new is not None}
    retires = facts.rollover and not _keeps_name(facts, plan) and not facts.record.retained
    return {
        "groups": table.incarnation(plan.stored) if table.is_pool else [],
        # For a pool that has gone unseen.
        "size": dig(plan.state, (*pool, "node_count")),
        **earlier,
        **{key: value for key, value in found.items() if value is not None},
        "id": plan.stored.get("id", ""),
        "edited": sorted(edited.union(earlier.get("edited", ()))),
        "retire": retires and plan.stored.get("deletion_policy") != "ABANDON",
    }


def unsurveyed(facts: Facts, plan: Plan) -> Notice | None:
    """The refusal of a replacement whose size would be a guess."""
    if not facts.survey:
        return None
    blind = any(
        seen.exists and dig(seen.found, "size") is None
        for seen in (_sighting(facts, each) for each in replaced(plan))
    )
    error = (
        facts.survey.error
        or "Its instance groups cannot be read, which takes compute.instanceGroupManagers.get." * blind
    )
    return Notice(Kind.UNSURVEYED, about=error) if error else None


def moves(facts: Facts, plan: Plan) -> tuple[Move, ...]:
    """The replacements in `plan`, for a notice."""
    found, how = [], plan.table.moves
    for name, pool in replaced(plan).items() if how else ():
        assert how
        values = how.carried(_arguments(plan, pool), _entry(facts, plan, name, pool))
        size = next((values[key] for key in _SIZES if isinstance(values.get(key), int)), None)
        zones = values["node_locations"] if isinstance(values.get("node_locations"), list) else ()
        rolls = facts.rollover or pool in plan.rolled
        if paths.is_secret("name" if plan.table.is_pool else "node_pools.name", facts.memory.secrets):
            name = ""
        found.append(
            Move(name, rolls, _keeps_name(facts, plan), name and how.temporary_name(name), size, len(zones))
        )
    return tuple(found)


def taken_over(facts: Facts, plan: Plan, declared: Tree, replaces: bool) -> Tree:
    """The arguments to rewrite where pulumi-gcp creates a pool in another's place, or may send them again."""
    for name, entry in plan.memory.outgoing.items() if plan.table.is_pool else ():
        absent = facts.survey is not None and not _sighting(facts, name).exists
        anew = (
            facts.stored is None
            or replaces
            or facts.failed
            or (absent and not steps.is_succeeded(plan, entry))
        )
        if anew and plan.table.moves and not plan.rolled:
            values = plan.table.moves.carried(declared, entry)
            return {key: value for key, value in values.items() if value != declared.get(key)}
    return {}
