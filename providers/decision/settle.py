"""How the memory advances once pulumi-gcp has answered: what it did not take, and what is left to route."""

from __future__ import annotations

from dataclasses import replace

from ..fields.values import Tree, dig
from . import evidence, steps
from .change import Verdict
from .decide import Decision, decide
from .facts import Cluster
from .memory import Memory, Reading
from .notices import Kind, Notice


def is_reborn(decision: Decision, outputs: Tree) -> bool:
    """Whether `outputs` are those of another incarnation than the one that was decided on."""
    plan, memory = decision.plan, decision.facts.memory
    if decision.creates:
        return not decision.facts.importing
    if (marks := plan.table.incarnation(outputs)) or memory.incarnation:
        # A rollover gives a pool new marks, which pulumi-gcp learns of in a refresh.
        rolled = plan.table.is_pool and not set(marks).isdisjoint(plan.table.incarnation(plan.state))
        return not (memory.same_incarnation(marks) or rolled)
    return any(dig(outputs, each.path) != dig(plan.stored, each.path) for each in plan.of(Verdict.REPLACES))


def needs_inputs(decision: Decision, outputs: Tree, reborn: bool) -> bool:
    """Whether `outputs` leave it open if the edits were sent, as they do when --target is in use."""
    unmoved = (dig(outputs, each.path) == dig(decision.plan.stored, each.path) for each in decision.passed)
    return not decision.creates and (reborn or any(unmoved))


def settle(decision: Decision, outputs: Tree, reborn: bool, sent: Tree | None) -> Decision:
    """What there is still to say and to do, now that pulumi-gcp's outputs are `outputs`.

    `sent` is what the engine has stored as the resource's inputs in this run, if that is known.
    """
    facts, plan, table = decision.facts, decision.plan, decision.plan.table
    if not decision.creates and outputs == plan.stored and not decision.passed:
        return replace(decision, notices=(), replaces=False)
    # A reading that pulumi-gcp had caught up with must not count again if its output moves back.
    readings = () if reborn else tuple(each for each in facts.readings if each.outranks(plan.stored))
    if reborn:
        memory = _born(decision, outputs, sent)
    elif decision.creates:
        memory = plan.memory
    else:
        # The engine stores an edited input only for a resource that is targeted.
        memory = evidence.updated(
            plan, decision.passed, outputs, lambda each: bool(sent) and dig(sent, each.path) == each.new
        )
    memory = replace(memory, incarnation=tuple(table.incarnation(outputs)), offered=None)
    facts = replace(facts, survey=None) if reborn and not plan.rolled and not decision.creates else facts
    settled = replace(facts, stored=outputs, memory=memory, readings=readings)
    again = decide(table, replace(settled, failed=False, provider=None, cluster=Cluster.KEPT))
    left = tuple(again.plan.of(Verdict.REPLACES)) if again.replaces else again.passed
    said = (each for each in again.notices if not (again.replaces or (left and each.kind is Kind.DISRUPTS)))
    said = (each for each in said if each.kind is not Kind.RESUMES)
    return replace(again, notices=(*said, *([Notice(Kind.LEFT_OVER, left)] if left else ())))


def _born(decision: Decision, outputs: Tree, sent: Tree | None) -> Memory:
    facts, plan = decision.facts, decision.plan
    before = replace(facts.memory, predecessor=plan.stored.get("id", ""), outgoing=plan.memory.outgoing)
    memory = evidence.born(plan.table, facts.declared, outputs, before)
    if decision.creates:
        return memory
    if memory.missed:
        memory = evidence.without_unsent(memory, plan.memory.last, sent)
    if decision.replaces:
        return memory
    # Nobody asked for a new incarnation, and a pool's marks also change in a blue-green upgrade.
    return evidence.unsent(
        memory, plan.memory.last, [each.path for each in plan.of(Verdict.ROUTED, Verdict.REBUILDS)]
    )


def to_store(again: Decision) -> tuple[Memory, tuple[Reading, ...]]:
    """The memory and the readings to keep of `again`, and to run its routes from."""
    plan = again.plan
    memory = replace(
        plan.memory,
        adopting=plan.memory.adopting and bool(again.refusals or again.replaces or plan.of(Verdict.PASSED)),
        restart=plan.memory.restart
        and plan.declared.get("desired_status") != "TERMINATED"
        and not again.refusals,
        offered=None,
    )
    return memory, steps.watched(plan.table, again.facts.declared, plan.stored, again.facts.readings)


def after_routes(again: Decision, memory: Memory, readings: tuple[Reading, ...]) -> list[Notice]:
    """What the routes' read-back has shown."""
    plan = decide(again.plan.table, replace(again.facts, memory=memory, readings=readings, survey=None)).plan
    groups = ((Kind.NOT_IN_FORCE, Verdict.NOT_IN_FORCE), (Kind.LEFT_OVER, Verdict.ROUTED))
    return [Notice(kind, tuple(plan.of(verdict))) for kind, verdict in groups if plan.of(verdict)]
