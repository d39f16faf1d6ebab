"""From the engine's request to the facts that a decision is made from."""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from typing import Any

from ..decision import evidence
from ..decision.decide import decide
from ..decision.facts import Approval, Cluster, Facts
from ..decision.handover import RECORD, Handover, Record
from ..decision.memory import Memory, load_readings
from ..decision.stack import Stack
from ..decision.table import Table
from ..fields import paths, wire
from ..fields.values import Path, Tree
from ..kinds import NODE_POOL
from ..records import record_of
from .run import Run
from .upstream import CODE

_NOTHING_HANDED = Handover()


def record_in(outputs: Any) -> Record:
    return Record.load(wire.plain_value(outputs.fields[RECORD]) if RECORD in outputs else None)


def tree(table: Table, struct: Any, secrets: set[str] | None = None) -> Tree:
    """Inputs or outputs, without the bulky notes that plugins keep beside them."""
    values = {
        key: wire.plain_value(value)
        for key, value in sorted(struct.fields.items())
        if not key.startswith("__") or key == "__defaults"
    }
    found: Tree = wire.read(table.root, _given(values), secrets)
    return found


def _given(value: Any) -> Any:
    """`value` without what Check has filled in."""
    if isinstance(value, dict):
        filled = wire.unwrapped(value.get("__defaults"))[0] or ()
        return {key: _given(item) for key, item in value.items() if key not in filled}
    return [_given(item) for item in value] if isinstance(value, list) else value


def of_new(run: Run, table: Table, request: Any) -> Facts:
    handed = run.handovers.get(request.urn, _NOTHING_HANDED)
    secrets = set(handed.secrets)
    inherited = {key: run.settings[key] for key in table.inherits if key in run.settings}
    declared = inherited | tree(table, request.news, secrets) | wire.read(table.root, handed.declared)
    allowed = handed.allowed if isinstance(handed.allowed, bool) else _patterns(handed.allowed)
    return Facts(
        declared,
        memory=Memory(secrets=frozenset(secrets)),
        approval=Approval(allowed, (), run.reviewed),
        ignore=_patterns(handed.ignore),
        replace_on=_patterns(handed.replace_on),
        protected=handed.protected,
        guards_deletion=True,
        explain=run.explain or handed.explain,
        holds_reset_inputs=False,
    )


def of_existing(run: Run, table: Table, request: Any) -> Facts:
    facts, handed = of_new(run, table, request), run.handovers.get(request.urn, _NOTHING_HANDED)
    record, marked = record_in(request.olds), set[str]()
    stored = tree(table, request.olds, marked) | {"id": request.id} | handed.stored
    newest = record if record.is_newer_than(handed.memory) else handed
    memory = Memory.load(newest.memory) if newest.memory else adopted(table, request, stored, facts.declared)
    secrets = memory.secrets | facts.memory.secrets | (marked - _always_secret(table))
    gone = table is NODE_POOL and request.id.partition("/nodePools/")[0] in run.replaced_clusters
    return replace(
        facts,
        stored=stored,
        memory=replace(memory, secrets=secrets, incarnation=tuple(table.incarnation(stored))),
        readings=load_readings(newest.readings),
        ignore=(*facts.ignore, *paths.lenient(table.root, request.ignore)),
        failed=record.failed,
        rollover=run.rolls(request.urn),
        cluster=Cluster.REPLACED if gone else Cluster.KEPT,
    )


def adopted(table: Table, request: Any, stored: Tree, declared: Tree | None = None) -> Memory:
    """The memory of a resource that has none stored, because nothing has happened to it under the plugin."""
    secrets: set[str] = set()
    last = {key: stored[key] for key in table.inherits if key in stored} | tree(
        table, request.old_inputs, secrets
    )
    memory = replace(evidence.adopted(table, last, stored), secrets=frozenset(secrets))
    if CODE not in request.old_inputs or declared == last:
        return memory
    # These inputs are the code as an earlier run saw it, so that run's adoption is made up for first.
    return replace(decide(table, Facts(last, stored, memory, routing=False)).plan.memory, adopting=False)


def with_config(run: Run, urn: str, facts: Facts) -> Facts:
    """`facts` with what is looked up only when something is at stake."""
    config = run.config(urn)
    approval = replace(
        facts.approval, allowed=config.approve_all or facts.approval.allowed, tokens=config.tokens
    )
    protected = facts.protected or (urn not in run.handovers and bool(run.record(urn).get("protect")))
    stack = Stack(config, [record_of(each) for each in run.records(urn)])
    record = replace(stack.at(urn) or facts.record, protect=protected)
    return replace(facts, approval=approval, protected=protected, stack=stack, record=record)


@cache
def _always_secret(table: Table) -> frozenset[str]:
    return frozenset(each.path for each in table.root.descendants() if each.secret)


def _patterns(lists: Any) -> tuple[Path, ...]:
    return tuple(map(tuple, lists))
