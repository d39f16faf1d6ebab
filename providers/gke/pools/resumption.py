"""What is left of a move that an earlier run began, and whether the code goes on with it or goes back."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from ...decision import diff
from ...decision.model import NEED_APPROVAL, Change, Facts, Memory, Plan, Reading, Table, Verdict, overlaid
from ...fields import paths, wire
from ...fields.rules import Fixed, Rebuilds
from ...fields.values import Path, Tree, dig, merged, within
from ..rest_cluster import DEFAULT_POOL
from .inheritance import SIZES, fingerprint, recorded, temporary_name
from .layout import REMOVES_DEFAULT, Layout
from .move import PoolMove, moves_in
from .survey import LivePool, Survey, survey_in

_ALREADY_MOVED = "a rollover that did not finish has already given the pool this value"


@dataclass(frozen=True)
class Resumption:
    """Compares the memory of one resource with the survey of its pools."""

    layout: Layout
    table: Table
    facts: Facts

    @cached_property
    def _moves(self) -> dict[str, PoolMove]:
        return moves_in(self.facts.memory)

    @property
    def _survey(self) -> Survey:
        return survey_in(self.facts)

    def _move(self, name: str) -> PoolMove:
        return self._moves.get(name, PoolMove())

    def unfinished(self) -> Iterator[tuple[str, Path, LivePool]]:
        """Yields the name, path and live state of each pool in the code that an earlier run began to move."""
        for name, seen in self._survey.pools.items():
            move, pool = self._move(name), self.layout.in_code(name, self.facts.declared)
            if move.is_routed and seen.exists:
                seen = seen._replace(
                    succeeded=seen.succeeded or move.moved or move.is_other_than(seen.groups)
                )
            begun = move.is_routed and (seen.succeeded or not seen.exists or move.leaves)
            if pool is not None and (seen.temporary or begun or self._was_readied(name, seen)):
                yield name, pool, seen

    def _was_readied(self, name: str, seen: LivePool) -> bool:
        """Returns True if a run that stored nothing has stopped the pool's autoscaler for a drain."""
        facts, stored = self.facts, self.facts.stored or {}
        state = dig(overlaid(stored, stored, facts.readings), self.layout.in_state(name)) or {}
        ours = state.get("name") == name and name not in self._moves
        # With ignore_changes, somebody else may have the right to stop it.
        return seen.ready_to_go and "limits" in recorded(state) and ours and not facts.ignore

    def caught_up(self) -> Facts:
        """Returns the facts with the live values of the pools that routes have created again."""
        facts = self.facts
        if facts.survey is None:
            return facts
        fresh = dict(self._abandoned())
        undone: list[Path] = [(name,) for name in self.table.root.children] if self._takes_back() else []
        for name, pool, seen in self.unfinished():
            live = self._survey.live if seen.succeeded else {}
            places = [pool] if pool and live else [(key,) for key in live if key not in SIZES]
            for path in places:
                prefix = dig(facts.declared, (*path, "name_prefix"))
                fresh[path] = merged({"name_prefix": prefix} if prefix else None, dig(live, path))
            undone += places if self._goes_back(name, pool) else ()
        kept = (each for each in facts.readings if not any(within(each.path, path) for path in fresh))
        readings = (*kept, *(Reading(path, value, dig(facts.stored, path)) for path, value in fresh.items()))
        approval = facts.approval
        if undone and approval.allowed is not True:
            # The approval of a move covers giving it up, for as long as it has not ended.
            approval = replace(approval, allowed=(*(approval.allowed or ()), *undone))
        return replace(facts, readings=readings, approval=approval)

    def _abandoned(self) -> Iterator[tuple[Path, Tree | bool]]:
        """Yields readings that put a pool back in state if it has left the code halfway through a rollover.

        Its temporary pool has nodes to remove, whatever state says.
        """
        layout, facts = self.layout, self.facts
        for name, seen in self._survey.pools.items():
            was, now = (layout.in_code(name, code) for code in (facts.memory.last, facts.declared))
            if seen.temporary and was and not now and dig(facts.stored, layout.in_state(name)) is None:
                temporary = dig(self._survey.live, layout.in_state(temporary_name(name))) or {}
                yield layout.in_state(name), {**temporary, "name": name}
                if name == DEFAULT_POOL:
                    yield REMOVES_DEFAULT, False

    def _goes_back(self, name: str, pool: Path) -> bool:
        """Returns True if the code gives the pool the arguments that it had before its move."""
        facts, before = self.facts, self._move(name).before
        now, last = (
            fingerprint(self.layout.arguments(pool, code, facts.stored or {}))
            for code in (facts.declared, facts.memory.last)
        )
        return now == (before or last)

    def _takes_back(self) -> bool:
        """Returns True if the code is that of an old pool which the engine has replaced and not deleted."""
        table, facts = self.table, self.facts
        if not (self.layout.is_resource and facts.rollover and facts.stored):
            return False
        now, marks = fingerprint(facts.declared), table.incarnation(facts.stored)
        if any(
            each.retire and each.before == now for each in self._moves.values() if each.is_other_than(marks)
        ):
            return True
        # The plugin has no memory of it, but it does see the old pool in state.
        waiting = (each for each in facts.stack.members(facts.record.owner) if each.pending_delete)
        olds = (
            wire.read(table.root, each.raw["outputs"]) for each in waiting if each.urn == facts.record.urn
        )
        plans = (diff.compute(table, Facts(facts.declared, old, Memory(facts.memory.last))) for old in olds)
        return any(not plan.replaces for plan in plans)

    def resumed(self, plan: Plan) -> Plan:
        """Returns `plan` with the unfinished moves. Once the old pool has gone, a revert replaces the new."""
        changes, rolled = plan.changes, set()
        for name, pool, seen in self.unfinished():
            rolled.add(pool)
            wanted = fingerprint(self.layout.arguments(pool, plan.declared, plan.state))
            if seen.succeeded and self.made_from(name, seen) != wanted:
                changes = tuple(self._reverted(each) if within(each.path, pool) else each for each in changes)
        if self.unrecorded_successors() and not plan.of(*NEED_APPROVAL):
            rolled.add(())
        awaits = any(is_succeeded(self.layout, plan, move) for move in self._moves.values())
        return replace(plan, changes=changes, rolled=frozenset(rolled), awaits_successor=awaits)

    def unrecorded_successors(self) -> list[str]:
        """Returns the pool's name if a killed run has created its successor and could not store that."""
        pools = self._survey.pools if self.layout.is_resource else {}
        known = {each.id.rpartition("/")[2] for each in self.facts.stack.members(self.facts.record.owner)}
        return [name for name, seen in pools.items() if seen.stray and seen.stray not in known]

    def made_from(self, name: str, seen: LivePool) -> str:
        """Returns the fingerprint of a new pool's arguments, or an empty one if that is not known."""
        move = self._move(name)
        if move.settings is None:
            return seen.temporary
        return move.settings if move.is_other_than(seen.groups) else ""

    def _reverted(self, change: Change) -> Change:
        """Returns drift in a fixed field as a change that replaces the pool, and any other as it is."""
        handlings = paths.field_at(self.table.root, change.path).handlings
        rule = next((each for each in handlings if not each.when), None)
        if change.verdict is not Verdict.DRIFTED or not isinstance(rule, (Fixed, Rebuilds)):
            return change
        verdict = Verdict.REPLACES if self.layout.is_resource else Verdict.REBUILDS
        return replace(change, verdict=verdict, rule=rule, why=_ALREADY_MOVED, drift=False)


def is_succeeded(layout: Layout, plan: Plan, move: PoolMove) -> bool:
    """Returns True if pulumi-gcp has created the resource in the place of the pool that `move` is of."""
    if not (layout.is_resource and plan.stored) or move.is_routed:
        return False
    # After a rollover, pulumi-gcp's outputs have the marks of an earlier pool.
    return move.is_other_than([*plan.table.incarnation(plan.stored), *plan.table.incarnation(plan.state)])
