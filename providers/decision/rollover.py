"""Replacing pools: which roll over, what a new pool takes from the old, and what is left of an earlier run.

A pool that keeps its name rolls over by a route, so the engine sees an update. One that gets a new name is
replaced by the engine, and a route comes between the creation and the deletion.

An entry of `Memory.outgoing` has what `Sighting.found` has, and:

============  ===========================================================================
``id``        The ID of the resource: the cluster's for a pool that is part of it.
``edited``    The arguments that the edit changes, which are not taken from the old pool.
``ignored``   The dotted fields that are not the code's to set.
``stored``    For a seat that stores nothing until the end: the size that state has.
``stray``     The name of a successor that a killed run has created, and that is not in state.
``retire``    It rolls over to a new name.
``settings``  For a pool that a route moves: the fingerprint of its new arguments.
``before``    With that: the fingerprint of its arguments before the move.
``moved``     With that: the move has already made this pool, and is now to go back.
``abrupt``    With that: rollover is off, and so there is no temporary pool.
``leaves``    With that: it is drained, and has no successor.
============  ===========================================================================
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ..fields import paths
from ..fields.handling import UNCLASSIFIED
from ..fields.rules import Fixed, Impossible, Rebuilds
from ..fields.values import Path, Tree, dig, merged, within
from . import steps
from .change import NEED_APPROVAL, PENDING, Change, Verdict
from .facts import Cluster, Facts, Sighting
from .memory import Reading, overlaid
from .notices import Kind, Move, Notice
from .plan import Plan
from .table import Table

_ELSEWHERE = ("cluster", "location", "project")
_SIZES = ("node_count", "initial_node_count")
_OF_ONE_MOVE = ("settings", "before", "moved", "abrupt", "leaves", "stored")
_ALREADY_MOVED = "a rollover that did not finish has already given the pool this value"


def replaced(plan: Plan) -> dict[str, Path]:
    """The pools that the edit replaces, by name."""
    table = plan.table
    changes = plan.of(*NEED_APPROVAL) if table.is_pool else plan.of(Verdict.REBUILDS) if table.pools else ()
    return {_arguments(plan, pool)["name"]: pool for pool in (table.pool_at(each.path) for each in changes)}


def _arguments(plan: Plan, pool: Path) -> Tree:
    return plan.table.pool_arguments(pool, plan.declared, plan.state)


def drained(plan: Plan) -> dict[str, Path]:
    """The pools that leave the code and are drained, by name."""
    moves = plan.table.moves
    pools = (plan.table.pool_at(each.path) for each in plan.changes if moves and each.route is moves.drain)
    return {_arguments(plan, pool)["name"]: pool for pool in pools}


def _unfinished(table: Table, facts: Facts) -> Iterator[tuple[str, Path, Sighting]]:
    """The pools in the code that an earlier run began to move."""
    for name, seen in facts.survey.pools.items() if facts.survey else ():
        entry = facts.memory.outgoing.get(name, {})
        pool = table.pools.named(name, facts.declared) if table.pools else ()
        if "settings" in entry and seen.exists:
            seen = seen._replace(succeeded=seen.succeeded or "moved" in entry or _is_new(seen, entry))
        begun = "settings" in entry and (seen.succeeded or not seen.exists or "leaves" in entry)
        if (pool or table.is_pool) and (seen.temporary or begun or _was_readied(table, facts, name, seen)):
            yield name, pool, seen


def _is_new(seen: Sighting, entry: Tree) -> bool:
    """Whether the pool was created after `entry` was made."""
    return "groups" in entry and set(entry["groups"]).isdisjoint(dig(seen.found, "groups") or ())


def _was_readied(table: Table, facts: Facts, name: str, seen: Sighting) -> bool:
    """Whether a run that stored nothing was about to drain the pool, and had stopped its autoscaler."""
    pool = table.pools.listed(name) if table.pools else ()
    state = dig(overlaid(facts.stored or {}, facts.stored or {}, facts.readings), pool) or {}
    scaled = table.moves and "limits" in table.moves.recorded(state)
    # With ignore_changes, somebody else may have the right to stop it.
    ours = state.get("name") == name and name not in facts.memory.outgoing
    return bool(seen.ready_to_go and scaled and ours and not facts.ignore)


def caught_up(table: Table, facts: Facts) -> Facts:
    """`facts` with the live values of the pools that were recreated behind pulumi-gcp's back."""
    if not facts.survey:
        return facts
    fresh, undone = dict(_abandoned(table, facts)), list[Path]()
    for name, pool, seen in _unfinished(table, facts):
        live = facts.survey.live if seen.succeeded else {}
        places = [pool] * bool(live) if pool else [(key,) for key in live if key not in _SIZES]
        for path in places:
            prefix = dig(facts.declared, (*path, "name_prefix"))
            fresh[path] = merged({"name_prefix": prefix} if prefix else None, dig(live, path))
        undone += places if _goes_back(table, facts, name, pool) else ()
    kept = (each for each in facts.readings if not any(within(each.path, path) for path in fresh))
    readings = (*kept, *(Reading(path, value, dig(facts.stored, path)) for path, value in fresh.items()))
    approval = facts.approval
    if undone and approval.allowed is not True:
        # The approval of a move covers giving it up, for as long as it has not ended.
        approval = replace(approval, allowed=(*(approval.allowed or ()), *undone))
    return replace(facts, readings=readings, approval=approval)


def _abandoned(table: Table, facts: Facts) -> Iterator[tuple[Path, Tree]]:
    """A pool that leaves the code halfway through a rollover has nodes to remove, whatever state says."""
    if not (table.pools and table.moves and facts.survey):
        return
    for name, seen in facts.survey.pools.items():
        left = table.pools.named(name, facts.memory.last) and not table.pools.named(name, facts.declared)
        if seen.temporary and left and dig(facts.stored, table.pools.listed(name)) is None:
            spare = table.pools.listed(table.moves.temporary_name(name))
            yield from table.pools.present(name, dig(facts.survey.live, spare) or {}).items()


def _goes_back(table: Table, facts: Facts, name: str, pool: Path) -> bool:
    assert table.moves
    now, last = (
        table.moves.fingerprint(table.pool_arguments(pool, code, facts.stored or {}))
        for code in (facts.declared, facts.memory.last)
    )
    return now == facts.memory.outgoing.get(name, {}).get("before", last)


def resumed(facts: Facts, plan: Plan) -> Plan:
    """Once the old pool has gone, going back on the edit replaces the new one."""
    if not facts.survey:
        return plan
    table, changes, rolled = plan.table, plan.changes, set()
    for name, pool, seen in _unfinished(table, facts):
        rolled.add(pool)
        wanted = table.moves and table.moves.fingerprint(_arguments(plan, pool))
        if seen.succeeded and _made_from(facts, name, seen) != wanted:
            changes = tuple(_reverted(table, each) if within(each.path, pool) else each for each in changes)
    if _strays(table, facts) and not replaced(plan):
        rolled.add(())
    return replace(plan, changes=changes, rolled=frozenset(rolled))


def _strays(table: Table, facts: Facts) -> list[str]:
    """The pool's name, if a killed run has created its successor and could not store that."""
    known = {each.id.rpartition("/")[2] for each in facts.stack.members(facts.record.owner)}
    pools = facts.survey.pools if facts.survey and table.is_pool else {}
    return [name for name, seen in pools.items() if dig(seen.found, "stray") not in (None, "", *known)]


def _made_from(facts: Facts, name: str, seen: Sighting) -> str:
    """The fingerprint of a new pool's arguments. Empty if it is not known."""
    entry = facts.memory.outgoing.get(name, {})
    return str(entry["settings"]) * _is_new(seen, entry) if "settings" in entry else seen.temporary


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
    """The refusal of an edit that is to roll over and cannot, or whose new pool GKE would refuse."""
    table, replacing = plan.table, tuple(plan.of(Verdict.REPLACES))
    if not table.moves or facts.cluster is not Cluster.KEPT:
        return None
    if not table.is_pool and any(each.rule is not UNCLASSIFIED for each in replacing):
        others = ", ".join(sorted({each.name for each in facts.members} & facts.stack.program.rolling))
        why = "the cluster is replaced too, and its pools go with it" + (others and f" ({others})")
        return Notice(Kind.NO_ROLLOVER, replacing, about=why) if facts.rollover or others else None
    for name, pool in replaced(plan).items():
        changes = tuple(each for each in plan.of(*NEED_APPROVAL) if within(each.path, pool))
        if (facts.rollover or pool in plan.rolled) and (why := _why_not(facts, plan, pool)):
            return Notice(Kind.NO_ROLLOVER, changes, about=why)
        if problem := _version_problem(facts, plan, name, pool):
            rule = Impossible("", problem[0], hint=problem[1])
            return Notice(Kind.IMPOSSIBLE, tuple(each.refused(rule) for each in changes))
    return None


def _version_problem(facts: Facts, plan: Plan, name: str, pool: Path) -> tuple[str, str] | None:
    moves, versions = plan.table.moves, facts.survey and facts.survey.versions
    if not (moves and versions) or _moves_away(plan):
        return None
    values = moves.carried(_arguments(plan, pool), _entry(facts, plan, name, pool))
    deletes_first = _keeps_name(facts, plan) and not (facts.rollover or pool in plan.rolled)
    return moves.version_problem(values, versions, deletes_first)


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
    going, routed = replaced(plan), _keeps_name(facts, plan) and (facts.rollover or _is_unseen(facts, plan))
    rolled = plan.rolled | {pool for pool in going.values() if routed}
    outgoing = {name: entry for name, entry in earlier.items() if _lasts(facts, plan, name, entry)}
    unfinished = {name: (pool, seen) for name, pool, seen in _unfinished(table, facts)}
    for name, (pool, seen) in unfinished.items():
        outgoing[name] = _routed_entry(facts, plan, name, pool)
        if seen.succeeded:
            outgoing[name] |= {"groups": [], "settings": _made_from(facts, name, seen)}
    for name in _strays(table, facts) if rolled and not going else ():
        outgoing[name] = _routed_entry(facts, plan, name, ())
    for name, pool in going.items():
        if pool in rolled:
            entry = _routed_entry(facts, plan, name, pool)
            entry |= {"moved": True} if name in unfinished and unfinished[name][1].succeeded else {}
            abrupt = not facts.rollover and (name not in unfinished or entry.get("abrupt", False))
            outgoing = {**({} if table.is_pool else outgoing), name: entry | {"abrupt": abrupt}}
        # A pool that never came to run is no guide: the one that it was to succeed is.
        elif not (table.is_pool and any(steps.is_succeeded(plan, each) for each in outgoing.values())):
            outgoing[name] = _entry(facts, plan, name, pool)
    for name, pool in drained(plan).items():
        outgoing[name] = _routed_entry(facts, plan, name, pool) | {"leaves": True}
    changes = plan.changes
    if table.is_pool and rolled:
        changes = tuple(
            replace(each, verdict=Verdict.REBUILDS) if each.verdict is Verdict.REPLACES else each
            for each in changes
        )
    return replace(plan, changes=changes, rolled=rolled, memory=replace(plan.memory, outgoing=outgoing))


def _is_unseen(facts: Facts, plan: Plan) -> bool:
    """Whether the edit undoes what a route did. pulumi-gcp has not seen that, and would replace nothing."""
    stale = (dig(plan.state, each.path) != dig(plan.stored, each.path) for each in plan.of(Verdict.REPLACES))
    return plan.table.is_pool and bool(replaced(plan)) and all(stale) and not _why_not(facts, plan, ())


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
    assert table.moves
    found = _sighting(facts, name).found or {}
    if _moves_away(plan):
        found = {key: found[key] for key in found.keys() & {"size", "total", "limits", "groups"}}
    inside = [each for each in plan.of(*PENDING, Verdict.NO_EFFECT) if within(each.path, pool)]
    fields = [(steps.field_of(table, each.path), each) for each in inside if each.new is not None]
    edited = table.moves.edits(
        [field for field, _ in fields], [field for field, each in fields if each.drift]
    )
    ignored = {steps.field_of(table, path) for path in plan.ignored if within(path, pool) and path != pool}
    retires = facts.rollover and not _keeps_name(facts, plan) and not facts.record.retained
    # For a pool that has gone unseen.
    state = dig(plan.state, table.pools.listed(name) if table.pools else ()) or {}
    recorded = table.moves.recorded(state)
    return {
        **({"groups": table.incarnation(plan.stored)} if table.is_pool else {}),
        **recorded,
        **{key: value for key, value in earlier.items() if key not in _OF_ONE_MOVE},
        **{key: value for key, value in found.items() if value is not None},
        **({"stored": recorded["size"]} if facts.survey and facts.survey.forgetful else {}),
        "stray": found["stray"] if name in _strays(table, facts) else "",
        "id": plan.stored.get("id", ""),
        "edited": sorted(edited.union(earlier.get("edited", ()), found.get("edited", ()))),
        "ignored": sorted(ignored.union(table.pools.unsaid(pool) if table.pools else ())),
        "retire": retires and plan.stored.get("deletion_policy") != "ABANDON",
    }


def _routed_entry(facts: Facts, plan: Plan, name: str, pool: Path) -> Tree:
    table, earlier = plan.table, plan.memory.outgoing.get(name, {})
    assert table.moves
    before = table.moves.fingerprint(table.pool_arguments(pool, facts.memory.last, plan.stored))
    return {
        "before": before,
        **{key: earlier[key] for key in earlier.keys() & {"before", "abrupt", "leaves"}},
        **_entry(facts, plan, name, pool),
        "settings": table.moves.fingerprint(_arguments(plan, pool)),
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
    found, how, fixed = [], plan.table.moves, bool(facts.survey and facts.survey.fixed_token)
    for name, pool in replaced(plan).items() if how else ():
        assert how
        values = how.carried(_arguments(plan, pool), _entry(facts, plan, name, pool))
        size = next((values[key] for key in _SIZES if isinstance(values.get(key), int)), None)
        zones = values["node_locations"] if isinstance(values.get("node_locations"), list) else ()
        rolls = facts.rollover or pool in plan.rolled
        if paths.is_secret("name" if plan.table.is_pool else "node_pools.name", facts.memory.secrets):
            name = ""
        temporary, keeps_name = name and how.temporary_name(name), _keeps_name(facts, plan)
        found.append(Move(name, rolls, keeps_name, temporary, size, len(zones), fixed_token=fixed))
    return tuple(found)


def departures(facts: Facts, plan: Plan) -> tuple[Move, ...]:
    """What becomes of the pools that leave the code, for a notice."""
    fixed = bool(facts.survey and facts.survey.fixed_token)
    return (Move("", bool(drained(plan)), False, "", leaves=True, fixed_token=fixed),)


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
            return {
                key: values.get(key) for key in (*declared, *values) if values.get(key) != declared.get(key)
            }
    return {}
