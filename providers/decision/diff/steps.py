"""From changes to API calls: which routes run, in what order, and whether they can."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...fields import paths
from ...fields.route import Route, Step
from ...fields.rules import STOPS, Impossible, Sides
from ...fields.values import Path, Tree, dig, has_unknown, within
from ..model import Change, Facts, Plan, Reading, Table, Verdict
from . import entries, ordering

_STALE_BLOCK = Impossible(
    "",
    "pulumi-gcp would send an outdated value of a routed field along with it",
    hint="Run `pulumi refresh`, then make this change.",
)
_STALE_VALUE = replace(_STALE_BLOCK, why="pulumi-gcp has not seen the last change to it")


def vetted(table: Table, changes: Sequence[Change], facts: Facts, sides: Sides) -> tuple[Change, ...]:
    """Returns `changes` with each moved to the route that has to carry it, or refused if none can."""
    stale = [
        each.path for each in facts.readings if each.outranks(facts.stored or {}) and each.live != each.stale
    ]
    routed = [change.path for change in changes if change.route]

    def carry(change: Change) -> Change:
        # pulumi-gcp's update can remove the reason for a route, but it was not shown this edit.
        if planned := facts.memory.routed.get(change.path):
            return ordering.routed(change, planned.route, planned.why)
        return _carried(table, change, stale, routed)

    parts = entries.split(table, changes, facts, sides)
    carried = [carry(each) if each.verdict is Verdict.PASSED else each for each in parts]
    reviewed = table.review(table.root, ordering.arranged(table, carried, sides), facts, sides)
    return tuple(_sendable(table, each, facts, sides) for each in reviewed)


def _carried(table: Table, change: Change, stale: list[Path], routed: list[Path]) -> Change:
    for depth, (_, node, _) in enumerate(paths.fields_along(table.root, change.path), 1):
        for carrier in node.carried:
            along = tuple(carrier.along.split(".")) if carrier.along else change.path[:depth]
            outdated = any(within(path, along) for path in stale)
            if outdated or any(within(path, along) for path in routed):
                if carrier.route.carries(field_of(table, change.path)):
                    return ordering.routed(change, carrier.route, carrier.why)
                if outdated:
                    return change.refused(_STALE_BLOCK)
    whole = paths.field_at(table.root, change.path).ordered
    if not any(within(change.path, path) or (whole and within(path, change.path)) for path in stale):
        return change
    # pulumi-gcp would compare this edit with a value that a route has since changed.
    routes = (each for each in table.routes.values() if not (each.creates or each.deletes))
    route = next((each for each in routes if each.carries(field_of(table, change.path))), None)
    return ordering.routed(change, route, _STALE_VALUE.why) if route else change.refused(_STALE_VALUE)


def _sendable(table: Table, change: Change, facts: Facts, sides: Sides) -> Change:
    if (route := _route(table, change)) is None:
        return change
    step = step_for(table, route, [change], sides)
    if not (has_unknown(change.new) or route.carries(step.fields[0])):
        hint = table.lifecycle.detach_hint if step.part else "Revert the change."
        return change.refused(Impossible("", f"the v1 API cannot be sent {step.fields[0]}", hint=hint))
    problem = route.problem(step) if facts.routing else None
    return change.refused(Impossible("", problem[0], hint=problem[1])) if problem else change


def _route(table: Table, change: Change) -> Route | None:
    return table.lifecycle.rebuild if change.verdict is Verdict.REBUILDS else change.route


def field_of(table: Table, path: Path) -> str:
    """Returns the dotted path that a route knows a field by. In a part, it starts at that part."""
    dotted = paths.field_at(table.root, path).path
    return dotted.split(".", 1)[-1] if table.root.child(str(path[0])).keyed else dotted


def step_for(table: Table, route: Route, changes: Sequence[Change], sides: Sides) -> Step:
    """Returns the step in which `route` carries `changes`, which are all in one part or in none."""
    deciding = [each for each in changes if each.verdict is Verdict.REBUILDS] or changes
    # By the table, not the change, which has no disruption if the resource was last seen stopped.
    rules = (rule for each in changes for rule in paths.field_at(table.root, each.path).handlings)
    step = Step(
        route,
        tuple(dict.fromkeys(field_of(table, each.path) for each in changes)),
        sides.declared,
        paths=tuple(each.path for each in deciding),
        last=sides.last,
        label=", ".join(each.field for each in changes),
        stops=any(rule.disruption is STOPS for rule in rules),
    )
    part = table.lifecycle.part_at(changes[0].path)
    return table.lifecycle.aimed(step, part, sides) if part else step


def rebuilt(plan: Plan) -> set[Path]:
    """Returns the parts that a route creates again, and that get all their edits that way."""
    return {*plan.rolled, *(plan.table.lifecycle.part_at(each.path) for each in plan.of(Verdict.REBUILDS))}


def _outside_rebuilt(plan: Plan, *verdicts: Verdict) -> list[Change]:
    parts = rebuilt(plan)
    return [each for each in plan.of(*verdicts) if plan.table.lifecycle.part_at(each.path) not in parts]


def passed(plan: Plan) -> list[Change]:
    """Returns the changes that pulumi-gcp makes."""
    return _outside_rebuilt(plan, Verdict.PASSED)


def of(plan: Plan) -> list[Step]:
    """Returns the steps for the routed changes and rebuilds in `plan`, in the order in which they run."""
    table = plan.table
    groups: dict[tuple[Route, Path], list[Change]] = {}
    for change in _outside_rebuilt(plan, Verdict.PASSED, Verdict.ROUTED):
        if change.route:
            groups.setdefault((change.route, table.lifecycle.part_at(change.path)), []).append(change)
    routed = [step_for(table, route, changes, plan.sides) for (route, _), changes in groups.items()]
    found = sorted(table.lifecycle.steps(plan, routed), key=lambda step: (step.route.order, step.stops))
    return ordering.in_order(found, list(ordering.pairs(table, plan.changes, plan.sides)))


def watched(table: Table, declared: Tree, stored: Tree, readings: Sequence[Reading]) -> tuple[Reading, ...]:
    """Returns the readings worth keeping: those that correct pulumi-gcp's outputs, or that it cannot see."""
    kept = [each for each in readings if each.outranks(stored)]
    kept = [
        each
        for index, each in enumerate(kept)
        if each.live != each.stale
        or each.path in table.unread
        or entries.is_outdated(table, each, stored)
        or any(within(each.path, earlier.path) for earlier in kept[:index])
    ]
    for path in table.unread:
        if dig(declared, path) and not any(each.path == path for each in kept):
            kept.append(Reading(path, dig(stored, path), dig(stored, path)))
    return tuple(kept)
