"""What pools add to the decision on a NodePool or a Cluster."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from ...decision.decide import Decision
from ...decision.diff import steps
from ...decision.model import (
    Cloud,
    Facts,
    Kind,
    Lifecycle,
    Memory,
    Notice,
    Obstacle,
    Owner,
    Plan,
    Table,
    Verdict,
)
from ...fields.route import Route, Step
from ...fields.rules import Sides
from ...fields.values import Path, Tree
from . import survey
from .layout import InlinePools, Layout, OwnPool
from .move import PoolMove, moves_in
from .replacement import Replacements
from .resumption import Resumption, is_succeeded
from .rollover import POOL_ROLLOVER, POOL_SUCCESSION, remove_temporary
from .routes import POOL_DRAIN, POOL_REBUILD


class PoolLifecycle(Lifecycle):
    """`Lifecycle` says what each method is for."""

    can_roll_over = True
    detach_hint = "Move the pool into a GkeNodePool of its own."

    def __init__(self, layout: Layout, rebuild: Route | None, replacing: tuple[Kind, Kind]) -> None:
        """Takes in `replacing` the kinds of notice that refuse and announce the replacement of a pool."""
        self._layout, self._replacing, self.rebuild = layout, replacing, rebuild
        self.routes = (*filter(None, [rebuild]), POOL_ROLLOVER, POOL_SUCCESSION, POOL_DRAIN)

    def part_at(self, path: Path) -> Path:
        return self._layout.at(path)

    def marks_of(self, part: Path, state: Tree) -> Sequence[str]:
        return self._layout.group_urls(part, state)

    def aimed(self, step: Step, part: Path, sides: Sides) -> Step:
        values, last = (
            self._layout.arguments(part, code, sides.state) for code in (sides.declared, sides.last)
        )
        return replace(step, values=values, last=last, part=values["name"], part_path=part)

    def survey(
        self, decision: Decision, cloud: Callable[[str], Cloud], always: bool, stores_only_at_end: bool
    ) -> survey.Survey | None:
        facts, pools = decision.facts, self._replacements(decision)
        if facts.owner is not Owner.KEPT or facts.importing:
            return None
        moves = moves_in(facts.memory)
        names = {*moves, *(pools.replaced if facts.rollover or not decision.refusals else ())}
        ids = [decision.plan.stored.get("id"), *(each.id for each in moves.values())]
        if not ((names or always or pools.drained) and (resource_id := next(filter(None, ids), ""))):
            return None
        watch = cloud(resource_id)
        found = survey.take(watch, names) if names or always else survey.NOTHING
        if found.error and not (names or facts.rollover):
            return None
        return found._replace(stores_only_at_end=stores_only_at_end, fixed_token=watch.has_fixed_token)

    def before_diff(self, table: Table, facts: Facts) -> Facts:
        return Resumption(self._layout, table, facts).caught_up()

    def after_diff(self, facts: Facts, plan: Plan) -> Plan:
        return Resumption(self._layout, plan.table, facts).resumed(plan)

    def after_ruling(self, decision: Decision) -> Decision:
        """Adds how each pool is replaced. What is refused or approved is the same without a rollover."""
        facts, plan, pools = decision.facts, decision.plan, self._replacements(decision)
        moves = pools.announced() if facts.owner is Owner.KEPT else ()
        if stop := pools.obstacle() or (not decision.refusals and pools.unsurveyed()):
            return Decision(facts, plan, (*decision.refusals, stop))
        told = dict.fromkeys(self._replacing, moves)
        told |= dict.fromkeys((Kind.REMOVES_PART, Kind.REMOVES_PART_APPROVED), pools.departures())
        refusals, notices = (
            tuple(replace(each, moves=told[each.kind]) if each.kind in told else each for each in said)
            for said in (decision.refusals, decision.notices)
        )
        if refusals:
            return replace(decision, refusals=refusals)
        if not moves and (plan.rolled or plan.awaits_successor):
            notices = (*notices, Notice(Kind.RESUMES))
        plan = pools.arranged()
        if () in plan.rolled and decision.replaces and facts.record.protect:
            # A route would replace the pool, so the engine would not refuse for its `protect`.
            edits = tuple(decision.plan.of(Verdict.REPLACES))
            refusal = Notice(Kind.IMPOSSIBLE, edits, obstacle=Obstacle.PROTECT_UNSEEN)
            return Decision(facts, decision.plan, (refusal,))
        passed = tuple(each for each in decision.passed if self.part_at(each.path) not in plan.rolled)
        replaces = decision.replaces and not plan.rolled
        creates_first = replaces and facts.rollover and self._layout.is_resource
        return Decision(facts, plan, (), notices, replaces, passed, creates_first=creates_first)

    def inputs(self, decision: Decision, declared: Tree) -> Tree:
        return self._replacements(decision).taken_over(declared, decision.replaces)

    def steps(self, plan: Plan, routed: Sequence[Step]) -> list[Step]:
        rebuilt = (
            self.part_at(each.path) for each in plan.of(Verdict.PASSED, Verdict.ROUTED, Verdict.REBUILDS)
        )
        abrupt = [pool for pool in dict.fromkeys(rebuilt) if pool in steps.rebuilt(plan) - plan.rolled]
        found = [self._replacing_step(plan, POOL_ROLLOVER, pool) for pool in sorted(plan.rolled)]
        found += [self._replacing_step(plan, POOL_REBUILD, pool) for pool in abrupt]
        found += [
            self._on_whole_pool(plan, each, each.part_path) if each.route.creates else each for each in routed
        ]
        gone = tuple(str(step.part) for step in found if step.route.deletes and not step.route.creates)
        found = [replace(step, leaving=gone) if step.part in gone else step for step in found]
        for name, move in moves_in(plan.memory).items():
            if is_succeeded(self._layout, plan, move):
                step = self._on_whole_pool(plan, Step(POOL_SUCCESSION, (), {}), ())
                found.append(replace(step, outgoing=replace(move, name=name).dump()))
        return found

    def _replacing_step(self, plan: Plan, route: Route, pool: Path) -> Step:
        """Returns the step that replaces a pool, and so makes all its edits."""
        edits = plan.of(Verdict.PASSED, Verdict.ROUTED, Verdict.REBUILDS)
        changes = [each for each in edits if self.part_at(each.path) == pool]
        step = steps.step_for(plan.table, route, changes, plan.sides) if changes else Step(route, (), {})
        replaces = any(each.verdict is Verdict.REBUILDS for each in changes)
        return replace(self._on_whole_pool(plan, step, pool), replaces=replaces)

    def _on_whole_pool(self, plan: Plan, step: Step, pool: Path) -> Step:
        """Returns `step` with all the arguments of the pool, and with the record of its move."""
        values = self._layout.arguments(pool, plan.declared, plan.state)
        return replace(
            step,
            values=values,
            part=values["name"],
            part_path=pool,
            label=step.label or "the rest of a pool's replacement",
            outgoing=plan.memory.outgoing.get(values["name"], {}),
        )

    def after_step(self, memory: Memory, step: Step, left: Sequence[Step]) -> Memory:
        # Counting a rebuild spends the tokens, so that waits for the last one.
        rebuilds = [each.route.creates and each.route.deletes for each in (step, *left)]
        if rebuilds[0] and not any(rebuilds[1:]):
            memory = replace(memory, rebuilds=memory.rebuilds + 1)
        if not (step.route.creates or step.route.deletes or step.outgoing):
            return memory
        gone = PoolMove.load(step.outgoing).name or step.part
        return replace(
            memory, outgoing={name: each for name, each in memory.outgoing.items() if name != gone}
        )

    def remove_leftovers(self, cloud: Cloud, may: Callable[[bool], bool]) -> None:
        remove_temporary(cloud, may)

    def _replacements(self, decision: Decision) -> Replacements:
        return Replacements(self._layout, decision.facts, decision.plan)


OWN_POOL = PoolLifecycle(OwnPool(), None, (Kind.REFUSED, Kind.APPROVED))
INLINE_POOLS = PoolLifecycle(InlinePools(), POOL_REBUILD, (Kind.REFUSED_REBUILD, Kind.APPROVED_REBUILD))
