"""Replacing pools: which roll over, what keeps one from being replaced, and what to remember of each.

A pool that keeps its name rolls over by a route, so the engine sees an update. One that gets a new name is
replaced by the engine, and a route comes between the creation and the deletion.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

from ...decision.diff import steps
from ...decision.model import NEED_APPROVAL, PENDING, Facts, Kind, Move, Notice, Owner, Plan, Verdict
from ...fields import paths
from ...fields.handling import UNCLASSIFIED
from ...fields.rules import Impossible
from ...fields.values import Path, Tree, dig, within
from . import inheritance
from .checks import creation_problem, version_problem
from .inheritance import SIZES, carried, clash, fingerprint
from .layout import Layout
from .move import PoolMove, dump_moves, moves_in
from .resumption import Resumption, is_succeeded
from .routes import POOL_DRAIN
from .survey import LivePool, Survey, survey_in

#: The arguments that put a pool in another cluster.
_ELSEWHERE = ("cluster", "location", "project")


@dataclass(frozen=True)
class Replacements:
    """The pools that one resource's plan replaces or drains."""

    layout: Layout
    facts: Facts
    plan: Plan

    @cached_property
    def replaced(self) -> dict[str, Path]:
        """The paths of the pools that the edit replaces, by name."""
        changes = self.plan.of(*NEED_APPROVAL) if self.layout.is_resource else self.plan.of(Verdict.REBUILDS)
        return self._by_name([each.path for each in changes])

    @cached_property
    def drained(self) -> dict[str, Path]:
        """The paths of the pools that leave the code and are drained, by name."""
        return self._by_name([each.path for each in self.plan.changes if each.route is POOL_DRAIN])

    def _by_name(self, changed: list[Path]) -> dict[str, Path]:
        return {self._arguments(pool)["name"]: pool for pool in map(self.layout.at, changed)}

    def _arguments(self, pool: Path) -> Tree:
        return self.layout.arguments(pool, self.plan.declared, self.plan.state)

    @cached_property
    def _resumption(self) -> Resumption:
        return Resumption(self.layout, self.plan.table, self.facts)

    @cached_property
    def _earlier(self) -> dict[str, PoolMove]:
        return moves_in(self.plan.memory)

    @property
    def _survey(self) -> Survey:
        return survey_in(self.facts)

    def _live(self, name: str) -> LivePool:
        return self._survey.pools.get(name, LivePool())

    @property
    def _keeps_name(self) -> bool:
        renamed = any(each.path[0] in ("name", "name_prefix") for each in self.plan.of(Verdict.REPLACES))
        return not self.layout.is_resource or ("name" in self.facts.declared and not renamed)

    @property
    def _moves_away(self) -> bool:
        return any(each.path[0] in _ELSEWHERE for each in self.plan.of(Verdict.REPLACES))

    def _rolls(self, pool: Path) -> bool:
        return self.facts.rollover or pool in self.plan.rolled

    def obstacle(self) -> Notice | None:
        """Returns the refusal of an edit that is to roll over and cannot, or whose pool GKE would refuse."""
        facts, replacing = self.facts, tuple(self.plan.of(Verdict.REPLACES))
        if facts.owner is not Owner.KEPT:
            return None
        if not self.layout.is_resource and any(each.rule is not UNCLASSIFIED for each in replacing):
            others = ", ".join(sorted({each.name for each in facts.members} & facts.stack.program.rolling))
            why = "the cluster is replaced too, and its pools go with it" + (others and f" ({others})")
            return Notice(Kind.NO_ROLLOVER, replacing, about=why) if facts.rollover or others else None
        for name, pool in self.replaced.items():
            changes = tuple(each for each in self.plan.of(*NEED_APPROVAL) if within(each.path, pool))
            if self._rolls(pool) and (why := self._why_no_rollover(pool)):
                return Notice(Kind.NO_ROLLOVER, changes, about=why)
            if problem := self._version_problem(name, pool):
                rule = Impossible("", problem[0], hint=problem[1])
                return Notice(Kind.IMPOSSIBLE, tuple(each.refused(rule) for each in changes))
        return None

    def _version_problem(self, name: str, pool: Path) -> tuple[str, str] | None:
        if not (versions := self._survey.versions) or self._moves_away:
            return None
        values = carried(self._arguments(pool), self._move(name, pool))
        return version_problem(values, versions, deletes_first=self._keeps_name and not self._rolls(pool))

    def _why_no_rollover(self, pool: Path) -> str:
        """Returns why the pool cannot roll over, or an empty text if it can."""
        plan, values = self.plan, self._arguments(pool)
        if self._moves_away:
            return "the new pool is in another cluster, to which no pod can be drained"
        if self.layout.is_resource and any(each.rule is UNCLASSIFIED for each in plan.of(Verdict.REPLACES)):
            return "only the engine knows whether it replaces the pool, and it might delete first"
        if not self._keeps_name:
            if pool in plan.rolled:
                return "a rollover under the old name has to finish first"
            return clash(values, plan.state)
        problem = self.facts.routing and creation_problem(values)
        return problem[0] if problem else clash(values, values)

    def unsurveyed(self) -> Notice | None:
        """Returns the refusal of a replacement whose size would be a guess."""
        error = self._survey.error
        if not error and any(each.exists and each.size is None for each in map(self._live, self.replaced)):
            error = "Its instance groups cannot be read, which takes compute.instanceGroupManagers.get."
        return Notice(Kind.UNSURVEYED, about=error) if error else None

    def arranged(self) -> Plan:
        """Returns the approved plan with the pools that roll over, and with what to remember of each."""
        facts, plan, own = self.facts, self.plan, self.layout.is_resource
        if facts.owner is Owner.REPLACED or (not own and plan.of(Verdict.REPLACES)):
            return replace(plan, rolled=frozenset(), memory=replace(plan.memory, outgoing={}))
        routed = self._keeps_name and (facts.rollover or self._undoes_a_route())
        rolled = plan.rolled.union(self.replaced.values()) if routed else plan.rolled
        moves = self._with_replaced(rolled, self._carried_on(rolled))
        for name, pool in self.drained.items():
            moves[name] = replace(self._routed_move(name, pool), leaves=True)
        changes = plan.changes
        if own and rolled:
            changes = tuple(
                replace(each, verdict=Verdict.REBUILDS) if each.verdict is Verdict.REPLACES else each
                for each in changes
            )
        memory = replace(plan.memory, outgoing=dump_moves(moves))
        return replace(plan, changes=changes, rolled=rolled, memory=memory)

    def _undoes_a_route(self) -> bool:
        """Returns True if the edit undoes what a route did. pulumi-gcp would then replace nothing."""
        plan = self.plan
        stale = (
            dig(plan.state, each.path) != dig(plan.stored, each.path) for each in plan.of(Verdict.REPLACES)
        )
        return (
            self.layout.is_resource and bool(self.replaced) and all(stale) and not self._why_no_rollover(())
        )

    def _carried_on(self, rolled: frozenset[Path]) -> dict[str, PoolMove]:
        """Returns the moves that earlier runs began, and for which there is more to do."""
        moves = {name: move for name, move in self._earlier.items() if self._lasts(name, move)}
        for name, pool, seen in self._resumption.unfinished():
            moves[name] = self._routed_move(name, pool)
            if seen.succeeded:
                moves[name] = replace(moves[name], groups=[], settings=self._resumption.made_from(name, seen))
        if rolled and not self.replaced:
            for name in self._resumption.unrecorded_successors():
                moves[name] = self._routed_move(name, ())
        return moves

    def _lasts(self, name: str, move: PoolMove) -> bool:
        """Returns True if there is more to do for `move`. A replacement that never began leaves nothing."""
        if self.layout.in_code(name, self.plan.declared) is None:
            return False
        if move.is_routed:
            return self.facts.survey is None or any(
                name == each for each, _, _ in self._resumption.unfinished()
            )
        gone = not self._live(name).exists
        return gone or is_succeeded(self.layout, self.plan, move) or self.facts.stored is None

    def _with_replaced(self, rolled: frozenset[Path], moves: dict[str, PoolMove]) -> dict[str, PoolMove]:
        """Returns `moves` with one for each pool that this edit replaces."""
        moves, unfinished = dict(moves), {name: seen for name, _, seen in self._resumption.unfinished()}
        for name, pool in self.replaced.items():
            if pool in rolled:
                move, seen = self._routed_move(name, pool), unfinished.get(name)
                abrupt = not self.facts.rollover and (seen is None or move.abrupt)
                move = replace(move, moved=bool(seen and seen.succeeded), abrupt=abrupt)
                moves = {name: move} if self.layout.is_resource else moves | {name: move}
            # A pool that never came to run is no guide: the one that it was to succeed is.
            elif not any(is_succeeded(self.layout, self.plan, each) for each in moves.values()):
                moves[name] = self._move(name, pool)
        return moves

    def _move(self, name: str, pool: Path) -> PoolMove:
        """Returns the record of a pool that is replaced in this run."""
        facts, plan, seen = self.facts, self.plan, self._live(name)
        in_state = inheritance.recorded(dig(plan.state, self.layout.in_state(name)) or {})
        stored_groups = plan.table.incarnation(plan.stored) if self.layout.is_resource else None
        # The cloud outranks an earlier run's record, which outranks state.
        known = PoolMove(groups=stored_groups).observing(in_state)
        if earlier := self._earlier.get(name):
            groups = stored_groups if earlier.groups is None else earlier.groups
            known = replace(earlier, groups=groups, limits=earlier.limits or known.limits)
        retires = facts.rollover and not self._keeps_name and not facts.record.retained
        labels_size = self._survey.stores_only_at_end
        return replace(
            known.observing(inheritance.for_another_cluster(seen.found) if self._moves_away else seen.found),
            id=plan.stored.get("id", ""),
            edited=sorted(self._edited(pool).union(known.edited, () if self._moves_away else seen.edited)),
            ignored=sorted(self._ignored(pool)),
            stray=seen.stray if name in self._resumption.unrecorded_successors() else "",
            retire=retires and plan.stored.get("deletion_policy") != "ABANDON",
            before=fingerprint(facts.memory.last) if retires else None,
            settings=None,
            moved=False,
            abrupt=False,
            leaves=False,
            labels_size=labels_size,
            stored=in_state["size"] if labels_size else None,
        )

    def _routed_move(self, name: str, pool: Path) -> PoolMove:
        """Returns the record of a pool that a route replaces or drains."""
        move, earlier = self._move(name, pool), self._earlier.get(name, PoolMove())
        last = self.layout.arguments(pool, self.facts.memory.last, self.plan.stored)
        return replace(
            move,
            before=move.before or earlier.before or fingerprint(last),
            settings=fingerprint(self._arguments(pool)),
            abrupt=earlier.abrupt,
            leaves=earlier.leaves,
        )

    def _edited(self, pool: Path) -> set[str]:
        """Returns the pool's arguments that the edit changes."""
        inside = [each for each in self.plan.of(*PENDING, Verdict.NO_EFFECT) if within(each.path, pool)]
        fields = [
            (steps.field_of(self.plan.table, each.path), each) for each in inside if each.new is not None
        ]
        return inheritance.edits(
            [field for field, _ in fields], [field for field, each in fields if each.drift]
        )

    def _ignored(self, pool: Path) -> set[str]:
        """Returns the pool's dotted fields that are not the code's to set."""
        inside = (path for path in self.plan.ignored if within(path, pool) and path != pool)
        return {*(steps.field_of(self.plan.table, path) for path in inside), *self.layout.undeclarable(pool)}

    def announced(self) -> tuple[Move, ...]:
        """Returns the replacements as a notice describes them."""
        is_secret = paths.is_secret(
            "name" if self.layout.is_resource else "node_pools.name", self.facts.memory.secrets
        )
        found = []
        for name, pool in self.replaced.items():
            values = carried(self._arguments(pool), self._move(name, pool))
            size = next((values[key] for key in SIZES if isinstance(values.get(key), int)), None)
            zones = values["node_locations"] if isinstance(values.get("node_locations"), list) else ()
            shown = "" if is_secret else name
            temporary, fixed = shown and inheritance.temporary_name(shown), self._survey.fixed_token
            found.append(
                Move(
                    shown, self._rolls(pool), self._keeps_name, temporary, size, len(zones), fixed_token=fixed
                )
            )
        return tuple(found)

    def departures(self) -> tuple[Move, ...]:
        """Returns what becomes of the pools that leave the code, as a notice describes it."""
        return (Move("", bool(self.drained), False, "", leaves=True, fixed_token=self._survey.fixed_token),)

    def taken_over(self, declared: Tree, replaces: bool) -> Tree:
        """Returns the arguments to rewrite if pulumi-gcp creates the pool in another's place."""
        facts = self.facts
        for name, move in self._earlier.items() if self.layout.is_resource and not self.plan.rolled else ():
            absent = facts.survey is not None and not self._live(name).exists
            lost = absent and not is_succeeded(self.layout, self.plan, move)
            if facts.stored is None or replaces or facts.failed or lost:
                values = carried(declared, move)
                return {
                    key: values.get(key)
                    for key in (*declared, *values)
                    if values.get(key) != declared.get(key)
                }
        return {}
