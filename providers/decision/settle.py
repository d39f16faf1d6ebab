"""How the memory advances once pulumi-gcp has answered: what it did not take, and what is left to route."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ..fields.values import UNKNOWN, Tree, dig, put, within
from .decide import Decision, decide
from .diff import steps
from .history import evidence
from .model import UNANNOUNCED, Change, Kind, Memory, Notice, Reading, Verdict


def is_recreated(decision: Decision, outputs: Tree) -> bool:
    """Returns True if `outputs` are those of another incarnation than the one that was decided on."""
    plan, memory = decision.plan, decision.facts.memory
    if decision.creates:
        return not decision.facts.importing
    if (marks := plan.table.incarnation(outputs)) or memory.incarnation:
        # A rollover gives a pool new marks, which pulumi-gcp learns of in a refresh.
        rolled = plan.table.routes_renew_marks and not set(marks).isdisjoint(
            plan.table.incarnation(plan.state)
        )
        return not (memory.same_incarnation(marks) or rolled)
    return any(dig(outputs, each.path) != dig(plan.stored, each.path) for each in plan.of(Verdict.REPLACES))


def needs_inputs(decision: Decision, outputs: Tree, recreated: bool) -> bool:
    """Returns True if `outputs` leave it open if the edits were sent, as they do when --target is in use."""
    unmoved = (dig(outputs, each.path) == dig(decision.plan.stored, each.path) for each in decision.passed)
    return not decision.creates and (recreated or any(unmoved))


def as_registered(decision: Decision) -> Tree:
    """Returns the inputs that the engine stores for a resource that the run reaches.

    They lack a held edit.
    """
    plan, inputs = decision.plan, decision.plan.declared
    for each in plan.changes:
        if any(within(each.path, held) for held in decision.shown.held):
            inputs = put(inputs, each.path, dig(plan.memory.last, each.path))
    return inputs


def settle(decision: Decision, outputs: Tree, recreated: bool, sent: Tree | None) -> Decision:
    """Returns what there is still to say and to do, now that pulumi-gcp's outputs are `outputs`.

    `sent` is what the engine has stored as the resource's inputs in this run, if that is known.
    """
    facts, plan, table = decision.facts, decision.plan, decision.plan.table
    if not decision.creates and outputs == plan.stored and not decision.passed:
        return replace(decision, notices=(), replaces=False)
    memory = _memory_after(decision, outputs, recreated, sent)
    existed = not (recreated or decision.creates)
    # Only the engine's own refresh may add a repair, because the preview of that run has one too.
    routed = frozenset(each.path for each in plan.of(Verdict.ROUTED, Verdict.REBUILDS))
    after = replace(
        facts,
        stored=outputs,
        memory=replace(memory, late=facts.refreshing and existed),
        # A reading that pulumi-gcp had caught up with must not count again if its output moves back.
        readings=() if recreated else tuple(each for each in facts.readings if each.outranks(plan.stored)),
        announced=routed if existed and not facts.refreshing else None,
        survey=None if recreated and not (plan.rolled or decision.creates) else facts.survey,
        stack=replace(facts.stack, planned={}) if facts.stack.planned else facts.stack,
        failed=False,
        provider=None,
        provider_replaces=False,
    )
    again = decide(table, after)
    return replace(again, notices=_still_to_say(again))


def _memory_after(decision: Decision, outputs: Tree, recreated: bool, sent: Tree | None) -> Memory:
    plan = decision.plan
    if recreated:
        memory = _after_creation(decision, outputs, sent)
    elif decision.creates:
        memory = plan.memory
    else:
        # The engine stores an edited input only for a resource that is targeted.
        memory = evidence.updated(
            plan, decision.passed, outputs, lambda each: bool(sent) and dig(sent, each.path) == each.new
        )
    return replace(memory, incarnation=tuple(plan.table.incarnation(outputs)), sent_code=None)


def _still_to_say(again: Decision) -> tuple[Notice, ...]:
    """Returns the notices after pulumi-gcp's turn. What is left for it will not be made in this run."""
    left = tuple(again.plan.of(Verdict.REPLACES)) if again.replaces else again.passed
    said = []
    for notice in () if again.replaces else again.notices:
        rest = tuple(each for each in notice.changes if each not in left)
        if notice.kind not in (Kind.RESUMES, Kind.RESTARTS) and (rest or not notice.changes):
            said.append(replace(notice, changes=rest))
    left += tuple(each for each in again.plan.changes if each.rule is UNANNOUNCED)
    return (*said, Notice(Kind.LEFT_OVER, left)) if left else tuple(said)


def foresee(decision: Decision, planned: Tree) -> Decision:
    """Does what `settle` does in the preview of a run that refreshes, from the planned outputs."""
    again = settle(decision, _known(planned, decision.plan.stored), False, decision.plan.declared)
    added = (each for each in again.plan.of(Verdict.ROUTED) if each not in decision.plan.changes)
    groups = {Kind.DISRUPTS: list[Change](), Kind.IN_PLACE: list[Change]()}
    for change in added:
        groups[Kind.DISRUPTS if change.disruption else Kind.IN_PLACE].append(change)
    return replace(again, notices=tuple(Notice(kind, tuple(each)) for kind, each in groups.items() if each))


def _known(planned: Any, stored: Any) -> Any:
    """Returns `planned` with the stored value in place of each unknown one."""
    if isinstance(planned, dict):
        known = {key: _known(item, dig(stored, (key,))) for key, item in planned.items()}
        return {key: item for key, item in known.items() if item is not None}
    if isinstance(planned, list):
        return [_known(item, dig(stored, (index,))) for index, item in enumerate(planned)]
    return stored if planned is UNKNOWN else planned


def _after_creation(decision: Decision, outputs: Tree, sent: Tree | None) -> Memory:
    facts, plan = decision.facts, decision.plan
    before = replace(facts.memory, predecessor=plan.stored.get("id", ""), outgoing=plan.memory.outgoing)
    memory = evidence.created(plan.table, facts.declared, outputs, before)
    if decision.creates:
        return memory
    if memory.not_applied:
        memory = evidence.without_unsent(memory, plan.memory.last, sent)
    if decision.replaces:
        return memory
    # Nobody asked for a new incarnation, and a pool's marks also change in a blue-green upgrade.
    return evidence.unsent(
        memory, plan.memory.last, [each.path for each in plan.of(Verdict.ROUTED, Verdict.REBUILDS)]
    )


def to_store(again: Decision) -> tuple[Memory, tuple[Reading, ...]]:
    """Returns the memory and the readings to keep of `again`, and to run its routes from."""
    plan = again.plan
    memory = replace(
        plan.memory,
        adopting=plan.memory.adopting and bool(again.refusals or again.replaces or plan.of(Verdict.PASSED)),
        restart=plan.memory.restart and not plan.table.stays_stopped(plan.declared) and not again.refusals,
        sent_code=None,
    )
    return memory, steps.watched(plan.table, again.facts.declared, plan.stored, again.facts.readings)


def after_routes(again: Decision, memory: Memory, readings: tuple[Reading, ...]) -> list[Notice]:
    """Returns the notices of what the read after the routes has shown."""
    plan = decide(again.plan.table, replace(again.facts, memory=memory, readings=readings, survey=None)).plan
    sent = [path for step in again.steps for path in step.paths]
    not_applied = [
        replace(each, why="the cloud did not take this value") if each.path in sent else each
        for each in plan.of(Verdict.NOT_IN_FORCE)
    ]
    groups = ((Kind.NOT_IN_FORCE, not_applied), (Kind.LEFT_OVER, plan.of(Verdict.ROUTED)))
    return [Notice(kind, tuple(changes)) for kind, changes in groups if changes]
